import { dereference } from '@cfworker/json-schema'
import { Failure, messageOf } from '../base/failure.ts'
import { formatIssue, formatPath, type Issue, type Path } from '../base/issue.ts'
import { isObject, type Json, type JsonObject } from '../base/json.ts'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import type { Meter } from './expression/values.ts'
import { withDefaults } from './validation/defaults.ts'
import { SchemaMeter } from './validation/meter.ts'
import { type Document, type Subschema, Validator } from './validation/validator.ts'

export type JsonSchema = JsonObject | boolean

/** Each method has a work limit of its own, and adds the work that it did to `tally`. */
export interface Schema {
  readonly source: JsonSchema
  /** What is wrong with a value, at paths that start with `root`; empty if nothing is. */
  problems(value: Json, root?: Path, tally?: Meter): Issue[]
  /** A copy of the value with the schema's defaults filled in. Throws a `Failure` if they go on without end. */
  withDefaults(value: Json, tally?: Meter): Json
}

export interface SchemaWithParts extends Schema {
  /** A copy of `source`, whose parts the next two methods take. */
  readonly root: Json
  /** Where a part's `$ref` leads. */
  referenced(part: JsonObject): Json | undefined
  problemsUnder(part: Json, value: Json, tally?: Meter): Issue[]
}

export const UNCHECKABLE = 'cannot be checked against its schema'
const REMEDY = 'Simplify its patterns, or the alternatives that refer to one another'

export const compileSchema: (source: JsonSchema) => Schema = compileWithParts

export function compileWithParts(source: JsonSchema): SchemaWithParts {
  // Copied because `dereference` writes hidden keys into a schema, and YAML aliases may share parts of this one.
  const text = stringifyJson(source)
  const schema = parseJson<Subschema>(text)
  let document: Document | undefined
  function resolved(): Document {
    document ??= {
      lookup: dereference(schema),
      isDraft4: isObject(source) && /draft-04/.test(String(source.$schema)),
      tracksEvaluated: /"unevaluated(Properties|Items)"/.test(text),
    }
    return document
  }
  const referenced = (part: JsonObject) => resolved().lookup[String(part.__absolute_ref__)] as Json | undefined

  function problems(part: Subschema, value: Json, root: Path, tally?: Meter): Issue[] {
    try {
      const validator = new Validator(resolved(), new SchemaMeter(value, REMEDY, tally), root)
      validator.check(value, part)
      return validator.issues
    } catch (thrown) {
      return [{ path: formatPath(root), message: `${UNCHECKABLE}: ${messageOf(thrown)}` }]
    }
  }

  return {
    source,
    root: schema as Json,
    referenced,
    withDefaults: (value, tally) => withDefaults(value, schema as Json, referenced, tally),
    problems: (value, root = [], tally) => problems(schema, value, root, tally),
    problemsUnder: (part, value, tally) => problems(part as Subschema, value, [], tally),
  }
}

/** Throws a `Failure` with `code` unless the value fits. */
export function enforce(
  schema: Schema | undefined,
  value: Json,
  root: Path,
  code: string,
  owner: string,
  tally?: Meter,
): void {
  const errors = schema?.problems(value, root, tally) ?? []
  if (errors.length === 0) return
  throw new Failure(code, `${owner}: ${errors.slice(0, 3).map(formatIssue).join(' ')}`, {
    details: { errors },
  })
}
