// Workers AI, with the quirks of several of its models. `workers-ai-worker.ts` posts each call of the binding here as
// `{ model, inputs }`, and throws the text of an error. Members are from `@cloudflare/workers-types`.
import { z } from 'zod'
import { reply } from '../service.ts'
import { callDeltas, chatOptions, checkPairing, finishOf, usageOf } from './chat.ts'
import { type Answer, checkShape, dataFrame, type Format, known, pieces, refuse } from './mock.ts'

const inputs = z.strictObject({
  // Content may not be null, even beside tool calls.
  messages: z
    .array(
      z.strictObject({ role: z.string(), content: z.string(), ...known('name reasoning tool_call_id tool_calls') }),
    )
    .min(1),
  max_tokens: z.int().min(1).optional(),
  ...known(
    'chat_template_kwargs frequency_penalty presence_penalty reasoning_effort repetition_penalty response_format',
  ),
  ...known('seed stop stream temperature tool_choice tools top_k top_p'),
})

const DEFAULT_MAX_TOKENS = 256

function limited(answer: Answer, maxTokens = DEFAULT_MAX_TOKENS): Answer {
  return answer.text.length > maxTokens * 4
    ? { ...answer, text: answer.text.slice(0, maxTokens * 4), cutOff: true }
    : answer
}

/** In JSON mode, `response` is the parsed value. */
function parsed(text: string) {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export const workersAi: Format = {
  path: /^\/$/,
  reservesOutput: true,

  check({ body }) {
    checkShape(inputs, body.inputs, (name, path) => `Additional property '${name}' at '/${path}' not allowed`)
    checkPairing(body.inputs.messages)
    // The rule is from developers.cloudflare.com/workers-ai/features/json-mode, which does not give the error.
    if (body.inputs.response_format && body.inputs.stream) refuse("JSON Mode currently doesn't support streaming")
  },

  prompt: ({ inputs }) => [inputs.tools, ...inputs.messages],
  options: ({ inputs }) => ({ ...chatOptions(inputs), schema: inputs.response_format?.json_schema }),

  respond(scripted, { body: { inputs } }) {
    const answer = limited(scripted, inputs.max_tokens)
    const { completion_tokens_details: _, ...usage } = usageOf(answer.usage)
    if (!inputs.stream) {
      const response = inputs.response_format ? parsed(answer.text) : answer.text
      if (response === undefined) return reply(500, "5024: JSON Mode couldn't be met")
      const tool_calls = answer.calls.map(({ name, input }) => ({ name, arguments: input }))
      return reply(200, { response, tool_calls, usage })
    }
    // A token comes both as `response` and in `choices` (cloudflare/ai#615).
    const chunk = (delta: { content?: string; [member: string]: unknown }, finish_reason: string | null = null) =>
      dataFrame({ response: delta.content ?? '', choices: [{ index: 0, delta, finish_reason }] })
    const deltas = [
      ...pieces(answer.reasoning).map((reasoning_content) => ({ reasoning_content })),
      ...pieces(answer.text).map((content) => ({ content })),
      // Kimi's ids, which other providers refuse, and which repeat from one reply to the next.
      ...callDeltas(answer, (name, index) => `functions.${name}:${index}`),
    ]
    return {
      content: deltas.map((delta) => chunk(delta)),
      end: [chunk({}, finishOf(answer)), dataFrame({ response: '', usage }), 'data: [DONE]\n\n'],
      // The service does not document an error inside a stream. This is the shape of its REST API's errors.
      error: [dataFrame({ errors: [{ code: 3043, message: 'Internal server error' }] })],
    }
  },

  // The binding throws an error with a code and no status: developers.cloudflare.com/workers-ai/platform/errors
  errors: {
    invalid: (message) => reply(400, `5006: Error: ${message}`),
    overflow: (tokens, window) =>
      reply(
        413,
        `5021: The estimated number of input and maximum output tokens (${tokens}) exceeded this model context window limit (${window}).`,
      ),
    rateLimit: () => reply(429, '3040: Capacity temporarily exceeded, please try again.'),
    badKey: () => reply(403, '3023: Service unavailable for account'),
    outage: () => reply(500, '3043: Internal server error'),
  },
}
