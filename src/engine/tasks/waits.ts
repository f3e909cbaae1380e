import { isoTime } from '../../base/duration.ts'
import { Failure, type RunError } from '../../base/failure.ts'
import { isObject, type Json } from '../../base/json.ts'
import { exceeded, formatCount, LIMITS } from '../../base/limits.ts'
import { sizeOf, tooLarge } from '../../base/size.ts'
import { bodyOf, scopeOf, sourceAt, stepOf, visitOf } from '../context.ts'
import type { EventData } from '../events.ts'
import type { Behaviour, Machine } from '../machine.ts'
import type { OpenRequest } from '../messages.ts'
import type { Listen, Question, Signal, Sleep, Wait } from '../records.ts'
import { type SignalContent, SignalIndex } from '../signal-index.ts'

const SIGNALS_PER_WORK = 100

export const requestId = (number: number): string => `req_${number}`
/** NaN if it is not a request's id. */
export const requestNumber = (id: string): number => Number(/^req_([1-9]\d*)$/.exec(id)?.[1])

/** When the wait ends by itself, or something around it times out. */
export function deadlineOf(m: Machine, wait: Wait): number | undefined {
  const times = [m.header, ...m.lineage(wait)].flatMap(({ dueAt }) => dueAt ?? [])
  return times.length > 0 ? Math.min(...times) : undefined
}

export function describe(m: Machine, wait: Wait): OpenRequest {
  const { node, path } = sourceAt(m, wait)
  const deadline = deadlineOf(m, wait)
  const common = {
    id: requestId(wait.request ?? 0),
    node,
    path,
    ...(deadline !== undefined && { deadline: isoTime(deadline) }),
  }
  if (wait.kind === 'sleep') return { ...common, kind: 'timer' }
  if (wait.kind === 'listen') {
    const { names, by } = bodyOf(m, wait, 'listen')
    return { ...common, kind: 'signal', signals: names, ...(by && { by }) }
  }
  return {
    ...common,
    kind: 'human',
    prompt: wait.prompt,
    ...(wait.schema !== undefined && { schema: wait.schema }),
    ...(wait.tool && { tool: wait.tool }),
    ...(wait.by && { by: wait.by }),
    ...(wait.inputSchema !== undefined && { editable: true, input_schema: wait.inputSchema }),
  }
}

/** The run's open requests, oldest first. */
export const openRequests = (m: Machine, limit = Number.POSITIVE_INFINITY): OpenRequest[] =>
  Array.from(m.requests.values().take(limit), (wait) => describe(m, wait))

function open(m: Machine, wait: Wait) {
  if (wait.request !== undefined) return
  m.update(wait, { request: ++m.header.requests, dueAt: wait.kind === 'question' ? undefined : wait.until })
  if (wait.kind === 'listen') SignalIndex.of(m).add(wait)
  if (wait.kind === 'question') {
    m.update(wait, { openedAt: m.now })
    m.command({ type: 'list_questions' })
  }
  m.emit('request.opened', describe(m, wait), sourceAt(m, wait))
}

type Closing = EventData['request.closed']

function close(m: Machine, wait: Wait, reason: Closing['reason'], more?: Pick<Closing, 'answered_by' | 'approved'>) {
  if (wait.request === undefined) return
  m.emit('request.closed', { id: requestId(wait.request), reason, ...more }, sourceAt(m, wait))
  if (wait.kind === 'listen') SignalIndex.of(m).delete(wait)
  if (wait.kind === 'question') m.command({ type: 'list_questions' })
  m.update(wait, { request: undefined })
}

export function answer(m: Machine, question: Question, value: Json, answeredBy?: string): void {
  const approved = isObject(value) ? value.approved : value
  close(m, question, 'answered', {
    ...(answeredBy && { answered_by: answeredBy }),
    ...(typeof approved === 'boolean' && { approved }),
  })
  m.finish(question, { output: value })
}

/** Ends a question whose time is up, with a value in place of an answer. */
export function lapse(m: Machine, question: Question, value: Json): void {
  close(m, question, 'elapsed')
  m.finish(question, { output: value })
}

export const question: Behaviour<Question> = { step: open, halt: (m, wait) => close(m, wait, 'cancelled') }

function wakeUp(m: Machine, sleep: Sleep) {
  close(m, sleep, 'elapsed')
  m.finish(sleep, { output: null })
}

export const sleep: Behaviour<Sleep> = {
  step: (m, sleep) => (sleep.until <= m.now ? wakeUp(m, sleep) : open(m, sleep)),
  onTimer: wakeUp,
  halt: (m, wait) => close(m, wait, 'cancelled'),
}

const heldBy = (m: Machine, listen: Listen) => [...m.all('signal')].filter((signal) => signal.heldBy === listen.id)
const contentOf = ({ name, data }: SignalContent) => ({ name, data })

