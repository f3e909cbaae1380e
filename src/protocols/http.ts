import { Failure } from '../base/failure.ts'
import { isObject, type Json, type JsonObject, toText, typeName } from '../base/json.ts'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import { checkSize } from '../base/size.ts'
import { afterTheFact, CallFailure, retryAfterMs } from './call-failure.ts'
import { connectionLost, followsRedirect } from './egress.ts'
import type { CallContext } from './handler.ts'
import { readAnswer, readText } from './http-body.ts'

export type HttpRequest = {
  url: string
  method: string
  headers?: Json
  query?: Json
  body?: Json
  idempotent: boolean
}
export type HttpResponse = { status: number; headers: JsonObject; body: Json }

const ERROR_BODY_LENGTH = 16_384
const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i

/** A map as name and text pairs. A null value gives no pair, and a list gives one for each item. */
function pairs(map: Json | undefined, what: string): [string, string][] {
  if (map === undefined || map === null) return []
  if (!isObject(map)) throw new Failure('invalid_input', `the ${what} must be a map, not ${typeName(map)}`)
  return Object.entries(map).flatMap(([name, value]) =>
    [value].flat().flatMap((item) => (item === null ? [] : [[name, toText(item)] as [string, string]])),
  )
}

/** The request's own headers, by their names in lower case. Plain data is much cheaper to work on than `Headers`. */
function headersOf(request: HttpRequest): Record<string, string> {
  const given = pairs(request.headers, 'headers')
  if (given.length === 0) return {}
  const headers = new Headers()
  for (const [name, value] of given) {
    try {
      headers.append(name, value)
    } catch {
      throw new Failure(
        'invalid_input',
        `the header ${stringifyJson(name)} has a character, such as a line break, that a header cannot hold`,
      )
    }
  }
  return Object.fromEntries(headers)
}

/** JSON, unless the request's own content type asks for a form or for text. */
function encodeBody(body: Json | undefined, headers: Record<string, string>): string | undefined {
  if (body === undefined) return undefined
  headers['content-type'] ??= 'application/json'
  const type = headers['content-type']
  if (JSON_TYPE.test(type)) return stringifyJson(body)
  const isForm = type.startsWith('application/x-www-form-urlencoded') && isObject(body)
  return isForm ? new URLSearchParams(pairs(body, 'body')).toString() : toText(body)
}

function withQuery(url: string, query: Json | undefined): string {
  const added = pairs(query, 'query')
  if (added.length === 0) return url
  const [address = ''] = url.split('#')
  return `${address}${address.includes('?') ? '&' : '?'}${new URLSearchParams(added)}`
}

function parseBody(text: string, response: Response): Json {
  if (text === '') return null
  if (!JSON_TYPE.test(response.headers.get('content-type') ?? '')) return text
  try {
    const body: Json = parseJson(text)
    checkSize(body, 'the answer')
    return body
  } catch (thrown) {
    if (!response.ok) return text
    throw thrown instanceof Failure
      ? thrown
      : new Failure('invalid_output', 'the answer is labelled as JSON, but is not valid JSON')
  }
}

/** The failure for an answer that is not 2xx. `text` is its body. The engine decides what a gateway's status means. */
export function httpError(message: string, response: Response, text: string, isIdempotent: boolean): CallFailure {
  const { status } = response
  const body = text.length > ERROR_BODY_LENGTH ? `${text.slice(0, ERROR_BODY_LENGTH)}…` : parseBody(text, response)
  const retryable = [408, 429, 503].includes(status) || (isIdempotent && status >= 500)
  return new CallFailure(
    'http_error',
    message,
    { retryable, details: { status, body } },
    {
      progress: followsRedirect(response) ? 'succeeded' : undefined,
      retryAfterMs: retryAfterMs(response.headers.get('retry-after')),
    },
  )
}

/** The body of an error. The status says what happened, so a page that is too large or cut short counts as empty. */
export const errorText = async (response: Response, { redact }: CallContext): Promise<string> =>
  redact(await readText(response).catch(() => ''))

/** Without `readsHeaders`, the answer's `headers` are left empty, since copying them takes time. */
export async function sendHttp(request: HttpRequest, context: CallContext, readsHeaders = true): Promise<HttpResponse> {
  const headers = headersOf(request)
  headers['idempotency-key'] ??= context.idempotencyKey
  const body = encodeBody(request.body, headers)
  const response = await context.fetch(withQuery(request.url, request.query), { method: request.method, headers, body })
  if (!response.ok) {
    const message = `${request.method} ${URL.parse(request.url)?.host} answered ${response.status}`
    throw httpError(message, response, await errorText(response, context), request.idempotent)
  }
  try {
    const names = readsHeaders ? [...response.headers.keys()] : []
    const read = await readAnswer(response, context)
    return {
      status: response.status,
      headers: Object.fromEntries(names.map((name) => [name, response.headers.get(name)])),
      body: typeof read === 'string' ? parseBody(read, response) : read,
    }
  } catch (thrown) {
    throw thrown instanceof Failure ? afterTheFact(thrown) : connectionLost(URL.parse(request.url)?.host, thrown)
  }
}
