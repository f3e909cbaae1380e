import { Failure, type RunError, runError } from '../../base/failure.ts'
import { isObject, toText } from '../../base/json.ts'
import { LIMITS } from '../../base/limits.ts'
import type { RateLimit } from '../../graph/manifest.ts'
import { type CallEnding, endingOf, errorFor } from '../call-ending.ts'
import { factsOf, manifestOf, sourceAt, sourceOf, visitOf } from '../context.ts'
import { type Memory, SERVICES } from '../dialogue.ts'
import { isIdempotentCall, isOnce, recordEnding } from '../effects.ts'
import type { Behaviour, Machine } from '../machine.ts'
import type { CallResult } from '../messages.ts'
import type { Call, Success, TaskFailure } from '../records.ts'
import { adaptConcurrency, admit } from '../slots.ts'
import { charge, modelsFor, overspending, report, spendSoFar } from './metering.ts'
import { startRecall, startStore } from './services.ts'

const INTERRUPTED = runError('interrupted', 'the call was cut off before its answer came', { retryable: true })
const FAILS_OVER = ['model_error', 'model_not_configured', 'invalid_output', 'timeout']
const RETRY_DELAY_MS = 500
const MAX_RETRY_DELAY_MS = 60_000

function manifestScope(m: Machine, call: Call) {
  const { input } = manifestOf(m, call.protocol)
  return {
    input: input ? input.withDefaults(call.input) : call.input,
    run: factsOf(m.header),
    memory: call.recalled ?? [],
  }
}

/**
 * Starts a new attempt number when a call is sent again or an agent replies again. Listeners collect streamed text by
 * attempt, so without it the new text would be mixed with the old.
 */
function nextAttempt(m: Machine, call: Call) {
  const visit = visitOf(m, call)
  const isReply = call.purpose === 'reply'
  const error = call.retryCause ?? (call.cut ? INTERRUPTED : undefined)
  if (!isReply && (call.purpose || call.parent !== visit.id || visit.phase !== 'running')) return
  if (error) m.emit('node.retrying', { error, delay: 0 }, sourceOf(visit))
  if (isReply ? visit.spokeIn === visit.attempt : error) m.update(visit, { attempt: visit.attempt + 1 })
  if (isReply) m.update(visit, { spokeIn: visit.attempt })
}

function inputOf(m: Machine, call: Call) {
  const parent = m.task(call.parent)
  return (parent && m.behaviour(parent).inputOf?.(m, parent, call)) ?? call.input
}

function dispatch(m: Machine, call: Call) {
  const { id, protocol, purpose, mcpTool } = call
  const { implementation } = manifestOf(m, protocol)
  const usesModel = implementation.type === 'model' || protocol === SERVICES.model
  const error = usesModel ? overspending(m, call, 'before') : undefined
  if (error) return end(m, call, { error })
  const input = inputOf(m, call)
  const models = usesModel
    ? (call.models ?? modelsFor(m, call, implementation.type === 'model' ? implementation.model : call.model))
    : undefined

  nextAttempt(m, call)
  m.update(call, { sent: m.newId(), sentAt: m.now, dueAt: m.now + call.timeoutMs, models, retryCause: undefined })
  if (call.resend) m.update(call, { resend: 'sent' })
  m.header.usage.calls++
  const [source, model] = [sourceAt(m, call), models?.[0]]
  if (model) m.emit('model.called', { model, purpose: purpose ?? protocol }, source)
  const mcp = purpose === 'list' ? { list: true as const } : mcpTool === undefined ? undefined : { tool: mcpTool }
  m.command({
    type: 'call',
    call: id,
    protocol,
    input,
    key: `${m.header.identity.id}/${call.key}`,
    source,
    model,
    mcp,
    ...(implementation.type === 'mcp' && m.task(call.parent)?.kind === 'tool' && { savesMedia: true }),
    memories: call.recalled,
  })
}

export function send(m: Machine, call: Call): void {
  if (call.outcome) return m.header.resending ? undefined : m.finish(call, call.outcome)
  if (
    call.sent !== undefined ||
    call.turn ||
    call.dueAt !== undefined ||
    call.resend === 'held' ||
    m.children(call).size > 0
  )
    return
  const read = call.purpose ? undefined : manifestOf(m, call.protocol).memory.read
  if (call.cut && call.resend !== 'due' && !isIdempotentCall(m, call))
    end(m, call, failureOf(m, call, 'unknown', INTERRUPTED))
  else if (read && !call.recalled) startRecall(m, call, read, manifestScope(m, call), call.timeoutMs)
  else if (admit(m, call, call.protocol)) {
    const limit = call.purpose ? undefined : manifestOf(m, call.protocol).rateLimit
    if (limit) askForTurn(m, call, limit)
    else dispatch(m, call)
  }
}

function askForTurn(m: Machine, call: Call, { key }: RateLimit) {
  const text = key ? toText(m.evaluate(key, manifestScope(m, call))) : ''
  if (text.length > LIMITS.labelLength)
    throw new Failure('expression_error', `rate_limit.key: is longer than ${LIMITS.labelLength} characters`)
  m.update(call, { turn: { ticket: m.newId(), key: text }, askedAt: call.askedAt ?? m.now })
  m.command({ type: 'ask_turn', call: call.id })
}

