import * as z from 'zod'
import type { SuppliedChat } from '../../engine/supplied-chat.ts'
import { callerId } from '../../graph/fields.ts'
import { modelOptions } from '../../graph/model-options.ts'
import { message, readMessages } from './messages.ts'

/** A member that is refused unless it is left out, or has a value that asks for nothing. */
const refused = (reason: string, isHarmless: (value: unknown) => boolean = () => false) =>
  z
    .unknown()
    .refine((value) => value === null || isHarmless(value), reason)
    .optional()

const isEmpty = (value: unknown) => Array.isArray(value) && value.length === 0
const OWN_TOOLS = "a caller's own tools are not supported. Give the role its tools, and Rondo calls them"
const ONLY_TEXT = 'the answer can only be text'

const toolChoice = z.enum(['auto', 'none'], 'can only be "auto" or "none", which apply to the role\'s tools').nullish()
const { temperature, top_p, max_tokens, seed } = modelOptions.shape

const EFFORTS = {
  none: 'none',
  minimal: 'low',
  low: 'low',
  medium: 'medium',
  high: 'high',
  xhigh: 'high',
  max: 'high',
} as const

// Other members are ignored, since front ends send many of their own.
export const completionRequest = z.object({
  model: z.string().max(64),
  messages: z.array(message).min(1),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  user: callerId.or(z.literal('')).nullish(),
  temperature: temperature.nullable(),
  top_p: top_p.nullable(),
  max_tokens: max_tokens.nullable(),
  max_completion_tokens: max_tokens.nullable(),
  seed: seed.nullable(),
  stop: z.union([z.string(), z.array(z.string())], 'expected a text or a list of texts').nullish(),
  reasoning_effort: z.enum(Object.keys(EFFORTS) as (keyof typeof EFFORTS)[]).nullish(),
  tools: refused(OWN_TOOLS, isEmpty),
  functions: refused(OWN_TOOLS, isEmpty),
  tool_choice: toolChoice,
  function_call: toolChoice,
  web_search_options: refused('is not supported. Give the role a tool that searches'),
  n: refused('can only be 1. Send a request for each answer', (n) => n === 1),
  logprobs: refused('is not supported', (isWanted) => isWanted === false),
  audio: refused(ONLY_TEXT),
  modalities: z.array(z.literal('text', ONLY_TEXT)).nullish(),
  response_format: z
    .object({ type: z.literal('text', 'can only be "text". For JSON, run a workflow whose agent has a schema') })
    .nullish(),
})

export type CompletionRequest = z.infer<typeof completionRequest>

export function toSuppliedChat(request: CompletionRequest): SuppliedChat {
  const stop = [request.stop ?? []].flat().filter(Boolean)
  const options = {
    temperature: request.temperature,
    top_p: request.top_p,
    max_tokens: request.max_completion_tokens ?? request.max_tokens,
    seed: request.seed,
    stop: stop.length > 0 ? stop : null,
    reasoning: request.reasoning_effort && EFFORTS[request.reasoning_effort],
  }
  return {
    role: request.model,
    ...readMessages(request.messages),
    model_options: Object.fromEntries(Object.entries(options).filter(([, value]) => (value ?? null) !== null)),
    may_call_tools: (request.tool_choice ?? request.function_call) !== 'none',
  }
}
