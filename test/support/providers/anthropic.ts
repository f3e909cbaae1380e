// Anthropic's Messages API. Members and events are from `resources/messages` in the `@anthropic-ai/sdk` package.
import { z } from 'zod'
import type { Untyped } from '../client.ts'
import { type Call, reply } from '../service.ts'
import {
  type Answer,
  checkShape,
  eventFrame,
  type Format,
  known,
  pieces,
  randomId,
  refuse,
  type Signer,
  subschemas,
} from './mock.ts'

const cached = { cache_control: z.strictObject({ type: z.literal('ephemeral'), ...known('ttl') }).optional() }
const toolId = z.string().regex(/^[a-zA-Z0-9_-]+$/)
const toolName = z.string().regex(/^[a-zA-Z0-9_-]{1,128}$/)
const text = z.strictObject({
  type: z.literal('text'),
  text: z.string().regex(/\S/, 'text content blocks must contain non-whitespace text'),
  ...cached,
})
const blocks = (...kinds: Untyped[]) =>
  z.array(z.discriminatedUnion('type', [text, ...kinds])).min(1, 'all messages must have non-empty content')
const result = z.strictObject({
  type: z.literal('tool_result'),
  tool_use_id: toolId,
  ...known('content is_error'),
  ...cached,
})
const source = (...types: string[]) =>
  z.strictObject({ type: z.literal('base64'), media_type: z.enum(types), data: z.base64() })
const image = z.strictObject({
  type: z.literal('image'),
  source: source('image/png', 'image/jpeg', 'image/gif', 'image/webp'),
  ...cached,
})
const document = z.strictObject({
  type: z.literal('document'),
  source: source('application/pdf'),
  ...known('title'),
  ...cached,
})
const use = z.strictObject({
  type: z.literal('tool_use'),
  id: toolId,
  name: toolName,
  input: z.looseObject({}),
  ...known('caller'),
  ...cached,
})
// A thinking block cannot carry a cache mark.
const thinking = z.strictObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() })

const request = z.strictObject({
  model: z.string(),
  max_tokens: z.int().min(1).max(128_000),
  stream: z.literal(true),
  system: z.array(text).optional(),
  messages: z
    .array(
      z.discriminatedUnion('role', [
        z.strictObject({ role: z.literal('user'), content: blocks(result, image, document) }),
        z.strictObject({ role: z.literal('assistant'), content: blocks(use, thinking) }),
      ]),
    )
    .min(1),
  tools: z
    .array(
      z.strictObject({
        name: toolName,
        input_schema: z.looseObject({ type: z.literal('object') }),
        ...known('description strict eager_input_streaming'),
        ...cached,
      }),
    )
    .optional(),
  thinking: z.strictObject(known('type budget_tokens display block_binding')).optional(),
  output_config: z.strictObject(known('effort format')).optional(),
  temperature: z.number().min(0).max(1).optional(),
  ...known('metadata service_tier stop_sequences tool_choice top_k top_p'),
  ...cached,
})

/** Claude 5 and later think unless told not to, and take neither a thinking budget nor sampling options. */
const isAdaptive = (model: string) => /^claude-[a-z]+-[5-9]/.test(model)
/** From 5.1, a signature also covers all that came before its block. */
const bindsThinking = (model: string) => /^claude-[a-z]+-(5-[1-9]\b|[6-9])/.test(model)

const without = (name: string, value: unknown) =>
  JSON.parse(JSON.stringify(value, (key, inner) => (key === name ? undefined : inner)))
const prompt = ({ tools, system, messages }: Untyped) => without('cache_control', [tools, system, ...messages])
const prefixOf = (body: Untyped, count?: number) => {
  const messages = body.messages
    .slice(0, count)
    .map(({ role, content }) => [role, content.filter(({ type }) => type !== 'thinking')])
  return JSON.stringify(prompt({ ...body, messages }))
}

