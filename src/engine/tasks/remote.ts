import * as z from 'zod'
import { isNumber } from '../../base/integers.ts'
import { isObject, type Json, type JsonObject, mapValues, toText } from '../../base/json.ts'
import { callerId } from '../../graph/fields.ts'
import { asLabels, labels } from '../../graph/labels.ts'
import { validate } from '../../graph/shape.ts'
import { saysUnknown } from '../call-ending.ts'
import { bodyOf, sourceAt, visitOf } from '../context.ts'
import { listUnknown, recordRemote, unlist } from '../effects.ts'
import type { Behaviour, Machine } from '../machine.ts'
import type { RemoteNews } from '../messages.ts'
import type { Outcome, Remote, Visit } from '../records.ts'

// The `run` and `signal` nodes. The other side takes each key once, so a request is simply sent until it has been answered.

const target = z.object({
  run_id: z.string().max(2_000).optional(),
  conversation_id: callerId.optional(),
  name: callerId.optional(),
  labels: labels.optional(),
})
export type Target = z.infer<typeof target>

function checkTarget(evaluated: Json): JsonObject {
  const asSent = (value: Json, key: string) =>
    key === 'labels' ? asLabels(value) : isNumber(value) ? toText(value) : value
  return validate(target, isObject(evaluated) ? mapValues(evaluated, asSent) : evaluated) as JsonObject
}

export function startRemote(m: Machine, visit: Visit, key: string, evaluateTarget: () => Json): void {
  const target = visit.child?.target ?? checkTarget(evaluateTarget())
  m.spawn({ kind: 'remote', parent: visit.id, key, target, phase: 'new', round: m.newId() })
}

/** Whether the node waits for its child to end. */
export function awaitsChild(m: Machine, remote: Remote): boolean {
  const body = bodyOf(m, remote, 'run', 'signal')
  return body.type === 'run' && !body.detach
}

/** Whether it keeps its run `running`. One that waits for a child does not, so the child can run in the same conversation. */
export const isBeingSent = ({ phase, halted, outcome }: Remote): boolean =>
  (phase === 'new' || phase === 'sending') && !halted && !outcome

/** Cancels the child that a task waits for, if it may have one. */
function abandonChild(m: Machine, remote: Remote) {
  const mayHaveChild = remote.phase !== 'new' || visitOf(m, remote).child !== undefined
  if (mayHaveChild && !remote.outcome && awaitsChild(m, remote))
    m.command({ type: 'cancel_child', key: remote.key, target: remote.target })
}

/** Notes that the request has been taken, or may have been. */
function noteSent(m: Machine, remote: Remote, run?: string) {
  const visit = visitOf(m, remote)
  const body = bodyOf(m, remote, 'run', 'signal')
  if (body.type !== 'run' || visit.child?.run !== undefined) return
  m.update(visit, { child: { target: remote.target, run } })
  // No event follows the one that ended a run.
  if (run !== undefined && !remote.halted)
    m.emit('child.started', { id: run, workflow: body.workflow }, sourceAt(m, remote))
}

export function receiveNews(m: Machine, remote: Remote, { run, outcome, failedAt }: RemoteNews): void {
  if (remote.outcome) return
  if (run !== undefined) {
    noteSent(m, remote, run)
    recordRemote(m, remote)
  }
  m.update(remote, {
    phase: run !== undefined || remote.phase === 'started' ? 'started' : 'deferred',
    outcome,
    failedAt,
  })
  if (!outcome) return
  const listed = { ...remote, input: null }
  if ('error' in outcome && saysUnknown(outcome.error)) listUnknown(m, listed)
  else if ('output' in outcome) unlist(m, listed)
  if (!remote.halted) m.wake(remote)
}

function finish(m: Machine, remote: Remote, outcome: Outcome) {
  const visit = visitOf(m, remote)
  if (visit.child) m.update(visit, { child: { ...visit.child, retry: { failedAt: remote.failedAt } } })
  m.finish(remote, outcome)
}

/** Passes a `/retry` on to a visit's child. One that failed while the run was stopped is retried too, if that is safe. */
export function planChildRetry(m: Machine, visit: Visit): void {
  if (!visit.child) return
  const [remote] = m.children(visit)
  const { outcome, failedAt: lately } = remote?.kind === 'remote' ? remote : {}
  const isSafe = outcome && 'error' in outcome && !saysUnknown(outcome.error)
  const { resendsUnknown: resendUnknown, renewsChildren: isRenewed } = m.header
  const failedAt = isSafe ? lately : visit.child.retry?.failedAt
  m.update(visit, { child: { ...visit.child, retry: { failedAt, resendUnknown, isRenewed } } })
}

export const remote: Behaviour<Remote> = {
  step(m, remote) {
    if (remote.halted || m.header.resending) return
    if (remote.outcome) return finish(m, remote, remote.outcome)
    if (remote.phase !== 'new') return
    m.update(remote, { phase: 'sending' })
    m.command({ type: 'send_remote', task: remote.id, key: remote.key })
  },

  halt(m, remote) {
    const { phase, outcome } = remote
    if (outcome ? 'output' in outcome : phase !== 'new') {
      noteSent(m, remote)
      recordRemote(m, remote, { output: outcome && 'output' in outcome ? outcome.output : null })
    }
    // When the whole run stops, `stopRun` decides about the child, since the run may yet be retried.
    const isRunStopping = m.header.ending && !m.lineage(remote).some(({ kind }) => kind === 'undo')
    if (!isRunStopping) abandonChild(m, remote)
    m.update(remote, { halted: true })
  },

  abandon: abandonChild,

  resume(m, remote) {
    if (remote.outcome && 'output' in remote.outcome) m.update(remote, { halted: undefined })
    else
      m.update(remote, { halted: undefined, outcome: undefined, failedAt: undefined, phase: 'new', round: m.newId() })
  },
}
