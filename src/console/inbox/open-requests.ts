import { RondoError, type Run } from '../../client/index.ts'
import { api } from '../api.ts'

// A run in any of these statuses can have open requests: one branch can wait while another works, and a compensation
// can ask a person.
const UNFINISHED = ['waiting', 'running', 'compensating'] as const
const AT_ONCE = 4

export const PAGE = 50

async function read(id: string): Promise<Run[]> {
  try {
    return [await api.runs.get(id)]
  } catch (thrown) {
    // The list of runs may still name a run whose conversation was deleted.
    if (thrown instanceof RondoError && thrown.status === 404) return []
    throw thrown
  }
}

/** The runs that have open requests, oldest first. Reads the newest `limit` runs of each unfinished status. */
export async function readWaitingRuns(limit: number, signal: AbortSignal): Promise<{ runs: Run[]; hasMore: boolean }> {
  const ids = new Set<string>()
  let hasMore = false
  for (const status of UNFINISHED) {
    let cursor: string | undefined
    for (let taken = 0; taken < limit && (taken === 0 || cursor); taken += PAGE) {
      const page = await api.runs.list({ status, cursor, limit: PAGE })
      for (const { id } of page.items) ids.add(id)
      cursor = page.next_cursor ?? undefined
    }
    hasMore ||= cursor !== undefined
  }
  const [queue, runs] = [ids.values(), [] as Run[]]
  async function work() {
    for (const id of queue) {
      signal.throwIfAborted()
      runs.push(...(await read(id)))
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work))
  const waiting = runs.filter((run) => run.waiting.length > 0)
  return { runs: waiting.sort((a, b) => (a.created_at + a.id).localeCompare(b.created_at + b.id)), hasMore }
}
