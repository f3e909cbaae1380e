import type { Json } from '../../base/json.ts'
import { sortBy } from './collections.ts'
import { asBoolean, Fault, type Meter, toJson, type Value } from './values.ts'

type Body = (item: Json) => Value
export type Comprehension = (items: Json[], meter: Meter, first: Body, second: Body) => Value

const FAULT_COST = 100

/**
 * Evaluates `&&`, `||`, `all` or `exists`. As CEL specifies, an operand that decides the result hides errors in the
 * others, whatever their order.
 */
export function decide<T>(
  decisive: boolean,
  operands: readonly T[],
  test: (operand: T) => Value,
  meter: Meter,
): boolean {
  let fault: Fault | undefined
  for (const operand of operands) {
    try {
      if (asBoolean(test(operand)) === decisive) return decisive
    } catch (thrown) {
      if (!(thrown instanceof Fault)) throw thrown
      meter.charge(FAULT_COST)
      fault ??= thrown
    }
  }
  if (fault) throw fault
  return !decisive
}

const keep = (items: Json[], test: Body) => items.filter((item) => asBoolean(test(item)))

/** Methods whose first argument names a variable, by `.name/arity`. */
export const comprehensions: Record<string, Comprehension> = {
  '.all/2': (items, meter, test) => decide(false, items, test, meter),
  '.exists/2': (items, meter, test) => decide(true, items, test, meter),
  '.exists_one/2': (items, _, test) => keep(items, test).length === 1,
  '.filter/2': (items, _, test) => keep(items, test),
  '.map/2': (items, _, transform) => items.map((item) => toJson(transform(item))),
  '.map/3': (items, _, test, transform) => keep(items, test).map((item) => toJson(transform(item))),
  '.sortBy/2': sortBy,
}
