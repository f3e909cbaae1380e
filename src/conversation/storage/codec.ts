import { deflateRawSync, inflateRawSync } from 'node:zlib'
import { parseJson, stringifyJson } from '../../base/json-text.ts'
import { DICTIONARY, END_OF_DICTIONARY } from './dictionary.ts'

// An entry is JSON in which a repeated object or long string is a reference to its first appearance, then deflated.
// One output is often in a stimulus, an event and a record at once, and this stores it once.

const MARK = '\u0001'
const SHARE_FROM_LENGTH = 64
// Up to this length, searching the dictionary well takes next to no time, and saves up to a third.
const SHORT_LENGTH = 4_096
// About as many characters as the commit of a call with a short input and output has in its values.
const SMALL_LENGTH = 1_000
// With small tables, since deflate clears them for each entry.
const FOR_SMALL = { level: 6, memLevel: 4, windowBits: 13, dictionary: END_OF_DICTIONARY }

/** Copies only what holds a reference. That is faster than a replacer, which `JSON.stringify` calls for every value. */
function withReferences(value: unknown, seen = new Map<unknown, number>()): unknown {
  const isText = typeof value === 'string'
  if (isText ? value.length >= SHARE_FROM_LENGTH : typeof value === 'object' && value !== null) {
    const first = seen.get(value)
    if (first !== undefined) return `${MARK}${first}`
    seen.set(value, seen.size)
  }
  if (isText) return value[0] === MARK ? MARK + value : value
  if (typeof value !== 'object' || value === null) return value
  let result = value as Record<string | number, unknown>
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const member = withReferences(result[key], seen)
    if (member === result[key]) continue
    if (result === value) result = (Array.isArray(value) ? [...value] : { ...value }) as typeof result
    result[key] = member
  }
  return result
}

/** What is left of `room` after the value. It is negative if the value is larger, or has a text that needs escaping. */
function roomAfter(value: unknown, room: number): number {
  if (typeof value === 'string') return value.startsWith(MARK) ? -1 : room - value.length - 2
  let left = room - 4
  if (typeof value === 'object' && left >= 0)
    for (const member of Array.isArray(value) ? value : Object.values(value ?? {})) {
      left = roomAfter(member, left)
      if (left < 0) break
    }
  return left
}

/**
 * Without `mayBeChat`, a small entry gets neither references nor the dictionary's part for chats. They would save it
 * next to nothing, and take half of the time.
 */
export function encode(entry: unknown, mayBeChat = true): { bytes: Uint8Array; length: number } {
  const isPlain = !mayBeChat && roomAfter(entry, SMALL_LENGTH) >= 0
  const text = stringifyJson(isPlain ? entry : withReferences(entry))
  const options = isPlain ? FOR_SMALL : { level: text.length <= SHORT_LENGTH ? 6 : 1, dictionary: DICTIONARY }
  return { bytes: deflateRawSync(text, options), length: text.length }
}

export function decode<T>(bytes: Uint8Array): { entry: T; length: number } {
  const seen: unknown[] = []
  function restore(stored: unknown): unknown {
    if (typeof stored === 'string') {
      if (stored[0] === MARK && stored[1] !== MARK) return seen[Number(stored.slice(1))]
      const text = stored[0] === MARK ? stored.slice(1) : stored
      if (text.length >= SHARE_FROM_LENGTH) seen.push(text)
      return text
    }
    if (typeof stored !== 'object' || stored === null) return stored
    seen.push(stored)
    const members = stored as Record<string | number, unknown>
    for (const key of Array.isArray(stored) ? stored.keys() : Object.keys(stored)) members[key] = restore(members[key])
    return stored
  }
  const text = inflateRawSync(bytes, { dictionary: DICTIONARY }).toString()
  return { entry: restore(parseJson(text)) as T, length: text.length }
}
