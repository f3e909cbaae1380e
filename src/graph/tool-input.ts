import { dereference, type Schema as LibrarySchema } from '@cfworker/json-schema'
import { canonical, isObject, type Json, type JsonObject } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'
import type { JsonSchema } from './schema.ts'
import { inCurrentDraft, moved } from './schema-rewrite.ts'

// Anthropic or OpenAI refuse a whole request if one tool has any of these at its top, or another kind of argument name.
const NOT_AT_TOP = ['anyOf', 'oneOf', 'allOf', '$ref', 'not', 'enum', 'const']
const ARGUMENT_NAME = /^[\w.-]{1,64}$/
// How many references and combinators are followed from the top.
const MAX_DEPTH = 32

/** If `isWrapped`, the input travels as the one argument `input`. */
export type ToolInput = { description: string | undefined; input: JsonObject; isWrapped: boolean }

/** What a schema and those that it combines say of a map. A property has several schemas if alternatives differ. */
type Outline = { mayBeMap: boolean; properties: Map<string, Set<Json>>; required: Set<Json> }

const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : [])

function lookupOf(schema: JsonObject): Record<string, unknown> {
  try {
    return dereference(schema as LibrarySchema)
  } catch {
    // An MCP server's schema may be broken. That is reported when its tool is called.
    return {}
  }
}

function outlineOf(source: JsonObject): Outline {
  const hasParts = NOT_AT_TOP.some((keyword) => keyword in source)
  // Copied because `dereference` writes hidden keys into a schema.
  const schema = hasParts ? inCurrentDraft(source) : source
  const lookup = hasParts ? lookupOf(schema) : {}
  const known = new Map<unknown, Outline>()

  function visit(part: unknown, depth: number): Outline {
    const earlier = known.get(part)
    if (earlier) return earlier
    const outline: Outline = { mayBeMap: part !== false, properties: new Map(), required: new Set() }
    if (!isObject(part) || depth > MAX_DEPTH) return outline
    known.set(part, outline)
    const inside = (parts: unknown[]) => parts.map((child) => visit(child, depth + 1))
    const bases = inside([...(part.$ref ? [lookup[String(part.__absolute_ref__)]] : []), ...listOf(part.allOf)])
    const choices = [part.anyOf, part.oneOf].filter(Array.isArray).map(inside)
    outline.mayBeMap =
      [part.type ?? 'object'].flat().includes('object') &&
      (part.const === undefined || isObject(part.const)) &&
      (part.enum === undefined || listOf(part.enum).some(isObject)) &&
      bases.every(({ mayBeMap }) => mayBeMap) &&
      choices.every((choice) => choice.some(({ mayBeMap }) => mayBeMap))
    outline.required = new Set([...listOf(part.required), ...bases.flatMap(({ required }) => [...required])])

    // One schema that must hold is enough to show for a property. Of alternatives, each must be shown.
    const own = Object.entries(isObject(part.properties) ? part.properties : {})
    outline.properties = new Map(own.map(([name, property]) => [name, new Set([property])]))
    for (const group of [...bases.map((base) => [base]), ...choices]) {
      const found = group.flatMap(({ properties }) => [...properties]).filter(([name]) => !outline.properties.has(name))
      for (const [name, entries] of Map.groupBy(found, ([name]) => name))
        outline.properties.set(name, new Set(entries.flatMap(([, schemas]) => [...schemas])))
    }
    return outline
  }
  return visit(schema, 0)
}

/** One schema for a property. MCP wants it to be a map, so `true` and `false` are respelt. */
function anyOf(schemas: Set<Json>): Json {
  const maps = [...schemas].map((part): JsonObject => (isObject(part) ? part : part ? {} : { not: {} }))
  const distinct = maps.length > 1 ? [...new Map(maps.map((part) => [canonical(part), part])).values()] : maps
  return distinct.length > 1 ? { anyOf: distinct } : (distinct[0] ?? {})
}

/** Splits the schema of a map into a plain list of arguments, and the `rules` that such a list cannot hold. */
function flatten(schema: JsonObject, outline: Outline): { input: JsonObject; rules: JsonObject } {
  const isName = (name: Json) => ARGUMENT_NAME.test(String(name))
  const properties = [...outline.properties].map(([name, schemas]) => [name, anyOf(schemas)] as const)
  const { named = [], unnamed } = Object.groupBy(properties, ([name]) => (isName(name) ? 'named' : 'unnamed'))
  const required = Object.groupBy(outline.required, (name) => (isName(name) ? 'named' : 'unnamed'))
  const { refused = [], plain = [] } = Object.groupBy(Object.entries(schema), ([keyword]) =>
    NOT_AT_TOP.includes(keyword) ? 'refused' : 'plain',
  )
  const input: JsonObject = { ...Object.fromEntries(plain), type: 'object', properties: Object.fromEntries(named) }
  if (required.named) input.required = required.named
  else delete input.required
  // These would refuse the arguments that only the rules name.
  if (unnamed) delete input.additionalProperties
  if (unnamed || refused.length > 0) delete input.unevaluatedProperties
  const rules = {
    ...Object.fromEntries(refused),
    ...(unnamed && { properties: Object.fromEntries(unnamed) }),
    ...(required.unnamed && { required: required.unnamed }),
  }
  return { input, rules }
}

/** Flattens a schema that refers to its own parts, which flattening may remove. A whole copy is kept in `$defs`. */
function flattenBesideCopy(schema: JsonObject) {
  const taken = isObject(schema.$defs) ? schema.$defs : {}
  let name = 'input'
  while (name in taken) name += '_'
  const { top, body, isReferredTo } = moved(schema, `#/$defs/${name}`)
  if (!isReferredTo) return undefined
  const whole = { ...top, ...body, $defs: { ...(isObject(top.$defs) && top.$defs), [name]: body } }
  return flatten(whole, outlineOf(whole))
}

/**
 * Describes an input as model providers, and so MCP clients, want a tool's: a plain map of arguments. Any other input
 * is wrapped, as is every one if `wraps` is set. Rules that they refuse move to the description. This is only what a
 * caller is shown: arguments must still be checked against the original schema.
 */
export function toolInputOf(source: JsonSchema | undefined, description: string | undefined, wraps = false): ToolInput {
  const schema = inCurrentDraft(isObject(source) ? source : {})
  const outline = outlineOf(schema)
  if (wraps || (!outline.mayBeMap && ![schema.type].flat().includes('object'))) {
    const { top, body } = moved(schema, '#/properties/input')
    const input = { type: 'object', required: ['input'], properties: { input: body }, ...top }
    return { description, input, isWrapped: true }
  }
  const flat = flatten(schema, outline)
  if (Object.keys(flat.rules).length === 0) return { description, input: flat.input, isWrapped: false }
  const { input, rules } = flattenBesideCopy(schema) ?? flat
  const note = `The arguments must also fit ${stringifyJson(rules)}`
  return { description: `${description ?? ''}\n${note}`.trim(), input, isWrapped: false }
}
