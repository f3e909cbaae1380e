import {
  type OpenRequest,
  type RequestFilter,
  type RequestGroup,
  type RequestListing,
  RondoError,
  type Run,
} from '../../client/index.ts'
import { api } from '../api.ts'
import { findRun } from '../forms/request-drafts.ts'
import { queries } from '../shell/queries.ts'

export type Filter = Pick<RequestFilter, 'group' | 'workflow' | 'user_id' | 'q'>

/** An open request, and the run that it is of. A wait for a signal has no `opened_at`. */
export type Wait = OpenRequest &
  Pick<RequestListing, 'run_id' | 'workflow' | 'user_id' | 'labels'> & { opened_at?: string }

export interface Found {
  waits: Wait[]
  total: number
  groups?: RequestGroup[]
  /** Whether there are runs that were not looked through. */
  hasOlderRuns?: boolean
  /** Whether a wait that is not in `waits` is known to have closed, and is not merely past their end. */
  wouldList(wait: Wait): boolean
}

export const keyOf = ({ run_id, id }: Wait): string => `${run_id} ${id}`

const MAX_PAGE = 200
// A run in any of these statuses can wait for a signal: one branch can wait while another works.
const UNFINISHED = ['waiting', 'running', 'compensating'] as const
const AT_ONCE = 4

/** Reads what the list cut from a long request, which must not be answered unseen. Gives nothing if it has closed. */
async function whole(listed: RequestListing): Promise<Wait[]> {
  if (!listed.truncated) return [listed]
  try {
    const request = await queries.fetchQuery({
      queryKey: ['request', keyOf(listed)],
      queryFn: () => api.requests.get(listed.run_id, listed.id),
      staleTime: Infinity,
    })
    return [{ ...listed, ...request }]
  } catch (thrown) {
    if (thrown instanceof RondoError && [404, 409].includes(thrown.status)) return []
    throw thrown
  }
}

/** The oldest `count` requests to people. */
export async function findQuestions(filter: Filter, count: number): Promise<Found> {
  const listed: RequestListing[] = []
  for (let cursor: string | undefined; ; ) {
    const page = await api.requests.list({ ...filter, cursor, limit: Math.min(MAX_PAGE, count - listed.length) })
    listed.push(...page.items)
    cursor = page.next_cursor ?? undefined
    if (cursor && listed.length < count) continue
    const end = cursor && listed.at(-1)?.opened_at
    const waits = (await Promise.all(listed.map(whole))).flat()
    return {
      waits,
      total: page.total,
      groups: page.groups,
      wouldList: ({ opened_at = '' }) => !end || opened_at <= end,
    }
  }
}

/**
 * The waits for signals, which no list holds, of the newest `depth` runs in each unfinished status. The runs in `known`
 * are read too, though newer ones may have pushed them out.
 */
export async function findSignals(filter: Filter, depth: number, known: string[], signal: AbortSignal): Promise<Found> {
  const { workflow, user_id, q } = filter
  const ids = new Set(known)
  let hasOlderRuns = false
  for (const status of UNFINISHED) {
    let cursor: string | undefined
    for (let taken = 0; taken < depth && (taken === 0 || cursor); taken += MAX_PAGE) {
      const page = await api.runs.list({
        workflow,
        user_id,
        q,
        status,
        cursor,
        limit: Math.min(MAX_PAGE, depth - taken),
      })
      for (const { id } of page.items) ids.add(id)
      cursor = page.next_cursor ?? undefined
    }
    hasOlderRuns ||= cursor !== undefined
  }
  const [queue, runs] = [ids.values(), [] as Run[]]
  async function work() {
    for (const id of queue) {
      signal.throwIfAborted()
      const run = await findRun(id)
      if (run) runs.push(run)
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work))
  const waits = runs
    .sort((a, b) => (a.created_at + a.id).localeCompare(b.created_at + b.id))
    .flatMap(({ id: run_id, workflow, user_id, labels, waiting }) =>
      waiting.flatMap((wait) => (wait.kind === 'signal' ? { ...wait, run_id, workflow, user_id, labels } : [])),
    )
  return { waits, total: waits.length, hasOlderRuns, wouldList: () => true }
}
