import type { Schema } from '@cfworker/json-schema'
import { isNumber } from '../../base/integers.ts'
import { formatPath, type Issue, type Path } from '../../base/issue.ts'
import { canonical, isObject, type Json, type JsonObject } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'
import { sizeOf } from '../../base/size.ts'
import { operators } from '../expression/operators.ts'
import type { Meter } from '../expression/values.ts'
import { patternTester } from './pattern.ts'
import { numberProblems, stringProblems, typeProblem } from './scalars.ts'

// @cfworker/json-schema resolves references and checks formats. Its validator is not used: it has no bound on its work
// or on the errors that it collects, runs patterns on the native engine, and knows no large integers.

export type Subschema = Schema | boolean

/** A schema with its references resolved. */
export interface Document {
  lookup: Record<string, Subschema>
  isDraft4: boolean
  /** Whether it uses `unevaluatedProperties` or `unevaluatedItems`, which need to know what other keywords looked at. */
  tracksEvaluated: boolean
}

type Key = string | number
type Evaluated = Set<Key> | undefined

const MAX_ISSUES = 20
const MAX_NESTING = 600
const VISIT_COST = 8
const KEY_COST = 4
const BYTE_COST = 2

// Only strings are put in the set, which makes the usual long `enum` cheap.
const enumStrings = new WeakMap<Json[], Set<Json>>()

/** One check of one value. */
export class Validator {
  readonly issues: Issue[] = []
  readonly #document: Document
  readonly #meter: Meter
  readonly #path: Key[]
  readonly #matches: (source: string, text: string) => boolean
  /** False while an alternative is only being tried, and once there are enough issues. Then the first flaw ends a check. */
  #explains = true
  #nesting = 0
  #recursiveAnchor: Schema | undefined

  constructor(document: Document, meter: Meter, root: Path) {
    this.#document = document
    this.#meter = meter
    this.#path = [...root]
    this.#matches = patternTester(meter)
  }

