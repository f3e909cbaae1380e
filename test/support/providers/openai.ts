// What OpenAI's two APIs, and the servers that copy them, have in common.
import { z } from 'zod'
import type { Untyped } from '../client.ts'
import { type Call, reply } from '../service.ts'
import { refuse, subschemas } from './mock.ts'

export const bearerOf = ({ headers }: Call) => headers.authorization?.replace('Bearer ', '')
export const isReasoningModel = (model: string) => /^(o\d|gpt-[5-9])/.test(model)

/** From `FunctionDefinition` in the `openai` package. */
export const functionName = z.string().regex(/^[\w-]{1,64}$/)

export const openaiError = (status: number, message: string, code: string | null = null, headers = {}) =>
  reply(
    status,
    { error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', param: null, code } },
    headers,
  )

export const openaiErrors = {
  invalid: (message: string, status: number) => openaiError(status, message),
  // It speaks of tokens and of a limit, but is no overflow.
  rateLimit: () =>
    openaiError(
      429,
      'Rate limit reached on tokens per min (TPM): Limit 30000, Used 29500, Requested 1000. Please try again in 1s.',
      'rate_limit_exceeded',
      { 'retry-after': '1' },
    ),
  badKey: (key: unknown) => openaiError(401, `Incorrect API key provided: ${key}.`, 'invalid_api_key'),
  outage: () => openaiError(500, 'The server had an error while processing your request. Sorry about that!'),
}

/** OpenAI's rules for schemas. The first two hold without `strict` as well. */
export function checkSchema(subject: string, schema: Untyped, strict: unknown) {
  const invalid = (reason: string) => refuse(`Invalid schema for ${subject}: ${reason}`)
  if (schema.type !== 'object' || ['oneOf', 'anyOf', 'allOf', 'enum', 'not'].some((keyword) => keyword in schema))
    invalid("schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level.")
  for (const { type, items, additionalProperties, properties = {}, required = [] } of subschemas(schema)) {
    if (type === 'array' && !items) invalid('array schema missing items.')
    if (!strict || type !== 'object') continue
    if (additionalProperties !== false) invalid("'additionalProperties' is required to be supplied and to be false.")
    if (Object.keys(properties).some((name) => !required.includes(name)))
      invalid("'required' is required to be supplied and to be an array including every key in properties.")
  }
}

export function refuseParameters(body: Untyped, names: string[]) {
  const name = names.find((name) => body[name] != null)
  if (name) refuse(`Unsupported parameter: '${name}' is not supported with this model.`)
}

export function checkJsonIsMentioned(messages: unknown) {
  if (!/json/i.test(JSON.stringify(messages)))
    refuse("'messages' must contain the word 'json' in some form, to use 'response_format' of type 'json_object'.")
}
