import { type Path, quote, suggest } from '../../base/issue.ts'
import { isObject, type Json, type JsonObject, own } from '../../base/json.ts'
import { type Schema, UNCHECKABLE } from '../schema.ts'
import { isWhole, splitText } from '../template.ts'
import type { Checker } from './checker.ts'
import { namesIn } from './findings.ts'
import { excludes, listIn, mapIn } from './schemas.ts'
import { anyOf, fieldOf, itemOf, lacks, type Shape } from './shapes.ts'

export interface Call {
  /** Who is called, as in `the protocol "geocode"`. */
  callee: string
  schema: Schema
  /** The input, as it is written at `path`. */
  value: Json
  path: Path
  /** The inputs of others that get the same value, such as a fallback. A key may be meant for any of them. */
  shared?: Shape
}

const COMPARISON_COST = 10
const KINDS = { object: 'a map', array: 'a list', string: 'text' }

/** Checks what is written of a call's input against the callee's schema. What an expression gives is left to the run. */
export function checkArguments(checker: Checker, { callee, schema, value, path, shared = [] }: Call): void {
  const { findings, meter } = checker
  const reader = checker.readerOf(schema)
  function warn(path: Path, message: string) {
    meter.chargeText(path.join().length + message.length)
    findings.warn({ path, message })
  }

  /** `parts` are the schemas that the value must fit. */
  function check(value: Json, path: Path, parts: Json[], shape: Shape): void {
    meter.charge(1 + parts.length + shape.length)
    if (typeof value === 'string') meter.chargeText(value.length)
    const pieces = typeof value === 'string' && value.includes('${') ? splitText(value) : undefined
    if (pieces && isWhole(pieces)) return
    const type = pieces ? 'string' : Array.isArray(value) ? 'array' : isObject(value) ? 'object' : undefined
    if (!type) checkLiteral(value, path, parts)
    else if (parts.some((part) => reader.always(part, (each) => excludes(each, type))))
      warn(path, `${callee} does not take ${KINDS[type]} here`)
    else if (isObject(value)) checkMap(value, path, reader.binding(parts), shape)
    else if (Array.isArray(value)) {
      const forAll = reader
        .binding(parts)
        .flatMap(({ items, prefixItems }) => (isObject(items) && !prefixItems ? items : []))
      const item = itemOf(shape)
      for (const [index, each] of value.entries()) check(each, [...path, index], forAll, item)
    }
  }

  function checkLiteral(value: Json, path: Path, parts: Json[]) {
    for (const part of parts) {
      const [problem] = reader.schema.problemsUnder(part, value, meter)
      if (!problem || problem.message.startsWith(UNCHECKABLE)) continue
      return warn(path, `does not fit the input of ${callee}: ${problem.message}`)
    }
  }

  function checkMap(map: JsonObject, path: Path, parts: JsonObject[], shape: Shape) {
    const schemasOf = (key: string) => {
      meter.charge(parts.length)
      return parts.map((part) => own(mapIn(part.properties), key)).filter((part) => part !== undefined)
    }
    const closed = parts.filter((part) => part.additionalProperties === false && !part.patternProperties)
    const advised = new Set<string>()
    for (const [key, member] of Object.entries(map)) {
      if (findings.isFull) return
      const refuser = closed.find((part) => own(mapIn(part.properties), key) === undefined)
      if (refuser || lacks(shape, key)) {
        const names = namesIn(refuser ? reader.shapeOf(refuser) : shape)
        meter.charge(names.length * COMPARISON_COST)
        const advice = suggest(key, names)
        advised.add(advice)
        warn([...path, key], `${callee} takes no ${quote(key)}. ${advice}`)
      } else check(member, [...path, key], schemasOf(key), fieldOf(shape, key))
    }

    const isMissing = (key: string) =>
      !Object.hasOwn(map, key) && !reader.binding(schemasOf(key)).some((part) => part.default !== undefined)
    const missingIn = ({ required }: JsonObject) => {
      meter.charge(listIn(required).length)
      return listIn(required).map(String).filter(isMissing)
    }
    // A misspelt key is one mistake, not two.
    const missing = [...new Set(parts.flatMap(missingIn))].filter((key) => !advised.has(`Did you mean "${key}"?`))
    if (missing.length > 0) warn(path, `${callee} needs ${missing.slice(0, 20).map(quote).join(', ')}`)
  }

  check(value, path, [reader.schema.root], anyOf([checker.shapeOfSchema(schema), shared]))
}
