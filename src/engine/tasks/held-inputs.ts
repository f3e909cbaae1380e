import type { Json } from '../../base/json.ts'
import { LIMITS } from '../../base/limits.ts'
import { sizeOf } from '../../base/size.ts'
import { stepOf } from '../context.ts'
import { unsharedBytes } from '../held-values.ts'
import type { Machine } from '../machine.ts'
import type { Group, Task, Visit } from '../records.ts'

// A subgraph, agent or team holds its input until it ends. So that a wide map of them fits in memory, further items
// wait while those under way hold too much. A call needs none of this, since it gets its input only with its slot.

// The greatest number of items with smaller inputs stays within the limit.
const COUNTED_FROM_BYTES = LIMITS.heldInputBytes / LIMITS.mapItems

function groupOf(m: Machine, visit: Visit): Group | undefined {
  const parent = m.task(visit.parent)
  if (parent?.kind !== 'group') return undefined
  const { body } = stepOf(m, visit)
  return 'input' in body && body.type !== 'compute' ? parent : undefined
}

function findItem(m: Machine, group: Group, matches: (visit: Visit) => boolean): Visit | undefined {
  const isMatch = (child: Task): child is Visit => child.kind === 'visit' && matches(child)
  return m.children(group).values().find(isMatch)
}

/** Wakes one waiting item, which in its turn wakes the next if there is still room. */
function wakeNext(m: Machine, group: Group, after?: Visit) {
  const next = findItem(m, group, (visit) => visit !== after && visit.phase === 'ready' && !!groupOf(m, visit))
  if (next) m.wake(next)
}

/** Whether a visit may work out its input now. If not, it is woken when an earlier item of its group has ended. */
export function mayHoldInput(m: Machine, visit: Visit): boolean {
  const group = groupOf(m, visit)
  if (group?.heldBytes === undefined || visit.heldBytes !== undefined) return true
  if (group.heldBytes >= LIMITS.heldInputBytes) return false
  wakeNext(m, group, visit)
  return true
}

/** Counts a visit's input, apart from what it shares with that of the oldest item under way. */
export function holdInput(m: Machine, visit: Visit, input: Json): void {
  const group = groupOf(m, visit)
  if (!group || visit.heldBytes !== undefined || sizeOf(input) < COUNTED_FROM_BYTES) return
  const seen = new Set<Json>()
  unsharedBytes(findItem(m, group, ({ heldBytes }) => heldBytes !== undefined)?.input ?? null, seen)
  const heldBytes = unsharedBytes(input, seen)
  m.update(visit, { heldBytes })
  m.update(group, { heldBytes: (group.heldBytes ?? 0) + heldBytes })
}

export function releaseInput(m: Machine, group: Group, { heldBytes = 0 }: Visit): void {
  if (group.heldBytes === undefined) return
  m.update(group, { heldBytes: group.heldBytes - heldBytes })
  wakeNext(m, group)
}
