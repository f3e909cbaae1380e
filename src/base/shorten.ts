import type { RunError } from './failure.ts'
import { isObject, type Json } from './json.ts'
import { sizeOf } from './size.ts'

// Values this small are never cut, so that a status or a flag survives beside a long body.
const MIN_BYTES = 24
const MIN_MESSAGE_BYTES = 100
const MAX_CODE_BYTES = 1_000

function shortenText(text: string, maxBytes: number): string {
  const room = Math.max(maxBytes, MIN_BYTES)
  if (sizeOf(text) <= room) return text
  let start = text.slice(0, room - sizeOf('…'))
  while (sizeOf(`${start}…`) > room) start = start.slice(0, Math.floor(start.length * 0.75))
  return `${start.replace(/[\ud800-\udbff]$/, '')}…`
}

/** Cuts a value to about `maxBytes` of JSON. Text and lists lose their ends, and a map keeps its smallest members. */
function shorten(value: Json, maxBytes: number): Json {
  if (typeof value === 'string') return shortenText(value, maxBytes)
  if (sizeOf(value) <= Math.max(maxBytes, MIN_BYTES)) return value
  let room = maxBytes - 2
  if (Array.isArray(value)) {
    const items: Json[] = []
    for (const item of value) {
      if (room <= 0) break
      items.push(shorten(item, room))
      room -= sizeOf(item) + 1
    }
    return items
  }
  if (!isObject(value)) return value
  const members = Object.entries(value).map(([key, member]) => ({ key, member, bytes: sizeOf(member) }))
  const kept = new Map<string, Json>()
  for (const [index, { key, member }] of members.toSorted((a, b) => a.bytes - b.bytes).entries()) {
    room -= sizeOf(key) + 2
    if (room < -2 * MIN_BYTES) break
    const short = shorten(member, Math.floor(room / (members.length - index)))
    kept.set(key, short)
    room -= sizeOf(short)
  }
  return Object.fromEntries(members.flatMap(({ key }) => (kept.has(key) ? [[key, kept.get(key) ?? null]] : [])))
}

/** Cuts an error's message and details so that the whole is about `maxBytes` of JSON. */
export function shortenError(error: RunError, maxBytes: number): RunError {
  if (sizeOf(error) <= maxBytes) return error
  const code = shortenText(error.code, MAX_CODE_BYTES)
  const message = shortenText(error.message, Math.max(MIN_MESSAGE_BYTES, Math.floor(maxBytes / 2)))
  const short = { ...error, code, message, details: null }
  return { ...short, details: shorten(error.details, maxBytes - sizeOf(short)) }
}
