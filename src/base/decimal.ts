import type { JsonNumber } from './integers.ts'

/** A number as people write it: `digits` × 10^`exponent`. */
export interface Decimal {
  digits: bigint
  exponent: number
}

/** The number's shortest digits, or a double's first `significant` ones. */
export function decimalOf(value: JsonNumber, significant?: number): Decimal {
  if (typeof value === 'bigint') return { digits: value, exponent: 0 }
  const [mantissa = '', power] = value.toExponential(significant && significant - 1).split('e')
  const [whole, fraction = ''] = mantissa.split('.')
  return { digits: BigInt(whole + fraction), exponent: Number(power) - fraction.length }
}
