import type { TypedStoredEvent } from '../../client/index.ts'
import type { StepStatus } from '../graph/status.ts'
import { type Attempt, isOpen, nextOf, parentOf, statusAt } from './attempt.ts'
import type { RunLog } from './log.ts'

/** A run as of one event. */
export interface Snapshot {
  seq: number
  event?: TypedStoredEvent
  /** The version of the workflow that the run was on. */
  version?: string
  attempts: Attempt[]
  /** Those of `attempts` that have not ended. */
  open: Attempt[]
  /** The attempts where a failure began, unless they or a node around them were tried again. */
  failures: Attempt[]
  /** For a node that holds others: the attempts inside it where a failure began. */
  failuresInside: Map<Attempt, Attempt[]>
}

/** The attempt, and then each attempt around it. */
export function lineageOf(attempt: Attempt, seq: number): Attempt[] {
  const parent = parentOf(attempt, seq)
  return parent ? [attempt, ...lineageOf(parent, seq)] : [attempt]
}

export const wasTriedAgain = (attempt: Attempt, seq: number) => (nextOf(attempt, seq)?.kind ?? 'visit') !== 'visit'

export function snapshotAt(log: RunLog, at = Infinity): Snapshot {
  const seq = Math.min(at, log.seq)
  const attempts = log.attempts.filter((attempt) => attempt.seq <= seq)
  const failed = attempts.filter((each) => statusAt(each, seq).status === 'failed' && !wasTriedAgain(each, seq))
  const around = (attempt: Attempt) => lineageOf(attempt, seq).slice(1)
  const failuresInside = new Map(failed.flatMap(around).map((outer): [Attempt, Attempt[]] => [outer, []]))
  const origins = failed.filter((attempt) => !failuresInside.has(attempt))
  for (const origin of origins) for (const outer of around(origin)) failuresInside.get(outer)?.push(origin)
  return {
    seq,
    event: log.events[seq - 1],
    version: log.turns.findLast((turn) => turn.seq <= seq)?.data.version,
    attempts,
    open: attempts.filter((attempt) => isOpen(statusAt(attempt, seq).status)),
    failures: origins.filter((origin) => !around(origin).some((outer) => wasTriedAgain(outer, seq))),
    failuresInside,
  }
}

export function statusIn({ seq, failuresInside }: Snapshot, attempt: Attempt): StepStatus {
  const { status } = statusAt(attempt, seq)
  return status === 'completed' && failuresInside.has(attempt) ? 'partly failed' : status
}
