import type { Page } from '../client/index.ts'
import { clean, notes, results } from './terminal.ts'

const PAGE_SIZE = 1000

/** The first `most` items of a list. */
export async function readPages<Item>(
  pageAt: (query: { cursor?: string; limit: number }) => Promise<Page<Item>>,
  most = Number.POSITIVE_INFINITY,
): Promise<Item[]> {
  const items: Item[] = []
  let cursor: string | undefined
  do {
    const page = await pageAt({ cursor, limit: Math.min(PAGE_SIZE, most - items.length) })
    items.push(...page.items)
    cursor = page.next_cursor ?? undefined
  } while (cursor && items.length < most)
  return items
}

// An error's code may be anyone's text, and must not start a column or a row of its own.
const asCell = (text: string) => clean(text).replaceAll('\t', '\\t').replaceAll('\n', '\\n')

/** Aligned columns under their headings for a terminal, and otherwise only the rows, with tabs. */
export function printTable(headings: string[], given: string[][], ifEmpty: string): void {
  const rows = given.map((row) => row.map(asCell))
  if (!process.stdout.isTTY) {
    for (const row of rows) results.line(row.join('\t'))
    return
  }
  if (rows.length === 0) return notes.line(ifEmpty)
  const widths = headings.map((heading, at) =>
    rows.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), heading.length),
  )
  const line = (row: string[]) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join('  ')
      .trimEnd()
  results.line(line(headings), 'dim')
  for (const row of rows) results.line(line(row))
}
