import { decimalOf } from '../../base/decimal.ts'
import { type JsonNumber, numberFrom } from '../../base/integers.ts'
import { bothForms, type Functions } from './signatures.ts'
import { asInteger, asNumber, type CelFunction, Fault, finite, type Meter, type Value } from './values.ts'

type Direction = 'round' | 'floor' | 'ceil' | 'trunc'

const MAX_PLACES = 100
const ROUNDING_COST = 30
// A double holds 15 decimal digits for certain. Those after them are the error of earlier arithmetic.
const SURE_DIGITS = 15

export const asExact = (value: Value | undefined): JsonNumber => (typeof value === 'bigint' ? value : asNumber(value))

export function asPlaces(value: Value | undefined): number {
  const places = asInteger(value)
  if (Math.abs(places) > MAX_PLACES) throw new Fault(`a number has at most ${MAX_PLACES} decimal places`)
  return places
}

/**
 * The number times 10^`places`, made whole. It is rounded in decimal, as a person or a spreadsheet would: 1.005 is a half,
 * though its double is a little less, and so is 1.1 × 1.15. A half goes away from zero.
 */
export function scaled(value: JsonNumber, places: number, direction: Direction, meter: Meter): bigint {
  const sure = decimalOf(value, SURE_DIGITS)
  const { digits, exponent } = sure.exponent + places < 0 && !Number.isInteger(value) ? sure : decimalOf(value)
  const shift = exponent + places
  meter.charge(ROUNDING_COST + Math.abs(shift))
  if (shift >= 0) return digits * 10n ** BigInt(shift)
  const unit = 10n ** BigInt(-shift)
  const [whole, rest] = [digits / unit, digits % unit]
  if (direction === 'round') return whole + (2n * rest) / unit
  if (direction === 'floor' && rest < 0n) return whole - 1n
  return direction === 'ceil' && rest > 0n ? whole + 1n : whole
}

function rounding(direction: Direction): CelFunction {
  return (meter, given, digits) => {
    const value = asExact(given)
    if (digits === undefined && direction !== 'round')
      return typeof value === 'bigint' ? value : Math[direction](value) + 0
    const places = digits === undefined ? 0 : asPlaces(digits)
    const whole = scaled(value, places, direction, meter)
    const result = numberFrom(
      typeof value === 'bigint' ? String(places < 0 ? whole * 10n ** BigInt(-places) : value) : `${whole}e${-places}`,
    )
    return typeof result === 'bigint' ? result : finite(result)
  }
}

const abs: CelFunction = (_, given) => {
  const value = asExact(given)
  return value < 0 ? -value : value
}

const roundings = (['round', 'floor', 'ceil', 'trunc'] as const).map((direction): Functions => {
  const apply = rounding(direction)
  return { ...bothForms(direction, [1, 2], apply), [`math.${direction}/1`]: apply, [`math.${direction}/2`]: apply }
})

export const numberFunctions: Functions = {
  ...Object.assign({}, ...roundings),
  ...bothForms('abs', [1], abs),
  'math.abs/1': abs,
  'math.sign/1': (_, value) => Math.sign(asNumber(value)),
  'math.sqrt/1': (_, value) => finite(Math.sqrt(asNumber(value))),
  'math.isFinite/1': (_, value) => Number.isFinite(asNumber(value)),
  'math.isInf/1': (_, value) => !Number.isFinite(asNumber(value)),
  'math.isNaN/1': (_, value) => Number.isNaN(asNumber(value)),
}
