import { queryOptions } from '@tanstack/react-query'
import { parseJson, stringifyJson } from '../../base/json-text.ts'
import { type Definition, RondoError } from '../../client/index.ts'
import { api } from '../api.ts'
import { queries } from '../shell/queries.ts'

const getCurrent = (name: string) =>
  api.catalog.get('workflows', name).catch((thrown) => {
    if (thrown instanceof RondoError && thrown.status === 404) return null
    throw thrown
  })

/** The current version of a workflow, or null if there is none of that name. */
export const workflowQuery = (name: string) =>
  queryOptions({ queryKey: ['workflows', 'one', name], queryFn: () => getCurrent(name) })

export const versionQuery = (name: string, version: string) =>
  queryOptions({
    queryKey: ['workflows', 'version', name, version],
    queryFn: () => api.catalog.get('workflows', name, version),
  })

/** Asks the server now, and shows its answer on every screen. */
export async function readCurrent(name: string): Promise<Definition | undefined> {
  const { queryKey } = workflowQuery(name)
  const current = await getCurrent(name)
  // A read that is still under way may bring an older answer.
  await queries.cancelQueries({ queryKey })
  queries.setQueryData(queryKey, current)
  return current ?? undefined
}

export const isConflict = (thrown: unknown): boolean =>
  thrown instanceof RondoError && thrown.code === 'precondition_failed'

/** A source as the editor holds it. JSON that is all on one line, as programs publish it, is indented. */
export function readable(source: string): string {
  if (source.trim().includes('\n')) return source.replace(/\r\n?/g, '\n')
  try {
    return stringifyJson(parseJson(source), null, 2)
  } catch {
    return source
  }
}
