import { schemaArrayKeyword, schemaKeyword, schemaMapKeyword } from '@cfworker/json-schema'
import { isObject, type Json, type JsonObject, mapValues, own } from '../base/json.ts'

/** A copy of a schema with `change` applied to it and to each schema in it. Data, such as a `default`, is left alone. */
function rewrite(schema: JsonObject, change: (part: JsonObject) => JsonObject, enters = (_: JsonObject) => true) {
  const visit = (part: Json): Json => (isObject(part) && enters(part) ? rewrite(part, change, enters) : part)
  const members = mapValues(schema, (member, keyword): Json => {
    if (Array.isArray(member)) return own(schemaArrayKeyword, keyword) ? member.map(visit) : member
    if (own(schemaMapKeyword, keyword) && isObject(member)) return mapValues(member, visit)
    return own(schemaKeyword, keyword) ? visit(member) : member
  })
  return change(members)
}

const BOUNDS = { exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' }

/** Respells the forms of older drafts that 2020-12 forbids: a list as `items`, and a boolean as an exclusive bound. */
export const inCurrentDraft = (schema: JsonObject): JsonObject =>
  rewrite(schema, (part) => {
    if (typeof part.$schema === 'string' && !part.$schema.includes('2020-12')) delete part.$schema
    if (typeof part.$ref === 'string') part.$ref = part.$ref.replace(/\/items(?=\/\d+(\/|$))/g, '/prefixItems')
    for (const [exclusive, inclusive] of Object.entries(BOUNDS)) {
      const bound = part[inclusive]
      if (part[exclusive] === true && bound !== undefined) part[exclusive] = bound
      else if (typeof part[exclusive] === 'boolean') delete part[exclusive]
    }
    if (!Array.isArray(part.items)) return part
    const { items, additionalItems, ...rest } = part
    return { ...rest, prefixItems: items, ...(additionalItems !== undefined && { items: additionalItems }) }
  })

/**
 * Prepares a schema to stand at `pointer` within another. Its definitions go to the top of that other schema, and its
 * other references to itself follow it. `isReferredTo` tells whether it has any of those.
 */
export function moved(schema: JsonObject, pointer: string) {
  let isReferredTo = false
  function follow(part: JsonObject): JsonObject {
    if (typeof part.$ref !== 'string' || !/^#($|\/(?!(\$defs|definitions)\/))/.test(part.$ref)) return part
    isReferredTo = true
    return { ...part, $ref: pointer + part.$ref.slice(1) }
  }
  // References within a part that has its own `$id` start from that part.
  const { $schema, $id, $defs, definitions, ...body } = rewrite(schema, follow, (part) => part.$id === undefined)
  const top = Object.entries({ $schema, $id, $defs, definitions }).filter(([, value]) => value !== undefined)
  return { top: Object.fromEntries(top) as JsonObject, body, isReferredTo }
}
