import { isoTime } from '../../base/duration.ts'
import { Failure } from '../../base/failure.ts'
import type { Json } from '../../base/json.ts'
import { bodyOf, scopeOf, sourceAt, stepOf, visitOf } from '../context.ts'
import type { EventData } from '../events.ts'
import type { Behaviour, Machine } from '../machine.ts'
import type { OpenRequest } from '../messages.ts'
import type { Listen, Question, Signal, Sleep } from '../records.ts'

export type Wait = Question | Sleep | Listen

export const requestId = (number: number): string => `req_${number}`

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
  if (wait.kind === 'listen') return { ...common, kind: 'signal', signals: bodyOf(m, wait, 'listen').names }
  return {
    ...common,
    kind: 'human',
    prompt: wait.prompt,
    ...(wait.schema !== undefined && { schema: wait.schema }),
    ...(wait.tool && { tool: wait.tool }),
  }
}

export function openWaits(m: Machine): Wait[] {
  const waits = [...m.all('question'), ...m.all('sleep'), ...m.all('listen')]
  return waits.filter(({ request }) => request !== undefined).sort((a, b) => (a.request ?? 0) - (b.request ?? 0))
}

function open(m: Machine, wait: Wait) {
  if (wait.request !== undefined) return
  m.update(wait, { request: ++m.header.requests, dueAt: wait.kind === 'question' ? undefined : wait.until })
  m.emit('request.opened', describe(m, wait), sourceAt(m, wait))
}

function close(m: Machine, wait: Wait, reason: EventData['request.closed']['reason']) {
  if (wait.request === undefined) return
  m.emit('request.closed', { id: requestId(wait.request), reason }, sourceAt(m, wait))
  m.update(wait, { request: undefined })
}

export function answer(m: Machine, question: Question, value: Json): void {
  close(m, question, 'answered')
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
const contentOf = ({ name, data }: Signal) => ({ name, data })

function accepts(m: Machine, listen: Listen, signal: Signal): boolean {
  const { names, test } = bodyOf(m, listen, 'listen')
  if (signal.heldBy !== undefined || !names.includes(signal.name)) return false
  try {
    return (
      !test ||
      m.test(test, { ...scopeOf(m, listen), signal: contentOf(signal) }, [...stepOf(m, visitOf(m, listen)).path, 'if'])
    )
  } catch (thrown) {
    // A signal's data comes from outside. If the `if` condition throws on it, skip the signal instead of failing the
    // run.
    if (!(thrown instanceof Failure)) throw thrown
    m.emit('signal.skipped', { name: signal.name, error: thrown.error }, sourceAt(m, listen))
    return false
  }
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

const isOver = (m: Machine, { until }: Listen) => until !== undefined && until <= m.now

/** Gives a signal to the oldest open wait that accepts it. Otherwise it stays queued for a wait that opens later. */
export function offer(m: Machine, signal: Signal): void {
  for (const listen of m.all('listen')) {
    if (listen.request === undefined || isOver(m, listen) || !accepts(m, listen, signal) || roomIn(m, listen) === 0)
      continue
    m.update(signal, { heldBy: listen.id })
    return m.wake(listen)
  }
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
    for (const signal of listen.request === undefined ? m.all('signal') : []) {
      if (room === 0) break
      if (!accepts(m, listen, signal)) continue
      m.update(signal, { heldBy: listen.id })
      room--
    }
    if (room === 0) take(m, listen, 'signalled')
    else if (isOver(m, listen)) take(m, listen, 'elapsed')
    else open(m, listen)
  },
  onTimer: (m, listen) => take(m, listen, 'elapsed'),
  halt: releaseSignals,
}
