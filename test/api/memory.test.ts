import { afterAll, beforeEach, describe, expect, it } from 'vitest'
import { type Client, createClient, type Untyped } from '../support/client.ts'
import { startScriptedModel } from '../support/scripted-model.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { reply, startService } from '../support/service.ts'
import { readStorage } from '../support/storage.ts'
import { chain } from '../support/workflows.ts'

const [model, service] = await Promise.all([startScriptedModel(), startService()])
const API_KEYS = { a: { tenant: 'a', access: 'admin' }, b: { tenant: 'b', access: 'admin' } }
const [plain, embedding] = await Promise.all([
  startRondo({ vars: { ...model.vars, API_KEYS } }),
  startRondo({ vars: { ...model.vars, EMBEDDING_MODEL: 'openai:first,openai:second' } }),
])
const [a, b] = [createClient(plain.url, 'a'), createClient(plain.url, 'b')]

for (const client of [a, b, embedding]) {
  for (const scope of ['conversation', 'user']) {
    const write = { type: 'transform', value: '${ input.text }', memory: { write: { text: '${ output }', scope } } }
    const read = { type: 'transform', memory: { read: { query: '${ input.text }', limit: 3, scope } } }
    await client.publish('workflows', chain(`write_${scope}`, { write }))
    await client.publish('workflows', chain(`read_${scope}`, { read }, { output: '${ memory.read.map(m, m.text) }' }))
  }
}

const TOPICS = [/cat|kitten|feline/, /tea|drink/, /rain/]
const embeddings = ({ body }: Untyped) => ({
  data: body.input.map((text: string) => ({ embedding: TOPICS.map((topic) => Number(topic.test(text))) })),
})

let who: { conversation_id: string; user_id: string }
afterAll(() => Promise.all([plain.stop(), embedding.stop(), model.stop(), service.stop()]))
beforeEach(() => {
  who = { conversation_id: crypto.randomUUID(), user_id: crypto.randomUUID() }
  model.reset()
  model.service.on('/v1/embeddings', embeddings)
})

const eventsOf = async (client: Client, run: Untyped, type: string) =>
  (await client.events(run.id)).filter((event) => event.type === type)

describe.each(['conversation', 'user'])('%s scope', (scope) => {
  async function write(client: Client, ...texts: string[]) {
    for (const text of texts) expect((await client.run(`write_${scope}`, { text }, who)).error).toBeNull()
  }
  async function read(client: Client, text: string, others = {}) {
    const run = await client.run(`read_${scope}`, { text }, { ...who, ...others })
    expect(run.error).toBeNull()
    return run.output
  }

  it('recalls by word stems, best first, up to the limit', async () => {
    expect(await read(a, 'tea')).toEqual([])
    await write(a, 'Likes green tea', 'Runs at the café', 'Tea one', 'Tea two', 'Tea three', ' ')
    expect(await read(a, 'running')).toEqual(['Runs at the café'])
    expect(await read(a, 'CAFE')).toEqual(['Runs at the café'])
    expect(await read(a, 'the green teas')).toEqual(['Likes green tea', 'Tea three', 'Tea two'])
  })

  it('keeps tenants apart, and reaches only its own scope', async () => {
    await write(a, 'Likes tea')
    expect(await read(b, 'tea')).toEqual([])
    expect(await read(a, 'tea', { conversation_id: 'other' })).toEqual(scope === 'user' ? ['Likes tea'] : [])
    expect(await read(a, 'tea', { user_id: 'other' })).toEqual(scope === 'user' ? [] : ['Likes tea'])
  })

  it('reads search syntax as text', async () => {
    await write(a, 'Likes tea', 'Likes coffee')
    for (const query of [
      '"tea',
      'tea*',
      'text:tea',
      'NOT tea',
      'tea AND',
      'NEAR(tea',
      '-tea ^',
      "tea'); --",
      'tea\0\ud83d',
    ])
      expect(await read(a, query), query).toEqual(['Likes tea'])
    for (const query of ['', '*', '""', '\u0301', 'cof*']) expect(await read(a, query), query).toEqual([])
  })

  it('does not let copies of one text crowd out the rest', async () => {
    const each = { type: 'transform', memory: { write: { text: 'tea', scope } } }
    await a.publish('workflows', chain(`copies_${scope}`, { all: { type: 'map', over: '${ range(60) }', each } }))
    await write(a, 'Likes green tea')
    await a.run(`copies_${scope}`, {}, who)
    expect(await read(a, 'tea')).toEqual(['tea', 'Likes green tea'])
  })

  it('fuses words with meaning', async () => {
    await write(embedding, 'Has a kitten', 'Oslo gets rain', 'Saw a cat in Oslo', 'Likes tea')
    expect(await read(embedding, 'feline')).toEqual(['Saw a cat in Oslo', 'Has a kitten'])
    const fused = await read(embedding, 'feline Oslo')
    expect(fused[0]).toBe('Saw a cat in Oslo')
    expect(fused.slice(1).sort()).toEqual(['Has a kitten', 'Oslo gets rain'])
  })

  it('goes on by words, with a warning, when embeddings fail', async () => {
    model.service.on('/v1/embeddings', () => reply(500, { error: { message: 'down' } }))
    await write(embedding, `Likes oolong (${scope})`)
    const run = await embedding.run(`read_${scope}`, { text: `oolong ${who.user_id}` }, who)
    expect(run.output).toEqual([`Likes oolong (${scope})`])
    expect((await eventsOf(embedding, run, 'memory.recalled'))[0].data.warning).toContain('openai:second answered 500')
  })

  it('is erased with its owner, and can be written again', async () => {
    await Promise.all([write(a, 'Likes tea'), write(b, 'Likes tea')])
    const owner = scope === 'user' ? `/v1/users/${who.user_id}/memory` : `/v1/conversations/${who.conversation_id}`
    expect((await a.delete(owner)).status).toBe(204)
    expect(await read(a, 'tea')).toEqual([])
    expect(await read(b, 'tea')).toEqual(['Likes tea'])
    await write(a, 'Hates tea')
    expect(await read(a, 'tea')).toEqual(['Hates tea'])
  })
})

