// The Gemini API, for a Gemini 3 model. Members are from the types of the `@google/genai` package.
import { z } from 'zod'
import type { Untyped } from '../client.ts'
import { reply } from '../service.ts'
import { checkShape, dataFrame, type Format, known, pieces, randomId, refuse, type Signer } from './mock.ts'

// `parameters` and `responseSchema` take a subset of OpenAPI, and no other keyword. `…JsonSchema` take JSON Schema.
const schema: z.ZodType = z.lazy(() =>
  z
    .strictObject({
      type: z.string().optional(),
      enum: z.array(z.string()).optional(),
      items: schema.optional(),
      anyOf: z.array(schema).optional(),
      properties: z.record(z.string(), schema).optional(),
      ...known('default description example format maxItems maxLength maxProperties maximum minItems minLength'),
      ...known('minProperties minimum nullable pattern propertyOrdering required title'),
    })
    .refine(({ type, items }) => type?.toLowerCase() !== 'array' || items, 'items: missing field.'),
)
const name = z.string().regex(/^[a-zA-Z_][\w.:-]{0,127}$/)
const part = z
  .strictObject({
    text: z.string().optional(),
    inlineData: z.strictObject({ mimeType: z.string(), data: z.base64() }).optional(),
    thought: z.boolean().optional(),
    thoughtSignature: z.string().optional(),
    functionCall: z.strictObject({ name, args: z.looseObject({}).optional(), ...known('id') }).optional(),
    functionResponse: z.strictObject({ name, response: z.looseObject({}), ...known('id') }).optional(),
  })
  .refine(
    (part) => part.text !== undefined || part.inlineData || part.functionCall || part.functionResponse,
    "required oneof field 'data' must have one initialized field",
  )
const parts = z.array(part).min(1, 'contents.parts must not be empty.')
const declaration = z.strictObject({
  name,
  parameters: schema.optional(),
  ...known('description parametersJsonSchema'),
})

const request = z.strictObject({
  contents: z.array(z.strictObject({ role: z.enum(['user', 'model']), parts })).min(1),
  systemInstruction: z.strictObject({ parts, ...known('role') }).optional(),
  tools: z.array(z.strictObject({ functionDeclarations: z.array(declaration) })).optional(),
  generationConfig: z
    .strictObject({
      responseSchema: schema.optional(),
      stopSequences: z.array(z.string()).max(5).optional(),
      thinkingConfig: z.strictObject(known('includeThoughts thinkingBudget thinkingLevel')).optional(),
      ...known('maxOutputTokens responseJsonSchema responseMimeType seed temperature topK topP'),
    })
    .optional(),
  ...known('cachedContent safetySettings serviceTier toolConfig'),
})

const partsWith = (member: string, content: Untyped): Untyped[] => content?.parts.filter((part) => part[member]) ?? []

function checkTurns(contents: Untyped[]) {
  if (contents.at(-1).role !== 'user') refuse('Please ensure that single turn requests end with a user role.')
  for (const [index, content] of contents.entries()) {
    const before = contents[index - 1]
    if (partsWith('functionCall', content).length > 0 && before?.role !== 'user')
      refuse(
        'Please ensure that function call turn comes immediately after a user turn or after a function response turn.',
      )
    const [calls, responses] = [partsWith('functionCall', before), partsWith('functionResponse', content)]
    if (responses.length > 0 && calls.length === 0)
      refuse('Please ensure that function response turn comes immediately after a function call turn.')
    if (responses.length !== calls.length)
      refuse(
        'Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.',
      )
  }
}

/** What a call that Gemini did not make may carry in place of a signature. */
const PLACEHOLDERS = ['skip_thought_signature_validator', 'context_engineering_is_the_way_to_go']

/** ai.google.dev/gemini-api/docs/thought-signatures: the first call of each step in the current turn needs one. */
function checkSignatures(contents: Untyped[], signer: Signer) {
  const turnStart = contents.findLastIndex(
    (content) => content.role === 'user' && partsWith('text', content).length > 0,
  )
  for (const [index, content] of contents.entries()) {
    for (const { thoughtSignature } of partsWith('thoughtSignature', content))
      if (!signer.verify(thoughtSignature) && !PLACEHOLDERS.includes(thoughtSignature))
        refuse('Corrupted thought signature.')
    const [first] = partsWith('functionCall', content)
    if (index > turnStart && first && !first.thoughtSignature)
      refuse(
        'Function call is missing a thought_signature in functionCall parts. This is required for tools to work correctly.',
      )
  }
}

