import * as z from 'zod'
import { isNumber } from '../base/integers.ts'
import { isObject, type Json, toText } from '../base/json.ts'
import { LIMITS } from '../base/limits.ts'
import { record } from './fields.ts'

/** Short strings by name, by which runs are found and their usage is summed. */
export type Labels = Record<string, string>

export const labelName = z
  .string()
  .regex(/^[A-Za-z][\w.-]{0,63}$/, 'a label is named with a letter and then up to 63 letters, digits, ".", "_" and "-"')

export const labelValue = z
  .string('a label is text. Put it in quote marks')
  .min(1, 'cannot be empty')
  .max(LIMITS.labelLength, `is longer than the limit of ${LIMITS.labelLength} characters`)
  .refine((value) => value.isWellFormed() && !/\p{Cc}/u.test(value), 'cannot hold control characters')

const upToLimit = <Value extends z.ZodType>(value: Value) =>
  record(labelName, value).refine(
    (all) => Object.keys(all).length <= LIMITS.labels,
    `a run has at most ${LIMITS.labels} labels`,
  )

/** Labels as a caller sends them. */
export const labels = upToLimit(labelValue)

/** Labels as a definition has them, where each may be an expression. */
export const labelTemplates = upToLimit(
  z.union([z.string(), z.number(), z.boolean()], 'expected text or an expression'),
)

/** Makes text of the numbers and booleans that expressions gave, and leaves out each label that is null or empty. */
export function asLabels(evaluated: Json): Json {
  if (!isObject(evaluated)) return evaluated
  const present = Object.entries(evaluated).filter(([, value]) => value !== null && value !== '')
  const asText = (value: Json) => (isNumber(value) || typeof value === 'boolean' ? toText(value) : value)
  return Object.fromEntries(present.map(([name, value]) => [name, asText(value)]))
}
