import { describe, expect, it } from 'vitest'
import { LIMITS } from '../../src/base/limits.ts'
import { until } from '../support/client.ts'
import { allPages } from '../support/fed-runs.ts'
import { reply } from '../support/service.ts'
import { chain } from '../support/workflows.ts'
import {
  answer,
  ask,
  bodies,
  call,
  define,
  ended,
  eventsOf,
  fresh,
  paths,
  pay,
  read,
  refuse,
  rondo,
  service,
  useWorkbench,
  value,
} from './workbench.ts'

useWorkbench()

const ORDERS = 60
const PATIENTLY = { timeoutMs: 50_000 }

const listed = (workflow: string, status: string) =>
  allPages(rondo, `/v1/runs?workflow=${workflow}&status=${status}&limit=1000`)
const untilListed = (workflow: string, status: string, count: number) =>
  until(async () => (await listed(workflow, status)).length === count, PATIENTLY)
const progress = async ({ id }) => (await rondo.get(`/v1/batches/${id}`)).body
const completed = (batch) => until(() => progress(batch).then((now) => now.status === 'completed' && now), PATIENTLY)

async function create(body, headers = {}) {
  const answered = await rondo.post('/v1/batches', body, { headers })
  expect(answered.status, answered.body.detail).toBe(202)
  return answered.body
}
const carryOut = async (body) => completed(await create(body))

/** Runs with the inputs `{ n: 0 }`, `{ n: 1 }` and so on, once the list shows them all with this status. */
async function runsOf(workflow: string, count: number, status: string, keysOf = (_n: number) => ({})) {
  const runs = []
  for (let at = 0; at < count; at += 10) {
    const numbers = Array.from({ length: Math.min(10, count - at) }, (_, index) => at + index)
    runs.push(...(await Promise.all(numbers.map((n) => rondo.run(workflow, { n }, keysOf(n))))))
  }
  await untilListed(workflow, status, count)
  return runs
}

