import { isObject, type Json, type JsonObject, own } from '../../base/json.ts'
import type { Meter } from '../expression/values.ts'
import { compileWithParts, type JsonSchema, type SchemaWithParts } from '../schema.ts'
import { anyOf, type Form, type MapForm, once, SCALAR, type Shape, UNKNOWN } from './shapes.ts'

// How many references and combinators are followed without going into a member of the value.
const MAX_DEPTH = 32
const PART_COST = 10

export const listIn = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : [])
export const mapIn = (value: Json | undefined): JsonObject => (isObject(value) ? value : {})

const SCALAR_TYPES = ['string', 'number', 'integer', 'boolean']
const OTHER_KEYS = ['additionalProperties', 'unevaluatedProperties']
const OPEN_KEYS = [...OTHER_KEYS, 'patternProperties', 'propertyNames', '$dynamicRef', '$recursiveRef']
const ITEM_KEYS = ['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains']

/** Whether a part's own `type` rules out all of `types`. */
export const excludes = ({ type }: JsonObject, ...types: string[]): boolean =>
  type !== undefined && !types.some((each) => type === each || listIn(type).includes(each))

const invitesOthers = (part: JsonObject) => OPEN_KEYS.some((key) => part[key] !== undefined && part[key] !== false)

/** Reads the parts of one JSON Schema for what they say of a value's fields. */
export class SchemaReader {
  readonly schema: SchemaWithParts
  readonly #meter: Meter
  readonly #shapes = new Map<Json, Shape>()
  #isBroken = false

  constructor(source: JsonSchema, meter: Meter) {
    this.schema = compileWithParts(source)
    this.#meter = meter
  }

  /** Another definition's schema may be broken. That is reported there, and here its references allow anything. */
  #referenced(part: JsonObject): Json {
    try {
      return (this.#isBroken ? undefined : this.schema.referenced(part)) ?? true
    } catch {
      this.#isBroken = true
      return true
    }
  }

