import { saysUnknown } from './call-ending.ts'
import { changesSomething, isIdempotentCall, recordEnding } from './effects.ts'
import type { Machine } from './machine.ts'
import { type Call, ROOT } from './records.ts'
import { planChildRetry } from './tasks/remote.ts'

// How a stopped run goes on, after `/retry` or as a fork. The calls to resend go first and alone, and no deadline
// but their own runs: if anything else ran and failed, it would cut them off, and their outcome would be unknown once more.

const treeOf = (m: Machine) => m.subtree(m.get(ROOT, 'graph')).sort((a, b) => a.id - b.id)
const isBeingResent = ({ resend, outcome }: Call) => (resend === 'due' || resend === 'sent') && !outcome

export function resumeRun(m: Machine): void {
  const { header } = m
  for (const call of m.all('call')) {
    const { outcome } = call
    if (header.resendsUnknown && outcome && 'error' in outcome && saysUnknown(outcome.error))
      m.update(call, { outcome: undefined, resend: 'due' })
    if (!call.cut || outcome || !changesSomething(m, call)) continue
    if (isIdempotentCall(m, call) && !header.resendsUnknown) continue
    // A run that was stored in format 1 has not recorded this yet.
    recordEnding(m, call, 'unknown')
    m.update(call, { resend: header.resendsUnknown ? 'due' : 'held' })
  }
  for (const visit of m.all('visit')) planChildRetry(m, visit)
  header.resendsUnknown = undefined
  header.renewsChildren = undefined
  for (const task of treeOf(m)) {
    if (!m.task(task.id)) continue
    m.behaviour(task).resume?.(m, task)
    m.wake(task)
  }
  const resent = [...m.all('call')].filter(isBeingResent)
  if (resent.length === 0) return
  const timers = [...m.timers]
  header.resending = { timers: timers.map(({ id }) => id) }
  for (const task of timers) m.update(task, { dueAt: undefined })
  header.dueAt = undefined
  m.agenda.clear()
  for (const call of resent) m.wake(call)
}

/**
 * Called when the agenda is empty. Wakes the run once its resent calls have ended. Later, when it can get no further,
 * lets one call of unknown outcome that was not resent raise its error. Returns whether it woke anything.
 */
export function continueResumed(m: Machine, isActive: (m: Machine) => boolean): boolean {
  const { header } = m
  const calls = m.all('call')
  if (header.status !== 'running' && header.status !== 'waiting') return false
  if (header.resending) {
    if (calls.values().some(isBeingResent)) return false
    for (const task of header.resending.timers.map((id) => m.task(id)))
      if (task && 'timeoutMs' in task) m.update(task, { dueAt: m.now + (task.timeoutMs ?? 0) })
    const { durationMs } = m.plan.main.limits
    header.dueAt = durationMs === undefined ? undefined : m.now + durationMs
    header.resending = undefined
    // Results first: a failure among them then stops the run before it sends anything new.
    for (const task of [...calls.values().filter(({ outcome }) => outcome), ...treeOf(m)]) m.wake(task)
    return true
  }
  const held = m.inFlight.size === 0 && calls.values().find(({ resend }) => resend === 'held')
  if (!held || isActive(m)) return false
  m.update(held, { resend: undefined })
  m.wake(held)
  return true
}
