import { isObject, own } from '../../base/json.ts'

/** `[]` removes, `[value]` replaces, `{ key: patch }` changes a map, and `[length, { index: patch }]` changes a list. */
export type Patch = [] | [value: unknown] | [length: number, changes: Edits] | Edits
type Edits = { [key: string]: Patch }
type Members = Record<string, unknown>

const replacesWhole = (patch: Patch) => Array.isArray(patch) && patch.length < 2

/** Whether patching keeps the order of keys, which expressions can see. Numeric keys always sort themselves. */
function keepsOrder(before: Members, after: Members): boolean {
  const [had, has] = [Object.keys(before), Object.keys(after)]
  if (had.every((key, index) => key === has[index])) return true
  const named = has.filter((key) => !/^(0|[1-9]\d{0,8})$/.test(key))
  const present = new Set(named)
  const kept = had.filter((key) => present.has(key))
  return kept.every((key, index) => key === named[index])
}

export function diffMembers(before: Members, after: Members): Edits {
  const edits: [string, Patch][] = []
  for (const key in after) {
    const patch = diff(own(before, key), after[key])
    if (patch) edits.push([key, patch])
  }
  for (const key in before) if (before[key] !== undefined && !Object.hasOwn(after, key)) edits.push([key, []])
  return Object.fromEntries(edits)
}

/** How `after` differs from `before`, or undefined if it does not. Parts that are the same object are not looked into. */
export function diff(before: unknown, after: unknown): Patch | undefined {
  if (before === after) return undefined
  if (after === undefined) return []
  if (Array.isArray(before) && Array.isArray(after)) {
    const edits: Edits = {}
    let replaced = 0
    for (let index = 0; index < after.length; index++) {
      const patch = before[index] === after[index] ? undefined : diff(before[index], after[index])
      if (!patch) continue
      edits[index] = patch
      replaced += Number(replacesWhole(patch))
    }
    if (before.length === after.length && Object.keys(edits).length === 0) return undefined
    return replaced === after.length ? [after] : [after.length, edits]
  }
  if (!isObject(before) || !isObject(after) || !keepsOrder(before, after)) return [after]
  const edits = diffMembers(before, after)
  if (Object.keys(edits).length === 0) return undefined
  // If every member is replaced, store the whole value: the codec can then share it with an event that holds the same
  // object.
  const keepsNothing = Object.keys(after).every((key) => Object.hasOwn(edits, key) && replacesWhole(edits[key] ?? []))
  return keepsNothing ? [after] : edits
}

/** Applies patches one after another. It copies each object on its first change, and then changes the copy in place. */
export class Patcher {
  readonly #copies = new WeakSet<object>()

  apply(value: unknown, patch: Patch): unknown {
    if (Array.isArray(patch) && patch.length < 2) return patch[0]
    const original = value as object
    const copy = this.#copies.has(original) ? original : Array.isArray(original) ? [...original] : { ...original }
    this.#copies.add(copy)
    const members = copy as Members
    if (Array.isArray(patch)) members.length = patch[0]
    for (const [key, edit] of Object.entries(Array.isArray(patch) ? (patch[1] ?? {}) : patch)) {
      const member = this.apply(own(members, key), edit)
      if (member === undefined) delete members[key]
      else if (key !== '__proto__') members[key] = member
      else Object.defineProperty(members, key, { value: member, enumerable: true, writable: true, configurable: true })
    }
    return copy
  }
}