function checkOptions({ model, thinking, max_tokens, temperature, top_p, tool_choice, output_config }: Untyped) {
  const budgeted = thinking?.type === 'enabled'
  if (isAdaptive(model)) {
    if (budgeted) refuse('"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive".')
    if (temperature !== undefined) refuse('`temperature` is deprecated for this model.')
    if (top_p !== undefined) refuse('`top_p` is deprecated for this model.')
  } else if (thinking?.type === 'adaptive') refuse('adaptive thinking is not supported on this model')
  if (temperature !== undefined && top_p !== undefined)
    refuse('`temperature` and `top_p` cannot both be specified for this model. Please use only one.')
  if (budgeted) {
    if (!(thinking.budget_tokens >= 1024))
      refuse('thinking.enabled.budget_tokens: Input should be greater than or equal to 1024')
    if (max_tokens <= thinking.budget_tokens) refuse('`max_tokens` must be greater than `thinking.budget_tokens`.')
    if ((temperature ?? 1) !== 1) refuse('`temperature` may only be set to 1 when thinking is enabled.')
    if (['any', 'tool'].includes(tool_choice?.type))
      refuse('Thinking may not be enabled when tool_choice forces tool use.')
  }
  // What the package's `transformJSONSchema` takes out of a schema, or puts in.
  for (const schema of subschemas(output_config?.format?.schema)) {
    if (schema.type === 'object' && schema.additionalProperties !== false)
      refuse("output_config.format.schema: For 'object' type, 'additionalProperties' must be explicitly set to false")
    if ('minimum' in schema || 'maximum' in schema)
      refuse("output_config.format.schema: For 'number' type, properties maximum, minimum are not supported")
  }
}

function checkTools({ tools = [], messages }: Untyped) {
  if (tools.some(({ input_schema: schema }) => schema.oneOf || schema.allOf || schema.anyOf))
    refuse('input_schema does not support oneOf, allOf, or anyOf at the top level')
  const usesIn = (message: Untyped) =>
    message?.content.flatMap((block) => (block.type === 'tool_use' ? block.id : [])) ?? []
  const all = messages.flatMap(usesIn)
  if (new Set(all).size < all.length) refuse('`tool_use` ids must be unique')
  for (const [index, { content }] of messages.entries()) {
    const uses = usesIn(messages[index - 1])
    const leading = content.slice(0, uses.length).map((block) => block.tool_use_id)
    if (uses.some((id) => !leading.includes(id)))
      refuse(
        `messages.${index - 1}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${uses}.`,
      )
    if (content.slice(uses.length).some(({ type }) => type === 'tool_result'))
      refuse(`messages.${index}: unexpected \`tool_use_id\` found in \`tool_result\` blocks.`)
  }
}

// A tool loop that lacks its thinking is not refused: the service turns thinking off for that request.
function checkThinking({ body, headers }: Call, signer: Signer) {
  const binding = body.thinking?.block_binding
  if (binding && !headers['anthropic-beta']?.includes('thinking-binding-controls-2026-08-01'))
    refuse('thinking.block_binding: Extra inputs are not permitted')
  for (const [index, { content }] of body.messages.entries()) {
    if (content.at(-1).type === 'thinking')
      refuse(`messages.${index}: The final block in an assistant message cannot be \`thinking\`.`)
    for (const block of content.filter(({ type }) => type === 'thinking')) {
      const issued = signer.verify(block.signature)
      const invalid = `messages.${index}.content.0: Invalid \`signature\` in \`thinking\` block`
      if (issued?.thinking !== block.thinking) refuse(invalid)
      // `BetaThinkingBlockBinding` in the package; the wording is from anomalyco/opencode#48637.
      if (
        bindsThinking(body.model) &&
        issued.prefix !== prefixOf(body, index) &&
        binding?.prefix_mismatch_behavior !== 'drop_block'
      )
        refuse(
          `${invalid}. The block is bound to a different conversation. Remove the block, or set \`thinking.block_binding.prefix_mismatch_behavior\` to "drop_block".`,
        )
    }
  }
}

