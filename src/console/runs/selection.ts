import { stringifyJson } from '../../base/json-text.ts'
import { useVisitState } from '../shell/visit.ts'
import type { Row } from './rows.ts'
import type { Search } from './search.ts'

export type Selection = ReturnType<typeof useSelection>

/** Either the rows that were ticked, by id, or all the runs that match. Another search starts with none. */
export function useSelection(search: Search, rows: Row[]) {
  const [chosen, choose] = useVisitState<string[] | 'all'>(`selection of ${stringifyJson(search)}`, [])
  const isAll = chosen === 'all'
  const ids = new Set(isAll ? rows.map(({ id }) => id) : chosen)
  const ticked = rows.filter(({ id }) => ids.has(id))
  return {
    isAll,
    ticked,
    has: (id: string) => ids.has(id),
    tick: (wanted: Row[]) => choose(wanted.map(({ id }) => id)),
    chooseAll: () => choose('all'),
  }
}
