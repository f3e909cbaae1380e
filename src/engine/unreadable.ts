import { Failure, type RunError } from '../base/failure.ts'
import { sourceAt, workflowFrom } from './context.ts'
import { listUnknown } from './effects.ts'
import { endRun } from './ending.ts'
import type { Machine } from './machine.ts'
import { listFailure } from './tasks/unwind.ts'
import { requestId } from './tasks/waits.ts'

// A stored definition that this release cannot read must not run in part: the part left out may be an approval.

const faults = new WeakMap<Machine, RunError | undefined>()

function findFault(m: Machine): RunError | undefined {
  try {
    for (const { own } of m.all('graph')) if (own && 'definition' in own.origin) workflowFrom(m, own.origin)
    for (const { origin } of m.all('undo')) if ('definition' in origin) workflowFrom(m, origin)
    return undefined
  } catch (thrown) {
    if (thrown instanceof Failure) return thrown.error
    throw thrown
  }
}

/** The `invalid_definition` error of a run with a definition that cannot be read, pinned or made at run time. */
export function definitionFault(m: Machine): RunError | undefined {
  if (!faults.has(m)) faults.set(m, m.plan.fault ?? findFault(m))
  return faults.get(m)
}

/**
 * Fails the run without consulting its definitions, so no compensation can run; those owed are listed in the error.
 * The tasks are kept, so that `/retry` can go on under a release that reads them.
 */
export function failUnreadable(m: Machine, error: RunError): void {
  for (const task of [...m.records.values()]) {
    if (task.kind === 'run') continue
    if ('request' in task && task.request !== undefined) {
      m.emit('request.closed', { id: requestId(task.request), reason: 'cancelled' }, sourceAt(m, task))
      m.update(task, { request: undefined })
    }
    if (task.kind === 'call' && task.sent !== undefined) {
      m.update(task, { sent: undefined, cut: true })
      m.command({ type: 'abort', call: task.id })
      if (!task.purpose) listUnknown(m, task)
    }
    if (task.kind === 'call' && task.turn) m.update(task, { turn: undefined })
    if (task.kind === 'remote') m.update(task, { halted: true })
    if (task.dueAt !== undefined || task.blocked) m.update(task, { dueAt: undefined, blocked: undefined })
  }
  m.agenda.clear()
  m.header.resending = undefined
  // A copy, since these compensations stay owed if the run is retried.
  const failed = { ...m.header }
  for (const undo of m.all('undo')) listFailure(failed, undo, error)
  endRun(m, 'failed', error, failed)
}
