// OpenAI's Responses API. Members and events are from `resources/responses` in the `openai` package.
import { z } from 'zod'
import type { Untyped } from '../client.ts'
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
  streamOf,
} from './mock.ts'
import {
  bearerOf,
  checkJsonIsMentioned,
  checkSchema,
  functionName,
  isReasoningModel,
  openaiErrors,
  refuseParameters,
} from './openai.ts'

const id = (prefix: string) => z.string().startsWith(prefix).max(64).optional()
const callId = z.string().min(1).max(64)
const FILES = [
  z.strictObject({
    type: z.literal('input_image'),
    image_url: z.string().startsWith('data:image/'),
    ...known('detail'),
  }),
  z.strictObject({
    type: z.literal('input_file'),
    filename: z.string(),
    file_data: z.string().startsWith('data:application/pdf;base64,'),
  }),
]
function content(type: string) {
  const text = z.strictObject({ type: z.literal(type), text: z.string(), ...known('annotations logprobs') })
  return z.union([z.string(), z.array(z.union([text, ...(type === 'input_text' ? FILES : [])]))])
}
const message = { type: z.literal('message').optional(), id: id('msg'), ...known('status phase') }

const item = z.discriminatedUnion('type', [
  z.strictObject({ ...message, role: z.enum(['system', 'developer', 'user', 'assistant']), content: z.unknown() }),
  z.strictObject({ type: z.literal('item_reference'), id: z.string() }),
  z.strictObject({
    type: z.literal('reasoning'),
    id: id('rs'),
    summary: z.array(z.unknown()),
    ...known('encrypted_content'),
  }),
  z.strictObject({
    type: z.literal('function_call'),
    id: id('fc'),
    call_id: callId,
    name: functionName,
    arguments: z.string(),
    ...known('status'),
  }),
  z.strictObject({ type: z.literal('function_call_output'), call_id: callId, output: content('input_text') }),
])

// There is no `seed`, `stop` or `max_tokens`.
const request = z.strictObject({
  model: z.string(),
  input: z.array(item).min(1),
  stream: z.literal(true),
  max_output_tokens: z.int().min(16).optional(),
  reasoning: z.strictObject(known('effort summary')).optional(),
  tools: z
    .array(
      z.strictObject({ type: z.literal('function'), name: functionName, ...known('description parameters strict') }),
    )
    .optional(),
  ...known(
    'include instructions metadata parallel_tool_calls prompt_cache_key prompt_cache_retention safety_identifier',
  ),
  ...known('service_tier store temperature text tool_choice top_p truncation user'),
})

const unknown = (name: string, path: string) => `Unknown parameter: '${path ? `${path}.` : ''}${name}'.`

function checkItems(input: Untyped[], signer: Signer) {
  const idsOf = (type: string) => input.filter((item) => item.type === type).map((item) => item.call_id)
  const [calls, outputs] = [idsOf('function_call'), idsOf('function_call_output')]
  for (const id of calls) if (!outputs.includes(id)) refuse(`No tool output found for function call ${id}.`)
  for (const id of outputs)
    if (!calls.includes(id)) refuse(`No tool call found for function call output with call_id ${id}.`)

  for (const [index, { type, id, role, encrypted_content: encrypted, ...item }] of input.entries()) {
    if (role) checkShape(content(role === 'assistant' ? 'output_text' : 'input_text'), item.content, unknown)
    if (id && input.findIndex((other) => other.id === id) < index) refuse(`Duplicate item found with id ${id}.`)
    // The mock stores nothing, as for an organisation with zero data retention.
    if (type === 'item_reference' || (type === 'reasoning' && !encrypted))
      refuse(`Item with id '${id}' not found. Items are not persisted when \`store\` is set to false.`, 404)
    if (type === 'reasoning') {
      const issued = signer.verify(encrypted)
      if (!issued || (id && issued.id !== id)) refuse(`The encrypted content for item ${id} could not be verified.`)
      const next = input[index + 1]
      if (next?.type !== 'function_call' && next?.role !== 'assistant')
        refuse(`Item '${id}' of type 'reasoning' was provided without its required following item.`)
    } else {
      const reasoningId = /_after_(rs_\w+)/.exec(id ?? '')?.[1]
      if (reasoningId && !input.some((other) => other.id === reasoningId))
        refuse(`Item '${id}' of type '${type}' was provided without its required 'reasoning' item: '${reasoningId}'.`)
    }
  }
}

