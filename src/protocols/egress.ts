import { Failure, messageOf } from '../base/failure.ts'
import { quote } from '../base/issue.ts'
import { fetchWithOwnHeaders } from '../platform/fetch.ts'
import { afterTheFact, CallFailure } from './call-failure.ts'

const MAX_REDIRECTS = 5
const REDIRECTS = [301, 302, 303, 307, 308]
// The only headers that follow a redirect to another origin. Any other may hold a secret meant for the first host.
const HEADERS_FOR_ANY_HOST = ['accept', 'content-type', 'user-agent', 'idempotency-key']

function isAllowed(url: URL, patterns: readonly string[]): boolean {
  const hostname = url.hostname.replace(/\.$/, '')
  return patterns.some((pattern) => {
    const [, host = '', port = '*'] = /^(.*?)(?::(\d+|\*))?$/.exec(pattern) ?? []
    const isHost = host === '*' || (host.startsWith('*.') ? hostname.endsWith(host.slice(1)) : hostname === host)
    return isHost && (port === '*' || port === (url.port || (url.protocol === 'https:' ? '443' : '80')))
  })
}

/** Parses a URL. Throws a `Failure` unless it is HTTP or HTTPS to an allowed host. */
export function allowedUrl(text: string, allowedHosts: readonly string[], base?: URL): URL {
  const url = URL.parse(text, base?.href)
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new Failure('invalid_url', `${quote(text)} is not an http or https URL`)
  }
  if (url.username || url.password)
    throw new Failure('invalid_url', 'a URL cannot hold a password. Send it in a header')
  if (isAllowed(url, allowedHosts)) return url
  throw new Failure('host_not_allowed', `${url.host} may not be reached. Add it to ALLOWED_HOSTS`, {
    details: { host: url.host },
  })
}

/**
 * `fetch` throws the same error for a refused connection and one lost after sending, so the request may have arrived.
 */
export const connectionLost = (host: string | undefined, thrown: unknown): CallFailure =>
  new CallFailure(
    'network_error',
    `the connection to ${host} failed: ${messageOf(thrown)}`,
    { retryable: true },
    { progress: 'lost' },
  )

const redirectedResponses = new WeakSet<Response>()

/**
 * Whether a redirect turned the request into a GET before this response, so that the server has already acted on it.
 */
export const followsRedirect = (response: Response): boolean => redirectedResponses.has(response)

/** A request's headers with the call's `traceparent`, unless they have their own. */
export function tracedHeaders({ headers }: RequestInit, traceparent: string | undefined): RequestInit['headers'] {
  if (!traceparent) return headers
  const traced = new Headers(headers)
  if (!traced.has('traceparent')) traced.set('traceparent', traceparent)
  return traced
}

/** `fetch`, with every hop of a redirect checked against the allowed hosts. */
export async function guardedFetch(
  target: string,
  init: RequestInit,
  allowedHosts: readonly string[],
): Promise<Response> {
  let url = allowedUrl(target, allowedHosts)
  const method = init.method?.toUpperCase() ?? 'GET'
  let request = { ...init, method, headers: new Headers(init.headers), redirect: 'manual' }
  for (let hops = 0; ; hops++) {
    const response = await fetchWithOwnHeaders(url.href, request).catch((thrown) => {
      throw init.signal?.aborted ? thrown : connectionLost(url.host, thrown)
    })
    if (request.method !== method) redirectedResponses.add(response)
    const location =
      REDIRECTS.includes(response.status) && init.redirect !== 'manual' && response.headers.get('location')
    if (!location) return response
    await response.body?.cancel()
    if (response.status === 303 ? request.method !== 'HEAD' : response.status < 303 && request.method === 'POST') {
      request.headers.delete('content-type')
      request = { ...request, method: 'GET', body: null }
    }

    try {
      if (hops === MAX_REDIRECTS)
        throw new Failure('too_many_redirects', `${url.host} redirected more than ${MAX_REDIRECTS} times`)
      const next = allowedUrl(location, allowedHosts, url)
      if (next.origin !== url.origin) {
        request.headers = new Headers([...request.headers].filter(([name]) => HEADERS_FOR_ANY_HOST.includes(name)))
      }
      url = next
    } catch (thrown) {
      throw thrown instanceof Failure && request.method !== method ? afterTheFact(thrown) : thrown
    }
  }
}