const errorOf = (code: number, status: string, message: string, details?: object[]) => ({
  error: { code, message, status, details },
})
const failure = (...facts: Parameters<typeof errorOf>) => reply(facts[0], errorOf(...facts))
const OVERLOADED = errorOf(503, 'UNAVAILABLE', 'The model is overloaded. Please try again later.')

export const gemini: Format = {
  path: /^\/v1(beta)?\/models\/[\w.-]+:streamGenerateContent$/,
  keyOf: ({ headers, query }) => headers['x-goog-api-key'] ?? query.key,

  check({ body }, signer) {
    checkShape(
      request,
      body,
      (name, path) => `Invalid JSON payload received. Unknown name "${name}" at '${path}': Cannot find field.`,
    )
    const { thinkingBudget, thinkingLevel } = body.generationConfig?.thinkingConfig ?? {}
    if (thinkingBudget !== undefined && thinkingLevel)
      refuse('You can only set only one of thinking budget and thinking level.')
    // Gemini 3 allows this, but the models before it do not.
    if (body.tools && body.generationConfig?.responseMimeType === 'application/json')
      refuse("Function calling with a response mime type: 'application/json' is unsupported")
    checkTurns(body.contents)
    checkSignatures(body.contents, signer)
  },

  prompt: ({ tools, systemInstruction, contents }) => [tools, systemInstruction, ...contents],
  options: ({ generationConfig: config = {} }) => ({
    temperature: config.temperature,
    top_p: config.topP,
    max_tokens: config.maxOutputTokens,
    stop: config.stopSequences,
    seed: config.seed,
    reasoning: config.thinkingConfig?.thinkingLevel,
    schema: config.responseJsonSchema ?? config.responseSchema,
  }),

  respond({ reasoning, text, calls, cutOff, usage }, { body }, signer) {
    const responseId = randomId(22)
    const chunk = (
      parts?: object[],
      finishReason?: string,
      usageMetadata: object = { promptTokenCount: usage.input },
    ) =>
      dataFrame({
        candidates: [{ content: { role: 'model', parts }, finishReason, index: 0 }],
        usageMetadata,
        responseId,
      })
    const thoughts = body.generationConfig?.thinkingConfig?.includeThoughts ? pieces(reasoning) : []
    const parts = [
      ...thoughts.map((text) => ({ text, thought: true })),
      ...pieces(text).map((text) => ({ text })),
      ...calls.map(({ name, input }, index) => ({
        functionCall: { id: randomId(8), name, args: input },
        ...(index === 0 && { thoughtSignature: signer.sign() }),
      })),
    ]
    // Without a call, the signature comes last, on an empty part.
    const last = cutOff ? undefined : [{ text: '', ...(calls.length === 0 && { thoughtSignature: signer.sign() }) }]
    const counts = {
      promptTokenCount: usage.input,
      cachedContentTokenCount: usage.cached,
      // It leaves out the thoughts, which are billed as output too.
      candidatesTokenCount: usage.output - usage.reasoning,
      thoughtsTokenCount: usage.reasoning,
      totalTokenCount: usage.input + usage.output,
    }
    return {
      content: parts.map((part) => chunk([part])),
      // A reply that calls tools ends with STOP too.
      end: [chunk(last, cutOff ? 'MAX_TOKENS' : 'STOP', counts)],
      // Bare JSON and not an event, as the package's `processStreamResponse` expects it.
      error: [JSON.stringify(OVERLOADED)],
    }
  },

  errors: {
    invalid: (message, status) => failure(status, 'INVALID_ARGUMENT', message),
    // google-gemini/gemini-cli#12098
    overflow: (tokens, window) =>
      failure(
        400,
        'INVALID_ARGUMENT',
        `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
      ),
    // The wait is in the body. There is no Retry-After.
    rateLimit: () =>
      failure(
        429,
        'RESOURCE_EXHAUSTED',
        'You exceeded your current quota, please check your plan and billing details.',
        [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '1s' }],
      ),
    // A 400, not a 401.
    badKey: (key) =>
      failure(400, 'INVALID_ARGUMENT', `API key not valid. Please pass a valid API key. (api_key:${key})`, [
        { '@type': 'type.googleapis.com/google.rpc.ErrorInfo', reason: 'API_KEY_INVALID', domain: 'googleapis.com' },
      ]),
    outage: () => reply(503, OVERLOADED),
  },
}
