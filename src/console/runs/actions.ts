import { LIMITS } from '../../base/limits.ts'
import type { Batch, BatchFilter, RunListing } from '../../client/index.ts'
import { readRuns } from './reading.ts'
import type { Row } from './rows.ts'
import type { Search } from './search.ts'

export type Action = Batch['action']

export const ACTIONS: Record<Action, { verb: string; done: string; takes: RunListing['status'][]; only: string }> = {
  retry: { verb: 'Retry', done: 'retried', takes: ['failed'], only: 'Only failed runs can be retried.' },
  cancel: {
    verb: 'Cancel',
    done: 'cancelled',
    takes: ['queued', 'running', 'waiting', 'compensating'],
    only: 'Only runs that have not ended can be cancelled.',
  },
  migrate: {
    verb: 'Migrate',
    done: 'migrated',
    takes: ['queued', 'waiting'],
    only: 'Only waiting and queued runs can be migrated.',
  },
}

export const countRuns = (count: number): string => `${count.toLocaleString()} ${count === 1 ? 'run' : 'runs'}`

/** What an action is asked for: the rows that were ticked at that moment, or else all that match the search. */
export type Choice = { action: Action; search: Search; ticked?: Row[] }

/** The runs of a choice that its action applies to. */
export async function findTargets({ action, search, ticked }: Choice, signal: AbortSignal): Promise<RunListing[]> {
  const { takes } = ACTIONS[action]
  if (ticked) return ticked.filter(({ status, isGone }) => !isGone && takes.includes(status))
  const statuses = takes.filter((status) => status === (search.status ?? status))
  const pages = await Promise.all(
    statuses.map((status) => readRuns({ ...search, status }, LIMITS.batchIds + 1, signal)),
  )
  // A run whose status changes meanwhile may be read twice.
  const runs = new Map(pages.flatMap(({ items }) => items).map((run) => [run.id, run]))
  if (runs.size > LIMITS.batchIds)
    throw new Error(`Over ${countRuns(LIMITS.batchIds)} match. Narrow the search, or use the command "rondo batch".`)
  return [...runs.values()]
}

/** Names the runs that were counted, so that no other can join them. The search drops one that has stopped matching. */
export function filterFor({ search, ticked }: Choice, targets: RunListing[]): BatchFilter {
  // The date spares the server a search through older runs.
  const [created_after] = targets.map(({ created_at }) => created_at).sort()
  return { ...(!ticked && search), created_after, ids: targets.map(({ id }) => id) }
}