describe('a retry', () => {
  it('finishes the runs that a wrong URL failed after payment, through a kill, and repeats no payment', async () => {
    const protocol = fresh('ship')
    const shipTo = (path) =>
      rondo.publish('protocols', { name: protocol, idempotent: true, http: { url: service.url + path } })
    await shipTo('/wrong')
    refuse('/wrong', 404)
    const order = { with: { order: '${ input.n }' } }
    const workflow = await define({ pay: pay('pay', order), ship: { type: 'compute', protocol, ...order } })
    await runsOf(workflow, ORDERS, 'failed')
    await shipTo('/right')

    const killed = Promise.withResolvers()
    let arrived = 0
    service.on('/right', () => {
      if (++arrived === Math.floor(ORDERS / 4)) killed.resolve(rondo.restart())
      return {}
    })
    const batch = await create({ action: 'retry', filter: { workflow }, version: 'latest' })
    expect(batch).toMatchObject({ status: 'running', matched: ORDERS, done: 0 })
    await killed.promise
    // No request wakes the tenant.
    await until(() => new Set(bodies('/right').map(({ order }) => order)).size === ORDERS, PATIENTLY)

    expect(await completed(batch)).toMatchObject({ matched: ORDERS, done: ORDERS, failed: 0, errors: [] })
    await untilListed(workflow, 'completed', ORDERS)
    expect(bodies('/pay')).toHaveLength(ORDERS)
    expect(bodies('/wrong')).toHaveLength(ORDERS)
  })

  it('tries each run once, though it fails again and the server is killed, and takes no later run', async () => {
    refuse('/flaky', 400)
    const workflow = await define({ a: call('flaky') })
    const runs = await runsOf(workflow, 30, 'failed')
    const batch = await create({ action: 'retry', filter: { workflow, status: 'failed' } })
    await until(() => bodies('/flaky').length > 32)
    await rondo.restart()
    runs.push(await rondo.run(workflow))
    expect(await completed(batch)).toMatchObject({ matched: 30, done: 30 })
    await Promise.all(runs.map(ended))
    const failures = await Promise.all(runs.map(async (run) => (await eventsOf(run, 'run.failed')).length))
    expect(failures).toEqual([...Array(30).fill(2), 1])
  })

  it('takes only the runs in `ids` that pass the other filters, each once', async () => {
    refuse('/named', 400)
    const workflow = await define({ a: call('named') })
    const runs = await runsOf(workflow, 4, 'failed', (n) => ({ labels: { odd: String(n % 2) } }))
    const ids = [runs[0].id, runs[1].id, runs[1].id, 'run_gone']
    expect(await carryOut({ action: 'retry', filter: { ids }, dry_run: true })).toMatchObject({ matched: 2 })
    expect(await carryOut({ action: 'retry', filter: { ids, label: 'odd:1' } })).toMatchObject({ matched: 1, done: 1 })
    await Promise.all(runs.map(ended))
    const failures = await Promise.all(runs.map(async (run) => (await eventsOf(run, 'run.failed')).length))
    expect(failures).toEqual([1, 2, 1, 1])
    for (const ids of [
      [],
      ['order'],
      Array(LIMITS.batchIds + 1).fill('run_x'),
      Array(2000).fill(`run_${'x'.repeat(900)}`),
    ])
      expect((await rondo.post('/v1/batches', { action: 'retry', filter: { workflow, ids } })).status).toBe(422)
  })

  it('passes over an unknown outcome unless told to resend it, as its dry run says', async () => {
    service.on('/pay', ({ body }, res) => (body.n === 0 ? void res.destroy() : reply(400)))
    const workflow = await define({ pay: pay('pay', { with: { n: '${ input.n }' } }) })
    const [unknown] = await runsOf(workflow, 3, 'failed')
    service.on('/pay', () => ({}))
    const request = { action: 'retry', filter: { workflow } }
    const counts = { matched: 3, done: 2, failed: 1, errors: [{ run_id: unknown.id, code: 'outcome_unknown' }] }

    expect(await carryOut({ ...request, dry_run: true })).toMatchObject({ ...counts, dry_run: true })
    expect(paths()).toHaveLength(3)
    expect(await carryOut(request)).toMatchObject({ ...counts, dry_run: false })
    await untilListed(workflow, 'completed', 2)
    expect(await carryOut({ ...request, resend_unknown: true })).toMatchObject({ matched: 1, done: 1 })
    await untilListed(workflow, 'completed', 3)
  })

  it('comes back to a run whose queue is full, and meanwhile goes on with the others', async () => {
    refuse('/flaky', 400, 2)
    const workflow = await define({ a: call('flaky') })
    const keys = { conversation_id: fresh('full') }
    await runsOf(workflow, 2, 'failed', (n) => (n === 0 ? keys : {}))
    const held = service.hold('/slow')
    const slow = await define({ a: call('slow') })
    for (let count = 0; count <= LIMITS.queuedRuns; count++) await rondo.start(slow, {}, keys)

    const batch = await create({ action: 'retry', filter: { workflow } })
    await until(async () => (await progress(batch)).done > 0)
    expect(await progress(batch)).toMatchObject({ status: 'running', matched: 2, done: 1, failed: 0 })
    held.release()
    expect(await completed(batch)).toMatchObject({ done: 2, failed: 0 })
    await untilListed(workflow, 'completed', 2)
  })

  it('is made once for an Idempotency-Key', async () => {
    refuse('/flaky', 400)
    const workflow = await define({ a: call('flaky') })
    await runsOf(workflow, 1, 'failed')
    const [request, headers] = [{ action: 'retry', filter: { workflow } }, { 'idempotency-key': fresh('key') }]
    const batch = await completed(await create(request, headers))
    await rondo.restart()
    expect(await create(request, headers)).toEqual(batch)
    const other = await rondo.post('/v1/batches', { ...request, dry_run: true }, { headers })
    expect(other.body.code).toBe('idempotency_key_reused')
  })
})

it('cancels the unfinished runs that have a label, and lets none that was queued start', async () => {
  const workflow = await define({ a: call('started'), b: ask('Well?') })
  const tier = fresh('tier')
  const [finished, spared] = await runsOf(workflow, 2, 'waiting', (n) => ({ labels: n === 0 ? { tier } : {} }))
  await answer(finished, 'yes')
  const keys = { conversation_id: fresh('line'), labels: { tier } }
  service.hold('/started')
  for (let count = 0; count < 4; count++) await rondo.start(workflow, {}, keys)
  await Promise.all([untilListed(workflow, 'queued', 3), untilListed(workflow, 'completed', 1)])

  expect(await carryOut({ action: 'cancel', filter: { label: `tier:${tier}` } })).toMatchObject({ matched: 4, done: 4 })
  await untilListed(workflow, 'cancelled', 4)
  expect((await read(spared)).status).toBe('waiting')
  expect(paths()).toHaveLength(3)
})

