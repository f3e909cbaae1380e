import { isObject, type Json, type JsonObject, own } from '../../base/json.ts'
import { exceeded, LIMITS } from '../../base/limits.ts'
import type { Meter } from '../expression/values.ts'
import { SchemaMeter } from './meter.ts'

// How many references and defaults are followed without coming to a value that was given.
const MAX_HOPS = 16
const VISIT_COST = 8
const MEMBER_COST = 4
// A default that is a list or a map may be filled in itself, which takes memory that no given value accounts for.
const NESTED_DEFAULT_COST = 100
const REMEDY = 'Remove the default that refers to itself through $ref'

/** A copy of the value with the schema's defaults filled in. Throws a `Failure` if they go on without end. */
export function withDefaults(
  root: Json,
  schema: Json,
  referenced: (part: JsonObject) => Json | undefined,
  tally?: Meter,
): Json {
  const meter = new SchemaMeter(root, `${REMEDY}, or use fewer defaults and allOf`, tally)

  function defaultOf(part: Json | undefined, hops = 0): Json | undefined {
    meter.charge(1)
    if (!isObject(part) || hops > MAX_HOPS) return undefined
    return part.default === undefined && part.$ref ? defaultOf(referenced(part), hops + 1) : part.default
  }

  function fill(part: Json | undefined, value: Json, depth: number, hops = 0): Json {
    meter.charge(1)
    if (!isObject(part) || typeof value !== 'object' || value === null || hops > MAX_HOPS) return value
    if (depth > LIMITS.jsonDepth) {
      const message = `the schema's defaults nest deeper than the depth limit of ${LIMITS.jsonDepth}. ${REMEDY}`
      throw exceeded('json_depth', LIMITS.jsonDepth, message)
    }
    meter.charge(VISIT_COST)
    const bases = [...(part.$ref ? [referenced(part)] : []), ...(Array.isArray(part.allOf) ? part.allOf : [])]
    const filled = bases.reduce<Json>((result, base) => fill(base, result, depth, hops + 1), value)
    if (Array.isArray(filled))
      return isObject(part.items) ? filled.map((item) => fill(part.items, item, depth + 1)) : filled
    if (!isObject(filled) || !isObject(part.properties)) return filled
    const members = Object.entries(part.properties).flatMap(([key, property]) => {
      const given = own(filled, key)
      if (given !== undefined) return [[key, fill(property, given, depth + 1)]]
      const preset = defaultOf(property)
      if (preset === undefined) return []
      if (typeof preset === 'object' && preset !== null) meter.charge(NESTED_DEFAULT_COST)
      return [[key, fill(property, preset, depth + 1, hops + 1)]]
    })
    meter.charge((Object.keys(filled).length + members.length) * MEMBER_COST)
    return { ...filled, ...Object.fromEntries(members) }
  }

  return fill(schema, root, 0)
}
