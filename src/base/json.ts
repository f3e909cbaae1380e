import type { JsonNumber } from './integers.ts'
import { canonicalNumber, isNumber } from './integers.ts'
import { bareDigits, stringifyJson } from './json-text.ts'

/** A bigint is an integer whose digits a double would change. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject
export type JsonObject = { [key: string]: Json }

export function isObject(value: unknown): value is JsonObject {
  if (typeof value !== 'object' || value === null) return false
  const prototype = Object.getPrototypeOf(value)
  return prototype === Object.prototype || prototype === null
}

/** Reads a key that a user chose, ignoring inherited properties such as `constructor`. */
export function own<T>(record: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return record !== undefined && Object.hasOwn(record, key) ? record[key] : undefined
}

export function mapValues<A, B>(record: Readonly<Record<string, A>>, map: (value: A, key: string) => B) {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]))
}

/** A copy of the value in which each number is replaced. */
export function mapNumbers(value: Json, map: (number: JsonNumber) => unknown): unknown {
  if (isNumber(value)) return map(value)
  if (Array.isArray(value)) return value.map((item) => mapNumbers(item, map))
  return isObject(value) ? mapValues(value, (member) => mapNumbers(member, map)) : value
}

export function holdsBigint(value: Json): boolean {
  return typeof value === 'object' && value !== null
    ? Object.values(value).some(holdsBigint)
    : typeof value === 'bigint'
}

/** A copy for code that expects plain numbers: each large integer becomes the nearest double. */
export const withDoubles = <T extends Json>(value: T): T => mapNumbers(value, Number) as T

/** A copy for a library that will write it with `JSON.stringify`, and do nothing else with its numbers. */
export const withBareDigits = <T extends Json>(value: T): T =>
  mapNumbers(value, (number) => (typeof number === 'bigint' ? bareDigits(number) : number)) as T

/** Strings as they are, everything else as JSON. */
export const toText = (value: Json): string => (typeof value === 'string' ? value : stringifyJson(value))

/** JSON text that is the same for equal values, whatever the order of their keys. */
export function canonical(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`
  if (typeof value === 'bigint') return canonicalNumber(value)
  if (!isObject(value)) return stringifyJson(value)
  const members = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))
  return `{${members.map(([key, member]) => `${stringifyJson(key)}:${canonical(member)}`).join(',')}}`
}

export function typeName(value: unknown): string {
  if (value === null) return 'null'
  if (typeof value === 'bigint') return 'a number'
  if (Array.isArray(value)) return 'a list'
  if (isObject(value)) return 'a map'
  return typeof value === 'object' ? 'a value that is not JSON' : `a ${typeof value}`
}

/** Merges maps at every depth. Anything else in `newer`, a list too, replaces what `older` has. */
export function mergeJson(older: JsonObject, newer: JsonObject): JsonObject {
  const merged = mapValues(newer, (value, key) => {
    const replaced = own(older, key)
    return isObject(value) && isObject(replaced) ? mergeJson(replaced, value) : value
  })
  return { ...older, ...merged }
}

/** The value without its undefined members, which are not JSON. */
export const defined = <T extends object>(value: T): T =>
  Object.fromEntries(Object.entries(value).filter(([, member]) => member !== undefined)) as T
