import { runError } from '../../base/failure.ts'
import { exceeded, formatCount, LIMITS } from '../../base/limits.ts'
import { checkSize } from '../../base/size.ts'
import { holdsNodes, nodeType, type Step } from '../../graph/plan.ts'
import { bodyOf, scopeOf, sourceOf, stepOf, visitOf } from '../context.ts'
import { isIdempotentCall } from '../effects.ts'
import { catcherOf, stopRun } from '../ending.ts'
import type { EventData } from '../events.ts'
import type { Behaviour, Machine } from '../machine.ts'
import type { Success, Task, Visit } from '../records.ts'
import { hasEffectsToKeep, keepsInput, planRetry } from '../repeats.ts'
import { admit } from '../slots.ts'
import { addCall, keyOf, startBody } from './bodies.ts'
import { registerCompensationIfAffected } from './completion.ts'
import { startChecks, takeScore } from './governance.ts'
import { holdInput, mayHoldInput } from './held-inputs.ts'
import { accept, recallFirst, takeRecall } from './memory.ts'
import { applyOnFailure, findRecoveryIndex, recover, startOver, takeDecision, tryAgain } from './recovery.ts'

function emitStarted(m: Machine, visit: Visit, { body }: Step) {
  const data: EventData['node.started'] = { type: nodeType(body) }
  if (body.type === 'compute') data.protocol = body.protocol
  if (visit.input !== undefined) data.input = visit.input
  m.emit('node.started', data, sourceOf(visit))
}

/** Compensations get an allowance of their own, so that a run that ran out of steps can still be undone. */
function countStep(m: Machine, visit: Visit): boolean {
  const isUndoing = m.header.usage.steps >= LIMITS.steps && m.lineage(visit).some(({ kind }) => kind === 'undo')
  if (m.header.usage.steps < LIMITS.steps * (isUndoing ? 2 : 1)) return ++m.header.usage.steps > 0
  const { error } = exceeded(
    'steps',
    LIMITS.steps,
    `the run would take more than the limit of ${formatCount(LIMITS.steps)} steps. Fork it at its last event to go on with a new allowance, or split the job into child runs. A loop that polls can wait longer between rounds, or wait for a signal instead`,
  )
  if (isUndoing) m.finish(visit, { error })
  else stopRun(m, 'failed', { ...error, node: visit.name }, visit)
  return false
}

function attempt(m: Machine, visit: Visit) {
  const step = stepOf(m, visit)
  const { body } = step
  const activeFallback = step.recovery[visit.activeFallback ?? -1]
  if (activeFallback?.type === 'fallback') {
    const [name, path, key] = [
      `${visit.name}.fallback`,
      `${visit.path}.fallback`,
      `${keyOf(visit)}/fallback${visit.activeFallback}`,
    ]
    m.update(visit, { phase: 'running' })
    m.spawn({
      kind: 'visit',
      parent: visit.id,
      step: activeFallback.step.key,
      name,
      path,
      key,
      phase: 'ready',
      attempt: visit.attempt,
    })
    return
  }
  if (recallFirst(m, visit, step) || !mayHoldInput(m, visit)) return
  // The input is worked out only once the call can go, so a wide map does not hold every input at once.
  if ((body.type === 'compute' && !admit(m, visit, body.protocol)) || !countStep(m, visit)) return
  const kept = keepsInput(m, visit) ? visit.input : undefined
  m.update(visit, { phase: 'running', startedAt: m.now, input: kept, answered: undefined, callEnding: undefined })
  const scope = scopeOf(m, visit)
  try {
    if ('input' in body && kept === undefined) {
      const input = m.evaluate(body.input, scope)
      m.work += checkSize(input, `the input of "${visit.name}"`) / 1_000
      holdInput(m, visit, input)
      m.update(visit, { input })
    }
  } finally {
    emitStarted(m, visit, step)
  }
  const result = startBody(m, visit, step, scope)
  if (result) checkOutput(m, visit, result)
}

function checkOutput(m: Machine, visit: Visit, result: Success) {
  const { governance } = stepOf(m, visit)
  if (visit.dueAt !== undefined) m.update(visit, { dueAt: undefined, timeoutMs: undefined })
  if (governance) startChecks(m, visit, governance, result)
  else accept(m, visit, result)
}

/** Keeps the result of work that must not be done again, for a `/retry` after `governance` or `set` has failed. */
function keepAnswer(m: Machine, visit: Visit, child: Task, answered: Success) {
  if (child.kind !== 'agent' && child.kind !== 'team' && hasEffectsToKeep(m, visit)) m.update(visit, { answered })
}

