import { randomUUID } from 'node:crypto'
import { afterAll, beforeAll, beforeEach, inject } from 'vitest'
import { type Untyped, until } from '../../support/client.ts'
import { type Rondo, startRondo, type Vars } from '../../support/server.ts'
import { ANSWER_TOKENS, CHAT_MODEL } from './models.ts'
import { type PATHS, startRelay } from './relay.ts'

export type Server = 'ollama' | 'llama'

/** With no randomness, a run gives the same answers as the last. */
export const MODEL_OPTIONS = { temperature: 0, max_tokens: ANSWER_TOKENS }

/** For the enclosing suite, runs a Rondo whose provider `local` is a real server, with a role `plain` that has no tools. */
export function useRig(server: Server, api: keyof typeof PATHS = 'chat', moreVars: Vars = {}) {
  const rig = {} as { rondo: Rondo; relay: Awaited<ReturnType<typeof startRelay>>; path: string }

  beforeAll(async () => {
    rig.relay = await startRelay(inject('urls')[server])
    const base_url = `${rig.relay.url}/v1`
    const vars = {
      OPENAI_BASE_URL: base_url,
      PROVIDERS: { local: { base_url, api } },
      MODEL: `local:${CHAT_MODEL}`,
      ...moreVars,
    }
    rig.rondo = await startRondo({ entry: 'src/worker.ts', vars })
    await rig.rondo.publish('roles', { name: 'plain', instructions: 'Be helpful.', model_options: MODEL_OPTIONS })
  })
  beforeEach(({ onTestFailed }) => {
    rig.path = `/v1/conversations/${randomUUID()}/messages`
    rig.relay.exchanges.length = 0
    onTestFailed(() => {
      for (const { call, status, answer } of rig.relay.exchanges)
        console.error(`POST ${call.path} ${call.raw.slice(0, 3000)}\n${status} ${answer.slice(-1000)}`)
    })
  })
  afterAll(() => Promise.all([rig.rondo?.stop(), rig.relay?.stop()]))

  /** Waits for a run's end for longer than `?wait` can, since a busy machine may be slow to read a long prompt. */
  const ended = (id: string): Promise<Untyped> =>
    until(
      async () => {
        const run = await rig.rondo.settled(id)
        return run.status !== 'running' && run.status !== 'queued' && run
      },
      { timeoutMs: 240_000 },
    )

  return Object.assign(rig, {
    ended,
    /** Takes one turn in the test's own conversation. */
    async say(text: string, role = 'plain') {
      const { status, body } = await rig.rondo.post(rig.path, { text, role })
      if (status >= 300) throw new Error(`The message was refused: ${JSON.stringify(body)}`)
      return ended(body.id)
    },
    stream: (text: string, role = 'plain') => rig.rondo.stream(rig.path, { body: { text, role } }),
    history: async () => (await rig.rondo.get(rig.path)).body.items,
    /** The `data` of a run's events of one type. */
    eventsOf: async (id: string, type: string) =>
      (await rig.rondo.events(id)).filter((event) => event.type === type).map(({ data }) => data),
  })
}
