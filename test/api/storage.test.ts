import { randomBytes } from 'node:crypto'
import { afterEach, beforeEach, describe, expect, it } from 'vitest'
import { until } from '../support/client.ts'
import { inSequence, postTo } from '../support/outline.ts'
import { alarms, setFormat, storedNames, whileStopped } from '../support/remains.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { reply, type Service, startService } from '../support/service.ts'
import { readStorage } from '../support/storage.ts'

let rondo: Rondo
let service: Service

// Each test measures all that its server has stored.
beforeEach(async () => {
  ;[rondo, service] = await Promise.all([startRondo(), startService()])
})
afterEach(() => Promise.all([rondo.stop(), service.stop()]))

const noise = (length: number) => randomBytes(length * 0.75).toString('base64')
const question = { type: 'human', prompt: 'Go on?' }
const plain = inSequence('plain', { only: { type: 'transform' } })
const listed = async (query = '') => (await rondo.get(`/v1/runs${query}`)).body.items
const logSizes = (dir: string) =>
  readStorage(
    dir,
    (query) => query('SELECT count(*) AS rows, sum(kind = 1) AS snapshots, sum(length(body)) AS bytes FROM log')[0],
  ).results[0]

function counting(rounds: number, after: object = { type: 'transform' }) {
  return {
    name: 'counting',
    limits: { visits: rounds },
    state: { n: { reducer: 'sum', default: 0 }, seen: { reducer: 'append', default: [] } },
    nodes: { count: { type: 'transform', set: { n: 1, seen: '${ state.n % 100 == 0 ? state.n : null }' } }, after },
    edges: [
      { from: 'start', to: 'count' },
      { from: 'count', if: `state.n < ${rounds}`, to: 'count', else: 'after' },
    ],
  }
}

it('leaves a long history out of the answer with ?omit=state, and keeps it all the same', async () => {
  const add = { type: 'transform', set: { history: '${ input.text }' } }
  const state = { history: { reducer: 'append', scope: 'conversation' } }
  await rondo.publish('workflows', { ...inSequence('log', { add }), state, output: '${ size(state.history) }' })
  const turn = (query: string) =>
    rondo.post(`/v1/runs?wait=30${query}`, { workflow: 'log', conversation_id: 'c', input: { text: noise(300_000) } })
  const { state: first, ...rest } = (await turn('')).body
  expect(first.history).toHaveLength(1)
  expect((await rondo.get(`/v1/runs/${rest.id}?omit=state`)).body).toEqual(rest)
  const { body } = await turn('&omit=state')
  expect([body.output, 'state' in body]).toEqual([2, false])
  expect((await rondo.get(`/v1/runs/${body.id}`)).body.state.history).toHaveLength(2)
  expect((await turn('&omit=stat')).status).toBe(422)
})

describe('the journal', () => {
  it('holds many pure steps in a row', async () => {
    await rondo.publish('workflows', counting(1_000))
    expect((await rondo.run('counting')).state.n).toBe(1_000)
    expect((await whileStopped(rondo, logSizes)).rows).toBeLessThan(20)
  })

  it('takes snapshots, and a long one reads back the same after a restart', async () => {
    await rondo.publish('workflows', counting(12_000, question))
    const waiting = await rondo.run('counting')
    const { id } = waiting
    expect((await whileStopped(rondo, logSizes)).snapshots).toBeGreaterThan(0)
    expect(await rondo.settled(id)).toEqual(waiting)

    // Event 1 starts the run, and each step has two.
    for (const n of [1, 499, 4_001, 8_500, 12_000])
      expect((await rondo.get(`/v1/runs/${id}/state?at=${2 * n + 1}`)).body.state.n).toBe(n)
    const { body } = await rondo.post(`/v1/runs/${id}/answers?wait=30`, { request_id: 'req_1', value: 1 })
    expect(body.output).toEqual({ n: 12_000, seen: Array.from({ length: 120 }, (_, index) => index * 100) })
    expect((await rondo.events(id)).findIndex(({ seq }, index) => seq !== index + 1)).toBe(-1)
  })

  it('gives back odd values exactly, key order included', async () => {
    const long = 'x'.repeat(100)
    const input = `{"z":["\\u00010","\\u0001\\u0001","${long}","${long}","\\u0001${long}"],"__proto__":{"b":1,"a":[[],[[]]]},"":null}`
    const keep = { type: 'transform', set: { kept: '${ input }' } }
    await rondo.publish(
      'workflows',
      inSequence('odd', { keep, question }, { state: { kept: { default: { '': 1, z: [] } } } }),
    )
    const { id } = await rondo.run('odd', JSON.parse(input))
    await rondo.restart()
    expect(JSON.stringify((await rondo.settled(id)).state.kept)).toBe(input)
  })
})

