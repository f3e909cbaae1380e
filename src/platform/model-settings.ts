import * as z from 'zod'
import { PROVIDER_NAME, parseModels } from '../graph/fields.ts'

// The shapes of the settings `PROVIDERS` and `MODELS`.

export const baseUrl = z.url({ protocol: /^https?$/, error: 'expected a URL that starts with http:// or https://' })
export const contextTokens = z.int().min(1_000).max(2_000_000)

const endpoint = z.strictObject({
  base_url: baseUrl,
  api_key: z.string('expected the key as text').trim().optional(),
  api: z.enum(['chat', 'responses', 'anthropic'], 'expected chat, responses or anthropic').default('chat'),
})

export type NamedEndpoint = z.infer<typeof endpoint>

const NAME_HINT = "a provider's name starts with a-z and goes on with up to 31 of a-z, 0-9, _ and -"

// The names are checked first and alone. Other messages quote them, and a key may have been written as one.
export const providersSetting = z
  .record(z.string(), z.unknown())
  .refine((providers) => Object.keys(providers).every((name) => PROVIDER_NAME.test(name)), NAME_HINT)
  .pipe(z.record(z.string(), endpoint))

/** What Rondo may put in a request, and a model may refuse. */
export const FEATURES = [
  'temperature',
  'top_p',
  'max_tokens',
  'stop',
  'seed',
  'reasoning',
  'json_schema',
  'cache_control',
  'images',
  'pdfs',
] as const
export type Feature = (typeof FEATURES)[number]

const usd = z.number().min(0)
const model = z.strictObject({
  context_tokens: contextTokens.optional(),
  max_output_tokens: z.int().min(1).optional(),
  price: z
    .strictObject({ input: usd, cached_input: usd.optional(), cache_write: usd.optional(), output: usd })
    .optional(),
  unsupported: z.array(z.enum(FEATURES)).optional(),
  send_reasoning: z.boolean().optional(),
})

export type ModelEntry = z.infer<typeof model>

export const modelsSetting = z.record(z.string(), model).superRefine((models, context) => {
  for (const name of Object.keys(models))
    if (parseModels(name)?.[0] !== name)
      context.addIssue({ code: 'custom', path: [name], message: 'name one model, as provider:model' })
})
