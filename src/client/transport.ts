import { parseJson, stringifyJson } from '../base/json-text.ts'
import type { Problem } from './types.ts'

export interface ClientOptions {
  /** Where the Worker is, such as `http://127.0.0.1:8787`. */
  url: string
  apiKey?: string
  fetch?: typeof fetch
  /** How often a request is sent again when the server cannot be reached or is restarting. The default is 4. */
  retries?: number
  /** Gives a bigint for each integer that a double would round. A bigint can be sent either way. */
  exactIntegers?: boolean
}

export interface CallOptions {
  /** Seconds to wait, at most 60, for the run to end or to need someone. */
  wait?: number
  /** Without a key, the client makes its own, so that its retries never act twice. */
  idempotencyKey?: string
  signal?: AbortSignal
}

/** The server's refusal. `problem` has the `errors` of bad input. */
export class RondoError extends Error {
  override readonly name = 'RondoError'
  readonly status: number
  readonly code: string
  readonly problem: Problem

  constructor(problem: Problem) {
    super(problem.detail)
    this.status = problem.status
    this.code = problem.code
    this.problem = problem
  }
}

export type RequestOptions = CallOptions & {
  query?: object
  json?: unknown
  text?: string
  blob?: Blob
  headers?: Record<string, string>
  retries?: number
}

const RETRIES = 4

export function pause(attempt: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted()
    const stop = () => {
      clearTimeout(timer)
      reject(signal?.reason)
    }
    const timer = setTimeout(
      () => {
        signal?.removeEventListener('abort', stop)
        resolve()
      },
      Math.min(5_000, 200 * 2 ** attempt),
    )
    signal?.addEventListener('abort', stop, { once: true })
  })
}

export const readJson = <T>(client: ClientOptions, text: string): T =>
  client.exactIntegers ? parseJson<T>(text) : JSON.parse(text)

async function errorOf(client: ClientOptions, response: Response): Promise<RondoError> {
  const { status, statusText: title } = response
  if (response.headers.get('content-type')?.includes('problem+json'))
    return new RondoError(readJson<Problem>(client, await response.text()))
  await response.body?.cancel()
  return new RondoError({
    type: 'about:blank',
    title,
    status,
    code: 'http_error',
    detail: `the server answered ${status} ${title}`,
  })
}

/** Whether the server is down or restarting, as opposed to having refused the request. */
export const isTransient = (thrown: unknown) =>
  !(thrown instanceof RondoError) ||
  thrown.code === 'unavailable' ||
  (thrown.code === 'http_error' && thrown.status >= 500)

/** Resolves with a 2xx response, or throws. */
export async function send(
  client: ClientOptions,
  method: string,
  path: string,
  request: RequestOptions = {},
): Promise<Response> {
  const { json, text, blob, signal, wait, retries = client.retries ?? RETRIES } = request
  const url = new URL(client.url.replace(/\/+$/, '') + path)
  for (const [name, value] of Object.entries({ ...request.query, wait }))
    for (const each of [value].flat()) if (each !== undefined) url.searchParams.append(name, String(each))
  const headers = new Headers(request.headers)
  const body = json === undefined ? text : stringifyJson(json)
  if (body !== undefined) headers.set('content-type', json === undefined ? 'application/yaml' : 'application/json')
  if (client.apiKey) headers.set('authorization', `Bearer ${client.apiKey}`)
  if (method === 'POST')
    headers.set('idempotency-key', request.idempotencyKey ?? crypto.getRandomValues(new Uint32Array(4)).join('-'))

  for (let attempt = 0; ; attempt++) {
    try {
      const response = await (client.fetch ?? fetch)(url, { method, headers, body: blob ?? body, signal })
      if (!response.ok) throw await errorOf(client, response)
      // The body is read here, so that a response that is cut off half way is retried too.
      if (headers.get('accept') === 'text/event-stream' || response.status === 204) return response
      return new Response(await response.arrayBuffer(), response)
    } catch (thrown) {
      // An earlier attempt deleted it, and only the response was lost.
      if (method === 'DELETE' && attempt > 0 && thrown instanceof RondoError && thrown.code.endsWith('_not_found'))
        return new Response(null, { status: 204 })
      if (signal?.aborted || attempt >= retries || !isTransient(thrown)) throw thrown
      await pause(attempt, signal)
    }
  }
}