/** Sends a call whose turn has come. If the run has no room now, the call asks again later, and keeps its place. */
export function takeTurn(m: Machine, call: Call): void {
  m.update(call, { turn: undefined })
  if (!admit(m, call, call.protocol, true)) return
  m.update(call, { askedAt: undefined })
  dispatch(m, call)
}

/** Ends a call. One that `/retry` has resent keeps its outcome until the run goes on. */
function end(m: Machine, call: Call, outcome: Success | TaskFailure) {
  if (!call.resend || !m.header.resending) m.finish(call, outcome)
  else m.update(call, { outcome, sent: undefined, dueAt: undefined })
}

/** Stops a call that is in flight. After a `restart` nobody can tell any more whether it had left. */
export function cutOff(m: Machine, call: Call, cause: 'timeout' | 'restart' | 'halt'): CallEnding {
  const isRevoked = m.revokeCall(call.id)
  const isUnsent = isRevoked || (cause !== 'restart' && m.environment.isUnsent(call.id))
  const ending = endingOf({ error: INTERRUPTED, progress: isUnsent ? 'unsent' : 'lost' }, false)
  m.update(call, { sent: undefined, dueAt: undefined, cut: call.cut || !isUnsent || undefined })
  if (!isRevoked) m.command({ type: 'abort', call: call.id, timedOut: cause === 'timeout' })
  recordEnding(m, call, ending)
  return ending
}

function failureOf(m: Machine, call: Call, ending: CallEnding, cause: RunError): TaskFailure {
  const error = errorFor(ending, cause, call.protocol, isIdempotentCall(m, call))
  return { error, uncertain: ending === 'unknown' || ending === 'done' || call.cut }
}

/** Handles a failed call: fails over to the next model, or uses one of the call's own retries, or else ends it. */
function fail(m: Machine, call: Call, failure: TaskFailure) {
  const { error, retryAfterMs = 0 } = failure
  const { retries = 0, retried = 0, models = [] } = call
  const delay = Math.max(retryAfterMs, RETRY_DELAY_MS * 2 ** retried)
  if (isObject(error.details) && error.details.overflow === true) m.update(call, { overflowed: true })
  if (models.length > 1 && FAILS_OVER.includes(error.code)) {
    m.update(call, { sent: undefined, dueAt: undefined, models: models.slice(1), retryCause: error })
    m.wake(call)
  } else if (retried < retries && error.retryable && error.code !== 'timeout' && delay <= MAX_RETRY_DELAY_MS) {
    m.update(call, {
      sent: undefined,
      dueAt: m.now + delay,
      models: undefined,
      retried: retried + 1,
      retryCause: error,
    })
  } else end(m, call, failure)
}

function succeed(m: Machine, call: Call, { output }: Success) {
  const write = call.purpose ? undefined : manifestOf(m, call.protocol).memory.write
  if (!write) return end(m, call, { output })
  m.update(call, { sent: undefined, dueAt: undefined, cut: undefined, answered: { output } })
  startStore(m, call, write, { ...manifestScope(m, call), output }, call.timeoutMs)
}

export function receive(m: Machine, call: Call, result: CallResult): void {
  report(m, call, result)
  m.header.restarts = 0
  const ending = endingOf(result, 'error' in result && isOnce(m, call))
  recordEnding(m, call, ending, 'output' in result ? result.output : null)
  const overspent = result.spend && overspending(m, call, 'after')
  if (overspent) return end(m, call, { error: overspent })
  if ('output' in result) {
    adaptConcurrency(m, call, false)
    return succeed(m, call, result)
  }
  const { error, retryAfterMs, stack } = result
  if (stack && !m.header.ending) m.header.thrown = { message: error.message, stack }
  if (isObject(error.details) && (error.details.status === 429 || error.details.status === 503))
    adaptConcurrency(m, call, true)
  fail(m, call, { ...failureOf(m, call, ending, error), retryAfterMs })
}

/** Fails a call. If it was already answered and only its memory write failed, the error is not retryable. */
function endWith(m: Machine, call: Call, error: RunError) {
  m.cancelChildren(call)
  end(m, call, call.answered ? { error: { ...error, retryable: false }, uncertain: true } : { error })
}

export const call: Behaviour<Call> = {
  step: send,

  onChild(m, call, _memory, outcome) {
    if ('error' in outcome) return endWith(m, call, outcome.error)
    if (call.answered) return end(m, call, call.answered)
    m.update(call, { recalled: outcome.output as Memory[] })
    m.wake(call)
  },

  onTimer(m, call) {
    if (call.sent === undefined) return m.wake(call)
    const spend = spendSoFar(m, call, () => inputOf(m, call))
    const ending = cutOff(m, call, 'timeout')
    const name = call.models?.[0] ?? `"${call.protocol}"`
    const cause = runError('timeout', `${name} did not answer within ${call.timeoutMs} ms`, { retryable: true })
    const failure = failureOf(m, call, ending, cause)
    report(m, call, { error: failure.error, spend })
    fail(m, call, failure)
  },

  onError: endWith,

  halt(m, call) {
    const spend = spendSoFar(m, call, () => inputOf(m, call))
    if (spend) charge(m, call, spend)
    if (call.sent !== undefined) cutOff(m, call, 'halt')
    if (call.resend) m.update(call, { resend: undefined })
    if (call.askedAt !== undefined) m.update(call, { turn: undefined, askedAt: undefined })
  },
}
