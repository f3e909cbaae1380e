// Chat Completions, as three kinds of server speak it. Members are from `resources/chat` in the `openai` package.
import { z } from 'zod'
import type { Untyped } from '../client.ts'
import { reply } from '../service.ts'
import { type Answer, checkShape, dataFrame, type Format, known, pieces, randomId, refuse, type Usage } from './mock.ts'
import {
  bearerOf,
  checkJsonIsMentioned,
  checkSchema,
  functionName,
  isReasoningModel,
  openaiError,
  openaiErrors,
  refuseParameters,
} from './openai.ts'

const text = z.union([z.string(), z.array(z.strictObject({ type: z.literal('text'), text: z.string() })).min(1)])
const toolCall = z.strictObject({
  id: z.string().min(1),
  type: z.literal('function'),
  function: z.strictObject({ name: functionName, arguments: z.string() }),
})
const withFiles = z.array(
  z.union([
    z.strictObject({ type: z.literal('text'), text: z.string() }),
    z.strictObject({
      type: z.literal('image_url'),
      image_url: z.strictObject({ url: z.string().startsWith('data:image/') }),
    }),
    z.strictObject({
      type: z.literal('file'),
      file: z.strictObject({ filename: z.string(), file_data: z.string().startsWith('data:application/pdf;base64,') }),
    }),
  ]),
)
const messages = (assistantMembers = {}, userContent: z.ZodType = text) =>
  z.array(
    z.discriminatedUnion('role', [
      z.strictObject({ role: z.literal('system'), content: text }),
      z.strictObject({ role: z.literal('user'), content: userContent }),
      z.strictObject({
        role: z.literal('assistant'),
        content: text.nullish(),
        tool_calls: z.array(toolCall).min(1).optional(),
        ...assistantMembers,
      }),
      z.strictObject({ role: z.literal('tool'), content: text, tool_call_id: z.string() }),
    ]),
  )
const request = z.strictObject({
  model: z.string(),
  messages: z.array(z.unknown()).min(1),
  stream: z.literal(true),
  stop: z.union([z.string(), z.array(z.string()).max(4)]).optional(),
  tools: z
    .array(
      z.strictObject({
        type: z.literal('function'),
        function: z.strictObject({ name: functionName, ...known('description parameters strict') }),
      }),
    )
    .min(1)
    .optional(),
  ...known(
    'frequency_penalty max_completion_tokens max_tokens metadata parallel_tool_calls presence_penalty prompt_cache_key',
  ),
  ...known(
    'reasoning_effort response_format seed service_tier store stream_options temperature tool_choice top_p user',
  ),
})

/** Each tool call must be answered at once, by its id. */
export function checkPairing(messages: Untyped[]) {
  let open: string[] = []
  for (const { role, tool_call_id: id, tool_calls = [] } of [...messages, {}]) {
    if (role === 'tool') {
      if (!open.includes(id))
        refuse("Messages with role 'tool' must be a response to a preceding message with 'tool_calls'")
      open = open.filter((other) => other !== id)
    } else if (open.length > 0)
      refuse(
        "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.",
      )
    else open = tool_calls.map((call) => call.id)
  }
}

export const callDeltas = ({ calls }: Answer, idOf: (name: string, index: number) => string) =>
  calls.flatMap(({ name, input }, index) => [
    { tool_calls: [{ index, id: idOf(name, index), type: 'function', function: { name, arguments: '' } }] },
    ...pieces(JSON.stringify(input)).map((json) => ({ tool_calls: [{ index, function: { arguments: json } }] })),
  ])

export const finishOf = ({ cutOff, calls }: Answer) => (cutOff ? 'length' : calls.length > 0 ? 'tool_calls' : 'stop')

export const usageOf = ({ input, cached, output, reasoning }: Usage) => ({
  prompt_tokens: input,
  completion_tokens: output,
  total_tokens: input + output,
  prompt_tokens_details: { cached_tokens: cached },
  completion_tokens_details: { reasoning_tokens: reasoning },
})

export const chatOptions = (body: Untyped) => ({
  temperature: body.temperature,
  top_p: body.top_p,
  max_tokens: body.max_completion_tokens ?? body.max_tokens,
  stop: body.stop,
  seed: body.seed,
  reasoning: body.reasoning_effort,
  schema: body.response_format?.json_schema?.schema,
})

type Flavour = Pick<Format, 'reservesOutput'> & {
  check(body: Untyped): void
  /** The deltas before any tool calls. */
  deltas(answer: Answer): object[]
  callId(name: string, index: number): string
  overflow: Format['errors']['overflow']
}

