import { Failure, type RunError, runError } from '../base/failure.ts'
import { isObject, own } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'

// Any other code says that the request was understood but is not acceptable: 422.
const STATUSES: Record<string, number> = {
  malformed_request: 400,
  not_json: 400,
  unauthorized: 401,
  invalid_signature: 401,
  forbidden: 403,
  not_found: 404,
  method_not_allowed: 405,
  bundled_definition: 409,
  conversation_busy: 409,
  conversation_owned: 409,
  incompatible_version: 409,
  message_not_editable: 409,
  not_last_turn: 409,
  out_of_order: 409,
  request_closed: 409,
  run_compensated: 409,
  run_replaced: 409,
  run_ended: 409,
  run_not_failed: 409,
  run_not_waiting: 409,
  transaction_ended: 409,
  unexpected_intent: 409,
  precondition_failed: 412,
  queue_full: 429,
  rate_limited: 429,
  internal_error: 500,
  format_too_new: 503,
  invalid_settings: 503,
  unavailable: 503,
}

const LIMIT_STATUSES: Record<string, number> = {
  size: 413,
  queued_signals: 429,
  user_runs: 429,
  user_streams: 429,
  user_file_bytes: 413,
}

/** Such as "Not Found". An import of `node:http` would load all of it at every start. */
export const titleOf = (status: number | string): string | undefined =>
  process.getBuiltinModule('node:http').STATUS_CODES[status]

/** An RFC 9457 problem. The error's details, such as `errors` or `limit`, become members of it. */
export function problem({ code, message, details }: RunError, headers: Record<string, string> = {}): Response {
  const members = isObject(details) ? details : {}
  const status =
    own(STATUSES, code) ?? own(LIMIT_STATUSES, String(members.limit)) ?? (code.endsWith('_not_found') ? 404 : 422)
  const body = { ...members, type: 'about:blank', title: titleOf(status), status, code, detail: message }
  const challenge = code === 'unauthorized' ? { 'www-authenticate': 'Bearer' } : undefined
  const retry = typeof members.retry_after === 'number' ? { 'retry-after': String(members.retry_after) } : undefined
  return new Response(stringifyJson(body), {
    status,
    headers: { 'content-type': 'application/problem+json', ...challenge, ...retry, ...headers },
  })
}

/** Turns anything thrown into the error that the caller gets. A bug is logged, and its details stay in the log. */
export function errorOf(thrown: unknown): RunError {
  if (thrown instanceof Failure) return thrown.error
  const fault = thrown instanceof Error ? thrown : new Error(String(thrown))
  console.error({ message: 'a request failed', error: fault.stack ?? String(fault) })
  // The platform marks the errors of an object that was reset or is overloaded.
  if (!['retryable', 'overloaded', 'durableObjectReset'].some((mark) => mark in fault))
    return runError('internal_error', 'the Worker met a fault of its own. Its log has the details')
  return runError(
    'unavailable',
    'the conversation was restarting. The request may have taken effect: repeat it with the same Idempotency-Key',
  )
}
