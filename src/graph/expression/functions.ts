import { messageOf } from '../../base/failure.ts'
import { isBeyondSafe, isNumber } from '../../base/integers.ts'
import { isObject, type Json, toText } from '../../base/json.ts'
import { parseJson, stringifyJson } from '../../base/json-text.ts'
import { LIMITS } from '../../base/limits.ts'
import { checkSize, sizeOf, tooLarge } from '../../base/size.ts'
import { collectionFunctions } from './collections.ts'
import { encodingFunctions } from './encodings.ts'
import { formatFunctions } from './format.ts'
import { callLibrary } from './library.ts'
import { numberFunctions } from './numbers.ts'
import { regexFunctions } from './regex.ts'
import type { Functions } from './signatures.ts'
import { textFunctions } from './text.ts'
import { Duration, timeFunctions } from './time.ts'
import {
  asOptional,
  asString,
  type CelFunction,
  Fault,
  isForeign,
  type Meter,
  Optional,
  Type,
  toJson,
  type Value,
  walk,
} from './values.ts'

// JSON has one kind of number, so `int` and `double` name the same type.
const number = new Type('number')
export const types = {
  int: number,
  double: number,
  string: new Type('string'),
  bool: new Type('bool'),
  list: new Type('list'),
  map: new Type('map'),
  null_type: new Type('null'),
}

function typeOf(value: Value): Type {
  if (value === null) return types.null_type
  if (Array.isArray(value)) return types.list
  if (isForeign(value)) throw new Fault('type() takes a JSON value')
  if (typeof value === 'object') return types.map
  return isNumber(value) ? number : typeof value === 'string' ? types.string : types.bool
}

const size: CelFunction = (meter, value) => {
  if (Array.isArray(value)) return value.length
  return isObject(value) ? walk(meter, Object.keys(value)).length : callLibrary('size(a)', [value], meter)
}

function stringify(meter: Meter, value: Value, write: (value: Json) => string): string {
  const json = toJson(value)
  const bytes = sizeOf(json)
  if (bytes > LIMITS.runBytes) throw tooLarge('the text', LIMITS.runBytes)
  meter.chargeText(bytes)
  return write(json)
}

function fromJson(meter: Meter, text: Value): Json {
  meter.charge(asString(text).length / 2)
  try {
    const value: Json = parseJson(asString(text))
    checkSize(value, 'the parsed value', Number.POSITIVE_INFINITY)
    return value
  } catch (thrown) {
    throw new Fault(`parseJson: ${messageOf(thrown)}`)
  }
}

/** A cel-js conversion with a limit on its input, since its parsers are slower than linear on long runs of digits. */
function convert(name: string, maxLength: number): CelFunction {
  return (meter, value) => {
    if (typeof value === 'string' && value.length > maxLength) throw new Fault(`that is too long for ${name}()`)
    return callLibrary(`${name}(a)`, [value], meter)
  }
}

const toInt = convert('int', 40)
// A large number is whole already, and the library would change its digits.
const int: CelFunction = (meter, value) => (isNumber(value) && isBeyondSafe(value) ? value : toInt(meter, value))

/** Whether a value is the one that stands for nothing in its type. */
function isZero(meter: Meter, value: Value): boolean {
  if (value instanceof Duration) return value.nanoseconds === 0n
  return Array.isArray(value) || isObject(value) || value instanceof Uint8Array ? size(meter, value) === 0 : !value
}

/** Functions that add to or replace those of cel-js. */
export const functions: Functions = {
  'size/1': size,
  '.size/0': size,
  'type/1': (_, value) => typeOf(value),
  'dyn/1': (_, value) => value,
  'string/1': (meter, value) =>
    value instanceof Uint8Array ? callLibrary('string(a)', [value], meter) : stringify(meter, value, toText),
  'toJson/1': (meter, value) => stringify(meter, value, stringifyJson),
  'parseJson/1': fromJson,
  '.json/0': (meter, bytes) => fromJson(meter, callLibrary('string(a)', [bytes], meter)),
  'int/1': (meter, value) => (value instanceof Date ? Math.floor(value.getTime() / 1000) : int(meter, value)),
  'double/1': convert('double', 400),
  ...collectionFunctions,
  ...encodingFunctions,
  ...formatFunctions,
  ...numberFunctions,
  ...regexFunctions,
  ...textFunctions,
  ...timeFunctions,
  '.hasValue/0': (_, optional) => asOptional(optional).value !== undefined,
  '.value/0': (_, optional) => {
    const { value } = asOptional(optional)
    if (value === undefined) throw new Fault('the optional has no value')
    return value
  },
  '.of/1': (_, _namespace, value) => new Optional(value),
  'optional.ofNonZeroValue/1': (meter, value) => (isZero(meter, value) ? Optional.none : new Optional(value)),
  '.none/0': () => Optional.none,
}
