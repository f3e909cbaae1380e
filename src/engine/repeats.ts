import { effectFinder } from '../graph/check/effects.ts'
import { type Body, holdsNodes, type Recovery, type Step } from '../graph/plan.ts'
import { manifestOf, roleOf, stepOf } from './context.ts'
import { effectsOf, isIdempotentCall, isOnce } from './effects.ts'
import type { Machine } from './machine.ts'
import type { Effects, Visit } from './records.ts'

// Whether failed work may be done again, given what its calls have already done.

const isAgent = ({ type }: Body) => type === 'agent' || type === 'team'

/** The tools of an agent, or of a team's members, that are not read-only. */
function actingToolsOf(m: Machine, body: Body): Set<string> {
  const assignments = body.type === 'agent' ? [body.assignment] : body.type === 'team' ? [...body.members.values()] : []
  const names = assignments.flatMap(({ role, allowedTools }) => {
    const { tools, workflows } = roleOf(m, role)
    return allowedTools ?? [...tools, ...workflows]
  })
  return new Set(names.filter((name) => m.plan.workflows.has(name) || !m.plan.protocols.get(name)?.readOnly))
}

/** Whether a step, or a fallback of its own, can make a call that is not read-only. */
export function canAct({ plan }: Machine, step: Step): boolean {
  const known = { manifests: plan.protocols, roleDefinitions: plan.roles, subgraphs: plan.workflows }
  return effectFinder(known).withFallbacks(step) !== undefined
}

function activeFallbackOf(m: Machine, visit: Visit) {
  const recovery = stepOf(m, visit).recovery[visit.activeFallback ?? -1]
  return recovery?.type === 'fallback' ? recovery.step : undefined
}

/** What an attempt of the visit now runs: the node's own body, or its fallback's. */
const activeBodyOf = (m: Machine, visit: Visit) => (activeFallbackOf(m, visit) ?? stepOf(m, visit)).body

/** Whether the visit's fallback has one of its own, which may have acted though a new attempt would not begin with it. */
const hasNestedFallback = (m: Machine, visit: Visit) =>
  activeFallbackOf(m, visit)?.recovery.some(({ type }) => type === 'fallback')

const hasUnsafeCheck = (m: Machine, visit: Visit) =>
  stepOf(m, visit).governance?.checks.some((check) => 'protocol' in check && !manifestOf(m, check.protocol).idempotent)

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
  if (isNamed) return true
  // The node's checks would be sent again, and one of them is not idempotent.
  if (visit.error?.code === 'governance_rejected' && hasUnsafeCheck(m, visit)) return false
  // An agent is told what its tools have done, and refused a repeat.
  return body.type !== 'compute' || (visit.activeFallback === undefined && visit.callEnding !== 'done')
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

  const fallback = recovery.type === 'fallback' ? recovery.step : undefined
  if (isAgent(body) && (!fallback || isAgent(fallback.body))) {
    // The next agent is refused the calls that this one made. With another tool, it could do the same work again.
    const hasSameTools = !fallback || actingToolsOf(m, fallback.body).isSubsetOf(actingToolsOf(m, body))
    if (!isOnce(m, visit) || (hasSameTools && !hasUnsafeCheck(m, visit))) return true
  }
  if (fallback && !isOnce(m, visit) && !canAct(m, fallback)) return true
  const usesNewKeys = fallback !== undefined || holdsNodes(body)
  if (effects === 'unknown' && usesNewKeys) return recovery.codes?.includes('outcome_unknown') ?? false
  return isNamed || !isOnce(m, visit)
}

/** Whether a person may answer an escalation with `retry`, which starts the node from scratch. */
export const mayStartOver = (m: Machine, visit: Visit): boolean =>
  !isOnce(m, visit) ||
  !visit.effects ||
  !(holdsNodes(stepOf(m, visit).body) || holdsNodes(activeBodyOf(m, visit)) || hasNestedFallback(m, visit))

/** Whether the next attempt must send the last one's input, so that a call of unknown outcome keeps its key. */
export const keepsInput = (m: Machine, visit: Visit): boolean =>
  visit.input !== undefined &&
  (visit.keepsInput === true ||
    (visit.effects === 'idempotent' &&
      visit.callEnding !== undefined &&
      visit.callEnding !== 'done' &&
      isOnce(m, visit)))

/**
 * What `/retry` does with the visit that failed the run.
 *
 * - `check_again`: its work succeeded, so its stored answer goes through `governance` and `set` again.
 * - `fail_again`: it has no stored answer, and no way to run again without repeating an effect. Its error goes through
 *   `on_failure` once more.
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
