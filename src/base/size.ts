import { Failure } from './failure.ts'
import { isNumber } from './integers.ts'
import { isObject, type Json, typeName } from './json.ts'
import { stringifyJson } from './json-text.ts'
import { exceeded, formatBytes, LIMITS } from './limits.ts'

interface Extent {
  bytes: number
  depth: number
}

// Values are never mutated, so a large one is measured once, however often it is shared or passed on.
const measured = new WeakMap<object, Extent>()
const REMEMBER_FROM_BYTES = 256
const NEEDS_ESCAPE = /[^\x20\x21\x23-\x5b\x5d-\x7e]/
const NOT_ASCII = /[\u0080-\uffff]/
const encoder = new TextEncoder()

function textBytes(text: string): number {
  if (!NEEDS_ESCAPE.test(text)) return text.length + 2
  const json = stringifyJson(text)
  return NOT_ASCII.test(json) ? encoder.encode(json).length : json.length
}

const tooDeep = () =>
  exceeded('json_depth', LIMITS.jsonDepth, `JSON is nested deeper than the depth limit of ${LIMITS.jsonDepth}`)

function measure(value: unknown, room: number): Extent {
  if (typeof value === 'string') return { bytes: textBytes(value), depth: 0 }
  if (value === null || typeof value === 'boolean' || (isNumber(value) && Number.isFinite(Number(value)))) {
    return { bytes: String(value).length, depth: 0 }
  }
  if (!Array.isArray(value) && !isObject(value)) {
    throw new Failure('not_json', `${isNumber(value) ? Number(value) : typeName(value)} cannot be stored as JSON`)
  }
  const known = measured.get(value)
  if ((known?.depth ?? 1) > room) throw tooDeep()
  if (known) return known

  const extent = { bytes: 1, depth: 1 }
  if (!Array.isArray(value)) for (const key in value) extent.bytes += textBytes(key) + 1
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    const { bytes, depth } = measure(member, room - 1)
    extent.bytes += bytes + 1
    extent.depth = Math.max(extent.depth, depth + 1)
    // Strings cannot be cached by identity, so a list that repeats a long one is slow. Stop once it is far too large.
    if (extent.bytes > LIMITS.runBytes * 2) break
  }
  extent.bytes = Math.max(extent.bytes, 2)
  if (extent.bytes >= REMEMBER_FROM_BYTES) measured.set(value, extent)
  return extent
}

/** The length of the value's JSON text in UTF-8, without building it. Exact up to twice the largest limit. */
export const sizeOf = (value: Json): number => measure(value, LIMITS.jsonDepth * 2).bytes

/** Returns the size of a value that is JSON within the depth limit and `maxBytes`; throws a `Failure` otherwise. */
export function checkSize(value: unknown, what: string, maxBytes: number = LIMITS.outputBytes): number {
  const { bytes } = measure(value, LIMITS.jsonDepth)
  if (bytes > maxBytes) throw tooLarge(what, maxBytes)
  return bytes
}

/** Refuses what `checkSize` would in a parsed value of any size, without the work of measuring its texts. */
export function checkParsed(value: Json, room: number = LIMITS.jsonDepth): void {
  if (typeof value === 'string') return
  if (typeof value !== 'object' || value === null) return void measure(value, room)
  if (room < 1) throw tooDeep()
  for (const member of Array.isArray(value) ? value : Object.values(value)) checkParsed(member, room - 1)
}

export const tooLarge = (what: string, maxBytes: number, remedy?: string): Failure =>
  exceeded(
    'size',
    maxBytes,
    `${what} is larger than the limit of ${formatBytes(maxBytes)}${remedy ? `. ${remedy}` : ''}`,
  )

/** Joins two lists and caches the result's size, so that a list that grows step by step is never measured again. */
export function concat(head: Json[], tail: Json[]): Json[] {
  if (head.length === 0 || tail.length === 0) return head.length === 0 ? tail : head
  const [first, second] = [measure(head, LIMITS.jsonDepth * 2), measure(tail, LIMITS.jsonDepth * 2)]
  const joined = head.concat(tail)
  measured.set(joined, { bytes: first.bytes + second.bytes - 1, depth: Math.max(first.depth, second.depth) })
  return joined
}
