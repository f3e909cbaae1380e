import { isBeyondSafe, type JsonNumber, numberFrom } from './integers.ts'

// Reading and writing JSON so that a large integer keeps its digits (see integers.ts). Both first try the native
// function, and do more only for a value that holds such a number.

type Members = Record<string | number, unknown>
type Replacer = (key: string, value: unknown) => unknown

// Far deeper than any JSON that Rondo accepts, and well within the stack.
const MAX_DEPTH = 1_000

function holdsLargeNumber(value: unknown, room: number): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER
  if (typeof value !== 'object' || value === null || room === 0) return false
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) if (holdsLargeNumber(value[index], room - 1)) return true
  } else for (const key in value) if (holdsLargeNumber((value as Members)[key], room - 1)) return true
  return false
}

/** The offset after the quote mark that closes a string whose content starts at `from`. */
function endOfString(text: string, from: number): number {
  for (let end = text.indexOf('"', from); ; end = text.indexOf('"', end + 1)) {
    let backslashes = 0
    while (text[end - backslashes - 1] === '\\') backslashes++
    if (backslashes % 2 === 0) return end + 1
  }
}

/**
 * Parses valid JSON with its nth large number replaced by n × 10^16, which nothing left in the text can equal, and then
 * puts the numbers back. A reviver could read their digits too, but it keeps the source of every value in memory.
 */
function parseExactly(text: string): unknown {
  const numbers: JsonNumber[] = []
  const pieces: string[] = []
  const token = /"|-?\d[\d.eE+-]*/g
  let copied = 0
  for (let match = token.exec(text); match; match = token.exec(text)) {
    if (match[0] === '"') token.lastIndex = endOfString(text, token.lastIndex)
    else if (isBeyondSafe(Number(match[0]))) {
      pieces.push(text.slice(copied, match.index), `${numbers.push(numberFrom(match[0]))}e16`)
      copied = token.lastIndex
    }
  }
  function restore(value: unknown): unknown {
    if (typeof value === 'number') return isBeyondSafe(value) ? numbers[Math.round(value / 1e16) - 1] : value
    if (typeof value !== 'object' || value === null) return value
    const members = value as Members
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) members[key] = restore(members[key])
    return value
  }
  return restore(JSON.parse(pieces.join('') + text.slice(copied)))
}

/** The parsed value, unless it holds a large number. A function of its own, so that such a value can be freed. */
function parseIfExact(text: string): unknown {
  const value: unknown = JSON.parse(text)
  return holdsLargeNumber(value, MAX_DEPTH) ? undefined : value
}

/** `JSON.parse`, except that an integer whose digits a double would change becomes a bigint. */
export function parseJson<T = unknown>(text: string): T {
  const value = parseIfExact(text)
  return (value === undefined ? parseExactly(text) : value) as T
}

/** Stands for an integer's bare digits in any call of `JSON.stringify`, a library's included. */
export const bareDigits = (integer: bigint): object =>
  (JSON as JSON & { rawJSON(text: string): object }).rawJSON(String(integer))

function write(value: unknown, replacer?: Replacer, indent?: number): string {
  try {
    if (!replacer) return JSON.stringify(value, null, indent)
  } catch (thrown) {
    // The native function refuses a bigint with a TypeError. Any other cause of one is met again below.
    if (!(thrown instanceof TypeError)) throw thrown
  }
  const replace: Replacer = (key, member) =>
    typeof member === 'bigint' ? bareDigits(member) : replacer ? replacer(key, member) : member
  return JSON.stringify(value, replace, indent)
}

/** `JSON.stringify`, except that a bigint is written as its bare digits. The replacer is not shown bigints. */
export function stringifyJson(value: unknown, replacer?: Replacer | null, indent?: number): string {
  if (!('toJSON' in BigInt.prototype)) return write(value, replacer ?? undefined, indent)
  // Some programs give bigints a `toJSON` that makes strings of them. It must not change the values of a run.
  function replace(this: Members, key: string, member: unknown) {
    const original = this[key]
    return typeof original === 'bigint' ? bareDigits(original) : replacer ? replacer(key, member) : member
  }
  return JSON.stringify(value, replace, indent)
}

/** A copy of what a user's code made, as JSON would carry it: `toJSON` is obeyed, and undefined becomes null. */
export const copyAsJson = <T = unknown>(value: unknown, replacer?: Replacer): T =>
  parseJson<T>(write(value, replacer) ?? 'null')
