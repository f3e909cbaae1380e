import type { RunError } from '../../base/failure.ts'
import { isObject, type Json, toText } from '../../base/json.ts'
import type { Recovery } from '../../graph/plan.ts'
import { durationOf, scopeOf, sourceOf, stepOf } from '../context.ts'
import { isCaught, raise } from '../ending.ts'
import type { Machine } from '../machine.ts'
import type { Visit } from '../records.ts'
import { hasUnsureCall } from './call.ts'
import { complete, jump, mayHaveHappened, registerCompensationIfAffected } from './completion.ts'

const JITTER = 0.25
const MAX_RETRY_AFTER_MS = 86_400_000

const DECISION_SCHEMA = {
  type: 'object',
  required: ['action'],
  properties: { action: { enum: ['retry', 'use', 'fail'] }, output: { description: "With `use`: the node's output" } },
  additionalProperties: false,
}

function applies(recovery: Recovery, used: number, error: RunError): boolean {
  if (used >= (recovery.type === 'retry' ? recovery.times : 1)) return false
  const repeatsWork = recovery.type === 'retry' || recovery.type === 'fallback'
  if (repeatsWork && mayHaveHappened(error)) return recovery.codes?.includes('outcome_unknown') ?? false
  return recovery.codes ? recovery.codes.includes(error.code) : recovery.type !== 'retry' || error.retryable
}

/** The index of the `on_failure` step that handles this error, or -1. Steps up to an active fallback are skipped. */
export function findRecoveryIndex(m: Machine, visit: Visit, error: RunError): number {
  return stepOf(m, visit).recovery.findIndex(
    (recovery, index) => index > (visit.activeFallback ?? -1) && applies(recovery, visit.used?.[index] ?? 0, error),
  )
}

/** A number in [0, 1) that differs between runs and attempts, and is the same when one is replayed (FNV-1a). */
function seededFraction(seed: string): number {
  let hash = 0x811c9dc5
  for (const char of seed) hash = Math.imul(hash ^ char.charCodeAt(0), 0x01000193)
  return (hash >>> 0) / 2 ** 32
}

/** Reports a failed attempt, then applies the next step of `on_failure`, or fails the visit if there is none. */
export function recover(m: Machine, visit: Visit, cause: RunError, retryAfterMs = 0): void {
  m.cancelChildren(visit)
  const error = cause.node === null ? { ...cause, node: visit.name, attempt: visit.attempt } : cause
  m.emit('node.failed', { error, duration: m.now - (visit.startedAt ?? m.now) }, sourceOf(visit))
  const effect = visit.effect ?? (mayHaveHappened(error) ? { output: null } : undefined)
  m.update(visit, { error, effect, dueAt: undefined, pending: undefined, scores: undefined })
  applyOnFailure(m, visit, error, retryAfterMs)
}

export function applyOnFailure(m: Machine, visit: Visit, error: RunError, retryAfterMs = 0): void {
  const step = stepOf(m, visit)
  const index = findRecoveryIndex(m, visit, error)
  const recovery = step.recovery[index]
  if (!recovery) return failVisit(m, visit, error, retryAfterMs)
  const used = step.recovery.map((_, other) => (visit.used?.[other] ?? 0) + Number(other === index))
  m.update(visit, { used })

  switch (recovery.type) {
    case 'retry': {
      const jitter = 1 + JITTER * seededFraction(`${visit.attempt}/${visit.id}/${m.header.identity.id}`)
      const backoff = Math.min(
        recovery.maxDelayMs,
        recovery.delayMs * recovery.factor ** ((used[index] ?? 1) - 1) * jitter || 0,
      )
      const delay = Math.ceil(Math.max(backoff, Math.min(retryAfterMs, MAX_RETRY_AFTER_MS)))
      m.emit('node.retrying', { error, delay }, sourceOf(visit))
      return delay > 0 ? m.update(visit, { phase: 'backoff', dueAt: m.now + delay }) : tryAgain(m, visit)
    }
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
      m.spawn({ kind: 'question', parent: visit.id, prompt, schema: DECISION_SCHEMA })
      return
    }
    default:
      recovery satisfies never
  }
}

export function tryAgain(m: Machine, visit: Visit, fields: Partial<Visit> = {}): void {
  const cleared = { dueAt: undefined, timeoutMs: undefined, inherited: undefined }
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
  if (action === 'retry') startOver(m, visit)
  else if (action === 'use') complete(m, visit, { output }, undefined, error)
  else failVisit(m, visit, error)
}

/** Retrying a node around this one would cut off its other calls, and then send them again under new keys. */
function wouldRepeatACall(m: Machine, visit: Visit, error: RunError): boolean {
  const retrier = m.lineage(visit).find((above) => above !== visit && m.behaviour(above).catches?.(m, above, error))
  return (
    retrier?.kind === 'visit' &&
    stepOf(m, retrier).recovery[findRecoveryIndex(m, retrier, error)]?.type === 'retry' &&
    hasUnsureCall(m, retrier)
  )
}

function failVisit(m: Machine, visit: Visit, cause: RunError, retryAfterMs?: number) {
  const error = cause.retryable && wouldRepeatACall(m, visit, cause) ? { ...cause, retryable: false } : cause
  m.update(visit, { phase: 'failed' })
  // An uncaught error stops the run, and then the visit's `halt` registers the compensation.
  if (isCaught(m, visit, error)) registerCompensationIfAffected(m, visit)
  raise(m, visit, error, { retryAfterMs, uncertain: visit.effect !== undefined })
}
