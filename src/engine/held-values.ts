import { isObject, type Json, type JsonObject } from '../base/json.ts'
import { sizeOf } from '../base/size.ts'
import type { Read, Scope } from '../graph/template.ts'

// What an owed compensation holds until the run ends: only the values that it reads, and how much memory those take.

const SUGGESTED_KEYS = 20
const SHARED_FROM_BYTES = 64

/** The parts of `value` that `paths` lead to. An empty path takes all of it. */
function pick(value: Json, paths: string[][]): Json {
  if (!isObject(value) || paths.some((path) => path.length === 0)) return value
  const byKey = Map.groupBy(paths, ([key = '']) => key)
  const present = [...byKey].filter(([key]) => Object.hasOwn(value, key))
  // Reading a missing key fails with a message that suggests the nearest one, so some other names are kept for it.
  const names = present.length < byKey.size ? Object.keys(value).slice(0, SUGGESTED_KEYS) : []
  return Object.fromEntries([
    ...names.map((key) => [key, null]),
    ...present.map(([key, below]) => [
      key,
      pick(
        value[key] ?? null,
        below.map((path) => path.slice(1)),
      ),
    ]),
  ])
}

/** The part of a scope that expressions with these `reads` can see. */
export function pickReads(scope: Scope, reads: Read[]): JsonObject {
  const picked: JsonObject = {}
  for (const [root, ofRoot] of Map.groupBy(reads, ({ root }) => root)) {
    // A channel is kept whole, since the compensation may also update it, and its reducer and schema see all of it.
    const paths = ofRoot.map(({ keys }) => (root === 'state' ? keys.slice(0, 1) : keys))
    if (scope[root] !== undefined) picked[root] = pick(scope[root], paths)
  }
  return picked
}

/** The size of a value without the parts that are in `seen`, which share their memory. Adds its own parts to `seen`. */
export function unsharedBytes(value: Json, seen: Set<Json>): number {
  if (seen.has(value)) return 0
  const bytes = sizeOf(value)
  if (bytes < SHARED_FROM_BYTES) return bytes
  seen.add(value)
  const members = Array.isArray(value) ? value : isObject(value) ? Object.values(value) : []
  return members.reduce<number>((sum, member) => sum - sizeOf(member) + unsharedBytes(member, seen), bytes)
}