const chatFormat = (flavour: Flavour): Format => ({
  path: /^\/v1\/chat\/completions$/,
  keyOf: bearerOf,
  reservesOutput: flavour.reservesOutput,

  check({ body }) {
    checkShape(request, body, (name) => `Unrecognized request argument supplied: ${name}`)
    flavour.check(body)
    checkPairing(body.messages)
    if (body.messages.some(({ content, tool_calls }) => content == null && !tool_calls))
      refuse('Invalid assistant message: content or tool_calls must be set')
    if (body.tool_choice && !body.tools) refuse("'tool_choice' is only allowed when 'tools' are specified.")
    if (body.response_format?.type === 'json_object') checkJsonIsMentioned(body.messages)
  },

  prompt: ({ tools, messages }) => [tools, ...messages],
  options: chatOptions,

  respond(answer, { body }) {
    const head = { id: `chatcmpl-${randomId(24)}`, object: 'chat.completion.chunk', created: 1, model: body.model }
    const chunk = (delta: object, finish_reason: string | null = null) =>
      dataFrame({ ...head, choices: [{ index: 0, delta, finish_reason }] })
    const deltas = [
      { role: 'assistant', content: '' },
      ...flavour.deltas(answer),
      ...callDeltas(answer, flavour.callId),
    ]
    const usage = body.stream_options?.include_usage
      ? [dataFrame({ ...head, choices: [], usage: usageOf(answer.usage) })]
      : []
    return {
      content: deltas.map((delta) => chunk(delta)),
      end: [chunk({}, finishOf(answer)), ...usage, 'data: [DONE]\n\n'],
      error: [
        dataFrame({
          error: {
            message: 'The server had an error while processing your request.',
            type: 'server_error',
            param: null,
            code: null,
          },
        }),
      ],
    }
  },

  errors: { ...openaiErrors, overflow: flavour.overflow },
})

const contentDeltas = (text: string) => pieces(text).map((content) => ({ content }))
const unknownMember = (name: string, path: string) => `'messages.${path}' : property '${name}' is unsupported`

/** OpenAI itself, which shows no reasoning in this API. */
export const openaiChat = chatFormat({
  reservesOutput: true,
  check(body) {
    checkShape(messages({}, text.or(withFiles.min(1))), body.messages, unknownMember)
    refuseParameters(
      body,
      isReasoningModel(body.model) ? ['max_tokens', 'temperature', 'top_p', 'stop'] : ['reasoning_effort'],
    )
    for (const { id } of body.messages.flatMap(({ tool_calls = [] }) => tool_calls))
      if (id.length > 40)
        refuse("Invalid 'tool_calls[0].id': string too long. Expected a string with maximum length 40.")
    for (const { function: tool } of body.tools ?? [])
      checkSchema(`function '${tool.name}'`, tool.parameters, tool.strict)
    const format = body.response_format?.json_schema
    if (format) checkSchema(`response_format '${format.name}'`, format.schema, format.strict)
  },
  deltas: ({ text }) => contentDeltas(text),
  callId: () => `call_${randomId(24)}`,
  overflow: (tokens, window) =>
    openaiError(
      400,
      `This model's maximum context length is ${window} tokens. However, your messages resulted in ${tokens} tokens. Please reduce the length of the messages.`,
      'context_length_exceeded',
    ),
})

/** DeepSeek in thinking mode: api-docs.deepseek.com/guides/thinking_mode and /guides/json_mode. */
export const deepseek = chatFormat({
  reservesOutput: true,
  check(body) {
    checkShape(messages({ reasoning_content: z.string().optional() }), body.messages, unknownMember)
    // In later turns too (FellouAI/eko#281). An empty one will do (Oaklight/llm-rosetta#356).
    if (body.messages.some(({ tool_calls, reasoning_content }) => tool_calls && reasoning_content === undefined))
      refuse('The `reasoning_content` in the thinking mode must be passed back to the API.')
    if (body.response_format?.type === 'json_schema') refuse('This response_format type is unavailable now')
  },
  deltas: ({ reasoning, text }) => [
    ...['', ...pieces(reasoning)].map((piece) => ({ content: null, reasoning_content: piece })),
    ...pieces(text).map((content) => ({ content, reasoning_content: null })),
  ],
  callId: (_name, index) => `call_0${index}_${randomId(24)}`,
  overflow: (tokens, window) =>
    openaiError(
      400,
      `This model's maximum context length is ${window} tokens. However, you requested ${tokens} tokens. Please reduce the length of the messages or completion.`,
      'invalid_request_error',
    ),
})

/** The worst of several servers: llama.cpp's errors, Mistral Nemo's chat template, and Groq's check of members. */
export const localServer = chatFormat({
  check(body) {
    checkShape(messages(), body.messages, unknownMember)
    // The template passes over tool calls and their results, so a user's message cannot follow a result.
    const spoken = body.messages
      .slice(body.messages[0].role === 'system' ? 1 : 0)
      .filter(({ role, tool_calls }) => role !== 'tool' && !tool_calls)
    if (spoken.some(({ role }, index) => role !== (index % 2 === 0 ? 'user' : 'assistant')))
      refuse(
        'After the optional system message, conversation roles must alternate user/assistant/user/assistant/...',
        500,
      )
    for (const { id } of body.messages.flatMap(({ tool_calls = [] }) => tool_calls))
      if (!/^[a-z0-9]{9}$/i.test(id)) refuse('Tool call IDs should be alphanumeric strings with length 9!', 500)
  },
  deltas({ reasoning, text, cutOff }) {
    if (!reasoning) return contentDeltas(text)
    return contentDeltas(cutOff && !text ? `<think>${reasoning}` : `<think>${reasoning}</think>\n\n${text}`)
  },
  callId: () => randomId(9),
  overflow: (tokens, window) =>
    reply(400, {
      error: {
        code: 400,
        message: `request (${tokens} tokens) exceeds the available context size (${window} tokens), try increasing it`,
        type: 'exceed_context_size_error',
        n_prompt_tokens: tokens,
        n_ctx: window,
      },
    }),
})
