import { formatPath, type Issue, type Path } from '../base/issue.ts'
import { canonical, isObject, type Json, own } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'

type Check = (value: Json, path: Path) => Issue[]

function findRepeat(list: Json[], path: Path): Issue[] {
  const first = new Map<string, number>()
  for (const [index, item] of list.entries()) {
    const text = canonical(item)
    if (first.has(text))
      return [{ path: formatPath([...path, index]), message: `repeats item ${first.get(text)}; items must be unique.` }]
    first.set(text, index)
  }
  return []
}

function take(part: Json | undefined): Check | undefined {
  if (!isObject(part)) return undefined
  const isUnique = part.uniqueItems === true
  delete part.uniqueItems
  const items = part.prefixItems ? undefined : take(part.items)
  const properties = Object.entries(isObject(part.properties) ? part.properties : {}).flatMap(([key, property]) => {
    const check = take(property)
    return check ? [{ key, check }] : []
  })
  if (!isUnique && !items && properties.length === 0) return undefined
  return (value, path) => {
    if (isObject(value)) return properties.flatMap(({ key, check }) => check(own(value, key) ?? null, [...path, key]))
    if (!Array.isArray(value)) return []
    const inner = items ? value.flatMap((item, index) => items(item, [...path, index])) : []
    return isUnique ? [...findRepeat(value, path), ...inner] : inner
  }
}

/**
 * The validator compares every pair of items. This removes `uniqueItems` from a schema where it is sure to apply, and
 * returns a linear check in its place. A part that a `$ref` may borrow has to keep the keyword.
 */
export function takeUniqueItems(schema: Json): Check | undefined {
  return /"\$ref":"(?!#\/(\$defs|definitions)\/)/.test(stringifyJson(schema)) ? undefined : take(schema)
}
