import { Failure } from '../base/failure.ts'
import { isSafeMethod, methodOf, safetyOf } from '../graph/manifest.ts'
import type { Handler } from './handler.ts'
import { type HttpRequest, sendHttp } from './http.ts'

const httpRequest: Handler = (_, context) => {
  const input = context.exactInput() as Pick<HttpRequest, 'url'> & Partial<HttpRequest>
  const method = methodOf(input)
  const body = input.body ?? undefined
  if (isSafeMethod(method) && body !== undefined)
    throw new Failure('invalid_input', `a ${method} has no body. Use \`query\``)
  return sendHttp({ ...input, method, body, idempotent: safetyOf(input, isSafeMethod(method)).idempotent }, context)
}

export default httpRequest
