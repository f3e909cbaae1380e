import { Failure, messageOf } from '../base/failure.ts'
import { isObject } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'
import type { Env } from '../platform/env.ts'
import { settingsOf } from '../platform/settings.ts'

export class ModelFailure extends Failure {
  /** A short cause for the health table. It holds no text of the request or the answer. */
  readonly reason: string
  readonly retryAfter: string | undefined
  /** Whether other requests to this model would fail too. False when the fault is in this request. */
  readonly isOutage: boolean

  constructor(message: string, model: string, status: number | undefined, retryAfter: string | undefined) {
    const retryable = status === undefined || status < 400 || status >= 500 || [408, 409, 429].includes(status)
    super('model_error', message, { retryable, details: { model, status: status ?? null } })
    this.reason = status === undefined || status < 400 ? 'connection' : `status ${status}`
    this.retryAfter = retryAfter
    this.isOutage = retryable || [401, 402, 403].includes(status ?? 0)
  }
}

/** `thrown` is an `APICallError` of the AI SDK, an error of the network, or the error object inside a stream. */
export function modelFailure(env: Env, model: string, thrown: unknown): ModelFailure {
  const { statusCode, responseHeaders } = Object(thrown) as {
    statusCode?: number
    responseHeaders?: Record<string, string>
  }
  const { openai, anthropic } = settingsOf(env)
  const providerMessage = isObject(thrown) ? String(thrown.message ?? stringifyJson(thrown)) : messageOf(thrown)
  const redacted = [openai.apiKey, anthropic.apiKey].reduce<string>(
    (text, key) => (key && key.length >= 8 ? text.replaceAll(key, '[redacted]') : text),
    providerMessage,
  )
  const verb = statusCode && statusCode >= 400 ? `answered ${statusCode}` : 'failed'
  return new ModelFailure(
    `${model} ${verb}: ${redacted.slice(0, 500)}`,
    model,
    statusCode,
    responseHeaders?.['retry-after'],
  )
}
