import { Failure, messageOf, runError } from '../base/failure.ts'
import type { Json } from '../base/json.ts'
import { exceeded } from '../base/limits.ts'
import { raise, stopRun } from './ending.ts'
import type { Behaviours, Changes, Machine } from './machine.ts'
import type { Stimulus } from './messages.ts'
import { HEADER, type Header, hasEnded, type Identity, type Records, ROOT, type Task } from './records.ts'
import { continueResumed } from './resume.ts'
import { admitNext } from './slots.ts'
import { apply, validateStimulus } from './stimuli.ts'
import { call } from './tasks/call.ts'
import { branch, graph } from './tasks/graph.ts'
import { group } from './tasks/group.ts'
import { isBeingSent, remote } from './tasks/remote.ts'
import { undo, unwind } from './tasks/unwind.ts'
import { visit } from './tasks/visit.ts'
import { listen, openRequests, question, sleep } from './tasks/waits.ts'
import { definitionFault, failUnreadable } from './unreadable.ts'

/** The behaviours of the engine's own tasks. `agent/` has the rest. */
export const behaviours = {
  graph,
  branch,
  visit,
  call,
  remote,
  group,
  result: {},
  question,
  sleep,
  listen,
  signal: {},
  undo,
  unwind,
  unknown: {},
} satisfies Partial<Behaviours>

/** About 500 trivial steps, or a few milliseconds. */
export const WORK_PER_COMMIT = 1_000
const REQUESTS_PER_EVENT = 20

/** Creates the records of a new run, which is queued. */
export function newRun(identity: Identity, version: string, input: Json, at: number): Records {
  const usage = { steps: 0, calls: 0, input_tokens: 0, output_tokens: 0, total_tokens: 0 }
  const counters = { restarts: 0, seq: 0, nextId: ROOT + 1, requests: 0 }
  const header: Header = {
    id: HEADER,
    kind: 'run',
    identity,
    version,
    input,
    status: 'queued',
    createdAt: at,
    agenda: [],
    windows: {},
    usage,
    ...counters,
  }
  return new Map([[HEADER, header]])
}

/** Runs one of a task's handlers. A `Failure` that it throws goes to the task's `onError`; anything else is a bug. */
function runHandler(m: Machine, task: Task, act: () => void) {
  try {
    act()
  } catch (thrown) {
    if (thrown instanceof Failure) {
      const { onError = raise } = m.behaviour(task)
      runHandler(m, task, () => onError(m, task, thrown.error))
      return
    }
    const error = runError('internal_error', `the engine met a fault of its own: ${messageOf(thrown)}`)
    if (m.lineage(task).some(({ kind }) => kind === 'undo')) m.finish(task, { error })
    else stopRun(m, 'failed', error, task)
  }
}

function deliverOutcomes(m: Machine) {
  for (let next = m.finished.pop(); next; next = m.finished.pop()) {
    const { task, outcome } = next
    const parent = m.task(task.parent)
    if (parent) runHandler(m, parent, () => m.behaviour(parent).onChild?.(m, parent, task, outcome))
  }
}

/**
 * Applies a stimulus, then works through what follows from it. Yields after each turn, when the records are consistent
 * and can be committed.
 */
export function* advanceByTurns(m: Machine, stimulus: Stimulus): Generator<void> {
  const { header } = m
  m.now = stimulus.at
  const fault = definitionFault(m)
  if (fault) {
    if (stimulus.type === 'retry' || header.status === 'queued') apply(m, stimulus)
    if (header.status !== 'queued' && !hasEnded(header.status)) failUnreadable(m, fault)
    return
  }
  // A `Failure` thrown while a call's result or turn is applied fails that call, instead of refusing the stimulus.
  const answered = stimulus.type === 'result' || stimulus.type === 'turn' ? m.task(stimulus.call) : undefined
  if (answered) runHandler(m, answered, () => apply(m, stimulus))
  else apply(m, stimulus)
  deliverOutcomes(m)
  yield

  if (header.dueAt !== undefined && header.dueAt <= m.now) {
    const max = m.plan.main.limits.durationMs ?? 0
    stopRun(m, 'failed', {
      ...exceeded('duration', max, `the run took longer than its limits.duration of ${max} ms`).error,
      code: 'timeout',
    })
    yield
  }
  const isDue = ({ dueAt }: Task) => dueAt !== undefined && dueAt <= m.now
  for (const task of [...m.timers].filter(isDue).sort((a, b) => (a.dueAt ?? 0) - (b.dueAt ?? 0) || a.id - b.id)) {
    if (!m.timers.has(task) || !isDue(task)) continue
    m.update(task, { dueAt: undefined })
    runHandler(m, task, () => m.behaviour(task).onTimer?.(m, task))
    deliverOutcomes(m)
    m.work++
    yield
  }

  let inFlightCount = -1
  do {
    // Iterating over a Set also visits the tasks that are woken during the loop.
    for (const id of m.agenda) {
      m.agenda.delete(id)
      const task = m.task(id)
      if (task) runHandler(m, task, () => m.behaviour(task).step?.(m, task))
      deliverOutcomes(m)
      // When a call ends, wake a task that waits for its slot now, not after the whole agenda has been worked through.
      if (inFlightCount !== m.inFlight.size) admitNext(m)
      inFlightCount = m.inFlight.size
      m.work++
      yield
    }
  } while (findWork(m))
}

/** Called when the agenda is empty. Wakes a task that can now go on, and returns whether there was one. */
const findWork = (m: Machine): boolean => admitNext(m) || continueResumed(m, isActive)

/** Whether the run has work that needs no new stimulus. If so, advance it again with `wake`. */
export const hasWork = (m: Machine): boolean => m.agenda.size > 0

/**
 * Whether the run has calls in flight, or calls that wait for room to be sent. Those behind a `rate_limit` do not count:
 * the run may leave memory until their turn comes.
 */
export const hasCalls = (m: Machine): boolean =>
  m.inFlight.size > 0 ||
  (m.blocked.size > 0 &&
    m.blocked.keys().some((name) => !m.awaitingTurn.values().some(({ protocol }) => protocol === name)))

/** Whether the run is doing something, as opposed to waiting for a person, a signal or a `wait` node's time. */
export const isActive = (m: Machine): boolean =>
  hasWork(m) ||
  hasCalls(m) ||
  m.awaitingTurn.size > 0 ||
  m.all('remote').values().some(isBeingSent) ||
  [...m.timers].some((task) => task.kind === 'call' || (task.kind === 'visit' && task.phase === 'backoff'))

/**
 * Advances a run by one stimulus and at most `budget` of work. Throws a `Failure`, having changed nothing, if the run
 * cannot take the stimulus. Store the changes before performing the commands.
 */
export function advance(m: Machine, stimulus: Stimulus, budget = WORK_PER_COMMIT): Changes {
  validateStimulus(m, stimulus)
  for (const _ of advanceByTurns(m, stimulus)) if (m.work >= budget) break
  if (!hasWork(m)) findWork(m)

  const { header } = m
  if (header.status === 'running' || header.status === 'waiting') {
    const wasWaiting = header.status === 'waiting'
    header.status = isActive(m) ? 'running' : 'waiting'
    if (header.status === 'waiting' && (!wasWaiting || m.hasNewEvents)) {
      m.emit('run.waiting', { waiting: openRequests(m, REQUESTS_PER_EVENT) })
    }
  }
  return m.flush()
}
