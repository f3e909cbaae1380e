// A core Worker with an extension that keeps a note for each transaction in a Durable Object of its own.
import { DurableObject } from 'cloudflare:workers'
import { type Address, createRondo, defineExtension, type Env, objectAt, serve } from '../../src/core.ts'

type Note = { read(): string | null; write(text: string): void; erase(): void }

class Notes extends DurableObject<Env> {
  invoke(_: Address, method: string, args: unknown[]) {
    const { kv } = this.ctx.storage
    const note: Note = {
      read: () => kv.get<string>('note') ?? null,
      write: (text) => kv.put('note', text),
      erase() {
        if (kv.get('note') === 'stuck') throw new Error('this note cannot be erased')
        kv.delete('note')
      },
    }
    return serve(() => note, method, args)
  }
}

const noteOf = (env: Env, tenant: string, transaction = '') => objectAt<Note>(env, 'NOTES', `${tenant}/${transaction}`)

const notes = defineExtension({
  name: 'notes',
  objects: { Notes },
  manifests: ['name: jot\ncode: jot'],
  handlers: {
    jot: async () => ({
      async default({ text }: { text: string }, { env, tenant, run }) {
        await noteOf(env, tenant, run.transaction_id ?? '').write(text)
        return text
      },
    }),
  },
  roles: [
    { name: 'planner', instructions: 'From the extension.' },
    { name: 'writer', instructions: 'From the extension.' },
  ],
  routes: [
    {
      method: 'GET',
      path: '/notes/{transaction}',
      access: 'run',
      handle: async ({ env, tenant, params }) => ({ note: await noteOf(env, tenant, params.transaction).read() }),
    },
    {
      method: 'POST',
      path: '/notes/{transaction}/unstick',
      access: 'run',
      async handle({ env, tenant, params }) {
        await noteOf(env, tenant, params.transaction).write('loose')
        return {}
      },
    },
    { method: 'GET', path: '/unbound', access: 'public', handle: ({ env }) => objectAt<Note>(env, 'UNBOUND', 'a') },
  ],
  orchestratorContext: ({ tenant }) => ({ greeting: `Hello, ${tenant}` }),
  eraseTransaction: ({ env, tenant, transaction }) => noteOf(env, tenant, transaction).erase(),
})

const rondo = createRondo({
  extensions: [notes],
  roles: [{ name: 'writer', instructions: 'From the Worker.' }],
  orchestrators: {
    greeter: (context) => ({
      execute: async (intent) => ({
        status: 'completed',
        results: { greeting: context.greeting, members: Object.keys(context).sort() },
        transaction_id: intent.context.transaction_id,
        state: 'greeted',
      }),
    }),
  },
})

const { Conversation, Tenant, UserMemory, ProviderHealth, Notes: NotesObject } = rondo

export { Conversation, NotesObject as Notes, ProviderHealth, Tenant, UserMemory }
export default rondo.worker
