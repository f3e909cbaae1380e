import { dereference, format, type Schema as LibrarySchema, type OutputUnit, validate } from '@cfworker/json-schema'
import { Failure, messageOf } from '../base/failure.ts'
import { formatIssue, formatPath, type Issue, type Path } from '../base/issue.ts'
import { holdsBigint, isObject, type Json, type JsonObject, own } from '../base/json.ts'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import { problemsOfLargeIntegers } from './stand-ins.ts'
import { takeUniqueItems } from './unique-items.ts'

export type JsonSchema = JsonObject | boolean

// The validator's own check of the `url` format takes exponential time on a long host name.
format.url = (text) => /^(https?|ftp):\/\/\S+$/i.test(text) && URL.canParse(text)

export interface Schema {
  readonly source: JsonSchema
  /** What is wrong with a value, at paths that start with `root`; empty if nothing is. */
  problems(value: Json, root?: Path): Issue[]
  /** A copy of the value with the schema's defaults filled in. */
  withDefaults(value: Json): Json
}

export function compileSchema(source: JsonSchema): Schema {
  // Copied because the validator writes hidden keys into a schema, and YAML aliases may share parts of this one.
  const schema: LibrarySchema | boolean = parseJson(stringifyJson(source))
  const repeats = takeUniqueItems(schema as Json)
  const draft = isObject(source) && /draft-04/.test(String(source.$schema)) ? '4' : '2020-12'
  let lookup: ReturnType<typeof dereference> | undefined
  const referenced = (part: JsonObject) => {
    lookup ??= dereference(schema)
    return lookup[(part as LibrarySchema).__absolute_ref__ ?? ''] as Json | undefined
  }

  function defaultOf(part: Json | undefined, hops = 0): Json | undefined {
    if (!isObject(part) || hops > 16) return undefined
    return part.default === undefined && part.$ref ? defaultOf(referenced(part), hops + 1) : part.default
  }

  function fill(part: Json | undefined, value: Json, hops = 0): Json {
    if (!isObject(part) || typeof value !== 'object' || value === null || hops > 16) return value
    const bases = [...(part.$ref ? [referenced(part)] : []), ...(Array.isArray(part.allOf) ? part.allOf : [])]
    const filled = bases.reduce<Json>((result, base) => fill(base, result, hops + 1), value)
    if (Array.isArray(filled)) return isObject(part.items) ? filled.map((item) => fill(part.items, item)) : filled
    if (!isObject(filled) || !isObject(part.properties)) return filled
    const members = Object.entries(part.properties).flatMap(([key, property]) => {
      const given = own(filled, key)
      if (given !== undefined) return [[key, fill(property, given)]]
      const preset = defaultOf(property)
      return preset === undefined ? [] : [[key, fill(property, preset, hops + 1)]]
    })
    return { ...filled, ...Object.fromEntries(members) }
  }

  const hasLargeIntegers = holdsBigint(source)
  const compiled: Schema = {
    source,
    withDefaults: (value) => fill(schema as Json, value),
    problems(value, root = []) {
      if (hasLargeIntegers) return problemsOfLargeIntegers(compiled, value, root, compileSchema)
      try {
        lookup ??= dereference(schema)
        // The first pass stops at the first error. Only an invalid value is validated again to find them all.
        if (validate(value, schema, draft, lookup, true).valid) return repeats?.(value, root).slice(0, 20) ?? []
        return explain(validate(value, schema, draft, lookup, isLarge(value)).errors, root)
      } catch (thrown) {
        // The validator throws when it comes to a bigint.
        if (holdsBigint(value)) return problemsOfLargeIntegers(compiled, value, root, compileSchema)
        return [{ path: formatPath(root), message: `cannot be checked against its schema: ${messageOf(thrown)}` }]
      }
    },
  }
  return compiled
}

const isLarge = (value: Json) => stringifyJson(value).length > 50_000

// An error for one of these keywords only says that a nested value failed. The nested errors are more useful.
const WRAPPERS = new Set([
  'properties',
  'items',
  'prefixItems',
  '$ref',
  'allOf',
  'patternProperties',
  'additionalProperties',
  'if',
])

function explain(errors: OutputUnit[], root: Path): Issue[] {
  const leaves = errors.filter(({ keyword }) => !WRAPPERS.has(keyword)).slice(0, 100)
  // A declared property that fails is also reported as an additional one.
  const explained = (location: string) =>
    leaves.some((other) => other.keyword !== 'false' && `${other.instanceLocation}/`.startsWith(`${location}/`))
  return leaves
    .filter(({ keyword, instanceLocation }) => keyword !== 'false' || !explained(instanceLocation))
    .slice(0, 20)
    .map(({ keyword, instanceLocation, error }) => {
      const parts = instanceLocation.split('/').slice(1).map(decodePart)
      return {
        path: formatPath([...root, ...parts]),
        message: keyword === 'false' ? 'is not allowed here' : error.replace(/^Instance /, '').slice(0, 300),
      }
    })
}

function decodePart(part: string): string | number {
  return /^\d+$/.test(part) ? Number(part) : decodeURI(part).replaceAll('~1', '/').replaceAll('~0', '~')
}

/** Throws a `Failure` with `code` unless the value fits. */
export function enforce(
  schema: Schema | undefined,
  value: Json,
  root: Path,
  code: string,
  owner: string,
  retryable = false,
): void {
  const errors = schema?.problems(value, root) ?? []
  if (errors.length === 0) return
  throw new Failure(code, `${owner}: ${errors.slice(0, 3).map(formatIssue).join(' ')}`, {
    details: { errors },
    retryable,
  })
}
