import type { Page, RunListing } from '../../client/index.ts'
import { readAgain, readLatest } from './reading.ts'
import type { Search } from './search.ts'

export type Row = RunListing & { isGone?: boolean }

/** The rows on screen, which keep their places. `latest` is what matched at the last refresh. */
export type Rows = Page<Row> & { latest?: Page<RunListing> }

const idsOf = (runs: RunListing[]) => new Set(runs.map(({ id }) => id))
const mayChange = ({ status, isGone }: Row) => !isGone && status !== 'completed' && status !== 'cancelled'

/** Reads what has changed, and gives a function that applies it. The rows may have been added to by then. */
export async function readChanges(search: Search, rows: Rows): Promise<(rows: Rows) => Rows> {
  const latest = await readLatest(search, rows)
  const matching = idsOf(latest.items)
  const missing = rows.items.filter((row) => !matching.has(row.id) && mayChange(row))
  const sought = idsOf(missing)
  const found = new Map([...latest.items, ...(await readAgain(search, missing))].map((run) => [run.id, run]))
  const update = (row: Row) => found.get(row.id) ?? (sought.has(row.id) ? { ...row, isGone: true } : row)
  return (now) => {
    // In an empty list there is no row to aim at, so new ones need not wait.
    if (now.items.length === 0) return latest
    return { ...now, items: now.items.map(update), latest }
  }
}

/** The runs that match but are not shown, apart from those on the pages still to come. */
export function arrivalsIn({ items, next_cursor, latest }: Rows): RunListing[] {
  const shown = idsOf(items)
  const floor = next_cursor === null ? '' : (items.at(-1)?.created_at ?? '')
  return latest?.items.filter(({ id, created_at }) => !shown.has(id) && created_at > floor) ?? []
}

export function withArrivals(rows: Rows): Rows {
  // Too many have come to be read at once, and a merge would hide the gap.
  if (rows.latest?.next_cursor) return rows.latest
  const items = [...arrivalsIn(rows), ...rows.items].sort((a, b) => b.created_at.localeCompare(a.created_at))
  return { items, next_cursor: rows.next_cursor }
}

export function withOlder(rows: Rows, { items, next_cursor }: Page<RunListing>): Rows {
  const shown = idsOf(rows.items)
  return { ...rows, items: [...rows.items, ...items.filter(({ id }) => !shown.has(id))], next_cursor }
}
