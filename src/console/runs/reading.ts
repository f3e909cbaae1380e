import type { Page, RunListing } from '../../client/index.ts'
import { api } from '../api.ts'
import type { Search } from './search.ts'

const MAX_PAGE = 1_000
// How many runs a refresh reads besides as many as are shown.
const LOOK_AHEAD = 200

/** The newest `count` runs that match, or all of them if there are fewer. */
export async function readRuns(search: Search, count: number, signal?: AbortSignal): Promise<Page<RunListing>> {
  const items: RunListing[] = []
  for (let cursor: string | undefined; ; ) {
    signal?.throwIfAborted()
    const page = await api.runs.list({ ...search, cursor, limit: Math.min(MAX_PAGE, count - items.length) })
    items.push(...page.items)
    if (page.next_cursor === null || items.length >= count) return { items, next_cursor: page.next_cursor }
    cursor = page.next_cursor
  }
}

/** What matches now, from the newest run down to the oldest that is shown. */
export function readLatest(search: Search, { items, next_cursor }: Page<RunListing>): Promise<Page<RunListing>> {
  const oldest = next_cursor === null ? undefined : items.at(-1)
  return readRuns({ ...search, created_after: oldest?.created_at ?? search.created_after }, items.length + LOOK_AHEAD)
}

/** Reads these runs again, whatever their status has become. They come newest first. A run that is gone is left out. */
export async function readAgain(search: Search, runs: RunListing[]): Promise<RunListing[]> {
  const lasting = { ...search, status: undefined, error_code: undefined, created_after: runs.at(-1)?.created_at }
  const found: RunListing[] = []
  for (let left = runs; left[0]; ) {
    const created_before = new Date(Date.parse(left[0].created_at) + 1).toISOString()
    const { items, next_cursor } = await readRuns({ ...lasting, created_before }, LOOK_AHEAD)
    found.push(...items)
    const [seen, reached] = [new Set(items.map(({ id }) => id)), items.at(-1)?.created_at ?? '']
    left = next_cursor === null ? [] : left.slice(1).filter((run) => !seen.has(run.id) && run.created_at <= reached)
  }
  return found
}
