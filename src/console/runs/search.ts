import type { RunFilter } from '../../client/index.ts'

// The address holds a search under the names that the API gives its filters.

const NAMES = [
  'q',
  'status',
  'workflow',
  'user_id',
  'error_code',
  'conversation_id',
  'parent_id',
  'created_after',
  'created_before',
]

export type Search = Omit<RunFilter, 'cursor' | 'limit'>

/** A search that cannot be sent as it is written has a `fault`. Leaving the faulty part out would match too many runs. */
export function readSearch(params: URLSearchParams): { search: Search; fault?: string } {
  const given = NAMES.map((name) => [name, params.get(name)?.trim()]).filter(([, value]) => value)
  const search: Search = Object.fromEntries(given)
  const labels = new Map<string, string>()
  for (const text of params.getAll('label').filter(Boolean)) {
    const [, name, value] = /^\s*([^:]+):(.+)$/s.exec(text) ?? []
    if (!name || !value) return { search, fault: 'Write a label as name:value, such as order:1042.' }
    if (labels.has(name)) return { search, fault: `A run has one value for the label "${name}". Give it once.` }
    labels.set(name, value)
  }
  const { created_after = '', created_before = '' } = search
  if (Date.parse(created_after) >= Date.parse(created_before))
    return { search, fault: 'The period ends before it starts.' }
  return { search: labels.size > 0 ? { ...search, labels: Object.fromEntries(labels) } : search }
}
