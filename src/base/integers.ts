// A double cannot tell neighbouring integers apart beyond 2^53, and services use such integers as ids. An integer is
// held as a bigint exactly when a double would be written with other characters. So each JSON text has one value, and a
// value is the same after it has been stored and read.

export type JsonNumber = number | bigint

export const isNumber = (value: unknown): value is JsonNumber => typeof value === 'number' || typeof value === 'bigint'

/** Whether a number is beyond the integers that a double tells apart. */
export const isBeyondSafe = (value: JsonNumber): boolean =>
  value > Number.MAX_SAFE_INTEGER || value < Number.MIN_SAFE_INTEGER

/** Like `Number`, but a large integer keeps its digits. One too large for any double is Infinity, which is no JSON. */
export function numberFrom(text: string): JsonNumber {
  const nearest = Number(text)
  if (!isBeyondSafe(nearest) || !Number.isFinite(nearest) || !/^\s*[-+]?\d+\s*$/.test(text)) return nearest
  const exact = BigInt(text)
  return String(exact) === String(nearest) ? nearest : exact
}

/** The number as it is written. A large double stands for its shortest digits, not for its exact binary value. */
export function asWritten(value: JsonNumber): JsonNumber {
  if (typeof value === 'bigint' || !isBeyondSafe(value) || !Number.isFinite(value)) return value
  const [digits = '', exponent] = value.toExponential().split('e')
  const [whole, fraction = ''] = digits.split('.')
  return BigInt(whole + fraction.padEnd(Number(exponent), '0'))
}

/** The text of a number, which is the same for equal ones: 1e21 and its digits in full are both `1e+21`. */
export function canonicalNumber(value: JsonNumber): string {
  const mayHaveExponent = typeof value === 'bigint' && (value >= 1e21 || value <= -1e21)
  return String(mayHaveExponent && asWritten(Number(value)) === value ? Number(value) : value)
}

/** Negative, zero or positive, as for sorting. Every digit counts. */
export function compareNumbers(left: JsonNumber, right: JsonNumber): number {
  if (typeof left === typeof right) return left < right ? -1 : Number(left > right)
  // Only where both round to the same double is it worth writing out the double's digits.
  return Number(left) - Number(right) || Number(BigInt(asWritten(left)) - BigInt(asWritten(right)))
}
