import { isDeepStrictEqual } from 'node:util'
import { type Untyped, until } from '../../test/support/client.ts'
import type { Rondo } from '../../test/support/server.ts'
import { isEnding } from './caller.ts'
import type { Counts } from './counts.ts'
import type { Ledger } from './ledger.ts'
import type { LinkedRuns, Repair, Started } from './linked-runs.ts'
import { METERED_CALLS, RATE, SLOTS, WATCHED_EVENTS, WATCHED_WORKFLOWS } from './linked-workflows.ts'
import { auditUsage, listAll } from './usage-audit.ts'

// Compares what the linked runs report with what their service received.

type Evidence = { rondo: Rondo; ledger: Ledger; counts: Counts; killTimes: number[] }

const sorted = (slots: number[]) => slots.toSorted((a, b) => a - b)
const ofType = (events: Untyped[], type: string) => events.filter((event) => event.type === type)
const isWatched = ({ workflow }: Started) => WATCHED_WORKFLOWS.includes(workflow)
// Only the payment is not idempotent.
const hasDoubt = ({ error }: Untyped) => error?.details?.unknown?.some(({ node }: Untyped) => node === 'pay') === true
const alertFor = ({ run_id, seq }: Untyped) => `${run_id}/event ${seq}`

function metKill({ killTimes }: Evidence, from: string, to: string) {
  return killTimes.some((time) => time >= Date.parse(from) && time <= Date.parse(to))
}

function auditRequests({ ledger, counts: { fault } }: Evidence, runs: Map<string, Untyped>) {
  for (const [work, calls] of ledger.requests) {
    const [{ path, body }] = calls
    if (calls.some((call) => call.body.run !== body.run))
      fault(
        work.includes('/event ') ? 'events that did not start one run' : 'children not started once',
        body.run,
        work,
      )
    if (calls.length > 1 && ['/debit', '/metered'].includes(path)) fault('linked runs that paid twice', body.run, work)
    if (!runs.has(body.run)) fault('runs missing from the list, or never ended', body.run, work)
  }
}

function auditRate({ ledger: { meteredAt }, counts: { situations, fault } }: Evidence) {
  for (const [index, at] of meteredAt.slice(RATE.calls).entries()) {
    const spanMs = at - meteredAt[index]
    if (spanMs < RATE.perMs) fault('calls over the rate limit', 'metered', `${RATE.calls + 1} in ${spanMs} ms`)
    else if (spanMs < RATE.perMs * 1.25) situations['calls made just within the rate limit']++
  }
}

function auditFamily(evidence: Evidence, parent: Untyped, events: Untyped[], children: Untyped[]) {
  const { ledger, counts } = evidence
  const { situations, fault } = counts
  const { id, workflow, status, output, error } = parent
  const isCancelled = workflow.startsWith('cancelled')
  const slots = sorted(children.map(({ input }) => input.slot))
  if (!isDeepStrictEqual(slots, isCancelled ? [...new Set(slots)] : SLOTS)) fault('children not started once', id)
  situations['children started'] += children.length
  if (metKill(evidence, parent.created_at, parent.ended_at)) situations['parents that met a kill']++

  // A parent does not retry a child that has a call in doubt, and fails instead.
  if (workflow.startsWith('retries') && error?.details?.outcome_unknown && children.some(hasDoubt)) {
    situations['parents stopped by a call in doubt']++
    return
  }

  const ending = isCancelled ? 'cancelled' : 'completed'
  for (const child of children.filter(({ status }) => status !== ending))
    fault('linked runs with a wrong ending', child.id, `${workflow}: ${child.status} ${JSON.stringify(child.error)}`)
  if (status !== ending || !(isCancelled || isDeepStrictEqual(sorted(output), SLOTS)))
    fault('linked runs with a wrong ending', id, `${workflow}: ${status} ${JSON.stringify(error ?? output)}`)

  if (workflow.startsWith('detaches')) {
    const received = ofType(events, 'signal.received').length
    situations['signals between runs'] += received
    if (received !== SLOTS.length) fault('signals not received once', id)
  }
  if (workflow.startsWith('retries')) situations['children retried by their parent'] += children.length
  for (const slot of isCancelled ? SLOTS : []) {
    if (ledger.requestsFor(`${id}/${slot}/book`).length === 0) continue
    if (ledger.requestsFor(`${id}/${slot}/unbook`).length > 0) situations['children cancelled and compensated']++
    else fault('cancelled children not compensated', id, `slot ${slot}`)
  }
}

