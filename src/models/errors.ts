import { Failure, messageOf } from '../base/failure.ts'
import { isObject } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'
import type { Env } from '../platform/env.ts'
import type { Feature } from '../platform/model-settings.ts'
import { keySettingOf } from './providers.ts'
import { redactKeys } from './redact.ts'

type Circumstances = {
  status?: number
  retryAfter?: string
  isOverflow?: boolean
  isBadKey?: boolean
  refused?: Refused
}

/** What a provider may refuse in a history that it has no other quarrel with. */
export type Refused = 'files' | 'reasoning'

export class ModelFailure extends Failure {
  /** A short cause for the health table. It holds no text of the request or the answer. */
  readonly reason: string
  readonly retryAfter: string | undefined
  /** Whether other requests to this model would fail too. False when the fault is in this request. */
  readonly isOutage: boolean
  readonly refused: Refused | undefined

  constructor(
    message: string,
    model: string,
    { status, retryAfter, isOverflow, isBadKey = false, refused }: Circumstances,
  ) {
    const isPassing = status === undefined || status < 400 || status >= 500 || [408, 409, 429].includes(status)
    const retryable = isPassing && !isOverflow
    const details = { model, status: status ?? null, ...(isOverflow && { overflow: true }) }
    super('model_error', message, { retryable, details })
    this.reason = status === undefined || status < 400 ? 'connection' : `status ${status}`
    this.retryAfter = retryAfter
    this.refused = refused
    this.isOutage = retryable || isBadKey || status === 402
  }
}

// Providers share no code for these faults, so their wording is all that there is to go by.

const OVERFLOW =
  /context[ _](length|window|size|limit)|(prompt|input) is too long|input token count|maximum prompt length|too large for model|reduce the length of the messages|tokens? limit exceeded|exceeded model token limit/i

const MENTIONS: Record<Feature, RegExp> = {
  temperature: /temperature/i,
  top_p: /top_?p\b/i,
  max_tokens: /max_?(output_?|completion_)?tokens/i,
  stop: /\bstop(_?sequences)?\b/i,
  seed: /\bseed\b/i,
  reasoning: /reasoning(?!_content)|thinking|encrypted content is not supported/i,
  json_schema: /json_?schema|response_?(format|schema)|text\.format|json mode/i,
  cache_control: /cache_control/i,
  images: /\bimage/i,
  pdfs: /\bpdf/i,
}

// Workers AI gives no status. Its code 5006 is for an input that the model does not take.
const ABOUT_FILES = /\b(image|pdf|file part|multimodal|5006:)/i
const BAD_SIGNATURE = /encrypted.content.*(verif|decrypt)|(invalid|corrupt).*signature|bound to a different/i

/** What to change in the settings, if the provider's refusal shows that. */
function remedyFor(env: Env, model: string, text: string, { status, isOverflow, isBadKey }: Circumstances) {
  const inModels = (entry: object) => `set MODELS to hold ${stringifyJson({ [model]: entry as never })}`
  const entry = `${stringifyJson(model)} in MODELS`
  const orLower = /completion|max_\w*tokens|output/i.test(text) ? ', or lower max_tokens' : ''
  if (isOverflow) return `Give its context window as context_tokens of ${entry}${orLower}`
  if (isBadKey || /api.key/i.test(text)) return `Check ${keySettingOf(env, model)}`
  if (status === 404) return "Check the model's name in MODEL, EMBEDDING_MODEL or `model`, and the provider's base URL"
  if (status !== 400 && status !== 422) return undefined
  if (text.includes('reasoning_content')) {
    const isUnwanted = /unsupported|not (supported|permitted|allowed)|unknown|unrecognized/i.test(text)
    return `To ${isUnwanted ? 'leave that out' : 'send that'}, ${inModels({ send_reasoning: !isUnwanted })}`
  }
  if (MENTIONS.max_tokens.test(text) && /too large|at most|exceed|maximum|less than/i.test(text))
    return `Give its limit as max_output_tokens of ${entry}`
  const unsupported = Object.entries(MENTIONS).flatMap(([feature, pattern]) => (pattern.test(text) ? feature : []))
  return unsupported.length > 0 ? `If it does not take that, ${inModels({ unsupported })}` : undefined
}

/** The members of the AI SDK's `APICallError` that matter here. `data` is the body, if the library understood it. */
type ApiError = {
  name?: string
  statusCode?: number
  responseHeaders?: Record<string, string>
  responseBody?: string
  data?: unknown
}

/** `thrown` is an `APICallError` of the AI SDK, an error of the network, or the error object inside a stream. */
export function modelFailure(env: Env, model: string, thrown: unknown): Failure {
  const { name, statusCode: status, responseHeaders, responseBody = '', data }: ApiError = Object(thrown)
  const isRefusal = status !== undefined && status >= 400
  const message = isObject(thrown) ? String(thrown.message ?? stringifyJson(thrown)) : messageOf(thrown)
  // A body in a shape of the server's own, such as Gemini's list around an error, is shown as it is.
  const said = isRefusal && !data && responseBody ? responseBody.replace(/\s+/g, ' ') : message
  const text = redactKeys(env, said).slice(0, 500)
  if (name === 'AI_LoadAPIKeyError') return new Failure('model_not_configured', `${model}: ${text}`)

  if (name === 'AI_TypeValidationError') {
    const problem = `${model} sent what its API does not allow: ${text.slice(0, 200)}. If its server is in PROVIDERS, try another \`api\``
    return new ModelFailure(problem, model, {})
  }
  const isAboutAccount = [401, 402, 403, 429].includes(status ?? 0)
  const isOverflow = status === 413 || (!isAboutAccount && OVERFLOW.test(`${text} ${responseBody.slice(0, 2_000)}`))
  // Gemini says how long to wait in its body.
  const retryAfter = responseHeaders?.['retry-after'] ?? /"retryDelay": *"(\d+)/.exec(responseBody)?.[1]
  // Gemini answers a bad key with 400.
  const isBadKey = status === 401 || status === 403 || responseBody.includes('API_KEY_INVALID')
  // A refusal seldom says that a file is its cause. A long PDF, for one, shows only as an overflow.
  const mayBeFiles = [400, 413, 415, 422].includes(status ?? 0) || (!isAboutAccount && ABOUT_FILES.test(text))
  const refused = status === 400 && BAD_SIGNATURE.test(text) ? 'reasoning' : mayBeFiles ? 'files' : undefined
  const circumstances: Circumstances = { status, retryAfter, isOverflow, isBadKey, refused }
  const remedy = remedyFor(env, model, text, circumstances)
  const described = `${model} ${isRefusal ? `answered ${status}` : 'failed'}: ${text}`
  return new ModelFailure(remedy ? `${described.replace(/\.$/, '')}. ${remedy}` : described, model, circumstances)
}
