import { type Body, holdsNodes, type Recovery } from '../graph/plan.ts'
import { stepOf } from './context.ts'
import { effectsOf, isIdempotentCall, isOnce } from './effects.ts'
import type { Machine } from './machine.ts'
import type { Effects, Visit } from './records.ts'

// Whether failed work may be done again, given what its calls have already done.

const isAgent = ({ type }: Body) => type === 'agent' || type === 'team'

function activeFallbackOf(m: Machine, visit: Visit) {
  const recovery = stepOf(m, visit).recovery[visit.activeFallback ?? -1]
  return recovery?.type === 'fallback' ? recovery.step : undefined
}

/** What an attempt of the visit now runs: the node's own body, or its fallback's. */
const activeBodyOf = (m: Machine, visit: Visit) => (activeFallbackOf(m, visit) ?? stepOf(m, visit)).body

/** Whether the visit's fallback has one of its own, which may have acted though a new attempt would not begin with it. */
const hasNestedFallback = (m: Machine, visit: Visit) =>
  activeFallbackOf(m, visit)?.recovery.some(({ type }) => type === 'fallback')

/** Whether starting the visit from scratch would repeat an effect. Without the key, idempotent calls do not count. */
export function hasEffectsToKeep(m: Machine, visit: Visit): boolean {
  return visit.effects !== undefined && (visit.effects !== 'idempotent' || isOnce(m, visit))
}

/** Whether a `retry` of this visit must keep the work inside it, and so tries only the inner node that failed. */
export const retriesInPlace = (m: Machine, visit: Visit): boolean =>
  isOnce(m, visit) && effectsOf(m, visit) !== undefined

/** Under `effects: once`, whether a failed visit may make another attempt. `isNamed`: the step's `codes` name the error. */
function mayAttemptAgain(m: Machine, visit: Visit, isNamed: boolean): boolean {
  if (!effectsOf(m, visit)) return true
  const body = activeBodyOf(m, visit)
  // The nodes inside would all run again, under new keys.
  if (holdsNodes(body)) return false
  if (hasNestedFallback(m, visit)) return isNamed
  // An agent is told what its tools have done, and refused a repeat.
  return body.type !== 'compute' || isNamed || (visit.activeFallback === undefined && visit.callEnding !== 'done')
}

/** A fallback that no `codes` asked for also answers for the effects of the node that it replaces. */
function effectsToAnswerFor(m: Machine, visit: Visit): Effects | undefined {
  const replaced = m.task(visit.parent)
  if (replaced?.kind !== 'visit' || stepOf(m, replaced).recovery[replaced.activeFallback ?? -1]?.codes)
    return effectsOf(m, visit)
  return effectsToAnswerFor(m, replaced)
}

/**
 * Whether a `retry` or `fallback` of `visit`, which matches the error, may be taken. `failed` is the visit where the
 * error arose: `visit` itself, or one inside it.
 */
export function mayRepeat(m: Machine, visit: Visit, recovery: Recovery, failed: Visit): boolean {
  const body = activeBodyOf(m, visit)
  const effects = isAgent(body) ? effectsToAnswerFor(m, visit) : effectsOf(m, visit)
  if (!effects) return true
  const isNamed = recovery.codes !== undefined
  if (recovery.type === 'retry' && isOnce(m, visit)) return mayAttemptAgain(m, failed, isNamed)

  const sharesRecord = isAgent(body) && (recovery.type !== 'fallback' || isAgent(recovery.step.body))
  if (sharesRecord) return true
  const usesNewKeys = recovery.type === 'fallback' || holdsNodes(body)
  if (effects === 'unknown' && usesNewKeys) return recovery.codes?.includes('outcome_unknown') ?? false
  return isNamed || !isOnce(m, visit)
}

/** Whether a person may answer an escalation with `retry`, which starts the node from scratch. */
export const mayStartOver = (m: Machine, visit: Visit): boolean =>
  !(isOnce(m, visit) && visit.effects && (holdsNodes(stepOf(m, visit).body) || holdsNodes(activeBodyOf(m, visit))))

/** Whether the next attempt must send the last one's input, so that a call of unknown outcome keeps its key. */
export const keepsInput = (m: Machine, visit: Visit): boolean =>
  visit.effects === 'idempotent' &&
  visit.callEnding !== undefined &&
  visit.callEnding !== 'done' &&
  visit.input !== undefined &&
  isOnce(m, visit)

/**
 * What `/retry` does with the visit that failed the run.
 *
 * - `check_again`: its work succeeded, so its stored answer goes through `governance` and `set` again.
 * - `fail_again`: its work succeeded but left no answer, and doing it again would repeat an effect.
 * - `resend`: its call goes out again, with the same input and key.
 * - `retry_fallback`: its fallback may have acted, so that is what runs again.
 */
export function planRetry(
  m: Machine,
  visit: Visit,
): 'check_again' | 'fail_again' | 'resend' | 'retry_fallback' | 'start_over' {
  const { body } = stepOf(m, visit)
  const isGuarded = isOnce(m, visit) && visit.effects !== undefined
  if (visit.error?.code === 'governance_rejected' && !isGuarded) return 'start_over'
  if (visit.answered) return 'check_again'
  if (isGuarded && holdsNodes(activeBodyOf(m, visit))) return 'fail_again'
  if (visit.activeFallback !== undefined) {
    if (!hasEffectsToKeep(m, visit)) return 'start_over'
    return visit.callEnding === 'done' || (isGuarded && hasNestedFallback(m, visit)) ? 'fail_again' : 'retry_fallback'
  }
  if (body.type !== 'compute' || visit.callEnding === undefined || visit.input === undefined) return 'start_over'
  if (isIdempotentCall(m, { protocol: body.protocol, input: visit.input })) return isGuarded ? 'resend' : 'start_over'
  return visit.callEnding === 'done' ? 'fail_again' : 'resend'
}