it('needs a user_id for user scope, and refuses a memory that is too long', async () => {
  expect((await a.run('read_user', { text: 'tea' })).error.code).toBe('user_required')
  expect((await a.run('write_user', { text: 'tea' })).error.code).toBe('user_required')
  expect((await a.run('write_conversation', { text: 'x'.repeat(100_001) })).error.code).toBe('limit_exceeded')
})

it("reads and writes for a manifest, around each of the protocol's calls", async () => {
  await a.publish('protocols', {
    name: 'note',
    memory: { read: { query: '${ input.text }' }, write: { text: 'Noted ${ output.text }' } },
    http: { url: service.url, body: { text: '${ input.text }', known: '${ memory.map(m, m.text) }' } },
  })
  const note = (text: string) => ({ type: 'compute', protocol: 'note', with: { text } })
  await a.publish(
    'workflows',
    chain(
      'notes',
      { one: note('green tea'), two: note('black tea') },
      { output: '${ [outputs.one.known, outputs.two.known] }' },
    ),
  )
  expect((await a.run('notes')).output).toEqual([[], ['Noted green tea']])
})

it('journals a recall, so that a resent call sees the same memories', async () => {
  await a.run('write_user', { text: 'Likes tea' }, who)
  const held = service.hold('/held')
  const use = {
    type: 'compute',
    protocol: 'http_request',
    memory: { read: { query: 'tea', scope: 'user' } },
    with: { url: `${service.url}/held`, idempotent: true, body: '${ memory.use.map(m, m.text) }' },
  }
  await a.publish('workflows', chain('journalled', { use }))
  const run = await a.start('journalled', {}, who)
  await held.arrived()
  await a.delete(`/v1/users/${who.user_id}/memory`)
  await plain.restart()
  held.release()
  expect((await a.settled(run.id)).status).toBe('completed')
  expect(service.callsTo('/held').map(({ body }) => body)).toEqual([['Likes tea'], ['Likes tea']])
  expect(await eventsOf(a, run, 'memory.recalled')).toMatchObject([
    { data: { query: 'tea', memories: [{ text: 'Likes tea' }] } },
  ])
})

it('stores each memory once, though SIGKILL comes among the writes', async () => {
  const stored = (server: Rondo) =>
    readStorage(server.stateDir, (query) =>
      query("SELECT 1 FROM sqlite_schema WHERE name = 'memories'").length > 0
        ? query("SELECT text FROM memories WHERE text LIKE 'fact %'")
        : [],
    ).results.flat()
  const each = { type: 'transform', memory: { write: { text: 'fact ${ item }' } } }
  await embedding.publish(
    'workflows',
    chain('facts', { all: { type: 'map', over: '${ range(40) }', concurrency: 4, each } }),
  )
  let count = 0
  model.service.on('/v1/embeddings', (call) => (++count === 20 ? undefined : embeddings(call)))
  const run = await embedding.start('facts')
  await embedding.until(() => count >= 20)
  await embedding.restart()
  expect((await embedding.settled(run.id)).status).toBe('completed')
  await embedding.kill()
  const texts = stored(embedding).map(({ text }) => text)
  await embedding.restart()
  expect([texts.length, new Set(texts).size]).toEqual([40, 40])
})

describe('chat', () => {
  const say = (conversation: string, text: string, user_id?: string) =>
    a.post(`/v1/conversations/${conversation}/messages?wait=30`, { text, user_id })
  // What is recalled follows the user's message, so that the start of the prompt stays the same and can be cached.
  const notes = () => JSON.stringify(model.requests().at(-1).messages.at(-1))

  it("recalls a user's other conversations until the user is erased, and not what the model sees anyway", async () => {
    await say('one', 'My parrot is Polly', who.user_id)
    await say('one', 'About my parrot', who.user_id)
    expect(notes()).not.toContain('Polly')
    await say('two', 'Name my parrot', who.user_id)
    expect(notes()).toContain('User: My parrot is Polly')
    await say('three', 'Name my parrot', 'someone else')
    expect(notes()).not.toContain('Polly')
    await a.delete(`/v1/users/${who.user_id}/memory`)
    await say('four', 'Name my parrot', who.user_id)
    expect(notes()).not.toContain('Polly')
  })

  it("shares the conversation's memory with its workflows", async () => {
    const { conversation_id } = who
    await a.run('write_conversation', { text: 'The parcel left on Monday' }, { conversation_id })
    await say(conversation_id, 'Where is my parcel, Zed')
    expect(notes()).toContain('The parcel left on Monday')
    expect((await a.run('read_conversation', { text: 'Zed' }, { conversation_id })).output).toEqual([
      'User: Where is my parcel, Zed\nAssistant: OK',
    ])
  })
})
