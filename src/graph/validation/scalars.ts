import { format, type Schema } from '@cfworker/json-schema'
import { decimalOf } from '../../base/decimal.ts'
import { compareNumbers, isNumber, type JsonNumber } from '../../base/integers.ts'
import { type Json, own } from '../../base/json.ts'
import type { Meter } from '../expression/values.ts'
import { parsingCost } from './pattern.ts'

// The keywords that look at a value's type, or at a number or a string. Each function lists what is wrong.

const formats: Record<string, (text: string) => boolean> = {
  ...format,
  // The library's check takes exponential time on a long host name, and `URL` quadratic time on one that is not ASCII.
  url: (text) => /^(https?|ftp):\/\/\S+$/i.test(text) && !/^\w+:[/\\]+[^/\\?#]{4096}/.test(text) && URL.canParse(text),
}

export function typeProblem(value: Json, type: NonNullable<Schema['type']>): string | undefined {
  const actual = value === null ? 'null' : Array.isArray(value) ? 'array' : isNumber(value) ? 'number' : typeof value
  const isInteger = typeof value === 'bigint' || Number.isInteger(value)
  const names = Array.isArray(type) ? type : [type]
  if (names.some((name) => name === actual || (name === 'integer' && isInteger))) return undefined
  return `type "${actual}" is invalid. Expected "${names.join('", "')}".`
}

/** By decimal digits, so that 0.07 is a multiple of 0.01. */
function isMultiple(value: JsonNumber, divisor: JsonNumber, meter: Meter): boolean {
  if (!(divisor > 0)) return false
  const [a, b] = [decimalOf(value), decimalOf(divisor)]
  const shift = a.exponent - b.exponent
  meter.charge(20 + Math.abs(shift) / 4)
  const scale = 10n ** BigInt(Math.abs(shift))
  return (shift >= 0 ? (a.digits * scale) % b.digits : a.digits % (b.digits * scale)) === 0n
}

export function numberProblems(value: JsonNumber, schema: Schema, isDraft4: boolean, meter: Meter): string[] {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema
  const problems: string[] = []
  // An absent bound gives NaN, for which every comparison below is false.
  const against = (bound: JsonNumber | boolean | undefined) =>
    bound === undefined ? Number.NaN : compareNumbers(value, isNumber(bound) ? bound : Number(bound))
  // In draft 4, the exclusive keywords are flags on the other two.
  if (isDraft4 && exclusiveMinimum === true && against(minimum) <= 0)
    problems.push(`${value} is less than or equal to ${minimum}.`)
  else if (against(minimum) < 0) problems.push(`${value} is less than ${minimum}.`)
  if (isDraft4 && exclusiveMaximum === true && against(maximum) >= 0)
    problems.push(`${value} is greater than or equal to ${maximum}.`)
  else if (against(maximum) > 0) problems.push(`${value} is greater than ${maximum}.`)
  if (!isDraft4 && against(exclusiveMinimum) <= 0) problems.push(`${value} is less than ${exclusiveMinimum}.`)
  if (!isDraft4 && against(exclusiveMaximum) >= 0)
    problems.push(`${value} is greater than or equal to ${exclusiveMaximum}.`)
  if (multipleOf !== undefined && !isMultiple(value, multipleOf, meter))
    problems.push(`${value} is not a multiple of ${multipleOf}.`)
  return problems
}

function codePointCount(text: string): number {
  let count = 0
  for (let at = 0; at < text.length; count++) at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1
  return count
}

export function stringProblems(text: string, schema: Schema, meter: Meter): string[] {
  const { minLength, maxLength, format: name } = schema
  const problems: string[] = []
  if (minLength !== undefined || maxLength !== undefined) {
    meter.chargeText(text.length)
    const length = codePointCount(text)
    if (length < (minLength ?? 0)) problems.push(`String is too short (${length} < ${minLength}).`)
    if (length > (maxLength ?? length)) problems.push(`String is too long (${length} > ${maxLength}).`)
  }
  const fits = name === undefined ? undefined : own(formats, name)
  if (!fits) return problems
  meter.charge(20 + (name === 'regex' ? parsingCost(text) : text.length * 2))
  return fits(text) ? problems : [...problems, `String does not match format "${name}".`]
}
