import { expect, it } from 'vitest'
import { calls, startRig, textOf } from '../support/agent-rig.ts'
import { createClient, until } from '../support/client.ts'
import { chain } from '../support/workflows.ts'

const { rondo, service, requests, script, tool, role } = await startRig({ PUBLIC_URL: 'https://rondo.example' })
await tool('refund', { approval: { by: ['staff'] } })
await tool('undo')
await role('support', { tools: ['refund'] })

const say = async (chat, user_id, text) =>
  (await rondo.post(`/v1/conversations/${chat}/messages?wait=30`, { text, user_id, role: 'support' })).body
const exportOf = async (user) => (await rondo.get(`/v1/users/${user}/export`)).body
const read = async (path) => (await rondo.get(path)).body

it("exports a user's own conversations, their part of a shared one and their memories, with no link", async () => {
  script('Noted.', 'Noted.', 'Noted.', calls(['refund']))
  await say('a-own', 'asha', 'I like tea')
  await say('a-shared', 'asha', 'Hello from Asha')
  await say('a-shared', 'ben', 'Hello from Ben')
  await say('a-own', 'asha', 'Refund it')
  const exported = await exportOf('asha')
  expect(exported.memories.map(({ text }) => text)).toEqual([
    expect.stringContaining('tea'),
    expect.stringContaining('from Asha'),
  ])
  expect(exported.conversations).toMatchObject([
    {
      id: 'a-own',
      messages: { length: 3 },
      runs: [{ status: 'completed', events: { 0: { type: 'run.started' } } }, { status: 'waiting' }],
    },
    { id: 'a-shared', messages: [{ text: 'Hello from Asha' }, { text: 'Noted.' }], runs: { length: 1 } },
  ])
  expect(JSON.stringify(exported)).not.toMatch(/Ben|rondo\.example/)
  expect(await exportOf('nobody')).toEqual({ user_id: 'nobody', memories: [], conversations: [] })
})

it("erases all of that and the user's tokens, and leaves the others' part", async () => {
  const { token } = (await rondo.post('/v1/tokens', { user_id: 'asha' })).body
  script('Noted.')
  await say('a-latest', 'asha', 'Just now')
  expect((await rondo.delete('/v1/users/asha')).status).toBe(204)
  expect(await exportOf('asha')).toEqual({ user_id: 'asha', memories: [], conversations: [] })
  for (const id of ['a-own', 'a-latest']) expect((await rondo.get(`/v1/conversations/${id}`)).status).toBe(404)
  expect((await createClient(rondo.url, token).get('/v1/runs')).status).toBe(401)
  expect([(await read('/v1/requests')).total, (await read('/v1/runs')).items.length]).toEqual([0, 1])
  expect((await read('/v1/conversations/a-shared/messages')).items.map(({ seq, text }) => [seq, text])).toEqual([
    [3, 'Hello from Ben'],
    [4, 'Noted.'],
  ])
  await say('a-shared', 'ben', 'Anyone?')
  expect(textOf(requests.at(-1))).not.toContain('Asha')

  await say('a-own', 'asha', 'Back again')
  expect((await exportOf('asha')).conversations).toMatchObject([{ id: 'a-own', messages: { length: 2 } }])
})

it('finishes an erasure by itself after a kill, once the compensations have run', async () => {
  const nodes = {
    book: { type: 'transform', compensate: { type: 'compute', protocol: 'undo' } },
    hold: { type: 'wait', signal: 'go' },
  }
  await rondo.publish('workflows', chain('booking', nodes))
  const runs = await Promise.all(Array.from({ length: 12 }, () => rondo.run('booking', {}, { user_id: 'cara' })))
  const held = service.hold('/undo')
  const cutOff = rondo.delete('/v1/users/cara').catch(() => 'cut off')
  await held.arrived()
  service.on('/undo', () => ({}))
  await rondo.restart()
  expect(await cutOff).toBe('cut off')
  await until(async () => (await read('/v1/runs?workflow=booking')).items.length === 0, { timeoutMs: 50_000 })
  for (const { id } of runs) expect((await rondo.get(`/v1/runs/${id}`)).status).toBe(404)
  expect(service.callsTo('/undo')).toHaveLength(12)
})

it("finds and erases a sentence that started no run in another's conversation", async () => {
  script('Noted.')
  await say('b-shared', 'ben', 'Hello')
  const context = { conversation_id: 'b-shared', user_id: 'dev' }
  expect((await rondo.post('/v1/intents', { query: 'Book me a cab from Dev Street', context })).body.run_id).toBeNull()
  expect(JSON.stringify(await exportOf('dev'))).toContain('Dev Street')
  expect((await rondo.delete('/v1/users/dev')).status).toBe(204)
  await rondo.post('/v1/intents', { query: 'Book me a cab', context: { ...context, user_id: 'ben' } })
  expect(JSON.stringify([await read('/v1/conversations/b-shared/messages'), requests.at(-1)])).not.toContain(
    'Dev Street',
  )
})

it('erases what a request that was under way stores after the erasure', async () => {
  const workflows = (await read('/v1/workflows')).items.map(({ name }) => name)
  const { token } = (await rondo.post('/v1/tokens', { user_id: 'eve', workflows })).body
  const { promise: gate, resolve } = Promise.withResolvers()
  script(() => gate)
  const sent = { query: 'Book me a cab', context: { conversation_id: 'late' } }
  const sending = createClient(rondo.url, token).post('/v1/intents', sent)
  await until(() => requests.length > 0)
  expect((await rondo.delete('/v1/users/eve')).status).toBe(204)
  resolve('No idea.')
  expect((await sending).status).toBe(200)
  await until(async () => (await rondo.get('/v1/conversations/late')).status === 404)
})
