import type { RunError } from '../../base/failure.ts'
import { fnv1a } from '../../base/fnv.ts'
import { isObject, type Json, toText } from '../../base/json.ts'
import type { Recovery } from '../../graph/plan.ts'
import { isFromGateway, saysUnknown } from '../call-ending.ts'
import { durationOf, scopeOf, sourceOf, stepOf } from '../context.ts'
import { catcherOf, raise } from '../ending.ts'
import type { Machine } from '../machine.ts'
import type { Visit } from '../records.ts'
import { mayRepeat, mayStartOver, retriesInPlace } from '../repeats.ts'
import { complete, jump, registerCompensationIfAffected } from './completion.ts'

type Retry = Extract<Recovery, { type: 'retry' }>

const JITTER = 0.25
const MAX_RETRY_AFTER_MS = 86_400_000

const decisionSchema = (actions: string[]) => ({
  type: 'object',
  required: ['action'],
  properties: { action: { enum: actions }, output: { description: "With `use`: the node's output" } },
  additionalProperties: false,
})

/** Whether a step of `on_failure` is meant for this error. */
function matches({ type, codes }: Recovery, error: RunError): boolean {
  const repeatsWork = type === 'retry' || type === 'fallback'
  if (repeatsWork && saysUnknown(error)) return codes?.includes('outcome_unknown') ?? false
  if (!codes) return type !== 'retry' || error.retryable
  return codes.includes(error.code) || (isFromGateway(error) && codes.includes('http_error'))
}

/**
 * Whether an inner node that has failed still belongs to the attempt that the visit's latest `retry` in place was
 * taken for. It is then tried again at no further cost, as it would be if the whole visit had started anew.
 */
const joinsRound = ({ round }: Visit, step: number, failed: Visit) =>
  round?.step === step && failed.id < round.since && failed.lastRound !== round.since

/**
 * The index of the `on_failure` step that handles this error, or -1. Steps up to an active fallback are skipped.
 * `failed` is the visit where the error arose, if that is one inside this one.
 */
export function findRecoveryIndex(m: Machine, visit: Visit, error: RunError, failed = visit): number {
  return stepOf(m, visit).recovery.findIndex((recovery, index) => {
    if (index <= (visit.activeFallback ?? -1) || !matches(recovery, error)) return false
    const isUsedUp = (visit.used?.[index] ?? 0) >= (recovery.type === 'retry' ? recovery.times : 1)
    if (isUsedUp && !joinsRound(visit, index, failed)) return false
    return (recovery.type !== 'retry' && recovery.type !== 'fallback') || mayRepeat(m, visit, recovery, failed)
  })
}

function countUse(m: Machine, visit: Visit, index: number) {
  const used = stepOf(m, visit).recovery.map((_, other) => (visit.used?.[other] ?? 0) + Number(other === index))
  m.update(visit, { used })
}

/** Schedules the visit's next attempt. `count` is how often the `retry` has been taken, this time included. */
function backOff(m: Machine, visit: Visit, retry: Retry, count: number, error: RunError, retryAfterMs: number) {
  // The jitter differs between runs and attempts, and is the same when one is replayed.
  const jitter = 1 + (JITTER * fnv1a(`${visit.attempt}/${visit.id}/${m.header.identity.id}`)) / 2 ** 32
  const backoff = Math.min(retry.maxDelayMs, retry.delayMs * retry.factor ** (count - 1) * jitter || 0)
  const delay = Math.ceil(Math.max(backoff, Math.min(retryAfterMs, MAX_RETRY_AFTER_MS)))
  m.emit('node.retrying', { error, delay }, sourceOf(visit))
  if (delay > 0) m.update(visit, { phase: 'backoff', dueAt: m.now + delay })
  else tryAgain(m, visit)
}

/** Reports a failed attempt, then applies the next step of `on_failure`, or fails the visit if there is none. */
export function recover(m: Machine, visit: Visit, cause: RunError, retryAfterMs = 0): void {
  m.cancelChildren(visit)
  const error = cause.node === null ? { ...cause, node: visit.name, attempt: visit.attempt } : cause
  m.emit('node.failed', { error, duration: m.now - (visit.startedAt ?? m.now) }, sourceOf(visit))
  const effect = visit.effect ?? (saysUnknown(error) ? { output: null } : undefined)
  m.update(visit, { error, effect, dueAt: undefined, pending: undefined, scores: undefined })
  applyOnFailure(m, visit, error, retryAfterMs)
}

