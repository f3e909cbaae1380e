import { isObject } from '../../base/json.ts'
import type { JsonObject, StoredEvent } from '../../client/index.ts'
import type { NodeStatus } from '../graph/GraphView.tsx'
import { type Attempt, isOpen, markAt, type RunLog } from './log.ts'

/** A run as of one event. */
export interface Moment {
  seq: number
  event?: StoredEvent
  attempts: Attempt[]
  /** Those of `attempts` that have not ended. */
  open: Attempt[]
  statuses: Map<string, NodeStatus>
}

export function momentOf(log: RunLog, at = Infinity): Moment {
  const seq = Math.min(at, log.seq)
  const attempts = log.attempts.filter((attempt) => attempt.seq <= seq)
  const open: Attempt[] = []
  const statuses = new Map<string, NodeStatus>()
  for (const attempt of attempts) {
    const { status } = markAt(attempt, seq)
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
export const dataOf = (attempt: Attempt, type: string, seq: number): JsonObject | undefined =>
  attempt.events.findLast((event) => event.type === type && event.seq <= seq)?.data

export function tokensOf(attempt: Attempt, seq: number): number {
  const total = (data?: JsonObject) => (isObject(data?.tokens) ? Number(data.tokens.total_tokens) : 0)
  const calls = attempt.events.filter((event) => event.type.startsWith('model.') && event.seq <= seq)
  return calls.reduce((sum, { data }) => sum + total(data), 0) || total(dataOf(attempt, 'node.completed', seq))
}
