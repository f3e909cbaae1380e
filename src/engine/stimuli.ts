import { Failure, runError } from '../base/failure.ts'
import { sizeOf } from '../base/size.ts'
import { checkAnswer, findQuestion, openQuestion } from './answers.ts'
import { stopRun } from './ending.ts'
import type { Machine } from './machine.ts'
import type { Stimulus } from './messages.ts'
import { HEADER, hasEnded, ROOT } from './records.ts'
import { resumeRun } from './resume.ts'
import { cutOff, receive, takeTurn } from './tasks/call.ts'
import { receiveNews } from './tasks/remote.ts'
import { answer, checkSignalRoom, offer } from './tasks/waits.ts'
import { definitionFault } from './unreadable.ts'
import { adoptVersion } from './versions/adopt.ts'
import { carriedValues, initialView } from './view.ts'

// High enough to survive several deploys during one long call, yet stops a step that crashes its object every time.
const MAX_RESTARTS = 10
// A run must also be stuck for this long: in a quick burst of restarts, even a healthy run cannot finish a call.
const MIN_STUCK_MS = 120_000

/** Throws a `Failure` if the run cannot take the stimulus. Changes nothing. */
export function validateStimulus(m: Machine, stimulus: Stimulus): void {
  const { header } = m
  if (stimulus.type === 'answer') {
    checkAnswer(openQuestion(m, stimulus.request, stimulus.at), stimulus.value)
  } else if (stimulus.type === 'signal') {
    if (hasEnded(header.status)) throw new Failure('run_ended', `the run is ${header.status} and takes no more signals`)
    checkSignalRoom(m, stimulus, stimulus.at)
  } else if (stimulus.type === 'retry') {
    if (header.status !== 'failed')
      throw new Failure('run_not_failed', `only a failed run can be retried, and this one is ${header.status}`)
    if (header.compensated)
      throw new Failure(
        'run_compensated',
        'the run has been compensated, so the work before its failure is undone. Start a new run',
      )
  }
}

function start(m: Machine) {
  const { header, plan } = m
  const { durationMs } = plan.main.limits
  Object.assign(header, {
    status: 'running',
    startedAt: header.startedAt ?? m.now,
    dueAt: durationMs === undefined ? undefined : m.now + durationMs,
  })
  const root = m.task(ROOT)
  m.emit('run.started', {
    workflow: plan.main.name,
    version: header.version,
    input: header.input,
    ...(root && { resumed: true }),
  })
  if (definitionFault(m)) return
  if (!root) {
    const view = initialView(plan.main.channels, carriedValues(m))
    m.spawn(
      {
        kind: 'graph',
        parent: HEADER,
        own: { origin: { workflow: plan.name }, input: header.input },
        view,
        log: [],
        visits: {},
      },
      ROOT,
    )
    return
  }
  resumeRun(m)
}

/** Handles a restart of the Durable Object, which drops every call in flight. Fails a run that is in a crash loop. */
function recover(m: Machine) {
  const { header } = m
  if (++header.restarts === 1) header.firstRestartAt = m.now
  const isCrashLoop = header.restarts > MAX_RESTARTS && m.now - (header.firstRestartAt ?? 0) >= MIN_STUCK_MS
  const error = runError(
    'crash_loop',
    `the run was cut off ${header.restarts} times without finishing a step. One of its steps may need too much memory or CPU`,
  )
  for (const call of [...m.inFlight]) {
    cutOff(m, call, 'restart')
    // Stopping the run does not stop compensations, so there the call itself must fail.
    if (isCrashLoop && m.lineage(call).some(({ kind }) => kind === 'undo')) m.finish(call, { error, uncertain: true })
    else m.wake(call)
  }
  if (!isCrashLoop) return
  header.restarts = 0
  stopRun(m, 'failed', error)
}

/** Applies a stimulus that `validateStimulus` has accepted. The tasks that it wakes run afterwards. */
export function apply(m: Machine, stimulus: Stimulus): void {
  const { header } = m
  switch (stimulus.type) {
    case 'start':
      return start(m)
    case 'recover':
      return recover(m)
    case 'result': {
      const call = m.task(stimulus.call)
      if (call?.kind === 'call' && call.sent !== undefined) receive(m, call, stimulus.result)
      return
    }
    case 'turn':
      return takeTurn(m, m.get(stimulus.call, 'call'))
    case 'remote': {
      const remote = m.task(stimulus.task)
      if (remote?.kind === 'remote' && remote.round === stimulus.round) receiveNews(m, remote, stimulus.news)
      return
    }
    case 'answer': {
      const question = findQuestion(m, stimulus.request)
      if (question) answer(m, question, stimulus.value, stimulus.answeredBy)
      return
    }
    case 'signal': {
      const { name, data, intent, fromToken } = stimulus
      const signal = m.add({ kind: 'signal', parent: HEADER, name, data, bytes: sizeOf(data), intent, fromToken })
      // A run's first event is always run.started.
      if (header.seq > 0) m.emit('signal.received', { name, data })
      return offer(m, signal)
    }
    case 'cancel':
      if (!hasEnded(header.status)) stopRun(m, 'cancelled', stimulus.error)
      return
    case 'retry':
      Object.assign(header, { status: 'queued', ending: undefined, error: undefined, endedAt: undefined })
      header.resendsUnknown = stimulus.resendUnknown
      header.renewsChildren = stimulus.renewsChildren
      return
    case 'migrate':
      return adoptVersion(m, stimulus.version, stimulus.oldDurationMs)
    case 'wake':
      return
    default:
      stimulus satisfies never
  }
}
