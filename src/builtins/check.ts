import { isObject, type Json, type JsonObject } from '../seam.ts'
import { clip } from './text/wording.ts'

export type CheckInput = { output: Json; input: Json; outputs: JsonObject; node: string }
export type Verdict = { score: number; reason: string }

/** A value with nothing inside it: a scalar, an empty list or an empty map. */
export type Leaf = { value: Json; path: string; inList: boolean }

export const verdict = (score: number, reason: string): Verdict => ({ score: Math.round(score * 1000) / 1000, reason })

export function eachLeaf(value: Json, visit: (leaf: Leaf) => void, path = 'output', inList = false): void {
  if (Array.isArray(value) && value.length > 0) {
    for (const [index, item] of value.entries()) eachLeaf(item, visit, `${path}[${index}]`, true)
    return
  }
  const keys = isObject(value) ? Object.keys(value) : []
  if (keys.length === 0 || !isObject(value)) {
    visit({ value, path, inList })
    return
  }
  // Paths are clipped, or one huge key would be copied for every value under it.
  for (const key of keys) eachLeaf(value[key] ?? null, visit, `${path.slice(-200)}.${clip(key, 100)}`, inList)
}
