import { deflateRawSync, inflateRawSync } from 'node:zlib'
import { parseJson, stringifyJson } from '../../base/json-text.ts'
import { DICTIONARY } from './dictionary.ts'

// An entry is JSON in which a repeated object or long string is a reference to its first appearance, then deflated.
// One output is often in a stimulus, an event and a record at once, and this stores it once.

const MARK = '\u0001'
const SHARE_FROM_LENGTH = 64
// Up to this length, searching the dictionary well takes next to no time, and saves up to a third.
const SHORT_LENGTH = 4_096

export function encode(entry: unknown): { bytes: Uint8Array; length: number } {
  const seen = new Map<unknown, number>()
  const text = stringifyJson(entry, (_, value: unknown) => {
    const isText = typeof value === 'string'
    if (isText ? value.length >= SHARE_FROM_LENGTH : typeof value === 'object' && value !== null) {
      const first = seen.get(value)
      if (first !== undefined) return `${MARK}${first}`
      seen.set(value, seen.size)
    }
    return isText && value.startsWith(MARK) ? MARK + value : value
  })
  const level = text.length <= SHORT_LENGTH ? 6 : 1
  return { bytes: deflateRawSync(text, { level, dictionary: DICTIONARY }), length: text.length }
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
