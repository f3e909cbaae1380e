import type { RunError } from '../base/failure.ts'
import { isObject, type Json } from '../base/json.ts'
import { LIMITS } from '../base/limits.ts'
import { shortenError } from '../base/shorten.ts'
import { sizeOf } from '../base/size.ts'
import { compensate } from './compensation.ts'
import type { Machine } from './machine.ts'
import { type GraphTask, type Header, ROOT, type Status, type Task, type TaskFailure } from './records.ts'
import { applyWrites, initialView } from './view.ts'

// Room for all the items of the widest map, if its name is short.
const MAX_LISTED_BYTES = 512 * 1024

/** The nearest ancestor of the task that would recover from this error. */
export const catcherOf = (m: Machine, task: Task, error: RunError): Task | undefined =>
  m.lineage(task).find((above) => above !== task && m.behaviour(above).catches?.(m, above, error, task))

/** Fails a task. If nothing would recover, the run stops as it stands, so that it can be retried from here. */
export function raise(m: Machine, task: Task, error: RunError, circumstances?: Omit<TaskFailure, 'error'>): void {
  if (catcherOf(m, task, error)) m.finish(task, { ...circumstances, error })
  else stopRun(m, 'failed', error, task)
}

/** Stops the run: halts every task, keeps their records for a retry, and starts the compensations. */
export function stopRun(m: Machine, ending: 'failed' | 'cancelled', error: RunError, culprit?: Task): void {
  const { header } = m
  if (header.ending) return
  Object.assign(header, { ending, error: shortenError(error, LIMITS.errorBytes), dueAt: undefined })
  header.resending = undefined
  const root = m.task(ROOT)
  const failing = new Set(culprit && m.lineage(culprit))
  for (const task of root && header.status !== 'queued' ? m.subtree(root) : []) {
    m.behaviour(task).halt?.(m, task, failing.has(task) ? error : undefined)
    if (task.dueAt !== undefined || task.blocked) m.update(task, { dueAt: undefined, blocked: undefined })
    m.agenda.delete(task.id)
  }
  if (compensate(m, () => true)) header.compensated = true
  if (root && (ending === 'cancelled' || header.compensated))
    for (const task of m.subtree(root)) m.behaviour(task).abandon?.(m, task)
  if (m.all('unwind').size === 0) endIfUnwound(m)
  else {
    header.status = 'compensating'
    m.emit('run.compensating', { error: header.error ?? error })
  }
}

export function endIfUnwound(m: Machine): void {
  const { header } = m
  if (header.ending && header.error && m.all('unwind').size === 0) endRun(m, header.ending, header.error)
}

export type FailedCompensations = Pick<Header, 'notUndone' | 'notUndoneOmitted'>

/** Ends a run that did not complete. Its error lists the compensations that were not made, and the unknown outcomes. */
export function endRun(
  m: Machine,
  ending: 'failed' | 'cancelled',
  cause: RunError,
  failed: FailedCompensations = m.header,
): void {
  const { notUndone = [], notUndoneOmitted } = failed
  const unknown: Json[] = []
  let bytes = 0
  for (const { node, path } of m.all('unknown')) {
    bytes += sizeOf({ node, path })
    if (bytes > MAX_LISTED_BYTES) break
    unknown.push({ node, path })
  }
  const omitted = m.all('unknown').size - unknown.length
  const lists = {
    ...(notUndone.length > 0 && { compensation: notUndone }),
    ...(notUndoneOmitted && { compensation_omitted: notUndoneOmitted }),
    ...(unknown.length > 0 && { unknown }),
    ...(omitted > 0 && { unknown_omitted: omitted }),
  }
  const { details } = cause
  const own = isObject(details) ? details : details === null ? {} : { details }
  const error = Object.keys(lists).length > 0 ? { ...cause, details: { ...own, ...lists } } : cause
  Object.assign(m.header, { ending, error })
  end(m, ending)
  m.emit(`run.${ending}`, { error })
}

/** Completes the run, unless compensations are still running. If `output` is undefined, the output is the state. */
export function completeRun(m: Machine, root: GraphTask, output: Json | undefined): void {
  if (m.all('unwind').size > 0) return
  const { header } = m
  const writes = root.log.filter(({ id }) => id >= (header.firstOwnId ?? 0))
  if (writes.length > 0) {
    // Apply the writes to the channels' current values, not those read at the start: another run may have completed
    // since.
    const scoped = new Map([...m.plan.main.channels].filter(([, channel]) => channel.isConversationScoped))
    const { state } = applyWrites(m, initialView(scoped, m.environment.conversationChannels()), writes, scoped)
    m.command({
      type: 'save_channels',
      channels: Object.fromEntries(writes.map(({ key }) => [key, state[key] ?? null])),
    })
  }
  for (const undo of m.all('undo')) m.remove(undo)
  for (const unknown of m.all('unknown')) m.remove(unknown)
  header.output = output
  end(m, 'completed')
  m.emit('run.completed', { output: output === undefined ? (root.view?.state ?? null) : output })
}

function end(m: Machine, status: Status) {
  Object.assign(m.header, { status, endedAt: m.now, dueAt: undefined })
}
