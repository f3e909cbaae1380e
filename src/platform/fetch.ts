// A Worker whose compatibility settings lack the option `cache` throws when it is given.
const HAS_CACHE_OPTION = 'cache' in Request.prototype

/**
 * The `fetch` for every request that leaves the Worker. Cloudflare's own sends no `User-Agent`, without which some
 * services refuse a request, and may answer from its cache. A caller's own choice of either is kept.
 */
export function outboundFetch(target: string | URL | Request, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(init.headers ?? (target instanceof Request ? target.headers : undefined))
  return fetchWithOwnHeaders(target, { ...init, headers })
}

/** Like `outboundFetch`, but it changes the caller's headers, since a copy costs as much as a step of a run. */
export function fetchWithOwnHeaders(
  target: string | URL | Request,
  init: RequestInit & { headers: Headers },
): Promise<Response> {
  if (!init.headers.has('user-agent')) init.headers.set('user-agent', 'rondo')
  // `cache` throws beside a `cf.cacheTtl`.
  const asksForCache = init.cf && Object.keys(init.cf).some((option) => option.startsWith('cache'))
  return fetch(target, HAS_CACHE_OPTION && !init.cache && !asksForCache ? { ...init, cache: 'no-store' } : init)
}
