import { afterEach, beforeEach, expect, it } from 'vitest'
import type { Untyped } from '../support/client.ts'
import { inSequence } from '../support/outline.ts'
import { alarms, storedNames } from '../support/remains.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { reply, type Service, startService } from '../support/service.ts'

let rondo: Rondo
let service: Service

// Each test measures all that its server has stored.
beforeEach(async () => {
  ;[rondo, service] = await Promise.all([startRondo({ vars: { RETENTION: '1s' } }), startService()])
})
afterEach(() => Promise.all([rondo.stop(), service.stop()]))

const plain = inSequence('plain', { only: { type: 'transform' } }, { intents: [{ domain: 'shop', operation: 'open' }] })
const asks = inSequence('asks', { ask: { type: 'human', prompt: 'Well?' } })
const PATIENTLY = { timeout: 30_000, interval: 200 }

const statusOf = async (id: string) => (await rondo.get(`/v1/runs/${id}`)).status
const gone = (id: string) => expect.poll(() => statusOf(id), PATIENTLY).toBe(404)
const listed = async () => (await rondo.get('/v1/runs')).body.items.map(({ id }: Untyped) => id)

it('leaves nothing of an ended run and its conversation, across a restart and with no request', async () => {
  await rondo.publish('workflows', plain)
  await rondo.post('/v1/runs?wait=30', { workflow: 'plain' }, { headers: { 'idempotency-key': 'k' } })
  const context = { conversation_id: 'c', transaction_id: 't' }
  expect((await rondo.post('/v1/intents', { domain: 'shop', operation: 'open', parameters: {}, context })).status).toBe(
    200,
  )
  await rondo.restart()
  await expect.poll(() => [...storedNames(rondo.stateDir), ...alarms(rondo.stateDir)], PATIENTLY).toEqual([])
  expect(await listed()).toEqual([])
})

it('leaves nothing of the Idempotency-Keys of later intents', async () => {
  const nodes = { first: { type: 'wait', signal: 'add' }, second: { type: 'wait', signal: 'add' } }
  await rondo.publish('workflows', inSequence('cart', nodes, { intents: [{ domain: 'shop', operation: 'open' }] }))
  for (const [index, operation] of ['open', 'add', 'add'].entries()) {
    const intent = { domain: 'shop', operation, parameters: {}, context: { conversation_id: 'c' } }
    expect((await rondo.post('/v1/intents', intent, { headers: { 'idempotency-key': `k${index}` } })).status).toBe(200)
  }
  await expect.poll(() => storedNames(rondo.stateDir), PATIENTLY).toEqual([])
})

it('leaves nothing of a sentence that only got a question', async () => {
  const { body } = await rondo.post('/v1/intents', { query: 'Book me a cab', context: { conversation_id: 'c' } })
  expect(body.state).toBe('needs_clarification')
  await expect.poll(() => [...storedNames(rondo.stateDir), ...alarms(rondo.stateDir)], PATIENTLY).toEqual([])
})

it('keeps a run that has not ended, and counts from its end', async () => {
  await Promise.all([plain, asks].map((definition) => rondo.publish('workflows', definition)))
  const waiting = await rondo.run('asks', {}, { conversation_id: 'c' })
  await gone((await rondo.run('plain', {}, { conversation_id: 'c' })).id)
  expect(await listed()).toEqual([waiting.id])

  const { body } = await rondo.post(`/v1/runs/${waiting.id}/answers?wait=30`, { request_id: 'req_1', value: 1 })
  await gone(waiting.id)
  expect(Date.now() - Date.parse(body.ended_at)).toBeGreaterThanOrEqual(1_000)
})

it("keeps the conversation's channels, and forgets the run's Idempotency-Key", async () => {
  const state = { n: { scope: 'conversation', reducer: 'sum', default: 0 } }
  await rondo.publish('workflows', inSequence('count', { add: { type: 'transform', set: { n: 1 } } }, { state }))
  const start = async () =>
    (
      await rondo.post(
        '/v1/runs?wait=30',
        { workflow: 'count', conversation_id: 'c' },
        { headers: { 'idempotency-key': 'k' } },
      )
    ).body
  await gone((await start()).id)
  expect((await start()).output).toEqual({ n: 2 })
})

it('keeps a run until its callback has been taken', async () => {
  await rondo.publish('workflows', plain)
  service.on('/told', () => reply(500))
  const { id } = await rondo.run('plain', {}, { conversation_id: 'c', callback_url: `${service.url}/told` })
  await gone((await rondo.run('plain', {}, { conversation_id: 'c' })).id)
  expect(await statusOf(id)).toBe(200)
  service.on('/told', () => ({}))
  await gone(id)
})

it('does not poll while a callback is owed', async () => {
  await rondo.publish('workflows', plain)
  service.on('/told', () => reply(503, '', { 'retry-after': '3000' }))
  await rondo.run('plain', {}, { callback_url: `${service.url}/told` })
  const isFarOff = (at: number) => at > Date.now() + 2_000_000
  await expect.poll(() => alarms(rondo.stateDir).map(isFarOff), PATIENTLY).toEqual([true])
})
