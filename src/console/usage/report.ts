import { queryOptions } from '@tanstack/react-query'
import type { UsageItem, UsageQuery } from '../../client/index.ts'
import { api } from '../api.ts'
import { addDays, daysBetween, isDay } from '../days.ts'

/** Both days are included. */
export type Period = { from: string; to: string }
export type Grouping = NonNullable<UsageQuery['group_by']>

const MAX_DAYS = 1_100
const PAGE_SIZE = 10_000
const NOTHING = { runs: 0, failed: 0, input_tokens: 0, output_tokens: 0, cost: null }

export function faultOf({ from, to }: Period): string | undefined {
  if (!isDay(from) || !isDay(to)) return 'Give the period as two dates, such as 2030-01-31.'
  if (to < from) return 'The period ends before it starts.'
  return daysBetween(from, to) < MAX_DAYS ? undefined : 'Choose a period of at most three years.'
}

export const reportQuery = (group_by: Grouping, { from, to }: Period) =>
  queryOptions({
    queryKey: ['usage', group_by, from, to],
    async queryFn() {
      const items: UsageItem[] = []
      for (let cursor: string | undefined; ; ) {
        const page = await api.usage.get({ group_by, from, to: addDays(to, 1), cursor, limit: PAGE_SIZE })
        items.push(...page.items)
        if (page.next_cursor === null) return items
        cursor = page.next_cursor
      }
    },
    // The totals are sorted by size, so new numbers could swap rows under the click that focuses the window.
    refetchOnWindowFocus: false,
  })

/** An item for each day of the period. The API leaves out days with no runs. */
export function everyDay(items: UsageItem[], { from, to }: Period): UsageItem[] {
  const byDay = new Map(items.map((item) => [item.key, item]))
  const days = Array.from({ length: daysBetween(from, to) + 1 }, (_, index) => addDays(from, index))
  return days.map((key) => byDay.get(key) ?? { key, ...NOTHING })
}

export const totalOf = (items: UsageItem[]): UsageItem =>
  items.reduce<UsageItem>(
    (sum, item) => ({
      key: null,
      runs: sum.runs + item.runs,
      failed: sum.failed + item.failed,
      input_tokens: sum.input_tokens + item.input_tokens,
      output_tokens: sum.output_tokens + item.output_tokens,
      cost: item.cost === null ? sum.cost : (sum.cost ?? 0) + item.cost,
    }),
    { key: null, ...NOTHING },
  )

/** The address of the list of a period's runs that pass `filter`. */
export const runsOf = ({ from, to }: Period, filter: Record<string, string> = {}): string =>
  `/runs?${new URLSearchParams({ ...filter, created_after: from, created_before: addDays(to, 1) })}`