  #bases(part: JsonObject): Json[] {
    this.#meter.charge(listIn(part.allOf).length)
    return [...(part.$ref === undefined ? [] : [this.#referenced(part)]), ...listIn(part.allOf)]
  }

  #closure(from: Json[], next: (part: JsonObject) => (Json | undefined)[]): JsonObject[] {
    const found = new Set(from.filter(isObject))
    for (const part of found) {
      const others = next(part)
      this.#meter.charge(PART_COST + others.length)
      for (const other of others) if (isObject(other)) found.add(other)
    }
    return [...found]
  }

  /** The parts that a value must fit if it is to fit all of these. */
  binding(parts: Json[]): JsonObject[] {
    return this.#closure(parts, (part) => this.#bases(part))
  }

  /** The parts that may apply to the same value as this one. */
  #applicable(start: Json): JsonObject[] {
    return this.#closure([start], (part) => [
      ...this.#bases(part),
      ...listIn(part.anyOf),
      ...listIn(part.oneOf),
      ...[part.then, part.else],
      ...[part.dependentSchemas, part.dependencies].flatMap((named) => Object.values(mapIn(named))),
    ])
  }

  /** Whether each value that fits `start` must fit a part that passes `test`, whichever alternatives it takes. */
  always(start: Json, test: (part: JsonObject) => boolean): boolean {
    const answers = new Map<Json, boolean>()
    const holds = (part: Json, depth: number): boolean => {
      this.#meter.charge(PART_COST + listIn(mapIn(part).type).length)
      if (!isObject(part) || depth > MAX_DEPTH) return part === false
      const earlier = answers.get(part)
      if (earlier !== undefined) return earlier
      answers.set(part, false)
      const inner = (other: Json) => holds(other, depth + 1)
      const answer =
        test(part) ||
        this.#bases(part).some(inner) ||
        [part.anyOf, part.oneOf].some((choices) => Array.isArray(choices) && choices.every(inner))
      answers.set(part, answer)
      return answer
    }
    return holds(start, 0)
  }

  shapeOf(part = this.schema.root): Shape {
    const shape = this.#shapes.get(part) ?? this.#read(part)
    this.#shapes.set(part, shape)
    return shape
  }

  #shapeOfAny(parts: Json[]): Shape {
    this.#meter.charge(parts.length * PART_COST)
    return anyOf(parts.map((part) => this.shapeOf(part)))
  }

  #read(start: Json): Shape {
    if (!isObject(start)) return UNKNOWN
    const parts = this.#applicable(start)
    const mayBe = (...types: string[]) => !this.always(start, (part) => excludes(part, ...types))
    const forms: Form[] = mayBe(...SCALAR_TYPES) ? [...SCALAR] : []
    if (mayBe('object')) forms.push(this.#map(start, parts))
    if (mayBe('array')) forms.push({ kind: 'list', items: once(() => this.#items(start, parts)) })
    return forms
  }

  #items(start: Json, parts: JsonObject[]): Shape {
    if (!this.always(start, (part) => excludes(part, 'array') || isObject(part.items))) return UNKNOWN
    return this.#shapeOfAny(parts.flatMap((part) => ITEM_KEYS.flatMap((key) => part[key] || [])))
  }

  /** The schemas of each field that the parts name. One that is only required, or tested by an `if`, has none. */
  #declared(parts: JsonObject[]): Map<string, Json[]> {
    const declared = new Map<string, Json[]>()
    const declare = (name: Json, schema?: Json) => {
      this.#meter.charge(2)
      const schemas = declared.get(String(name)) ?? []
      if (schema !== undefined) schemas.push(schema)
      declared.set(String(name), schemas)
    }
    for (const part of parts) for (const entry of Object.entries(mapIn(part.properties))) declare(...entry)
    for (const part of [...parts, ...parts.flatMap((each) => (each.if ? this.#applicable(each.if) : []))]) {
      const dependent = [part.dependentRequired, part.dependentSchemas, part.dependencies].map(mapIn)
      const samples = [part.default, part.const, ...listIn(part.enum)].map(mapIn)
      this.#meter.charge(samples.length)
      const names = [
        ...[mapIn(part.properties), ...dependent, ...samples].flatMap(Object.keys),
        ...[part.required, ...dependent.flatMap(Object.values)].flatMap(listIn),
      ]
      for (const name of names) declare(name)
    }
    return declared
  }

  #map(start: Json, parts: JsonObject[]): MapForm {
    const inEveryMap = (test: (part: JsonObject) => boolean) =>
      this.always(start, (part) => excludes(part, 'object') || test(part))
    const listsFields = (part: JsonObject) => {
      const { length } = Object.keys(mapIn(part.properties))
      this.#meter.charge(length)
      return length > 0 || OTHER_KEYS.some((key) => part[key] === false)
    }
    const isClosed = once(() => !parts.some(invitesOthers) && inEveryMap(listsFields))
    const declared = once(() => this.#declared(parts))
    const others = once(() => {
      if (!inEveryMap((part) => isObject(part.additionalProperties))) return UNKNOWN
      const schemasIn = (part: JsonObject) => [
        ...OTHER_KEYS.flatMap((key) => part[key] || []),
        ...Object.values(mapIn(part.patternProperties)),
      ]
      return this.#shapeOfAny(parts.flatMap(schemasIn))
    })
    return {
      kind: 'map',
      names: () => declared().keys(),
      values: once(() => anyOf([others(), this.#shapeOfAny([...declared().values()].flat())])),
      field: (name) => {
        const schemas = declared().get(name)
        if (!schemas) return isClosed() ? undefined : others()
        if (schemas.length === 0) return UNKNOWN
        // An open alternative that does not name the field lets it be anything.
        const isDescribed = isClosed() || inEveryMap((part) => own(mapIn(part.properties), name) !== undefined)
        return isDescribed ? this.#shapeOfAny(schemas) : UNKNOWN
      },
    }
  }
}