it('stores a growing conversation channel once, and still shows each old run as it was', async () => {
  const state = { notes: { scope: 'conversation', reducer: 'append', default: [] } }
  await rondo.publish(
    'workflows',
    inSequence('notes', { add: { type: 'transform', set: { notes: '${ input.note }' } } }, { state }),
  )
  const notes = Array.from({ length: 120 }, () => noise(4_000))
  const ids: string[] = []
  const sizes: number[] = []
  for (const note of notes) {
    ids.push((await rondo.run('notes', { note }, { conversation_id: 'diary' })).id)
    if (ids.length % 60 === 0) sizes.push((await whileStopped(rondo, logSizes)).bytes)
  }
  // A copy for each run would make this 4, and the total 60 times the text.
  expect(sizes[1] / sizes[0]).toBeLessThan(3)
  expect(sizes[1]).toBeLessThan(4 * notes.join('').length)

  for (const index of [0, 1, 59, 60, 70, 119]) {
    const expected = { notes: notes.slice(0, index + 1) }
    expect((await rondo.settled(ids[index])).output).toEqual(expected)
    expect((await rondo.events(ids[index])).at(-1).data.output).toEqual(expected)
    expect((await rondo.get(`/v1/runs/${ids[index]}/state?at=1`)).body.state).toEqual({ notes: notes.slice(0, index) })
  }
  expect((await rondo.get('/v1/conversations/diary')).body.state).toEqual({ notes: { notes } })
})

it('sets no alarm for a waiting conversation, apart from its deadline', async () => {
  await rondo.publish('workflows', inSequence('open', { call: postTo(service.url), question }))
  await rondo.publish(
    'workflows',
    inSequence('due', { call: postTo(service.url), question: { ...question, timeout: '2d' } }),
  )
  await rondo.run('open')
  const deadline = Date.parse((await rondo.run('due')).waiting[0].deadline)
  await expect.poll(() => alarms(rondo.stateDir), { timeout: 30_000, interval: 250 }).toEqual([deadline])
  expect(await listed('?status=waiting')).toHaveLength(2)
})

it('stores nothing for a conversation that is only asked about', async () => {
  const run = `/v1/runs/run_${'0'.repeat(16)}2_${Buffer.from('nobody').toString('base64url')}`
  const answers = await Promise.all([
    ...['/v1/conversations/nobody', run, `${run}/events`, `${run}/state`].map((path) => rondo.get(path)),
    rondo.post(`${run}/cancel`, {}, { headers: { 'idempotency-key': 'k' } }),
    rondo.delete('/v1/conversations/nobody'),
  ])
  expect(answers.map(({ status }) => status)).toEqual(answers.map(() => 404))
  expect(await whileStopped(rondo, (dir) => [...storedNames(dir), ...alarms(dir)])).toEqual([])
})

describe('a newer format', () => {
  it('is refused in a conversation, which goes on once it can be read again', async () => {
    await rondo.publish('workflows', inSequence('asks', { question }))
    const { id, conversation_id } = await rondo.run('asks')
    await whileStopped(rondo, (dir) => setFormat(dir, 'Conversation', 3))
    for (const answer of [
      await rondo.get(`/v1/runs/${id}`),
      await rondo.delete(`/v1/conversations/${conversation_id}`),
    ])
      expect(answer).toMatchObject({ status: 503, body: { code: 'format_too_new' } })

    await whileStopped(rondo, (dir) => setFormat(dir, 'Conversation', 2))
    const { body } = await rondo.post(`/v1/runs/${id}/answers?wait=30`, { request_id: 'req_1', value: 1 })
    expect(body.status).toBe('completed')
  })

  it("is refused in a tenant's object, whose schedule waits and is not lost", async () => {
    await rondo.publish('workflows', inSequence('tick', { tick: postTo(service.url, '${ input }') }))
    await rondo.publish('triggers', {
      name: 'tick',
      cron: '* * * * * *',
      workflow: 'tick',
      input: { at: '${ scheduled_at }' },
    })
    await whileStopped(rondo, (dir) => setFormat(dir, 'Tenant', 2))
    expect((await rondo.get('/v1/workflows')).body.code).toBe('format_too_new')
    await until(() => rondo.logs.some((line) => line.includes('schedules cannot go on')))

    const mendedAt = Date.now()
    await whileStopped(rondo, (dir) => setFormat(dir, 'Tenant', 1))
    await until(() => service.calls.some(({ body }) => Date.parse(body.at) > mendedAt), { timeoutMs: 30_000 })
  })
})

