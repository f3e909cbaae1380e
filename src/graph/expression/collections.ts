import { canonical, type Json } from '../../base/json.ts'
import { sizeOf } from '../../base/size.ts'
import { compare } from './operators.ts'
import { bothForms, type Functions } from './signatures.ts'
import {
  asInteger,
  asList,
  asMap,
  asNumber,
  type CelFunction,
  Fault,
  finite,
  type Meter,
  type Value,
  walk,
} from './values.ts'

// Copying a map's member is several times slower than visiting a list's item.
const MEMBER_COST = 8

/** A stable sort, by a key that is computed once for each item. */
export function sortBy(items: Json[], meter: Meter, keyOf: (item: Json) => Value): Json[] {
  meter.charge(items.length * Math.log2(items.length + 1))
  return items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => compare(a.key, b.key, meter))
    .map(({ item }) => item)
}

const distinct: CelFunction = (meter, list) => {
  const seen = new Set<string>()
  return walk(meter, list).filter((item) => {
    const bytes = sizeOf(item)
    meter.charge(MEMBER_COST + (typeof item === 'string' ? bytes / 4 : bytes))
    return seen.size < seen.add(canonical(item)).size
  })
}

const reverse: CelFunction = (meter, value) => {
  if (typeof value !== 'string') return walk(meter, value).toReversed()
  meter.charge(value.length * 2)
  return [...value].reverse().join('')
}

const merge: CelFunction = (meter, ...maps) =>
  Object.fromEntries(
    maps.flatMap((map) => {
      const members = Object.entries(asMap(map))
      meter.charge(members.length * MEMBER_COST)
      return members
    }),
  )

function extreme(sign: number, items: Value[], meter: Meter): Value {
  if (items.length === 0) throw new Fault('an empty list has no least or greatest item')
  return items.reduce((best, item) => (compare(item, best, meter) * sign > 0 ? item : best))
}

/** `math.least` and `math.greatest`, which take numbers, or one list of them. */
function extremeNumber(sign: number): CelFunction {
  return (meter, ...args) => {
    const items = args.length === 1 && Array.isArray(args[0]) ? walk(meter, args[0]) : args
    for (const item of items) asNumber(item)
    return extreme(sign, items, meter)
  }
}

const range: CelFunction = (meter, count) => {
  const length = Math.max(0, asInteger(count))
  meter.charge(length * 4)
  return Array.from({ length }, (_, index) => index)
}

const flatten: CelFunction = (meter, list, depth = 1) => {
  let items = asList(list)
  if (asInteger(depth) < 0) throw new Fault('the depth of flatten() cannot be negative')
  for (let level = asInteger(depth); level > 0 && walk(meter, items).some(Array.isArray); level--) {
    for (const item of items) if (Array.isArray(item)) meter.charge(item.length)
    items = items.flat()
  }
  return items
}

export const collectionFunctions: Functions = {
  'range/1': range,
  'lists.range/1': range,
  ...bothForms('keys', [1], (meter, map) => walk(meter, Object.keys(asMap(map)))),
  ...bothForms('values', [1], (meter, map) => walk(meter, Object.values(asMap(map)))),
  ...bothForms('sort', [1], (meter, list) => sortBy(asList(list), meter, (item) => item)),
  ...bothForms('distinct', [1], distinct),
  ...bothForms('reverse', [1], reverse),
  'merge/*': merge,
  '.merge/*': merge,
  '.sum/0': (meter, list) => finite(walk(meter, list).reduce<number>((sum, item) => sum + asNumber(item), 0)),
  '.min/0': (meter, list) => extreme(-1, walk(meter, list), meter),
  '.max/0': (meter, list) => extreme(1, walk(meter, list), meter),
  'math.least/*': extremeNumber(-1),
  'math.greatest/*': extremeNumber(1),
  '.slice/2': (meter, list, from, to) => walk(meter, asList(list).slice(asInteger(from), asInteger(to))),
  '.flatten/0': flatten,
  '.flatten/1': flatten,
}
