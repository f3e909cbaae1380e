import type { EventType, TypedEvent, TypedStoredEvent } from '../../client/index.ts'
import type { NodeStatus } from '../graph/GraphView.tsx'
import { type Attempt, isOpen, type RunLog, statusAt } from './log.ts'

/** A run as of one event. */
export interface Snapshot {
  seq: number
  event?: TypedStoredEvent
  attempts: Attempt[]
  /** Those of `attempts` that have not ended. */
  open: Attempt[]
  statuses: Map<string, NodeStatus>
}

export function snapshotAt(log: RunLog, at = Infinity): Snapshot {
  const seq = Math.min(at, log.seq)
  const attempts = log.attempts.filter((attempt) => attempt.seq <= seq)
  const open: Attempt[] = []
  const statuses = new Map<string, NodeStatus>()
  for (const attempt of attempts) {
    const { status } = statusAt(attempt, seq)
    if (isOpen(status)) open.push(attempt)
    const before = statuses.get(attempt.nodeId)
    statuses.set(attempt.nodeId, {
      // A map's items share a node, which is busy while any of them is.
      status: before && isOpen(before.status) ? before.status : status,
      visits: (before?.visits ?? 0) + Number(attempt.number === 1),
    })
  }
  return { seq, event: log.events[seq - 1], attempts, open, statuses }
}

/** The data of the attempt's latest event of a type, up to `seq`. */
export function dataOf<Type extends EventType>(attempt: Attempt, type: Type, seq: number) {
  const found = attempt.events.findLast((event) => event.type === type && event.seq <= seq)
  return found?.data as TypedEvent<Type>['data'] | undefined
}

export function tokensOf(attempt: Attempt, seq: number): number {
  let total = 0
  for (const event of attempt.events)
    if (event.seq <= seq && (event.type === 'model.returned' || event.type === 'model.failed'))
      total += event.data.tokens?.total_tokens ?? 0
  return total || (dataOf(attempt, 'node.completed', seq)?.tokens?.total_tokens ?? 0)
}
