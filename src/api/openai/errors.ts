import type { RunError } from '../../base/failure.ts'
import type { Issue } from '../../base/issue.ts'
import { isObject, own } from '../../base/json.ts'

export type OpenAiError = { status: number; code: string; message: string; param?: string }

/** Failed Dependency, which clients do not take for a passing fault. */
export const NOT_RETRIED = 424

const TYPES: Record<string, string> = { 401: 'authentication_error', 403: 'permission_error', 429: 'rate_limit_error' }

export function errorBody({ status, code, message, param }: OpenAiError) {
  const type =
    own(TYPES, String(status)) ?? (status < 500 && status !== NOT_RETRIED ? 'invalid_request_error' : 'server_error')
  return { error: { message, type, param: param ?? null, code } }
}

/** OpenAI's clients send a request again after a 409, a 429 or a 5xx, unless `x-should-retry` tells them not to. */
export function errorResponse(error: OpenAiError, headers: Record<string, string> = {}): Response {
  return Response.json(errorBody(error), { status: error.status, headers: { 'x-should-retry': 'false', ...headers } })
}

type Problem = { status: number; code: string; detail: string; errors?: Issue[]; limit?: string }

/** A problem response in OpenAI's format, under OpenAI's code where clients look for one. */
export async function fromProblem(response: Response, request: Request): Promise<Response> {
  const { status, code, detail, errors, limit } = await response.json<Problem>()
  const error: OpenAiError = { status, code, message: detail, param: errors?.[0]?.path || undefined }
  if (code === 'unauthorized') error.code = 'invalid_api_key'
  if (code === 'role_not_found') Object.assign(error, { code: 'model_not_found', param: 'model' })
  if (limit === 'context') Object.assign(error, { code: 'context_length_exceeded', param: 'messages' })
  const isRepeatable = request.method === 'GET' || request.headers.has('idempotency-key')
  return errorResponse(error, { 'x-should-retry': String(code === 'unavailable' && isRepeatable) })
}

/** Some clients go by the status alone, so a turn that has called a tool never fails with one that they retry. */
export function fromFailedRun(id: string, { code, message, details }: RunError, hasCalledTools: boolean): OpenAiError {
  if (hasCalledTools) return { status: NOT_RETRIED, code, message: `${message} (run ${id}, which had called tools)` }
  const described = `${message} (run ${id})`
  if (isObject(details) && details.overflow === true)
    return { status: 422, code: 'context_length_exceeded', message: described, param: 'messages' }
  const statuses = { model_error: 502, timeout: 504, cancelled: NOT_RETRIED }
  return { status: own(statuses, code) ?? 500, code, message: described }
}
