import { MARKS, type NodeStatus, type StepStatus } from '../graph/status.ts'
import { type Attempt, boxOf, isOpen, nextOf, parentOf, statusAt } from './attempt.ts'
import { lineageOf, type Snapshot, statusIn, wasTriedAgain } from './snapshot.ts'

/** `lead` is the attempt that a click on the node opens. */
export type NodeSummary = NodeStatus & { lead: Attempt; failed: Attempt[] }

const ORDER = Object.keys(MARKS)
const NEED_NO_NOTE: StepStatus[] = ['running', 'waiting', 'failed', 'cancelled', 'completed']

/** Whether the attempt still tells how its node stands: no later attempt or round of a loop has replaced it. */
function isCurrent(attempt: Attempt, seq: number): boolean {
  if (attempt.undoes) return !wasTriedAgain(attempt, seq) && !nextOf(attempt.undoes, seq)
  return lineageOf(attempt, seq).every((each) => !nextOf(each, seq))
}

function statusForNode(snapshot: Snapshot, attempt: Attempt): StepStatus {
  const status = statusIn(snapshot, attempt)
  if (!attempt.undoes || status === 'failed' || status === 'partly failed') return status
  return isOpen(status) ? 'undoing' : 'undone'
}

function noteOn(status: StepStatus, failed: Attempt[], count: number): string | undefined {
  if (failed.some(({ undoes }) => undoes)) return 'compensation failed'
  if (failed.length > 0 && count > 1) return `${failed.length.toLocaleString()} of ${count.toLocaleString()} failed`
  return NEED_NO_NOTE.includes(status) ? undefined : status
}

function summarize(snapshot: Snapshot, all: Attempt[]): NodeSummary {
  const { seq } = snapshot
  const current = all.filter((attempt) => isCurrent(attempt, seq))
  const shown = current.length > 0 ? current : all.filter((attempt) => !nextOf(attempt, seq))
  function rankOf(attempt: Attempt) {
    const status = statusForNode(snapshot, attempt)
    const parent = status === 'cancelled' ? parentOf(attempt, seq) : undefined
    // The losers of a race say less about a node than its winner.
    return parent && statusAt(parent, seq).status === 'completed' ? ORDER.length : ORDER.indexOf(status)
  }
  const first = shown.reduce((best, attempt) => (rankOf(attempt) <= rankOf(best) ? attempt : best))
  const status = statusForNode(snapshot, first)
  const failed = shown.filter((attempt) => statusAt(attempt, seq).status === 'failed')
  return {
    status,
    visits: all.filter(({ kind, undoes }) => kind === 'visit' && !undoes).length,
    note: noteOn(status, failed, shown.filter(({ undoes }) => !undoes).length),
    lead: failed.find(({ undoes }) => undoes) ?? failed[0] ?? first,
    failed,
  }
}

/** How each node of the drawing stands. A map's items share one node, and a compensation shows on the node that it undoes. */
export function summarizeNodes(snapshot: Snapshot): Map<string, NodeSummary> {
  const byNode = Map.groupBy(snapshot.attempts, (attempt) => (attempt.undoes ? boxOf(attempt) : attempt.nodeId))
  return new Map([...byNode].map(([id, attempts]) => [id, summarize(snapshot, attempts)]))
}
