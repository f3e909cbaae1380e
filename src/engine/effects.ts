import { fnv1a } from '../base/fnv.ts'
import { canonical, type Json } from '../base/json.ts'
import { isIdempotent, isReadOnly } from '../graph/manifest.ts'
import { holdsNodes } from '../graph/plan.ts'
import { type CallEnding, saysUnknown } from './call-ending.ts'
import { manifestOf, sourceAt, stepOf, workflowOf } from './context.ts'
import type { Machine } from './machine.ts'
import { type Call, type Effects, HEADER, type Remote, type Task, type UnknownCall, type Visit } from './records.ts'

// The run's record of what its calls have done, or may have done, outside Rondo.

/** Whether the task is under `effects: once`, which any workflow around it can ask for. */
export function isOnce(m: Machine, task: Task): boolean {
  if (m.plan.main.effectsOnce) return true
  return m.lineage(task).some((above) => {
    if (above.kind === 'undo') return above.effectsOnce === true
    return above.kind === 'graph' && above.own !== undefined && workflowOf(m, above).effectsOnce
  })
}

type Sendable = Pick<Call, 'protocol' | 'input' | 'purpose'>

/** Whether a call may be sent again under the same key. The engine's own calls, which have a `purpose`, always may. */
export const isIdempotentCall = (m: Machine, { protocol, input, purpose }: Sendable): boolean =>
  purpose !== undefined || isIdempotent(manifestOf(m, protocol), input)

export const changesSomething = (m: Machine, { protocol, input, purpose }: Sendable): boolean =>
  purpose === undefined && !isReadOnly(manifestOf(m, protocol), input)

const RISK: Effects[] = ['idempotent', 'done', 'unknown']
const riskOf = (effects: Effects | undefined) => (effects ? RISK.indexOf(effects) : -1)

const mayHaveArrived = (task: Task) => task.kind === 'remote' && task.phase !== 'new' && !task.outcome

/** A visit's `effects`, counting the calls in flight inside it as they would count if they were cut off now. */
export function effectsOf(m: Machine, visit: Visit): Effects | undefined {
  let { effects } = visit
  if (!effects && m.all('remote').size > 0 && m.subtree(visit).some(mayHaveArrived)) effects = 'idempotent'
  for (const call of m.inFlight) {
    if (effects === 'unknown') break
    if (!changesSomething(m, call) || !m.lineage(call).includes(visit)) continue
    effects = isIdempotentCall(m, call) ? (effects ?? 'idempotent') : 'unknown'
  }
  return effects
}

/** Notes how one sending of a call ended, on every visit around it and in the run's list of unknown outcomes. */
export function recordEnding(m: Machine, call: Call, ending: CallEnding, output: Json = null): void {
  if (call.purpose) return
  const parent = m.task(call.parent)
  const isCheck = call.index !== undefined
  // The call's own visit, and those for which that is the fallback.
  const own = new Set<Task>()
  for (let at = isCheck ? undefined : parent; at?.kind === 'visit'; at = m.task(at.parent)) {
    own.add(at)
    m.update(at, { callEnding: ending })
  }
  if ((ending !== 'done' && ending !== 'unknown') || !changesSomething(m, call)) return

  if (ending === 'unknown') listUnknown(m, call, isIdempotentCall(m, call))
  // A later success says nothing of an earlier sending, unless the service counts both as one or an operator, who has
  // seen the list, asked for it.
  else if (isIdempotentCall(m, call) || call.resend) unlist(m, call)
  const effects = isIdempotentCall(m, call) ? 'idempotent' : ending
  for (const visit of m.lineage(call)) {
    if (visit.kind !== 'visit') continue
    // A governance check is not its node's work, so it is not compensated. But a new attempt would send it again.
    const isOwnCheck = isCheck && visit === parent
    if (isOwnCheck && (effects === 'idempotent' || !isOnce(m, visit))) continue
    if (riskOf(effects) > riskOf(visit.effects)) m.update(visit, { effects })
    const { body, compensate } = stepOf(m, visit)
    // Without the key, a node that holds others is compensated as a whole only if it completes or its error is unknown.
    const isExempt = holdsNodes(body) && visit.activeFallback === undefined && !isOnce(m, visit)
    if (!compensate || isExempt || isOwnCheck) continue
    if (own.has(visit) && output !== null) m.update(visit, { effect: { output } })
    else if (!visit.effect) m.update(visit, { effect: { output: null } })
  }
}

/**
 * Notes that a `run` or `signal` node has reached the other run, or may have. The node itself is compensated only with an
 * `effect`, since a child that fails has compensations of its own.
 */
export function recordRemote(m: Machine, remote: Remote, effect?: Visit['effect']): void {
  let isOwn = true
  for (const task of m.lineage(remote).slice(1)) {
    isOwn &&= task.kind === 'visit'
    if (task.kind !== 'visit') continue
    if (!task.effects) m.update(task, { effects: 'idempotent' })
    if (!stepOf(m, task).compensate) continue
    if (isOwn && effect) m.update(task, { effect })
    else if (!isOwn && !task.effect && isOnce(m, task)) m.update(task, { effect: { output: null } })
  }
}

/** Whether a run that has failed has a call that could act twice if resent. One stored in format 1 has no list of them. */
export const hasUnknownOutcome = (m: Machine): boolean =>
  [...m.all('unknown')].some(({ idempotent }) => !idempotent) ||
  (m.header.error !== undefined && saysUnknown(m.header.error)) ||
  m
    .all('call')
    .values()
    .some((call) => call.cut && !isIdempotentCall(m, call))

const indexes = new WeakMap<Machine, Map<string, UnknownCall>>()

function unknownByKey(m: Machine) {
  const index = indexes.get(m) ?? new Map(Array.from(m.all('unknown'), (unknown) => [unknown.key, unknown]))
  indexes.set(m, index)
  return index
}

type Listable = (Call | Remote) & { input: Json }

/** The same for two sendings that carry the same idempotency key. */
const listKeyOf = ({ key, input }: Listable) => `${key}#${fnv1a(canonical(input))}`

/** Adds a call to the run's list of unknown outcomes, unless it is there already. */
export function listUnknown(m: Machine, call: Listable, isIdempotent = false): void {
  const idempotent = isIdempotent || undefined
  const [index, key] = [unknownByKey(m), listKeyOf(call)]
  const { node, path } = sourceAt(m, call)
  if (!index.has(key)) index.set(key, m.add({ kind: 'unknown', parent: HEADER, key, node, path, idempotent }))
}

export function unlist(m: Machine, call: Listable): void {
  const unknown = m.all('unknown').size > 0 && unknownByKey(m).get(listKeyOf(call))
  if (!unknown) return
  unknownByKey(m).delete(unknown.key)
  m.remove(unknown)
}