export function applyOnFailure(m: Machine, visit: Visit, error: RunError, retryAfterMs = 0): void {
  const step = stepOf(m, visit)
  const index = findRecoveryIndex(m, visit, error)
  const recovery = step.recovery[index]
  if (!recovery) return failVisit(m, visit, error, retryAfterMs)
  countUse(m, visit, index)

  switch (recovery.type) {
    case 'retry':
      return backOff(m, visit, recovery, visit.used?.[index] ?? 1, error, retryAfterMs)
    case 'fallback':
      return tryAgain(m, visit, { activeFallback: index })
    case 'use':
      return complete(m, visit, { output: m.evaluate(recovery.value, scopeOf(m, visit)) }, undefined, error)
    case 'goto':
      return jump(m, visit, recovery.node, error)
    case 'escalate': {
      const scope = scopeOf(m, visit)
      const prompt = recovery.prompt
        ? toText(m.evaluate(recovery.prompt, scope))
        : `"${visit.name}" failed with ${error.code}: ${error.message}`
      const timeoutMs = recovery.timeout && durationOf(m, recovery.timeout, scope, step)
      m.update(visit, { phase: 'escalated', timeoutMs, dueAt: timeoutMs === undefined ? undefined : m.now + timeoutMs })
      const schema = decisionSchema(mayStartOver(m, visit) ? ['retry', 'use', 'fail'] : ['use', 'fail'])
      m.spawn({ kind: 'question', parent: visit.id, prompt, schema, by: recovery.by })
      return
    }
    default:
      recovery satisfies never
  }
}

export function tryAgain(m: Machine, visit: Visit, fields: Partial<Visit> = {}): void {
  const cleared = {
    dueAt: undefined,
    timeoutMs: undefined,
    inherited: undefined,
    answered: undefined,
    round: undefined,
  }
  m.update(visit, { phase: 'ready', attempt: visit.attempt + 1, ...cleared, ...fields })
  m.wake(visit)
}

/** Tries the node itself again, with every step of `on_failure` available again. */
export function startOver(m: Machine, visit: Visit): void {
  tryAgain(m, visit, { used: undefined, activeFallback: undefined })
}

export function takeDecision(m: Machine, visit: Visit, error: RunError, decision: Json): void {
  const { action, output = null } = isObject(decision) ? decision : {}
  m.update(visit, { dueAt: undefined })
  if (action === 'use') {
    // The person may have done the node's work by hand.
    m.update(visit, { effect: { output } })
    complete(m, visit, { output }, undefined, error)
  } else if (action !== 'retry') failVisit(m, visit, error)
  // If a fallback may have acted, going back to the node itself would do the work in two ways.
  else if (retriesInPlace(m, visit)) tryAgain(m, visit, { used: undefined })
  else startOver(m, visit)
}

/**
 * Takes an enclosing node's `retry` by trying only the failed node again, if the enclosing one has effects that a fresh
 * start would repeat. Everything else inside it stays as it is, and its calls in flight go on. Returns whether it did.
 */
function retryInPlace(m: Machine, outer: Visit, failed: Visit, error: RunError, retryAfterMs: number): boolean {
  const step = findRecoveryIndex(m, outer, error, failed)
  const retry = stepOf(m, outer).recovery[step]
  if (retry?.type !== 'retry' || !retriesInPlace(m, outer)) return false
  if (!joinsRound(outer, step, failed)) {
    countUse(m, outer, step)
    m.update(outer, { round: { step, since: m.newId() } })
  }
  m.update(failed, { lastRound: outer.round?.since, used: undefined })
  if (!failed.effects) m.update(failed, { activeFallback: undefined })
  backOff(m, failed, retry, outer.used?.[step] ?? 1, error, retryAfterMs)
  return true
}

function failVisit(m: Machine, visit: Visit, error: RunError, retryAfterMs = 0) {
  const catcher = catcherOf(m, visit, error)
  if (catcher?.kind === 'visit' && retryInPlace(m, catcher, visit, error, retryAfterMs)) return
  m.update(visit, { phase: 'failed' })
  // An uncaught error stops the run, and then the visit's `halt` registers the compensation.
  if (catcher) registerCompensationIfAffected(m, visit)
  raise(m, visit, error, { retryAfterMs, uncertain: visit.effect !== undefined })
}
