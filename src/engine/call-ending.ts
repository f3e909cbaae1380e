import { type RunError, runError } from '../base/failure.ts'
import { isObject, type JsonObject } from '../base/json.ts'
import type { CallResult } from './messages.ts'

/**
 * How one sending of a call ended. Retries, fallbacks, compensations, agents and `/retry` all go by this.
 *
 * - `not_sent`: it never left.
 * - `refused`: the service said no.
 * - `unknown`: it left, and no verdict came.
 * - `done`: it succeeded, even if its answer turned out to be unusable.
 */
export type CallEnding = 'not_sent' | 'refused' | 'unknown' | 'done'

// Cloudflare reports trouble between itself and the service as a status. These come before the request is passed on.
const NOT_SENT_STATUSES = [521, 523, 525, 526, 530]
// A gateway cannot know what became of a request that it has passed on.
const GATEWAY_STATUSES = [502, 504, 520, 522, 524]

const detailsOf = ({ details }: RunError): JsonObject => (isObject(details) ? details : {})

/** Whether an error says that some call may or may not have taken effect. */
export const saysUnknown = (error: RunError): boolean =>
  error.code === 'outcome_unknown' || detailsOf(error).outcome_unknown === true

/** Whether an error is the `outcome_unknown` that a gateway's status was turned into. */
export const isFromGateway = (error: RunError): boolean =>
  error.code === 'outcome_unknown' && detailsOf(error).cause === 'http_error'

/** The one place that decides how a call ended. `isOnce` says that it was made under `effects: once`. */
export function endingOf(result: CallResult, isOnce: boolean): CallEnding {
  if ('output' in result) return 'done'
  const { error, progress } = result
  switch (progress) {
    case 'unsent':
      return 'not_sent'
    case 'lost':
      return 'unknown'
    case 'succeeded':
      return 'done'
    // Code that threw gave no verdict, and may have acted first. Without the key, that is documented as a refusal.
    case 'threw':
      return isOnce ? 'unknown' : 'refused'
    default:
      progress satisfies undefined
  }
  if (saysUnknown(error)) return 'unknown'
  const status = error.code === 'http_error' ? Number(detailsOf(error).status) : 0
  if (GATEWAY_STATUSES.includes(status)) return 'unknown'
  return NOT_SENT_STATUSES.includes(status) ? 'not_sent' : 'refused'
}

/** The error that a workflow sees for a failed call. It is retryable only if the call may safely be sent again. */
export function errorFor(ending: CallEnding, cause: RunError, protocol: string, isIdempotent: boolean): RunError {
  const details = detailsOf(cause)
  if (ending === 'not_sent' && NOT_SENT_STATUSES.includes(Number(details.status))) return { ...cause, retryable: true }
  if (isIdempotent || ending === 'not_sent' || ending === 'refused') return cause
  if (ending === 'done' || saysUnknown(cause)) return { ...cause, retryable: false }
  if (cause.code === 'protocol_error') return { ...cause, details: { outcome_unknown: true } }
  return runError(
    'outcome_unknown',
    `${cause.message}. "${protocol}" is not idempotent and may have received the call, so it is not sent again`,
    { details: { cause: cause.code, ...details } },
  )
}