function timeOut(m: Machine, visit: Visit) {
  const isUnsure = m.inFlight.values().some((call) => !isIdempotentCall(m, call) && m.lineage(call).includes(visit))
  const message = `"${visit.name}" did not finish within ${visit.timeoutMs} ms`
  const error = runError('timeout', message, {
    // A `run` node's one child is cancelled now, so another attempt could only find that out.
    retryable: !isUnsure && stepOf(m, visit).body.type !== 'run',
    details: isUnsure ? { outcome_unknown: true } : null,
  })
  const isHandled = findRecoveryIndex(m, visit, error) >= 0 || catcherOf(m, visit, error)
  if (isHandled || !holdsNodes(stepOf(m, visit).body)) return recover(m, visit, error)
  // The nodes inside are kept, so that `/retry` goes on from them and does not do their work again.
  stopRun(m, 'failed', { ...error, node: visit.name, attempt: visit.attempt }, visit)
}

/** Goes on from the visit that failed the run, after `/retry` or in a fork. */
function resumeFailed(m: Machine, visit: Visit) {
  const step = stepOf(m, visit)
  const plan = planRetry(m, visit)
  switch (plan) {
    case 'start_over':
      return startOver(m, visit)
    case 'retry_fallback':
      return tryAgain(m, visit, { used: undefined })
    case 'check_again':
    case 'fail_again':
      m.update(visit, { phase: 'answered', startedAt: m.now, used: undefined })
      return emitStarted(m, visit, step)
    case 'resend': {
      m.update(visit, { phase: 'running', startedAt: m.now, attempt: visit.attempt + 1, used: undefined })
      m.header.usage.steps++
      emitStarted(m, visit, step)
      return m.update(addCall(m, visit, bodyOf(m, visit, 'compute').protocol, visit.callTimeoutMs), { resend: 'due' })
    }
    default:
      plan satisfies never
  }
}

/**
 * Whether the visit's fallback failed without a side effect, so that a retried run may go back to the node itself. A
 * fallback that may have had its effect is retried instead, under its own key, so the effect cannot happen twice.
 */
function hasFailedFallback(m: Machine, visit: Visit): boolean {
  const [child] = m.children(visit)
  if (child?.kind !== 'visit' || child.effect || visit.answered || hasEffectsToKeep(m, visit)) return false
  return child.phase === 'failed' || hasFailedFallback(m, child)
}

export const visit: Behaviour<Visit> = {
  step(m, visit) {
    if (visit.phase === 'ready') attempt(m, visit)
    else if (visit.phase === 'answered' && visit.answered) checkOutput(m, visit, visit.answered)
    else if (visit.phase === 'answered' && visit.error) recover(m, visit, visit.error)
  },

  onChild(m, visit, child, outcome) {
    if (visit.phase === 'checking' && child.kind === 'call') return takeScore(m, visit, child.index ?? 0, outcome)
    if ('error' in outcome) {
      if (child.kind === 'call' && !child.purpose) m.update(visit, { callTimeoutMs: child.timeoutMs })
      if (child.kind === 'call' && child.answered) keepAnswer(m, visit, child, child.answered)
      if (outcome.uncertain && !visit.effect) m.update(visit, { effect: { output: null } })
      // If only the memory write failed, the node's work is done and must not be retried.
      const error = visit.phase === 'storing' ? { ...outcome.error, retryable: false } : outcome.error
      return recover(m, visit, error, outcome.retryAfterMs)
    }
    if (visit.phase === 'recalling') return takeRecall(m, visit, outcome)
    if (visit.phase === 'storing' && visit.pending) return accept(m, visit, visit.pending, visit.verdict)
    if (child.kind === 'call' && child.recalled) m.update(visit, { recalled: visit.recalled ?? child.recalled })
    if (visit.phase === 'escalated' && visit.error) return takeDecision(m, visit, visit.error, outcome.output)
    if (stepOf(m, visit).compensate) m.update(visit, { effect: { output: outcome.output } })
    const result = { output: outcome.output, writes: outcome.writes }
    keepAnswer(m, visit, child, result)
    checkOutput(m, visit, result)
  },

  onTimer(m, visit) {
    if (visit.phase === 'backoff') tryAgain(m, visit)
    else if (visit.phase === 'escalated' && visit.error) {
      m.cancelChildren(visit)
      applyOnFailure(m, visit, visit.error)
    } else timeOut(m, visit)
  },

  onError: recover,

  catches: (m, visit, error, culprit) => findRecoveryIndex(m, visit, error, visitOf(m, culprit)) >= 0,

  halt(m, visit, cause) {
    registerCompensationIfAffected(m, visit, cause)
    if (visit.startedAt === undefined || visit.phase === 'failed') return
    if (cause) m.emit('node.failed', { error: cause, duration: m.now - visit.startedAt }, sourceOf(visit))
    else m.emit('node.cancelled', {}, sourceOf(visit))
  },

  resume(m, visit) {
    if (visit.phase === 'failed') resumeFailed(m, visit)
    else if (hasFailedFallback(m, visit)) {
      m.cancelChildren(visit)
      startOver(m, visit)
    } else if (visit.phase === 'backoff') tryAgain(m, visit)
    else if (visit.phase !== 'ready' && visit.phase !== 'recalling') {
      const { timeoutMs } = visit
      m.update(visit, { startedAt: m.now, dueAt: timeoutMs === undefined ? undefined : m.now + timeoutMs })
      emitStarted(m, visit, stepOf(m, visit))
    }
  },
}