describe('deleting a conversation', () => {
  it('removes its runs, channels, keys, list entries and transactions, and frees its id', async () => {
    const nodes = { add: { type: 'transform', set: { n: 1 } }, more: { type: 'wait', signal: 'more' } }
    const state = { n: { scope: 'conversation', reducer: 'sum', default: 0 } }
    await rondo.publish(
      'workflows',
      inSequence('shop', nodes, { state, intents: [{ domain: 'shop', operation: 'open' }] }),
    )
    const intend = async (operation: string, context: object) =>
      (await rondo.post('/v1/intents', { domain: 'shop', operation, parameters: {}, context })).body
    const start = () =>
      rondo.post(
        '/v1/runs?wait=30',
        { workflow: 'shop', conversation_id: 'c' },
        { headers: { 'idempotency-key': 'k' } },
      )
    await intend('open', { conversation_id: 'c', transaction_id: 'closed' })
    expect((await intend('more', { transaction_id: 'closed' })).results).toEqual({ n: 1 })
    await intend('open', { conversation_id: 'c', transaction_id: 'open' })
    const old = (await start()).body
    await until(async () => (await listed()).length === 3)

    expect((await rondo.delete('/v1/conversations/c')).status).toBe(204)
    expect(await listed()).toEqual([])
    expect(await whileStopped(rondo, (dir) => [...storedNames(dir), ...alarms(dir)])).toEqual([])
    expect((await intend('more', { transaction_id: 'open' })).code).toBe('transaction_not_found')

    const fresh = (await start()).body
    expect(fresh).toMatchObject({ status: 'waiting', state: { n: 1 } })
    expect((await rondo.get(`/v1/runs/${old.id}`)).status).toBe(404)
  })

  it('ends the calls, streams, queue and callbacks under way, after compensating', async () => {
    const [work, told] = [service.hold('/work'), service.hold('/told')]
    const book = postTo(`${service.url}/book`, {}, { compensate: postTo(`${service.url}/undo`) })
    await rondo.publish('workflows', inSequence('busy', { book, work: postTo(`${service.url}/work`) }))
    await rondo.publish('workflows', plain)
    const here = { conversation_id: 'c', callback_url: `${service.url}/told` }
    await rondo.run('plain', {}, here)
    const stream = await rondo.stream('/v1/runs', { body: { workflow: 'busy', ...here } })
    await rondo.start('busy', {}, here)
    const [[call]] = await Promise.all([work.arrived(), told.arrived()])

    const deletions = await Promise.all([1, 2].map(() => rondo.delete('/v1/conversations/c')))
    expect(
      deletions
        .map(({ status }) => status)
        .sort()
        .join(),
    ).toMatch(/^204,(204|404)$/)
    expect((await Array.fromAsync(stream.events)).at(-1)?.event).toBe('run.cancelled')
    await until(() => call.aborted)
    expect(['/book', '/undo'].map((path) => service.callsTo(path).length)).toEqual([1, 1])

    // What was under way ends only now, in the conversation that has taken the id.
    const { id } = await rondo.run('plain', {}, { conversation_id: 'c' })
    told.release(reply(500))
    work.release()
    await until(async () => (await listed()).length > 0)
    expect(await listed()).toMatchObject([{ id }])
    expect((await rondo.delete('/v1/conversations/c')).status).toBe(204)
    expect(await whileStopped(rondo, (dir) => [...storedNames(dir), ...alarms(dir)])).toEqual([])
  })

  it('is refused while a compensation has not finished', async () => {
    const undo = service.hold('/undo')
    const book = postTo(`${service.url}/book`, {}, { compensate: postTo(`${service.url}/undo`) })
    await rondo.publish('workflows', inSequence('slow', { book, question }))
    const { id } = await rondo.run('slow', {}, { conversation_id: 'c' })
    expect((await rondo.delete('/v1/conversations/c')).body.code).toBe('conversation_busy')
    undo.release()
    expect((await rondo.settled(id)).status).toBe('cancelled')
    expect((await rondo.delete('/v1/conversations/c')).status).toBe(204)
  })

  it('leaves alone a transaction of another conversation that has the same id', async () => {
    const intents = [{ domain: 'shop', operation: 'open' }]
    await rondo.publish('workflows', inSequence('shop', { more: { type: 'wait', signal: 'more' } }, { intents }))
    const intend = async (operation: string, context: object) =>
      (await rondo.post('/v1/intents', { domain: 'shop', operation, parameters: {}, context })).body
    await intend('open', { conversation_id: 'a', transaction_id: 'b' })
    await intend('open', { conversation_id: 'b', transaction_id: 'a' })

    expect((await rondo.delete('/v1/conversations/a')).status).toBe(204)
    expect(await intend('more', { transaction_id: 'a' })).toMatchObject({ status: 'completed', conversation_id: 'b' })
    expect((await rondo.delete('/v1/conversations/b')).status).toBe(204)
    expect(await whileStopped(rondo, storedNames)).toEqual([])
  })
})
