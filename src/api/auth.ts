import { Failure } from '../base/failure.ts'
import { sha256 } from '../platform/hash.ts'
import type { Principal } from '../platform/principal.ts'
import { isLoopback, type Settings } from '../platform/settings.ts'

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

/** Finds out who sent a request. Throws a `Failure` if it is nobody that this Worker knows. */
export function authenticate(request: Request, { apiKeys, dev }: Settings): Principal {
  if (!apiKeys) {
    if (dev) return admitLocal(request)
    throw new Failure('unauthorized', 'this Worker has no API_KEYS, so it refuses every request. Set that secret')
  }
  const key = /^Bearer +(.+)$/i.exec(request.headers.get('authorization') ?? '')?.[1]
  const access = key === undefined ? undefined : apiKeys.get(sha256(key))
  if (access) return { kind: 'key', ...access }
  throw new Failure(
    'unauthorized',
    key === undefined ? 'send an API key as "Authorization: Bearer <key>"' : 'the API key is not known',
  )
}
