import { isObject, type JsonObject, own } from '../base/json.ts'
import type { Scope } from '../graph/template.ts'
import { bodyOf, originOf, ownerOf, stepOf } from './context.ts'
import type { Machine } from './machine.ts'
import { type Group, HEADER, ROOT, type ToolUse, type Undo, type Visit } from './records.ts'

/** Notes that a visit must be compensated if the run fails. Only what the compensation reads is kept. */
export function registerCompensation(m: Machine, visit: Visit, scope: Scope): void {
  const { compensate } = stepOf(m, visit)
  const lineage = m.lineage(visit)
  if (!compensate || lineage.some(({ kind }) => kind === 'undo')) return

  const kept: JsonObject = {}
  for (const { root, key } of compensate.reads) {
    const whole = scope[root]
    if (whole === undefined || root === 'error' || root === 'run' || kept[root] === whole) continue
    const part = key !== undefined && isObject(whole) ? own(whole, key) : undefined
    if (key === undefined || !isObject(whole)) kept[root] = whole
    else kept[root] = { ...(kept[root] as JsonObject | undefined), ...(part !== undefined && { [key]: part }) }
  }
  const within = lineage.flatMap((task) => {
    if (task.kind === 'tool') return `${task.id}:0`
    if (task.kind !== 'visit' || m.task(task.parent)?.kind !== 'group') return []
    const { join } = bodyOf(m, m.get(task.parent, 'group'), 'parallel', 'map')
    return join === 'all' || join === 'settled' ? [] : `${task.parent}:${task.index}`
  })
  m.add({
    kind: 'undo',
    parent: HEADER,
    origin: originOf(m, visit),
    step: compensate.step.key,
    name: `${visit.name}.compensate`,
    path: `${visit.path}.compensate`,
    scope: kept,
    within,
    writesRunState: ownerOf(m, visit).id === ROOT,
  })
}

/** Starts the compensations that `select` picks, latest first. Returns whether there were any. */
export function compensate(m: Machine, select: (undo: Undo) => boolean): boolean {
  const undos = [...m.all('undo')].filter((undo) => !undo.due && select(undo)).reverse()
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
  compensate(m, ({ within }) =>
    within.some((entry) => entry.startsWith(prefix) && !winners.has(Number(entry.slice(prefix.length)))),
  )
}

export const isBeingUndone = (m: Machine, tool: ToolUse): boolean =>
  [...m.all('undo')].some(({ within }) => within.includes(`${tool.id}:0`))