/** Each content block as it starts, with its deltas. */
function blocksOf({ reasoning, text, calls }: Answer, body: Untyped, signer: Signer) {
  const blocks: [object, object[]][] = []
  const mode = body.thinking?.type ?? (isAdaptive(body.model) ? 'adaptive' : 'disabled')
  if (reasoning && mode !== 'disabled') {
    // By default an adaptive model's block has a signature and no text.
    const thinking = mode === 'enabled' || body.thinking?.display === 'summarized' ? reasoning : ''
    const signature = signer.sign({ thinking, prefix: prefixOf(body) })
    const deltas = pieces(thinking).map((thinking) => ({ type: 'thinking_delta', thinking }))
    blocks.push([
      { type: 'thinking', thinking: '', signature: '' },
      [...deltas, { type: 'signature_delta', signature }],
    ])
  }
  if (text) blocks.push([{ type: 'text', text: '' }, pieces(text).map((text) => ({ type: 'text_delta', text }))])
  for (const { name, input } of calls) {
    const deltas = pieces(JSON.stringify(input)).map((partial_json) => ({ type: 'input_json_delta', partial_json }))
    blocks.push([{ type: 'tool_use', id: `toolu_${randomId(24)}`, name, input: {} }, deltas])
  }
  return blocks
}

const errorOf = (type: string, message: string) => ({ type: 'error', error: { type, message } })

export const anthropic: Format = {
  path: /^\/v1\/messages$/,
  keyOf: ({ headers }) => headers['x-api-key'] ?? headers.authorization?.replace('Bearer ', ''),

  check(call, signer) {
    const { body, headers, raw } = call
    if (!headers['anthropic-version']) refuse('anthropic-version: header is required')
    checkShape(request, body, (name, path) => `${path ? `${path}.` : ''}${name}: Extra inputs are not permitted`)
    if (body.messages.at(-1).role !== 'user') refuse('This model does not support assistant message prefill.')
    const marks = raw.split('"cache_control":').length - 1
    if (marks > 4) refuse(`A maximum of 4 blocks with cache_control may be provided. Found ${marks}.`)
    checkOptions(body)
    checkTools(body)
    checkThinking(call, signer)
  },

  prompt,
  options: (body) => ({
    temperature: body.temperature,
    top_p: body.top_p,
    max_tokens: body.max_tokens,
    stop: body.stop_sequences,
    reasoning: body.output_config?.effort ?? body.thinking?.budget_tokens,
    schema: body.output_config?.format?.schema,
  }),

  respond(answer, { body }, signer) {
    const { input, cached, cacheWrite, output, reasoning } = answer.usage
    // `input_tokens` leaves out what was read from the cache or written to it.
    const usage = {
      input_tokens: input - cached - cacheWrite,
      cache_read_input_tokens: cached,
      cache_creation_input_tokens: cacheWrite,
      output_tokens: 1,
    }
    const message = {
      id: `msg_${randomId(24)}`,
      type: 'message',
      role: 'assistant',
      model: body.model,
      content: [],
      stop_reason: null,
      usage,
    }
    const stop_reason = answer.cutOff ? 'max_tokens' : answer.calls.length > 0 ? 'tool_use' : 'end_turn'
    return {
      content: [
        { type: 'message_start', message },
        { type: 'ping' },
        ...blocksOf(answer, body, signer).flatMap(([content_block, deltas], index) => [
          { type: 'content_block_start', index, content_block },
          ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
          { type: 'content_block_stop', index },
        ]),
      ].map(eventFrame),
      end: [
        {
          type: 'message_delta',
          delta: { stop_reason, stop_sequence: null },
          usage: { ...usage, output_tokens: output, output_tokens_details: { thinking_tokens: reasoning } },
        },
        { type: 'message_stop' },
      ].map(eventFrame),
      error: [eventFrame(errorOf('overloaded_error', 'Overloaded'))],
    }
  },

  errors: {
    invalid: (message, status) => reply(status, errorOf('invalid_request_error', message)),
    overflow: (tokens, window) =>
      reply(400, errorOf('invalid_request_error', `prompt is too long: ${tokens} tokens > ${window} maximum`)),
    rateLimit: () =>
      reply(
        429,
        errorOf(
          'rate_limit_error',
          'This request would exceed the rate limit for your organization of 30,000 input tokens per minute. You can reduce the prompt length or the maximum tokens requested, or try again later.',
        ),
        { 'retry-after': '1' },
      ),
    badKey: (key) => reply(401, errorOf('authentication_error', `invalid x-api-key: ${key}`)),
    outage: () => reply(529, errorOf('overloaded_error', 'Overloaded')),
  },
}
