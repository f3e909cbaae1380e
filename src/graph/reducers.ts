import { Failure } from '../base/failure.ts'
import { compareNumbers, isNumber, type JsonNumber } from '../base/integers.ts'
import { canonical, isObject, type Json, type JsonObject, typeName } from '../base/json.ts'
import { concat } from '../base/size.ts'
import type { Meter } from './expression/values.ts'

/**
 * Folds updates, in order, into a channel's value. Taking many at once keeps a wide join linear. An expression charges
 * `meter` for all of them.
 */
export type Reducer = (current: Json, updates: Json[], meter?: Meter) => Json

/** What to do when a conversation holds a value that its channel's reducer or schema no longer accepts. */
export const STALE_CHANNEL_REMEDY =
  'To start the channel from its default, rename it, or `reset` it in a node that runs when its value does not fit'

function expect<T extends Json>(reducer: string, kind: string, holds: (value: Json) => value is T) {
  return (values: Json[]): T[] =>
    values
      .filter((value) => value !== null)
      .map((value) => {
        if (holds(value)) return value
        throw new Failure('invalid_state', `the reducer ${reducer} needs ${kind}, got ${typeName(value)}`)
      })
}

const itemsOf = (updates: Json[]) => updates.flatMap((update) => (update === null ? [] : update))
const listOf = (reducer: string, current: Json) =>
  expect(reducer, 'a list', (value): value is Json[] => Array.isArray(value))([current])[0] ?? []
const maps = expect('merge', 'a map', (value): value is JsonObject => isObject(value))

function numeric(name: string, combine: (a: JsonNumber, b: JsonNumber) => JsonNumber): Reducer {
  const numbers = expect(name, 'a number', isNumber)
  return (current, updates) => {
    const values = numbers([current, ...updates])
    return values.length === 0 ? null : values.reduce((a, b) => combine(a, b))
  }
}

// Caches the set of a `union` channel's items. Each value passes it on to the next, so it is built only once.
const members = new WeakMap<Json[], Set<string>>()

const union: Reducer = (current, updates) => {
  const list = listOf('union', current)
  const seen = members.get(list) ?? new Set(list.map(canonical))
  members.delete(list)
  const added = itemsOf(updates).filter((item) => seen.size < seen.add(canonical(item)).size)
  const result = concat(list, added)
  members.set(result, seen)
  return result
}

/** Each built-in reducer, and a channel's value when it declares no default. */
export const reducers = {
  replace: { initial: null, reduce: (current, updates) => (updates.length > 0 ? (updates.at(-1) ?? null) : current) },
  append: { initial: [], reduce: (current, updates) => concat(listOf('append', current), itemsOf(updates)) },
  union: { initial: [], reduce: union },
  merge: {
    initial: {},
    reduce: (current, updates) => Object.fromEntries(maps([current, ...updates]).flatMap((map) => Object.entries(map))),
  },
  sum: { initial: 0, reduce: numeric('sum', (a, b) => Number(a) + Number(b)) },
  min: { initial: null, reduce: numeric('min', (a, b) => (compareNumbers(b, a) < 0 ? b : a)) },
  max: { initial: null, reduce: numeric('max', (a, b) => (compareNumbers(b, a) > 0 ? b : a)) },
} satisfies Record<string, { initial: Json; reduce: Reducer }>
