import type { Json } from '../base/json.ts'
import { LIMITS } from '../base/limits.ts'
import type { Scope } from '../graph/template.ts'
import { bodyOf, originOf, ownerOf, stepOf } from './context.ts'
import { isOnce } from './effects.ts'
import { pickReads, unsharedBytes } from './held-values.ts'
import type { Machine } from './machine.ts'
import { type Group, HEADER, ROOT, type ToolUse, type Undo, type Visit } from './records.ts'

// The large values that a run's compensations hold, so that one which several of them share is counted once.
const heldValues = new WeakMap<Machine, Set<Json>>()

/** The variables that a compensation reads from the run's header when it runs, and that are therefore not kept. */
export const readFromHeader = (writesRunState: boolean): string[] =>
  writesRunState ? ['error', 'run', 'input'] : ['error', 'run']

/** Notes that a visit must be compensated if the run fails. Only what the compensation reads is kept. */
export function registerCompensation(m: Machine, visit: Visit, scope: Scope): void {
  const { compensate } = stepOf(m, visit)
  const lineage = m.lineage(visit)
  if (!compensate || lineage.some(({ kind }) => kind === 'undo')) return

  const writesRunState = ownerOf(m, visit).id === ROOT
  const inHeader = readFromHeader(writesRunState)
  const kept = pickReads(
    scope,
    compensate.reads.filter(({ root }) => !inHeader.includes(root)),
  )
  const within = lineage.flatMap((task) => {
    if (task.kind === 'tool') return `${task.id}:0`
    if (task.kind !== 'visit' || m.task(task.parent)?.kind !== 'group') return []
    const { join } = bodyOf(m, m.get(task.parent, 'group'), 'parallel', 'map')
    return join === 'all' || join === 'settled' ? [] : `${task.parent}:${task.index}`
  })
  const undo = m.add({
    kind: 'undo',
    parent: HEADER,
    origin: originOf(m, visit),
    step: compensate.step.key,
    name: `${visit.name}.compensate`,
    path: `${visit.path}.compensate`,
    scope: kept,
    within,
    effectsOnce: isOnce(m, visit) || undefined,
    writesRunState,
  })
  countHeld(m, undo)
}

/** Adds a compensation to `undoBytes`. Those that have run since are left in that sum until it passes the limit. */
function countHeld(m: Machine, undo: Undo) {
  const add = (sum: number, { scope, origin }: Undo) => {
    const seen = heldValues.get(m) ?? new Set()
    heldValues.set(m, seen)
    return sum + unsharedBytes(scope, seen) + ('definition' in origin ? unsharedBytes(origin.definition, seen) : 0)
  }
  const before = m.header.undoBytes ?? 0
  if (before > LIMITS.compensationBytes) return
  m.header.undoBytes = add(before, undo)
  if (m.header.undoBytes <= LIMITS.compensationBytes) return
  heldValues.delete(m)
  m.header.undoBytes = m.all('undo').values().reduce(add, 0)
}

/** Starts the compensations that `select` picks, latest first. Returns whether there were any. */
export function compensate(m: Machine, select: (undo: Undo) => boolean, among = m.all('undo')): boolean {
  const undos = [...among].filter((undo) => !undo.due && select(undo)).reverse()
  for (const undo of undos) m.update(undo, { due: true })
  if (undos.length > 0) m.spawn({ kind: 'unwind', parent: HEADER, undos: undos.map(({ id }) => id), next: 0 })
  return undos.length > 0
}

/**
 * Starts the compensations of the branches that lost a race. Their results are discarded, so their effects are undone
 * now, while the run goes on.
 */
export function compensateLosers(m: Machine, group: Group | ToolUse, winners: ReadonlySet<number>): void {
  const prefix = `${group.id}:`
  const hasLost = (entry: string) => entry.startsWith(prefix) && !winners.has(Number(entry.slice(prefix.length)))
  compensate(m, ({ within }) => within.some(hasLost), m.undosWithin(group))
}

export const isBeingUndone = (m: Machine, tool: ToolUse): boolean => m.undosWithin(tool).size > 0
