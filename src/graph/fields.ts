import * as z from 'zod'
import { DURATION_HINT, parseDurationMs } from '../base/duration.ts'
import { quote } from '../base/issue.ts'
import { isObject, type Json } from '../base/json.ts'
import type { JsonSchema } from './schema.ts'

const CEL_KEYWORDS = new Set(
  'true false null in as break const continue else for function if import let loop package namespace return var void while'.split(
    ' ',
  ),
)

export const identifier = z
  .string()
  .regex(/^[a-z][a-z0-9_]{0,63}$/, 'a name starts with a-z and goes on with up to 63 of a-z, 0-9 and _')
  .refine((name) => !CEL_KEYWORDS.has(name), 'this name is a CEL keyword. Choose another')

export const catalogName = z
  .string()
  .regex(/^[a-z][a-z0-9_-]{0,63}$/, 'a name starts with a-z and goes on with up to 63 of a-z, 0-9, _ and -')

/** Any JSON, passed through untouched. What is parsed here has already been checked to be JSON. */
export const json = z.unknown().refine((value) => value !== undefined, 'is required') as z.ZodType<Json>

export const jsonSchema = z
  .unknown()
  .refine((value) => isObject(value) || typeof value === 'boolean', 'expected a JSON Schema, such as { type: object }')
  .meta({ type: ['object', 'boolean'] }) as z.ZodType<JsonSchema>

export const expression = z.union([z.string(), z.boolean(), z.number()], 'expected an expression: quote this value')

export const duration = z.string(DURATION_HINT).refine((text) => parseDurationMs(text) !== undefined, DURATION_HINT)

export const durationOrExpression = z
  .string(DURATION_HINT)
  .refine((text) => text.includes('${') || parseDurationMs(text) !== undefined, DURATION_HINT)

export const names = z.union([z.string(), z.array(z.string()).min(1)], 'expected a name or a list of names')

export const MODEL_HINT = 'write provider:model, such as openai:gpt-5.6, or several with commas between'

export const PROVIDER_NAME = /^[a-z][a-z0-9_-]{0,31}$/
export const providerNameOf = (model: string): string => model.split(':', 1)[0] ?? ''

export const unknownProvider = (name: string, known: readonly string[]): string =>
  `no provider ${quote(name)}. There are ${known.join(', ')}. Add others to the setting PROVIDERS`

/** The models of a failover list, or undefined if it is not one. */
export function parseModels(text: unknown): string[] | undefined {
  const models = typeof text === 'string' && text.length <= 1_000 ? text.split(',').map((model) => model.trim()) : ['']
  return models.every((model) => PROVIDER_NAME.test(providerNameOf(model)) && /^[^:]+:[!-~]+$/.test(model))
    ? models
    : undefined
}

export const modelChoice = z.string().refine(parseModels, MODEL_HINT)
export const modelOrExpression = z.string().refine((text) => text.includes('${') || parseModels(text), MODEL_HINT)

const scope = z.enum(['conversation', 'user']).optional()
export const memoryUse = z.strictObject({
  read: z.strictObject({ query: z.string(), limit: z.int().min(1).max(50).optional(), scope }).optional(),
  write: z.strictObject({ text: z.string(), scope }).optional(),
})

export const toolBudget = z.int().min(0).max(1000)

export const positive = z.int().min(1)

/** A map whose keys the author chooses. It refuses `__proto__`, which Zod alone would drop silently. */
export const record = <Value extends z.ZodType>(key: z.ZodString, value: Value) =>
  z.preprocess(
    (written, context) => {
      if (isObject(written) && Object.hasOwn(written, '__proto__'))
        context.addIssue({ code: 'custom', path: ['__proto__'], message: 'cannot be a key here. Choose another' })
      return written
    },
    z.record(key, value),
  )

export const listOf = (value: string | string[] | undefined): string[] => (value === undefined ? [] : [value].flat())

/** The keys that every definition has, and `$schema`, which editors read. */
export const heading = { $schema: z.string().optional(), name: catalogName, description: z.string().optional() }

/** An id that the caller chooses. It must be usable as one segment of a URL's path. */
export const callerId = z
  .string()
  .min(1)
  .max(256)
  .refine((id) => id.isWellFormed() && !/\p{Cc}|^\.\.?$/u.test(id), 'cannot hold control characters, or be "." or ".."')
