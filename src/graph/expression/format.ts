import { asWritten, isNumber, type JsonNumber } from '../../base/integers.ts'
import { quote } from '../../base/issue.ts'
import { isObject } from '../../base/json.ts'
import { callLibrary } from './library.ts'
import { asExact, asPlaces, scaled } from './numbers.ts'
import type { Functions } from './signatures.ts'
import { asInteger, asString, type CelFunction, Fault, type Meter, toJson, type Value, walk } from './values.ts'

// `format` of CEL's strings extension, which is a small printf.

const CLAUSE = /%(0?)(\d{0,3})(?:\.(\d{1,3}))?(.?)/gs
const CLAUSE_COST = 10
const DEFAULT_PLACES = 6

function fixed(value: JsonNumber, places: number, meter: Meter): string {
  const whole = scaled(value, places, 'round', meter)
  if (places <= 0) return String(whole * 10n ** BigInt(-places))
  const digits = String(whole < 0n ? -whole : whole).padStart(places + 1, '0')
  return `${whole < 0n ? '-' : ''}${digits.slice(0, -places)}.${digits.slice(-places)}`
}

/** What `%s` shows. Unlike JSON, it has no quote marks, and a map's keys are sorted. */
function plain(value: Value, meter: Meter): string {
  meter.charge(CLAUSE_COST)
  if (Array.isArray(value)) return `[${value.map((item) => plain(item, meter)).join(', ')}]`
  if (isObject(value)) {
    const keys = walk(meter, Object.keys(value)).map(asString).sort()
    return `{${keys.map((key) => `${plain(key, meter)}: ${plain(value[key] ?? null, meter)}`).join(', ')}}`
  }
  const json = value instanceof Uint8Array ? asString(callLibrary('string(a)', [value], meter)) : toJson(value)
  if (typeof json === 'object' && json !== null) return plain(json, meter)
  meter.chargeText(String(json).length)
  return String(json)
}

function integer(value: Value, radix: number, meter: Meter): string {
  const digits = Math.log10(Math.abs(asInteger(value)) + 1)
  meter.charge(digits)
  return BigInt(asWritten(asExact(value))).toString(radix)
}

function hex(value: Value, meter: Meter): string {
  if (isNumber(value)) return integer(value, 16, meter)
  return asString(callLibrary('bytes(a).hex()', [value instanceof Uint8Array ? value : asString(value)], meter))
}

function clause(verb: string, value: Value, places: number, meter: Meter): string | undefined {
  switch (verb) {
    case 's':
      return plain(value, meter)
    case 'd':
      return integer(value, 10, meter)
    case 'f':
      return fixed(asExact(value), places, meter)
    case 'e':
      return Number(asExact(value))
        .toExponential(places)
        .replace(/(?<=e[-+])(?=\d$)/, '0')
    case 'b':
      return integer(typeof value === 'boolean' ? Number(value) : value, 2, meter)
    case 'o':
      return integer(value, 8, meter)
    case 'x':
      return hex(value, meter)
    case 'X':
      return hex(value, meter).toUpperCase()
    default:
      return undefined
  }
}

function printf(template: string, values: Value[], meter: Meter): string {
  meter.chargeText(template.length)
  let [result, copied, used] = ['', 0, 0]
  for (const { 0: written, 1: zero, 2: width, 3: places, 4: verb = '', index } of template.matchAll(CLAUSE)) {
    meter.charge(CLAUSE_COST + Number(width))
    const value = written === '%%' ? '%' : values[used++]
    if (value === undefined) throw new Fault(`format has no value for ${quote(written)}; write %% for a percent sign`)
    const text = written === '%%' ? '%' : clause(verb, value, asPlaces(Number(places ?? DEFAULT_PLACES)), meter)
    if (text === undefined)
      throw new Fault(`format does not know ${quote(written)}. Use %s, %d, %f, %e, %b, %o, %x or %%`)
    const sign = zero && text.startsWith('-') ? '-' : ''
    result +=
      template.slice(copied, index) + sign + text.slice(sign.length).padStart(Number(width) - sign.length, zero || ' ')
    copied = index + written.length
  }
  return result + template.slice(copied)
}

const format: CelFunction = (meter, subject, ...values) => {
  const [first, second] = values
  if (!isNumber(subject))
    return printf(asString(subject), Array.isArray(first) && second === undefined ? first : values, meter)
  if (second !== undefined) throw new Fault('a number is formatted with format(number, places)')
  return typeof first === 'string' ? printf(first, [subject], meter) : fixed(subject, asPlaces(first), meter)
}

export const formatFunctions: Functions = { 'format/*': format, '.format/*': format }