/** Each item of the output, with the events between its `added` and its `done`. */
function outputOf({ reasoning, text, calls }: Answer, body: Untyped, signer: Signer) {
  const output: { added: object; events: object[]; done: Untyped }[] = []
  const reasoningId = reasoning && isReasoningModel(body.model) && `rs_${randomId(16)}`
  // An item's id tells `checkItems` which reasoning it came with.
  const idFor = (prefix: string) => `${prefix}_${randomId(16)}${reasoningId ? `_after_${reasoningId}` : ''}`
  if (reasoningId) {
    const added = { type: 'reasoning', id: reasoningId, summary: [] }
    const part = { type: 'summary_text', text: reasoning }
    const events = [
      { type: 'response.reasoning_summary_part.added', part: { ...part, text: '' } },
      ...pieces(reasoning).map((delta) => ({ type: 'response.reasoning_summary_text.delta', delta })),
      { type: 'response.reasoning_summary_text.done', text: reasoning },
      { type: 'response.reasoning_summary_part.done', part },
    ].map((event) => ({ ...event, summary_index: 0 }))
    // The summary and the encrypted reasoning each come only if asked for.
    const encrypted = body.include?.includes('reasoning.encrypted_content') && { encrypted_content: signer.sign(added) }
    const shown = body.reasoning?.summary
    output.push({ added, events: shown ? events : [], done: { ...added, summary: shown ? [part] : [], ...encrypted } })
  }
  if (text) {
    const added = { type: 'message', id: idFor('msg'), role: 'assistant', status: 'in_progress', content: [] }
    const part = { type: 'output_text', text, annotations: [] }
    const events = [
      { type: 'response.content_part.added', part: { ...part, text: '' } },
      ...pieces(text).map((delta) => ({ type: 'response.output_text.delta', delta, logprobs: [] })),
      { type: 'response.output_text.done', text, logprobs: [] },
      { type: 'response.content_part.done', part },
    ].map((event) => ({ ...event, content_index: 0 }))
    output.push({ added, events, done: { ...added, status: 'completed', content: [part] } })
  }
  for (const { name, input } of calls) {
    const added = {
      type: 'function_call',
      id: idFor('fc'),
      call_id: `call_${randomId(24)}`,
      name,
      arguments: '',
      status: 'in_progress',
    }
    const json = JSON.stringify(input)
    const events = [
      ...pieces(json).map((delta) => ({ type: 'response.function_call_arguments.delta', delta })),
      { type: 'response.function_call_arguments.done', name, arguments: json },
    ]
    output.push({ added, events, done: { ...added, status: 'completed', arguments: json } })
  }
  return output
}

const frames = (events: object[], first = 0) =>
  events.map((event, index) => eventFrame({ ...event, sequence_number: first + index }))

const responseOf = (model: string) => ({
  id: `resp_${randomId(24)}`,
  object: 'response',
  created_at: 1,
  model,
  status: 'in_progress',
  output: [],
  error: null,
  incomplete_details: null,
  usage: null,
})

// The service nests the error, though the package's type has it flat (the-open-agent/openagent#2344).
const failure = (response: object, type: string, code: string, message: string) => [
  { type: 'error', error: { type, code, message, param: null } },
  { type: 'response.failed', response: { ...response, status: 'failed', error: { code, message } } },
]

export const responses: Format = {
  path: /^\/v1\/responses$/,
  keyOf: bearerOf,

  check({ body }, signer) {
    checkShape(request, body, unknown)
    if (!isReasoningModel(body.model))
      refuseParameters({ 'reasoning.effort': body.reasoning?.effort }, ['reasoning.effort'])
    else if (body.reasoning?.effort !== 'none') refuseParameters(body, ['temperature', 'top_p'])
    for (const { name, parameters, strict } of body.tools ?? []) checkSchema(`function '${name}'`, parameters, strict)
    const format = body.text?.format
    if (format?.type === 'json_schema') checkSchema(`response_format '${format.name}'`, format.schema, format.strict)
    if (format?.type === 'json_object') checkJsonIsMentioned(body.input)
    checkItems(body.input, signer)
  },

  prompt: ({ tools, instructions, input }) => [tools, instructions, ...input],
  options: ({ temperature, top_p, max_output_tokens, reasoning, text }) => ({
    temperature,
    top_p,
    max_tokens: max_output_tokens,
    reasoning: reasoning?.effort,
    schema: text?.format?.schema,
  }),

  respond(answer, { body }, signer) {
    const response = responseOf(body.model)
    const output = outputOf(answer, body, signer)
    const events = [
      { type: 'response.created', response },
      { type: 'response.in_progress', response },
      ...output.flatMap(({ added, events, done }, output_index) => [
        { type: 'response.output_item.added', output_index, item: added },
        ...events.map((event) => ({ ...event, output_index, item_id: done.id })),
        { type: 'response.output_item.done', output_index, item: done },
      ]),
    ]
    const { usage, cutOff } = answer
    const status = cutOff ? 'incomplete' : 'completed'
    const whole = {
      ...response,
      status,
      output: output.map(({ done }) => done),
      incomplete_details: cutOff ? { reason: 'max_output_tokens' } : null,
      usage: {
        input_tokens: usage.input,
        input_tokens_details: { cached_tokens: usage.cached },
        output_tokens: usage.output,
        output_tokens_details: { reasoning_tokens: usage.reasoning },
        total_tokens: usage.input + usage.output,
      },
    }
    return {
      content: frames(events),
      end: frames([{ type: `response.${status}`, response: whole }], events.length),
      error: frames(
        failure(response, 'server_error', 'server_error', 'An error occurred while processing your request.'),
        events.length,
      ),
    }
  },

  errors: {
    ...openaiErrors,
    // It comes inside a stream with status 200, and gives no numbers (maximhq/bifrost#4413).
    overflow() {
      const response = responseOf('gpt-5')
      const message = 'Your input exceeds the context window of this model. Please adjust your input and try again.'
      const failed = failure(response, 'invalid_request_error', 'context_length_exceeded', message)
      return streamOf(frames([{ type: 'response.created', response }, ...failed]))
    },
  },
}
