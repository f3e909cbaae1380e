import type { Json, JsonObject } from '../../../seam.ts'
import { at, listOf, textOf } from '../lenient.ts'

const MAX_VALUES = 30

/** The prefix of the fields that ONDC adds to Beckn's. */
export const ONDC = '@ondc/org/'

/** The values of a group in an item's or an order's `tags`, by code. Undefined if there is no such group. */
export function readTag(holder: Json, code: string): Record<string, string> | undefined {
  const group = listOf(at(holder, 'tags')).find((tag) => at(tag, 'code') === code)
  if (!group) return undefined
  const pairs = listOf(at(group, 'list'))
    .slice(0, MAX_VALUES)
    .map((entry) => [textOf(at(entry, 'code')), textOf(at(entry, 'value'), 1000)])
  return Object.fromEntries(pairs.filter(([name, value]) => name && value))
}

export const writeTag = (code: string, values: Record<string, string>): JsonObject => ({
  code,
  list: Object.entries(values).map(([name, value]) => ({ code: name, value })),
})
