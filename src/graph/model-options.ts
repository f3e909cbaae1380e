import * as z from 'zod'
import { isObject, type JsonObject, mergeJson } from '../base/json.ts'
import { record } from './fields.ts'

const ownOptions = z
  .unknown()
  .refine(isObject, "expected a map of options under the provider's name, as in { anthropic: { effort: low } }")
  .meta({ type: 'object' }) as z.ZodType<JsonObject>

export const modelOptions = z.strictObject({
  temperature: z.number().min(0).max(2).optional(),
  top_p: z.number().min(0).max(1).optional(),
  max_tokens: z.int().min(1).optional(),
  stop: z.union([z.string().min(1), z.array(z.string().min(1))], 'expected a text or a list of texts').optional(),
  seed: z.int().optional(),
  reasoning: z.enum(['none', 'low', 'medium', 'high']).optional(),
  provider: record(z.string(), ownOptions).optional(),
})

export type ModelOptions = z.infer<typeof modelOptions>

/** Later options win. */
export const mergeOptions = (...layers: (ModelOptions | undefined)[]): ModelOptions =>
  layers.reduce<JsonObject>((merged, layer) => mergeJson(merged, layer ?? {}), {})
