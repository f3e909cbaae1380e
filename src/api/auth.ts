import { Failure } from '../base/failure.ts'
import type { Env } from '../platform/env.ts'
import { sha256 } from '../platform/hash.ts'
import type { Principal } from '../platform/principal.ts'
import { isLoopback, settingsOf } from '../platform/settings.ts'

/**
 * Admits a keyless request in development, if it comes from this machine. Origin and host are checked too: another
 * site's page can make a browser call loopback, directly or by DNS rebinding.
 */
function admitLocal({ url, headers }: Request): Principal {
  const { hostname, origin } = new URL(url)
  const address = headers.get('cf-connecting-ip') ?? '127.0.0.1'
  if (!isLoopback(hostname) || !/^((::ffff:)?127\.|::1$)/.test(address)) {
    throw new Failure(
      'unauthorized',
      'without API_KEYS, only callers on this machine, using localhost or 127.0.0.1, are let in',
    )
  }
  const site = headers.get('sec-fetch-site') ?? 'none'
  if ((headers.get('origin') ?? origin) !== origin || (site !== 'none' && site !== 'same-origin')) {
    throw new Failure('forbidden', "without API_KEYS, requests from other sites' pages are refused")
  }
  return { kind: 'key', tenant: 'local', access: 'admin' }
}

export const bearerOf = ({ headers }: Request): string | undefined =>
  /^Bearer +(.+)$/i.exec(headers.get('authorization') ?? '')?.[1]

async function identify(request: Request, env: Env): Promise<Principal> {
  const { apiKeys, dev } = settingsOf(env)
  const key = bearerOf(request)
  const keyHash = sha256(key ?? '')
  const access = apiKeys?.get(keyHash)
  if (access) return { kind: 'key', ...access, keyHash }
  // Every JWT starts so.
  if (key?.startsWith('eyJ')) {
    const token = await (await import('./tokens.ts')).admitToken(env, key, request.method === 'POST')
    if (token) return token
  }
  if (!apiKeys) {
    if (dev) return admitLocal(request)
    throw new Failure('unauthorized', 'this Worker has no API_KEYS, so it refuses every request. Set that secret')
  }
  throw new Failure(
    'unauthorized',
    key === undefined ? 'send an API key or a token as "Authorization: Bearer <key>"' : 'the API key is not known',
  )
}

// A later version of the header may add fields, and version ff is forbidden.
const TRACEPARENT = /^(?!ff|00.{53}-)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})(-|$)/

/**
 * Adds the request's `traceparent`, if traces are on and it is valid. Only a key may turn a run's trace off. A token's
 * span is only linked, or an end user could put spans into another's trace.
 */
export function withTrace(principal: Principal, { headers }: Request, env: Env): Principal {
  const [, traceId, spanId, flags = ''] = TRACEPARENT.exec(headers.get('traceparent') ?? '') ?? []
  if (!traceId || !spanId || !settingsOf(env).traces) return principal
  const isSampled = principal.kind !== 'key' || Number.parseInt(flags, 16) % 2 === 1
  return { ...principal, trace: { traceId, spanId, isSampled, ...(principal.kind === 'token' && { isLink: true }) } }
}

/** Finds out who sent a request. Throws a `Failure` if it is nobody that this Worker knows. */
export const authenticate = async (request: Request, env: Env): Promise<Principal> =>
  withTrace(await identify(request, env), request, env)