/** Whether the signal passes the wait's `if`, or the error that the test raised. */
function test(m: Machine, listen: Listen, signal: SignalContent & { fromToken?: boolean }): boolean | RunError {
  const { test, by } = bodyOf(m, listen, 'listen')
  if (signal.fromToken && by !== 'user') return false
  if (!test) return true
  const place = [...stepOf(m, visitOf(m, listen)).path, 'if']
  try {
    return m.test(test, { ...scopeOf(m, listen), signal: contentOf(signal) }, place)
  } catch (thrown) {
    if (thrown instanceof Failure) return thrown.error
    throw thrown
  }
}

/** A signal's data comes from outside, so one that the `if` cannot read is skipped instead of failing the run. */
function accepts(m: Machine, listen: Listen, signal: Signal): boolean {
  const result = test(m, listen, signal)
  if (typeof result === 'boolean') return result
  if (signal.skipped) return false
  m.update(signal, { skipped: true })
  m.emit('signal.skipped', { name: signal.name, error: result }, sourceAt(m, listen))
  return false
}

function take(m: Machine, listen: Listen, reason: 'signalled' | 'elapsed') {
  const signals = heldBy(m, listen)
  for (const signal of signals) {
    m.header.intent = signal.intent ?? m.header.intent
    m.remove(signal)
  }
  close(m, listen, reason)
  const contents = signals.map(contentOf)
  m.finish(listen, { output: listen.until === undefined ? (contents[0] ?? null) : contents })
}

function roomIn(m: Machine, listen: Listen): number {
  const { collect } = bodyOf(m, listen, 'listen')
  return (collect ? (collect.max ?? Number.POSITIVE_INFINITY) : 1) - heldBy(m, listen).length
}

const isOver = ({ until }: Listen, now: number) => until !== undefined && until <= now

function findWait(m: Machine, signal: SignalContent, now: number, passes: (listen: Listen) => boolean) {
  return SignalIndex.of(m)
    .waitsFor(signal)
    .find((listen) => !isOver(listen, now) && passes(listen) && roomIn(m, listen) > 0)
}

/** Whether one of the run's open waits would take this signal now. */
export const awaitsSignal = (m: Machine, signal: SignalContent, now: number): boolean =>
  findWait(m, signal, now, (listen) => test(m, listen, signal) === true) !== undefined

/** Gives a signal to the oldest open wait that accepts it. Otherwise it stays queued for a wait that opens later. */
export function offer(m: Machine, signal: Signal): void {
  const listen = findWait(m, signal, m.now, (listen) => accepts(m, listen, signal))
  if (!listen) return
  m.update(signal, { heldBy: listen.id })
  m.wake(listen)
}

/**
 * Throws a `Failure` if the run has no room for a signal. A full queue does not keep out one that a wait would take:
 * there is a reserve for those that are being collected, and one that ends its wait needs no room.
 */
export function checkSignalRoom(m: Machine, signal: SignalContent, now: number): void {
  const queued = [...m.all('signal')]
  const bytes = queued.reduce((sum, { bytes }) => sum + bytes, sizeOf(signal.data))
  const { queuedSignals, runBytes, outputBytes } = LIMITS
  if (queued.length < queuedSignals && bytes <= runBytes) return
  const listen = findWait(m, signal, now, (listen) => test(m, listen, signal) === true)
  const fitsReserve = queued.length < 2 * queuedSignals && bytes <= runBytes + outputBytes
  if (listen && (fitsReserve || roomIn(m, listen) === 1)) return
  const remedy = listen ? 'Give its `collect` a `max`' : 'Send this one again once the run waits for it'
  if (queued.length < queuedSignals) throw tooLarge("the run's queue of signals", runBytes, remedy)
  const message = `the run already holds the limit of ${formatCount(queuedSignals)} signals that no wait has taken. ${remedy}`
  throw exceeded('queued_signals', queuedSignals, message)
}

function releaseSignals(m: Machine, listen: Listen) {
  close(m, listen, 'cancelled')
  for (const signal of heldBy(m, listen)) {
    m.update(signal, { heldBy: undefined })
    offer(m, signal)
  }
}

export const listen: Behaviour<Listen> = {
  step(m, listen) {
    let room = roomIn(m, listen)
    m.work += m.all('signal').size / SIGNALS_PER_WORK
    for (const signal of listen.request === undefined ? SignalIndex.of(m).signalsFor(listen) : []) {
      if (room === 0) break
      if (!accepts(m, listen, signal)) continue
      m.update(signal, { heldBy: listen.id })
      room--
    }
    if (room === 0) take(m, listen, 'signalled')
    else if (isOver(listen, m.now)) take(m, listen, 'elapsed')
    else open(m, listen)
  },
  onTimer: (m, listen) => take(m, listen, 'elapsed'),
  halt: releaseSignals,
}
