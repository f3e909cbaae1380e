import {
  dereference,
  type Schema as LibrarySchema,
  schemaArrayKeyword,
  schemaKeyword,
  schemaMapKeyword,
} from '@cfworker/json-schema'
import * as z from 'zod'
import { messageOf } from '../base/failure.ts'
import { type Path, quote, Report, suggest } from '../base/issue.ts'
import { isObject, type Json, own, withDoubles } from '../base/json.ts'
import type { JsonSchema } from './schema.ts'
import { parseShape } from './shape.ts'
import { nonlinearPart } from './validation/pattern-syntax.ts'

// Users' schemas are checked here because the validator silently ignores a misspelt type or keyword.

const TYPES = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'] as const
const NO_SCHEMA = 'expected a JSON Schema, such as { type: string }'
const count = z.int().min(0)
const pattern = z.string().refine(isPattern, 'is not a valid regular expression')
const subschema: z.ZodType = z.lazy(() => z.union([z.boolean(), keywords], NO_SCHEMA))
const named = z.record(z.string(), subschema)
const several = z.array(subschema).min(1)
const each = (names: string, schema: z.ZodType) =>
  Object.fromEntries(names.split(' ').map((name) => [name, schema.optional()]))

const keywords: z.ZodType = z.strictObject({
  type: z.union([z.enum(TYPES), z.array(z.enum(TYPES))], `is no JSON type. Use one of: ${TYPES.join(', ')}`).optional(),
  items: z.union([subschema, z.array(subschema)], NO_SCHEMA).optional(),
  patternProperties: z.record(pattern, subschema).optional(),
  pattern: pattern.optional(),
  required: z.array(z.string(), 'expected a list of property names, beside `properties`').optional(),
  dependentRequired: z.record(z.string(), z.array(z.string())).optional(),
  ...each('properties $defs definitions dependentSchemas', named),
  ...each('allOf anyOf oneOf prefixItems', several),
  ...each('not if then else contains propertyNames contentSchema', subschema),
  ...each('additionalProperties unevaluatedProperties additionalItems unevaluatedItems', subschema),
  ...each('minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties', count),
  ...each('minimum maximum multipleOf', z.number()),
  ...each('exclusiveMinimum exclusiveMaximum', z.union([z.number(), z.boolean()], 'expected a number')),
  ...each('uniqueItems readOnly writeOnly deprecated', z.boolean()),
  ...each('$schema $id $ref $anchor $comment title description format contentEncoding contentMediaType', z.string()),
  ...each('enum examples', z.array(z.unknown())),
  ...each('const default example dependencies', z.unknown()),
})

function isPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source, 'u'))
  } catch {
    return false
  }
}

function warnOfSlowPatterns(part: Json | undefined, path: Path, report: Report): void {
  if (!isObject(part)) return
  function warn(source: Json | undefined, ...keys: Path) {
    const cause = typeof source === 'string' && isPattern(source) && nonlinearPart(source)
    if (!cause) return
    const remedy = 'A long value may be refused for the work that it takes. Write the pattern without that'
    report.warn([...path, ...keys], `cannot be matched in linear time, as it has ${cause}. ${remedy}`)
  }
  warn(part.pattern, 'pattern')
  for (const [keyword, member] of Object.entries(part)) {
    const isSeveral = Array.isArray(member) ? own(schemaArrayKeyword, keyword) : own(schemaMapKeyword, keyword)
    if (isSeveral || keyword === 'dependencies') {
      for (const [key, child] of Array.isArray(member) ? member.entries() : Object.entries(member ?? {})) {
        if (keyword === 'patternProperties') warn(key, keyword, key)
        warnOfSlowPatterns(child, [...path, keyword, key], report)
      }
    } else if (own(schemaKeyword, keyword)) warnOfSlowPatterns(member, [...path, keyword], report)
  }
}

/** Reports what is wrong with a JSON Schema that a user wrote. */
export function checkSchema(schema: JsonSchema | undefined, path: Path, report: Report): void {
  if (schema === undefined) return
  const { flaws } = parseShape(subschema, withDoubles(schema), new Report())
  for (const flaw of flaws) {
    // JSON Schema allows custom keywords, so an unknown one is an error only if it looks like a misspelling.
    const say = flaw.unknownKey && !flaw.message.includes('Did you mean') ? 'warn' : 'error'
    if (!flaw.unknownKey || !String(flaw.path.at(-1)).startsWith('x-'))
      report[say]([...path, ...flaw.path], flaw.message)
  }
  if (flaws.some((flaw) => !flaw.unknownKey)) return
  warnOfSlowPatterns(schema, path, report)
  try {
    const lookup = dereference(structuredClone(schema) as LibrarySchema | boolean)
    for (const part of Object.values(lookup)) {
      if (
        typeof part !== 'object' ||
        typeof part.$ref !== 'string' ||
        lookup[part.__absolute_ref__ ?? ''] !== undefined
      )
        continue
      const known = Object.keys(lookup).flatMap((uri) => uri.match(/#\/(\$defs|definitions)\/[^/]+$/)?.[0] ?? [])
      report.error(path, `$ref ${quote(part.$ref)} leads to no part of this schema. ${suggest(part.$ref, known)}`)
    }
  } catch (thrown) {
    report.error(path, `is not a usable JSON Schema: ${messageOf(thrown)}`)
  }
}