/** A call may be missing from the ledger only if the run says that its outcome is unknown. */
function auditMetered({ ledger, counts }: Evidence, { id, status }: Untyped, events: Untyped[]) {
  const unknown = ofType(events, 'node.completed').filter(({ data }) => data.output === 'unknown')
  const isAccountedFor = (item: number) =>
    ledger.requestsFor(`${id}/${item}`).length > 0 || unknown.some(({ path }) => path === `items[${item}]`)
  if (status !== 'completed' || !Array(METERED_CALLS).keys().every(isAccountedFor))
    counts.fault('linked runs with a wrong ending', id, `metered_calls: ${status}`)
}

/** The batch must finish each order, but for one with a call that a kill left in doubt. */
function auditRepair(evidence: Evidence, { orders, batch }: Repair, runs: Map<string, Untyped>) {
  const { ledger, counts } = evidence
  const inDoubt = orders.filter((id) => runs.has(id) && hasDoubt(runs.get(id)))
  const isFinished = (id: string) =>
    runs.get(id)?.status === 'completed' &&
    ledger.noticesOf(id).filter(isEnding).length === 2 &&
    ['pay', 'ship'].every((step) => ledger.requestsFor(`${id}/${step}`).length > 0)
  const finished = orders.filter(isFinished)
  const expected = ['completed', orders.length, finished.length, inDoubt.length]
  if (!isDeepStrictEqual([batch?.status, batch?.matched, batch?.done, batch?.failed], expected))
    return counts.fault('batches unfinished or miscounted', batch?.id, JSON.stringify({ batch, expected }))
  counts.situations['runs finished by a batch'] += finished.length
  counts.situations['runs that a batch passed over'] += inDoubt.length
  if (metKill(evidence, batch.created_at, batch.ended_at)) counts.situations['batches that met a kill']++
}

/** Detached children and alerts outlast their causes. This waits for them without a request that could wake them. */
async function quiet({ rondo, ledger }: Evidence, started: Started[], timeoutMs: number) {
  const alerts = started.filter(isWatched).flatMap(({ id }) => ledger.noticesOf(id).map(alertFor))
  async function isQuiet() {
    if (!alerts.every((work) => ledger.requests.has(work))) return false
    const listed = await listAll(rondo)
    const ids = new Set(listed.map(({ id }) => id))
    // A run makes its call a moment before the list hears of it.
    const callers = [...ledger.requests.values()].map(([{ body }]) => body.run)
    return listed.every(({ ended_at }) => ended_at) && callers.every((id) => ids.has(id))
  }
  await until(isQuiet, { timeoutMs }).catch(() => console.error('Some runs or alerts are still outstanding.'))
}

export async function auditLinked(evidence: Evidence, { started, repairs }: LinkedRuns, patienceMs: number) {
  const { rondo, ledger, counts } = evidence
  await quiet(evidence, started, patienceMs)
  const runs = new Map<string, Untyped>()
  for (const { id, workflow, status, ended_at } of await listAll(rondo)) {
    if (!ended_at) counts.fault('runs missing from the list, or never ended', id, `${workflow}: ${status}`)
    runs.set(id, (await rondo.get(`/v1/runs/${id}?omit=state`)).body)
  }
  const childrenOf = Map.groupBy(runs.values(), ({ parent_id }) => parent_id)

  for (const each of started) {
    const [run, events] = [runs.get(each.id), await rondo.events(each.id)]
    if (!run) counts.fault('runs missing from the list, or never ended', each.id)
    else if (each.workflow === 'metered_calls') auditMetered(evidence, run, events)
    else if (each.workflow !== 'order') auditFamily(evidence, run, events, childrenOf.get(each.id) ?? [])
    for (const event of events.filter(({ type }) => isWatched(each) && WATCHED_EVENTS.includes(type))) {
      if (ledger.requests.has(alertFor(event))) counts.situations['runs started by an event']++
      else counts.fault('events that did not start one run', each.id, event.type)
    }
  }
  for (const repair of repairs) auditRepair(evidence, repair, runs)
  auditRequests(evidence, runs)
  auditRate(evidence)
  await auditUsage(rondo, [...runs.values()], counts)
  return runs.size
}