describe('runs that started one another', () => {
  // More runs than a batch takes in one step.
  const FAMILIES = 6
  const counts = { matched: 3 * FAMILIES, done: 3 * FAMILIES }

  /** Three generations, of which the last has these nodes. Returns their workflows, and the filter that matches them all. */
  async function family(nodes, status: string) {
    const filter = { user_id: fresh('user') }
    const child = await define(nodes)
    const parent = await define({ job: { type: 'run', workflow: child } })
    const top = await define({ job: { type: 'run', workflow: parent } })
    await Promise.all(Array.from({ length: FAMILIES }, () => rondo.start(top, {}, filter)))
    const workflows = [top, parent, child]
    await Promise.all(workflows.map((workflow) => untilListed(workflow, status, FAMILIES)))
    return { workflows, filter }
  }

  it('are retried children first, so that no parent retries its child under the old version', async () => {
    const protocol = fresh('ship')
    const shipTo = (path) =>
      rondo.publish('protocols', { name: protocol, idempotent: true, http: { url: service.url + path } })
    await shipTo('/wrong')
    refuse('/wrong', 404)
    const { workflows, filter } = await family({ ship: { type: 'compute', protocol } }, 'failed')
    await shipTo('/right')
    expect(await carryOut({ action: 'retry', filter, version: 'latest' })).toMatchObject(counts)
    expect(bodies('/wrong')).toHaveLength(FAMILIES)
    await Promise.all(workflows.map((workflow) => untilListed(workflow, 'completed', FAMILIES)))
    expect(bodies('/right')).toHaveLength(FAMILIES)
  })

  it('are cancelled parents first, so that none fails for the loss of its child', async () => {
    const { filter } = await family({ review: ask('Well?') }, 'waiting')
    expect(await carryOut({ action: 'cancel', filter })).toMatchObject(counts)
    const runs = await Promise.all((await allPages(rondo, `/v1/runs?user_id=${filter.user_id}`)).map(ended))
    expect(runs.map(({ status }) => status)).toEqual(Array(counts.done).fill('cancelled'))
  })
})

it('migrates waiting runs, and leaves them as they are for a version that does not fit', async () => {
  const workflow = await define({ review: ask('Well?'), after: value('old') })
  const runs = await runsOf(workflow, 2, 'waiting')
  const publish = (nodes) => rondo.publish('workflows', chain(workflow, nodes, { output: '${ outputs.after }' }))
  const { version } = await publish({ review: ask('Well?'), after: value('new') })
  await publish({ after: value('none') })

  const refusal = { code: 'incompatible_version', message: expect.stringContaining('review') }
  const refused = await carryOut({ action: 'migrate', filter: { workflow }, version: 'latest' })
  expect(refused).toMatchObject({ matched: 2, done: 0, failed: 2, errors: [refusal, refusal] })
  expect(await carryOut({ action: 'migrate', filter: { workflow }, version })).toMatchObject({ done: 2, failed: 0 })
  for (const run of runs) expect(await answer(run, 'yes')).toMatchObject({ version, output: 'new' })
})

describe('a request', () => {
  it('that matches nothing has completed at once', async () => {
    const batch = await create({ action: 'cancel', filter: { label: ['a:b', 'c:d'] } })
    expect(batch).toMatchObject({ status: 'completed', matched: 0, done: 0, failed: 0 })
    expect((await rondo.get('/v1/batches/batch_none')).body).toMatchObject({ status: 404, code: 'batch_not_found' })
  })

  const filter = { status: 'failed' }
  it.each([
    [{ action: 'retry' }, 'filter: is required'],
    [{ action: 'cancel', filter: {} }, 'filter: cannot be empty'],
    [{ action: 'cancel', filter: { label: [] } }, 'filter: cannot be empty'],
    [{ action: 'cancel', filter: { stauts: 'waiting' } }, 'Did you mean "status"?'],
    [{ action: 'cancel', filter: { label: 'order' } }, 'filter.label: write name:value'],
    [{ action: 'cancel', filter: { created_after: 'soon' } }, 'filter.created_after: write a date'],
    [{ action: 'delete', filter }, 'action: cannot be "delete"'],
    [{ action: 'cancel', filter: { status: 'waiting' }, version: 'latest' }, 'version: is only for'],
    [{ action: 'cancel', filter }, 'filter.status: a failed run has ended'],
    [{ action: 'migrate', filter }, 'version: is required'],
    [{ action: 'migrate', filter, version: 'latest', resend_unknown: true }, 'resend_unknown: is only for'],
    [{ action: 'retry', filter: { workflow: 'any' }, version: 'abc' }, 'the workflow "any" has no version "abc"'],
  ])('is refused for %j', async (body, detail) => {
    const refused = await rondo.post('/v1/batches', body)
    expect([refused.status, refused.body.detail]).toEqual([422, expect.stringContaining(detail)])
  })

  it('is refused with an unknown parameter, which might have been meant to make it a dry run', async () => {
    const refused = await rondo.post('/v1/batches?dry_run=true', { action: 'retry', filter })
    expect([refused.status, refused.body.detail]).toEqual([422, expect.stringContaining('"dry_run"')])
  })
})
