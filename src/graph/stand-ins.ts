import { canonicalNumber, compareNumbers, isBeyondSafe, type JsonNumber } from '../base/integers.ts'
import type { Issue, Path } from '../base/issue.ts'
import { holdsBigint, type Json, mapNumbers } from '../base/json.ts'

// The JSON Schema validator knows only doubles. So each large integer in a schema and a value is given a double of its
// own, close to it and in the same order. Types, bounds, `enum`, `const` and `uniqueItems` then depend on every digit.

type Validator<Source> = { source: Source; problems(value: Json, root: Path): Issue[] }

/** The least double above a large one. */
function nextUp(value: number): number {
  const view = new DataView(new ArrayBuffer(8))
  view.setFloat64(0, value)
  view.setBigInt64(0, view.getBigInt64(0) + (value > 0 ? 1n : -1n))
  return view.getFloat64(0)
}

/** Keyed by canonical text, under which 1e21 and its digits in full are one number. */
function largeNumbersIn(value: Json): Map<string, JsonNumber> {
  const found = new Map<string, JsonNumber>()
  mapNumbers(value, (number) => isBeyondSafe(number) && found.set(canonicalNumber(number), number))
  return found
}

/** What is wrong with a value, where it or its schema holds a bigint. */
export function problemsOfLargeIntegers<Source extends Json>(
  schema: Validator<Source>,
  value: Json,
  root: Path,
  compile: (source: Source) => Validator<Source>,
): Issue[] {
  const inSchema = largeNumbersIn(schema.source)
  const numbers = [...new Map([...inSchema, ...largeNumbersIn(value)])].sort(([, a], [, b]) => compareNumbers(a, b))
  const standIns = new Map<string, number>()
  const originals = new Map<string, string>()
  let previous = Number.NEGATIVE_INFINITY
  for (const [key, number] of numbers) {
    previous = Number(number) > previous ? Number(number) : nextUp(previous)
    standIns.set(key, previous)
    originals.set(String(previous), key)
  }
  const replace = <T extends Json>(part: T) =>
    mapNumbers(part, (number) => (isBeyondSafe(number) ? standIns.get(canonicalNumber(number)) : Number(number))) as T
  const validator = inSchema.size > 0 || holdsBigint(schema.source) ? compile(replace(schema.source)) : schema
  return validator.problems(replace(value), root).map((issue) => ({
    ...issue,
    message: issue.message.replace(/-?\d[\d.]*e\+\d+|-?\d{16,}/g, (text) => originals.get(text) ?? text),
  }))
}
