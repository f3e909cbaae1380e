import { useMutation, useQuery } from '@tanstack/react-query'
import { stringifyJson } from '../../base/json-text.ts'
import { api } from '../api.ts'
import { queries } from '../shell/queries.ts'
import { useVisit, useVisitState } from '../shell/visit.ts'
import { readRuns } from './reading.ts'
import { type Rows, readChanges, withArrivals, withOlder } from './rows.ts'
import type { Search } from './search.ts'

const PAGE_SIZE = 50
const REFRESH_MS = 3_000
// A refresh reads every row that is shown, so a long list is refreshed less often.
const MS_PER_ROW = 20
const KEPT_MS = 30 * 60_000

/** The rows of a search. They are kept by visit, so Back finds the same rows, and a link to the list reads it anew. */
export function useRows(search: Search) {
  const queryKey = ['run-list', useVisit(), search]
  const [count, setCount] = useVisitState(`rows of ${stringifyJson(search)}`, PAGE_SIZE)
  const current = () => queries.getQueryData<Rows>(queryKey)
  const list = useQuery({
    queryKey,
    async queryFn(): Promise<Rows> {
      const before = current()
      if (!before) return readRuns(search, count)
      const apply = await readChanges(search, before)
      return apply(current() ?? before)
    },
    refetchInterval: ({ state }) => Math.max(REFRESH_MS, (state.data?.items.length ?? 0) * MS_PER_ROW),
    gcTime: KEPT_MS,
  })

  function change(to: (rows: Rows) => Rows) {
    const changed = queries.setQueryData<Rows>(queryKey, (rows) => rows && to(rows))
    setCount(Math.max(PAGE_SIZE, changed?.items.length ?? 0))
  }
  const older = useMutation({
    async mutationFn(cursor: string) {
      const page = await api.runs.list({ ...search, cursor, limit: PAGE_SIZE })
      change((rows) => (rows.next_cursor === cursor ? withOlder(rows, page) : rows))
    },
  })
  return { list, older, showArrivals: () => change(withArrivals) }
}