  /** Whether the value fits. Throws if the meter runs out, or the schema cannot be used. */
  check(value: Json, schema: Subschema, given?: Evaluated): boolean {
    this.#meter.charge(VISIT_COST)
    if (typeof schema === 'boolean') return schema || this.#fail('is not allowed here')
    if (++this.#nesting > MAX_NESTING)
      throw new Error(`a $ref leads back to itself, or over ${MAX_NESTING} levels deep`)
    const evaluated = given ?? (this.#document.tracksEvaluated && typeof value === 'object' ? new Set() : undefined)
    const outerAnchor = this.#recursiveAnchor
    if (schema.$recursiveAnchor === true) this.#recursiveAnchor ??= schema
    let fits = this.#references(value, schema, evaluated)
    // In draft 4, the keywords beside a `$ref` are ignored.
    if (!this.#document.isDraft4 || schema.$ref === undefined) {
      if (fits || this.#explains) fits = this.#identity(value, schema) && fits
      if (fits || this.#explains) fits = this.#combinations(value, schema, evaluated) && fits
      if (fits || this.#explains) fits = this.#content(value, schema, evaluated) && fits
    }
    this.#recursiveAnchor = outerAnchor
    this.#nesting--
    return fits
  }

  #fail(message: string, ...below: Path): false {
    if (!this.#explains) return false
    this.issues.push({ path: formatPath([...this.#path, ...below]), message: message.slice(0, 300) })
    this.#explains = this.issues.length < MAX_ISSUES
    return false
  }

  #every<T>(items: Iterable<T>, test: (item: T) => boolean): boolean {
    let fits = true
    for (const item of items) {
      this.#meter.charge(1)
      fits = test(item) && fits
      if (!fits && !this.#explains) break
    }
    return fits
  }

  /** Checks without reporting anything. */
  #try(value: Json, schema: Subschema, evaluated?: Evaluated): boolean {
    const explains = this.#explains
    this.#explains = false
    const fits = this.check(value, schema, evaluated)
    this.#explains = explains
    return fits
  }

  #member(key: Key, value: Json | undefined, schema: Subschema, evaluated?: Evaluated): boolean {
    this.#path.push(key)
    const fits = this.check(value ?? null, schema)
    this.#path.pop()
    evaluated?.add(key)
    return fits
  }

  #references(value: Json, schema: Schema, evaluated: Evaluated): boolean {
    const follow = (target: Subschema | undefined) => {
      if (target === undefined) throw new Error(`$ref "${schema.$ref}" leads to no part of the schema`)
      return this.check(value, target, evaluated)
    }
    const { lookup } = this.#document
    const recursive = schema.$recursiveRef === '#'
    if (recursive && !follow(this.#recursiveAnchor ?? lookup[schema.__absolute_recursive_ref__ ?? ''])) return false
    return schema.$ref === undefined || follow(lookup[schema.__absolute_ref__ ?? schema.$ref])
  }

  /** `type`, `const` and `enum`. */
  #identity(value: Json, schema: Schema): boolean {
    if (Array.isArray(schema.type)) this.#meter.charge(schema.type.length)
    const wrongType = schema.type && typeProblem(value, schema.type)
    let fits = !wrongType || this.#fail(wrongType)
    if (schema.const !== undefined && !operators['=='](value, schema.const, this.#meter))
      fits = this.#explains && this.#fail(`does not match ${stringifyJson(schema.const)}.`)
    if (schema.enum !== undefined && !this.#isAmong(value, schema.enum))
      fits = this.#explains && this.#fail(`does not match any of ${stringifyJson(schema.enum)}.`)
    return fits
  }

  #isAmong(value: Json, choices: Json[]): boolean {
    if (typeof value !== 'string') return operators.in(value, choices, this.#meter) === true
    const strings = enumStrings.get(choices) ?? new Set(choices.filter((choice) => typeof choice === 'string'))
    enumStrings.set(choices, strings)
    this.#meter.chargeText(value.length)
    return strings.has(value)
  }

  /**
   * Tries the schemas until `enough` of them fit, and returns how many did. Each is told what was evaluated `before`, and
   * one that fits adds to `evaluated`.
   */
  #count(value: Json, schemas: Subschema[], enough: number, evaluated: Evaluated, before: Key[] = []): number {
    let count = 0
    for (const schema of schemas) {
      const seen = evaluated && new Set(before)
      const fits = this.#try(value, schema, seen)
      this.#meter.charge((seen?.size ?? 0) * KEY_COST)
      if (!fits) continue
      for (const key of seen ?? []) evaluated?.add(key)
      if (++count >= enough && !evaluated) break
    }
    return count
  }

  /** Reports that no alternative fits, and then why each does not. */
  #failAll(message: string, value: Json, schemas: Subschema[]): false {
    this.#fail(message)
    for (const schema of schemas) if (this.#explains) this.check(value, schema)
    return false
  }

  #combinations(value: Json, schema: Schema, evaluated: Evaluated): boolean {
    const { not, anyOf, allOf, oneOf } = schema
    const before = evaluated && (anyOf || allOf || oneOf) ? [...evaluated] : undefined
    let fits = not === undefined || !this.#try(value, not) || this.#fail('matched "not" schema.')
    if (anyOf && this.#count(value, anyOf, 1, evaluated, before) === 0)
      fits = this.#failAll('does not match any subschemas.', value, anyOf)
    if (allOf && evaluated && this.#count(value, allOf, allOf.length, evaluated, before) < allOf.length)
      fits = this.#failAll('does not match every subschema.', value, allOf)
    else if (allOf && !evaluated) fits = this.#every(allOf, (part) => this.check(value, part)) && fits
    const matches = oneOf ? this.#count(value, oneOf, oneOf.length, evaluated, before) : 1
    if (oneOf && matches !== 1)
      fits = this.#failAll(`does not match exactly one subschema (${matches} matches).`, value, matches ? [] : oneOf)
    if (schema.if === undefined) return fits
    const consequence = this.#count(value, [schema.if], 1, evaluated) > 0 ? schema.then : schema.else
    return this.check(value, consequence ?? true, evaluated) && fits
  }

  #content(value: Json, schema: Schema, evaluated: Evaluated): boolean {
    if (Array.isArray(value)) return this.#list(value, schema, evaluated)
    if (isObject(value)) {
      const fits = this.#keys(value, schema, evaluated)
      return (fits || this.#explains) && this.#properties(value, schema, evaluated) && fits
    }
    let problems: string[] = []
    if (isNumber(value)) problems = numberProblems(value, schema, this.#document.isDraft4, this.#meter)
    else if (typeof value === 'string') {
      problems = stringProblems(value, schema, this.#meter)
      if (schema.pattern !== undefined && !this.#matches(schema.pattern, value))
        problems.push('String does not match pattern.')
    }
    for (const problem of problems) this.#fail(problem)
    return problems.length === 0
  }

  #keysOf(object: object | undefined): string[] {
    const keys = object ? Object.keys(object) : []
    // Listing the keys of a large object sorts them.
    this.#meter.charge(keys.length * (keys.length > 100 ? 4 * KEY_COST : 1))
    return keys
  }

  /** The keywords about which keys an object has. */
  #keys(object: JsonObject, schema: Schema, evaluated: Evaluated): boolean {
    const { required = [], minProperties, maxProperties, propertyNames } = schema
    const has = (key: string) => Object.hasOwn(object, key)
    let fits = this.#every(required, (key) => has(key) || this.#fail(`does not have required property "${key}".`))
    if (minProperties !== undefined && this.#keysOf(object).length < minProperties)
      fits = this.#fail(`does not have at least ${minProperties} properties.`)
    if (maxProperties !== undefined && this.#keysOf(object).length > maxProperties)
      fits = this.#fail(`has more than ${maxProperties} properties.`)
    if (propertyNames !== undefined) {
      const isGood = (key: string) =>
        this.#try(key, propertyNames) ||
        this.#failAll(`Property name "${key}" does not match schema.`, key, [propertyNames])
      fits = this.#every(this.#keysOf(object), isGood) && fits
    }
    for (const dependents of [schema.dependentRequired, schema.dependentSchemas, schema.dependencies]) {
      if (!dependents) continue
      const isMet = (key: string) => {
        const needed: string[] | Subschema = dependents[key] ?? true
        if (!Array.isArray(needed)) return this.check(object, needed, evaluated)
        return this.#every(needed, (other) => has(other) || this.#fail(`has "${key}" but does not have "${other}".`))
      }
      fits = this.#every(this.#keysOf(dependents).filter(has), isMet) && fits
    }
    return fits
  }

  #properties(object: JsonObject, schema: Schema, evaluated: Evaluated): boolean {
    const { properties = {}, patternProperties, additionalProperties, unevaluatedProperties } = schema
    const member = (key: string, part: Subschema = true) => this.#member(key, object[key], part, evaluated)
    const fits = this.#every(
      this.#keysOf(properties),
      (key) => !Object.hasOwn(object, key) || member(key, properties[key]),
    )
    if (!patternProperties && additionalProperties === undefined && unevaluatedProperties === undefined) return fits
    if (!fits && !this.#explains) return false
    const patterns = this.#keysOf(patternProperties)
    const fitsRest = (key: string) => {
      const matching = patterns.filter((pattern) => this.#matches(pattern, key))
      if (matching.length > 0) return this.#every(matching, (pattern) => member(key, patternProperties?.[pattern]))
      const rest = additionalProperties ?? (evaluated?.has(key) ? undefined : unevaluatedProperties)
      return rest === undefined || Object.hasOwn(properties, key) || member(key, rest)
    }
    return this.#every(this.#keysOf(object), fitsRest) && fits
  }

  #list(list: Json[], schema: Schema, evaluated: Evaluated): boolean {
    const { minItems = 0, maxItems = list.length, prefixItems, items, additionalItems, unevaluatedItems } = schema
    let fits = list.length <= maxItems || this.#fail(`Array has too many items (${list.length} > ${maxItems}).`)
    if (list.length < minItems) fits = this.#fail(`Array has too few items (${list.length} < ${minItems}).`)
    if (schema.contains !== undefined) fits = this.#contains(list, schema, schema.contains, evaluated) && fits
    if (prefixItems || items !== undefined || unevaluatedItems !== undefined) {
      const fitsItem = (index: number) => {
        const part =
          prefixItems?.[index] ??
          (Array.isArray(items) ? (items[index] ?? additionalItems) : items) ??
          (evaluated?.has(index) ? undefined : unevaluatedItems)
        return part === undefined || this.#member(index, list[index], part, evaluated)
      }
      fits = this.#every(list.keys(), fitsItem) && fits
    }
    return schema.uniqueItems ? this.#isUnique(list) && fits : fits
  }

  #contains(list: Json[], { minContains, maxContains }: Schema, wanted: Subschema, evaluated: Evaluated): boolean {
    let count = 0
    for (const [index, item] of list.entries()) {
      if (!this.#try(item, wanted)) continue
      count++
      evaluated?.add(index)
    }
    if (minContains === undefined && count === 0) return this.#fail('Array does not contain item matching schema.')
    if (count < (minContains ?? 0))
      return this.#fail(
        `Array must contain at least ${minContains} items matching schema. Only ${count} items were found.`,
      )
    return (
      count <= (maxContains ?? count) ||
      this.#fail(`Array may contain at most ${maxContains} items matching schema. ${count} items were found.`)
    )
  }

  #isUnique(list: Json[]): boolean {
    if (list.length < 2) return true
    this.#meter.charge(sizeOf(list) * BYTE_COST)
    const first = new Map<string, number>()
    for (const [index, item] of list.entries()) {
      const text = canonical(item)
      if (first.has(text)) return this.#fail(`repeats item ${first.get(text)}; items must be unique.`, index)
      first.set(text, index)
    }
    return true
  }
}
