import type { BinaryOperator } from '@marcbachmann/cel-js'
import type { JsonNumber } from '../../base/integers.ts'
import { compareNumbers, isNumber } from '../../base/integers.ts'
import { quote, suggest } from '../../base/issue.ts'
import { isObject, type Json, own, typeName } from '../../base/json.ts'
import { callLibrary } from './library.ts'
import { applyToTimes, isTemporal } from './time.ts'
import { asList, asNumber, Fault, finite, isForeign, type Meter, Optional, Type, type Value } from './values.ts'

type Operator = (left: Value, right: Value, meter: Meter) => Value

// Comparing a bigint with a large double writes out the double's digits.
const MIXED_COMPARISON_COST = 20

function order(left: JsonNumber, right: JsonNumber, meter: Meter): number {
  if (typeof left !== typeof right) meter.charge(MIXED_COMPARISON_COST)
  return compareNumbers(left, right)
}

function equal(left: Value | undefined, right: Value | undefined, meter: Meter): boolean {
  meter.charge(1)
  if (typeof left === 'string' && typeof right === 'string' && left.length === right.length) {
    meter.chargeText(left.length)
  }
  if (left === right) return true
  if (isNumber(left) && isNumber(right)) return order(left, right, meter) === 0
  if (typeof left !== 'object' || typeof right !== 'object' || left === null || right === null) return false
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((item, index) => equal(item, right[index], meter))
  }
  if (isObject(left) && isObject(right)) {
    const [keys, others] = [Object.keys(left), Object.keys(right)]
    meter.charge(keys.length + others.length)
    return keys.length === others.length && keys.every((key) => equal(left[key], own(right, key), meter))
  }
  if (left instanceof Optional && right instanceof Optional) return equal(left.value, right.value, meter)
  if (left instanceof Type || left.constructor !== right.constructor || !isForeign(left)) return false
  return otherwise('==', left, right, meter) === true
}

/** Applies an operator to operands that are not plain JSON: times, durations and bytes. */
function otherwise(symbol: string, left: Value, right: Value, meter: Meter): Value {
  if (left instanceof Optional || right instanceof Optional) {
    throw new Fault(`cannot apply ${symbol} to an optional; end it with .orValue(default)`)
  }
  if (isTemporal(left) && isTemporal(right)) return applyToTimes(symbol, left, right, meter)
  if (isForeign(left) && isForeign(right)) return callLibrary(`a ${symbol} b`, [left, right], meter)
  throw new Fault(`cannot apply ${symbol} to ${typeName(left)} and ${typeName(right)}`)
}

function arithmetic(symbol: string, apply: (left: number, right: number) => number): Operator {
  return (left, right, meter) =>
    isNumber(left) && isNumber(right)
      ? finite(apply(Number(left), Number(right)))
      : otherwise(symbol, left, right, meter)
}

/** Keeps a large integer's digits, since `-1` is how a negative number is written. */
export const negate = (value: Value): Value => (typeof value === 'bigint' ? -value : finite(-asNumber(value)))

function divisor(value: number): number {
  if (value === 0) throw new Fault('division by zero')
  return value
}

function compareBytes(left: Uint8Array, right: Uint8Array, meter: Meter): number {
  meter.chargeText(left.length)
  const at = left.findIndex((byte, index) => byte !== right[index])
  return at < 0 ? left.length - right.length : (left[at] ?? 0) - (right[at] ?? -1)
}

/** Negative, zero or positive, as for sorting. */
export function compare(left: Value, right: Value, meter: Meter): number {
  if (isNumber(left) && isNumber(right)) return order(left, right, meter)
  if (typeof left === 'boolean' && typeof right === 'boolean') return Number(left) - Number(right)
  if (typeof left === 'string' && typeof right === 'string') {
    meter.chargeText(Math.min(left.length, right.length))
    return left < right ? -1 : Number(left > right)
  }
  if (left instanceof Uint8Array && right instanceof Uint8Array) return compareBytes(left, right, meter)
  if (!isForeign(left) && !isForeign(right)) throw new Fault(`cannot compare ${typeName(left)} with ${typeName(right)}`)
  return otherwise('<', left, right, meter) ? -1 : Number(otherwise('>', left, right, meter))
}

const addNumbers = arithmetic('+', (left, right) => left + right)

export const operators: Record<BinaryOperator, Operator> = {
  '==': equal,
  '!=': (left, right, meter) => !equal(left, right, meter),
  '<': (left, right, meter) => compare(left, right, meter) < 0,
  '<=': (left, right, meter) => compare(left, right, meter) <= 0,
  '>': (left, right, meter) => compare(left, right, meter) > 0,
  '>=': (left, right, meter) => compare(left, right, meter) >= 0,
  '-': arithmetic('-', (left, right) => left - right),
  '*': arithmetic('*', (left, right) => left * right),
  '/': arithmetic('/', (left, right) => left / divisor(right)),
  '%': arithmetic('%', (left, right) => left % divisor(right)),
  '+': (left, right, meter) => {
    if (typeof left === 'string' && typeof right === 'string') {
      meter.chargeText(left.length + right.length)
      return left + right
    }
    if (!Array.isArray(left) || !Array.isArray(right)) return addNumbers(left, right, meter)
    meter.charge(left.length + right.length)
    return left.concat(right)
  },
  in: (left, right, meter) =>
    isObject(right) ? lookUp(right, left) !== undefined : asList(right).some((item) => equal(left, item, meter)),
}

function lookUp(container: Value, key: Value): Json | undefined {
  if (Array.isArray(container)) return typeof key === 'number' ? container[key] : undefined
  return isObject(container) && typeof key !== 'object' ? own(container, String(key)) : undefined
}

export function selectOptional(container: Value, key: Value): Optional {
  const found = lookUp(container instanceof Optional ? (container.value ?? null) : container, key)
  return found === undefined ? Optional.none : new Optional(found)
}

export function select(container: Value, key: Value, meter: Meter): Value {
  const found = lookUp(container, key)
  if (found !== undefined) return found
  if (container instanceof Optional) return selectOptional(container, key)
  const name = typeof key === 'string' ? quote(key) : typeof key === 'object' ? typeName(key) : key
  if (Array.isArray(container)) throw new Fault(`no index ${name} in a list of ${container.length}`)
  if (!isObject(container)) throw new Fault(`cannot read ${name} of ${typeName(container)}`)
  const keys = Object.keys(container)
  meter.charge(keys.length * 4)
  const near = keys.slice(0, 200).map((other) => other.slice(0, 80))
  const remedy = near.length > 0 ? suggest(String(name).replaceAll('"', ''), near) : 'The map is empty.'
  throw new Fault(`no key ${name}. ${remedy} (Use .? and .orValue() for a key that may be missing.)`)
}
