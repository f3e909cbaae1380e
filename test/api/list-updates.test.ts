import { randomBytes } from 'node:crypto'
import { afterEach, beforeEach, expect, it } from 'vitest'
import { inSequence, postTo } from '../support/outline.ts'
import { alarms, storedNames, whileStopped } from '../support/remains.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { type Service, startService } from '../support/service.ts'

// A conversation at rest tells the tenant's list without an alarm, shares that request with others, and keeps its
// latest run's summary and its first commits in `meta`. These hold it to losing nothing by any of that.

const PATIENTLY = { timeout: 30_000, interval: 100 }
const step = { type: 'transform' }
const question = { type: 'human', prompt: 'Go on?' }

let rondo: Rondo
let service: Service

beforeEach(async () => {
  ;[rondo, service] = await Promise.all([startRondo({ entry: 'test/support/counting-worker.ts' }), startService()])
  await rondo.publish('workflows', inSequence('five', { a: step, b: step, c: step, d: step, e: step }))
})
afterEach(() => Promise.all([rondo.stop(), service.stop()]))

const requests = () => rondo.logs.flatMap((line) => line.match(/^request (\S+)/)?.[1] ?? [])
const statusesOf = (runs) => runs.map(({ id, status }) => [id, status])
const listed = async () => statusesOf((await rondo.get('/v1/runs')).body.items)
const run = async (workflow: string, conversation_id?: string) =>
  (await rondo.post('/v1/runs?wait=30', { workflow, conversation_id })).body

it('makes two requests for a five-step run, and leaves no alarm', async () => {
  const { id } = await run('five')
  await expect.poll(() => [requests(), alarms(rondo.stateDir)], PATIENTLY).toEqual([['start', 'runs.record'], []])
  expect(await whileStopped(rondo, alarms)).toEqual([])
  expect(await listed()).toEqual([[id, 'completed']])
})

const countedRuns = async () => (await rondo.get('/v1/usage?group_by=workflow')).body.items.map(({ runs }) => runs)
const runAll = (prefix: string, count: number) =>
  Promise.all(Array.from({ length: count }, (_, index) => run('five', `${prefix}${index}`)))

it('shares requests to the tenant among many conversations', async () => {
  await runAll('c', 40)
  await expect.poll(countedRuns, PATIENTLY).toEqual([40])
  expect(requests().filter((name) => name === 'runs.record').length).toBeLessThan(40)
})

it('puts no erased run back in the list when a request that it shared comes late', async () => {
  await rondo.restart({ vars: { SHARED_LIST_LAGS: 'true' } })
  const runs = await runAll('c', 12)
  await Promise.all(runs.map(({ conversation_id }) => rondo.delete(`/v1/conversations/${conversation_id}`)))
  const counts = (line: string) => rondo.logs.filter((each) => each.includes(line)).length
  await expect
    .poll(
      () => counts('late request ended') > 0 && counts('late request ended') === counts('late request began'),
      PATIENTLY,
    )
    .toBe(true)
  await expect.poll(listed, PATIENTLY).toEqual([])
  expect(await countedRuns()).toEqual([12])
})

it('lists and counts every run once, though the conversations that were to send for the others are reset', async () => {
  const runs = [
    await runAll('doomed', 2),
    ...(await Promise.all([runAll('doomed-too', 12), runAll('sound', 12)])),
  ].flat()
  const stored = async () => (await rondo.get('/v1/runs?limit=100')).body.items.map(({ id }) => id)
  // A reset may also cut off the answer to the start itself.
  await expect.poll(stored, PATIENTLY).toEqual(expect.arrayContaining(runs.flatMap(({ id }) => id ?? [])))
  await expect.poll(() => alarms(rondo.stateDir), PATIENTLY).toEqual([])
  expect(await countedRuns()).toEqual([(await stored()).length])
})

it('makes no table for a short run, and keeps every run whole when later ones need it', async () => {
  const stored = () => whileStopped(rondo, storedNames)
  const eventsOf = async ({ id }) => (await rondo.get(`/v1/runs/${id}/events`)).body.items
  await rondo.publish('workflows', inSequence('ask', { question }, { output: '${ outputs.question }' }))
  const [ended, waiting] = [await run('five', 'c'), await run('ask', 'c')]
  const before = [await eventsOf(ended), await eventsOf(waiting)]
  expect(await stored()).not.toContain('log')
  expect([await eventsOf(ended), await eventsOf(waiting)]).toEqual(before)

  for (let count = 0; count < 10; count++) await run('five', 'c')
  expect(await stored()).toContain('log')
  expect([await eventsOf(ended), await eventsOf(waiting)]).toEqual(before)
  const answer = { request_id: waiting.waiting[0].id, value: 'yes' }
  expect((await rondo.post(`/v1/runs/${waiting.id}/answers?wait=30`, answer)).body.output).toBe('yes')
})

it('lists a run after a crash that came before the tenant had answered', async () => {
  await rondo.restart({ vars: { LIST_HANGS: 'true' } })
  const { id } = await run('five')
  await expect.poll(requests, PATIENTLY).toContain('runs.record')
  expect(await listed()).toEqual([])
  await rondo.restart({ vars: { LIST_HANGS: undefined } })
  await expect.poll(listed, PATIENTLY).toEqual([[id, 'completed']])
  await expect.poll(() => alarms(rondo.stateDir), PATIENTLY).toEqual([])
})

it("keeps an earlier run's deadline when a later run has been listed, also after a restart", async () => {
  await rondo.publish('workflows', inSequence('due', { question: { ...question, timeout: '2d' } }))
  const waiting = await run('due', 'c')
  await rondo.restart()
  const later = await run('five', 'c')
  await expect.poll(listed, PATIENTLY).toEqual(statusesOf([later, waiting]))
  await expect.poll(() => alarms(rondo.stateDir), PATIENTLY).toEqual([Date.parse(waiting.waiting[0].deadline)])

  const answer = { request_id: waiting.waiting[0].id, value: true }
  const ended = (await rondo.post(`/v1/runs/${waiting.id}/answers?wait=30`, answer)).body
  await rondo.restart()
  expect(ended.status).toBe('completed')
  expect(statusesOf((await rondo.get('/v1/conversations/c')).body.runs)).toEqual(statusesOf([later, ended]))
})

it('cancels and erases a run that has only just started, before it answers that its user is erased', async () => {
  await rondo.publish('workflows', inSequence('slow', { call: postTo(service.url) }))
  const held = service.hold('/')
  const { id } = (await rondo.post('/v1/runs', { workflow: 'slow', user_id: 'asha' })).body
  await held.arrived()
  expect((await rondo.delete('/v1/users/asha')).status).toBe(204)
  expect((await rondo.get(`/v1/runs/${id}`)).status).toBe(404)
})

it('goes on after a restart with definitions too large for a key', async () => {
  const value = randomBytes(150_000).toString('base64')
  await rondo.publish(
    'workflows',
    inSequence('large', { question, give: { ...step, value } }, { output: '${ outputs.give }' }),
  )
  const { id, waiting } = await run('large')
  await rondo.restart()
  const { body } = await rondo.post(`/v1/runs/${id}/answers?wait=30`, { request_id: waiting[0].id, value: true })
  expect(body.output === value).toBe(true)
})
