import type * as z from 'zod'
import { Failure } from '../base/failure.ts'
import { formatIssue, type Path, quote, Report, suggest } from '../base/issue.ts'
import { isObject, typeName } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'

export interface Flaw {
  path: Path
  message: string
  unknownKey: boolean
}

const KINDS: Record<string, string> = { object: 'a map', record: 'a map', array: 'a list', int: 'a whole number' }

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys') {
    // The message is used to pass the known keys to `flawsOf`, which suggests the closest.
    const { inst } = issue
    return inst && 'shape' in inst ? Object.keys(inst.shape as object).join() : ''
  }
  if (issue.input === undefined) return 'is required'
  if (issue.code === 'invalid_type') {
    if (typeof issue.input === 'bigint' && /^(number|int)$/.test(issue.expected)) return 'is too large a number'
    const expected = `expected ${KINDS[issue.expected] ?? `a ${issue.expected}`}`
    if (issue.input === null) return `${expected}, but it is empty. Fill it in, or remove it`
    const isUnquoted = issue.expected === 'string' && typeof issue.input !== 'object'
    return `${expected}, got ${typeName(issue.input)}${isUnquoted ? ': quote this value' : ''}`
  }
  if (issue.code === 'too_small') {
    if (issue.origin === 'array' || issue.origin === 'string') return 'cannot be empty'
    return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`
  }
  if (issue.code === 'too_big')
    return `must be at most ${issue.maximum}${issue.origin === 'string' ? ' characters' : ''}`
  if (issue.code === 'invalid_value') {
    return `cannot be ${quote(String(stringifyJson(issue.input)).replaceAll('"', ''))}. Use one of: ${issue.values.join(', ')}`
  }
  return undefined
}

function flawsOf(issue: z.core.$ZodIssue, parent: Path): Flaw[] {
  const path = [...parent, ...issue.path.map((part) => (typeof part === 'number' ? part : String(part)))]
  if (issue.code === 'unrecognized_keys') {
    const known = issue.message.split(',').filter(Boolean)
    return issue.keys.slice(0, 50).map((key) => ({
      path: [...path, key],
      message: `unknown key ${quote(key)}. ${suggest(key, known)}`,
      unknownKey: true,
    }))
  }
  if (issue.code === 'invalid_key') return issue.issues.flatMap((inner) => flawsOf(inner, path))
  if (issue.code === 'invalid_union') {
    // Where only one alternative has the right type, its complaints are the useful ones.
    const wrongKind = (inner: z.core.$ZodIssue) =>
      inner.path.length === 0 && (inner.code === 'invalid_type' || inner.code === 'invalid_value')
    const [only, ...others] = issue.errors.filter((issues) => !issues.some(wrongKind))
    if (only && others.length === 0) return only.flatMap((inner) => flawsOf(inner, path))
  }
  return [{ path, message: issue.message, unknownKey: false }]
}

/** Parses a value, and reports its errors in the terms of the definition rather than Zod's. */
export function parseShape<T>(
  schema: z.ZodType<T>,
  value: unknown,
  report: Report,
  at: Path = [],
): { data?: T; flaws: Flaw[] } {
  const result = schema.safeParse(value, { error: explain })
  const flaws = result.error?.issues.slice(0, 200).flatMap((issue) => flawsOf(issue, [])) ?? []
  for (const { path, message } of flaws) report.error([...at, ...path], message)
  return { data: result.data, flaws }
}

/** Like `parseShape`, but returns what is left without the faulty parts, so that their neighbours can be checked too. */
export function salvage<T>(
  schema: z.ZodType<T>,
  value: unknown,
  report: Report,
  at: Path = [],
): { data?: T; whole: boolean } {
  let { data, flaws } = parseShape(schema, value, report, at)
  const whole = flaws.length === 0
  let rest = value
  // Dropping a required key makes the enclosing map invalid, so the next round drops that map.
  for (let round = 0; data === undefined && round < 4; round++) {
    rest = without(
      rest,
      flaws.map(({ path }) => path),
    )
    ;({ data, flaws } = parseShape(schema, rest, new Report()))
  }
  return { data, whole }
}

/** A copy of the value without the keys at `paths`. A path into a list removes the whole list, so no index shifts. */
function without(value: unknown, paths: Path[]): unknown {
  if (!isObject(value) || paths.some(([key]) => key === undefined || !Object.hasOwn(value, key))) return undefined
  const byKey = Map.groupBy(paths, ([key]) => String(key))
  const members = Object.entries(value).map(([key, member]) => {
    const deeper = byKey.get(key)?.map((path) => path.slice(1))
    return [key, deeper ? without(member, deeper) : member] as const
  })
  return Object.fromEntries(members.filter(([, member]) => member !== undefined))
}

/** Parses what a caller sent. Throws a `Failure` that lists what is wrong with it. */
export function validate<T>(schema: z.ZodType<T>, value: unknown): T {
  const report = new Report()
  const { data } = parseShape(schema, value, report)
  if (data !== undefined) return data
  const { errors } = report
  throw new Failure('invalid_request', errors.slice(0, 3).map(formatIssue).join('; '), { details: { errors } })
}
