import type { JsonNumber } from '../../base/integers.ts'
import { isNumber } from '../../base/integers.ts'
import { isObject, type Json, typeName } from '../../base/json.ts'
import { exceeded, formatCount, LIMITS } from '../../base/limits.ts'

/** JSON, or something that lives only inside an expression: an optional, a type, a time or bytes. */
export type Value = Json | object

export type CelFunction = (meter: Meter, first: Value, ...rest: Value[]) => Value

export class Optional {
  static readonly none = new Optional(undefined)
  readonly value: Value | undefined

  constructor(value: Value | undefined) {
    this.value = value
  }
}

export class Type {
  readonly name: string

  constructor(name: string) {
    this.name = name
  }
}

/** A CEL error, which `||`, `&&`, `all` and `exists` may absorb. Not an `Error`: a stack trace would cost too much. */
export class Fault {
  readonly message: string

  constructor(message: string) {
    this.message = message
  }
}

/**
 * Limits an expression by counting its work, because a Worker's clock does not advance during synchronous code. Running
 * out throws a `Failure`, not a `Fault`, so `||` and `&&` cannot hide it.
 */
export class Meter {
  spent = 0

  get remaining(): number {
    return LIMITS.expressionWork - this.spent
  }

  charge(units: number): void {
    this.spent += units
    if (this.spent <= LIMITS.expressionWork) return
    const max = LIMITS.expressionWork
    throw exceeded(
      'expression_work',
      max,
      `the expression did more than the work limit of ${formatCount(max)} operations`,
    )
  }

  chargeText(length: number): void {
    this.charge(length / 4)
  }
}

export const isForeign = (value: Value): boolean =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !isObject(value)

/** What a value becomes when it leaves the expression or enters a list or map, which hold only JSON. */
export function toJson(value: Value): Json {
  if (!isForeign(value)) return value as Json
  if (value instanceof Optional) return toJson(value.value ?? null)
  if (value instanceof Date) return value.toISOString()
  if (value instanceof Type) return value.name
  if (value instanceof Uint8Array)
    throw new Fault('bytes are not JSON; convert them with string(), .hex() or .base64()')
  return String(value)
}

function expect<T extends Value>(kind: string, holds: (value: Value) => value is T) {
  return (value: Value | undefined): T => {
    if (value !== undefined && holds(value)) return value
    throw new Fault(`expected ${kind}, got ${value instanceof Optional ? 'an optional' : typeName(value)}`)
  }
}

export const asBoolean = expect('a boolean', (value) => typeof value === 'boolean')
const asExactNumber = expect('a number', isNumber)
/** The nearest double, which is what arithmetic works on. */
export const asNumber = (value: Value | undefined): number => Number(asExactNumber(value))
const asWhole = expect(
  'a whole number',
  (value): value is JsonNumber => isNumber(value) && Number.isInteger(Number(value)),
)
export const asInteger = (value: Value | undefined): number => Number(asWhole(value))
export const asString = expect('a string', (value) => typeof value === 'string')
export const asList = expect('a list', (value): value is Json[] => Array.isArray(value))
export const asMap = expect('a map', isObject)
export const asOptional = expect('an optional (write .? for the field before it)', (value) => value instanceof Optional)

/** Charges for a walk over a list, and returns it. */
export function walk(meter: Meter, value: Value): Json[] {
  const list = asList(value)
  meter.charge(list.length)
  return list
}

export function finite(result: number): number {
  if (!Number.isFinite(result)) throw new Fault('the result is not a finite number')
  // Adding zero turns -0 into 0, which is how it would be stored.
  return result + 0
}
