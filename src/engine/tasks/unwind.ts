import type { RunError } from '../../base/failure.ts'
import { exceeded, formatBytes, LIMITS } from '../../base/limits.ts'
import { shortenError } from '../../base/shorten.ts'
import { tooLarge } from '../../base/size.ts'
import { endIfUnwound, type FailedCompensations, stopRun } from '../ending.ts'
import type { Behaviour, Machine } from '../machine.ts'
import { ROOT, type Task, type Undo, type Unwind, type Write } from '../records.ts'
import { bytesOf, compactLog } from '../view.ts'

const LISTED_FAILURES = 100
const LISTED_ERROR_BYTES = 1_000

/**
 * Stops the run if the compensations that it owes hold too much, and returns whether it did. Call it before `task`
 * starts a node: once a node has had its effect, its compensation is owed whatever the size.
 */
export function stopIfOwingTooMuch(m: Machine, task: Task): boolean {
  const max = LIMITS.compensationBytes
  if ((m.header.undoBytes ?? 0) <= max || m.lineage(task).some(({ kind }) => kind === 'undo')) return false
  const message = `the values that the run's compensations read are larger than the limit of ${formatBytes(max)}. In \`compensate\`, read only the fields that it needs, such as output.body.id`
  stopRun(m, 'failed', exceeded('compensation_size', max, message).error, task)
  return true
}

/** Adds a compensation that failed, or could not run, to a list that is bounded in length and size. */
export function listFailure(header: FailedCompensations, { name, path }: Undo, error: RunError): void {
  const listed = header.notUndone ?? []
  const node = name.replace(/\.compensate$/, '')
  if (listed.length >= LISTED_FAILURES) header.notUndoneOmitted = (header.notUndoneOmitted ?? 0) + 1
  else header.notUndone = [...listed, { node, path, error: shortenError(error, LISTED_ERROR_BYTES) }]
}

function addLateWrites(m: Machine, undo: Undo, writes: Write[]) {
  const all = (m.header.lateWrites ?? []).concat(writes)
  const log = bytesOf(all) > LIMITS.runBytes ? compactLog(all, m.plan.main.channels) : all
  if (log === all || bytesOf(log) <= LIMITS.runBytes) m.header.lateWrites = log
  else {
    const note = 'This compensation ran, but its `set` was not applied'
    listFailure(m.header, undo, tooLarge('what compensations wrote to the state', LIMITS.runBytes, note).error)
  }
}

export const unwind: Behaviour<Unwind> = {
  step(m, unwind) {
    const id = unwind.undos[unwind.next]
    const undo = id === undefined ? undefined : m.task(id)
    if (undo) return m.wake(undo)
    if (id !== undefined) {
      m.update(unwind, { next: unwind.next + 1 })
      return m.wake(unwind)
    }
    m.remove(unwind)
    if (m.header.ending) return endIfUnwound(m)
    m.wake(m.get(ROOT, 'graph'))
    for (const tool of m.all('tool')) if (tool.failure) m.wake(tool)
  },
}

export const undo: Behaviour<Undo> = {
  step(m, { id, step, name, path }) {
    if (m.children(m.get(id, 'undo')).size === 0)
      m.spawn({ kind: 'visit', parent: id, step, name, path, phase: 'ready', attempt: 1 })
  },

  onChild(m, undo, _visit, outcome) {
    if ('error' in outcome) listFailure(m.header, undo, outcome.error)
    else if (m.header.ending && undo.writesRunState && outcome.writes?.length) addLateWrites(m, undo, outcome.writes)
    m.remove(undo)
    for (const unwind of m.all('unwind')) if (unwind.undos[unwind.next] === undo.id) m.wake(unwind)
  },

  catches: () => true,
}
