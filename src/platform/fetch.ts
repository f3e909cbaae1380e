/**
 * The `fetch` for every request that leaves the Worker. Cloudflare's own sends no `User-Agent`, without which some
 * services refuse a request, and may answer from its cache. A caller's own choice of either is kept.
 */
export function outboundFetch(target: string | URL | Request, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(init.headers ?? (target instanceof Request ? target.headers : undefined))
  if (!headers.has('user-agent')) headers.set('user-agent', 'rondo')
  // `cache` throws beside a `cf.cacheTtl`, and in a Worker whose compatibility settings lack the option.
  const asksForCache = Object.keys(init.cf ?? {}).some((option) => option.startsWith('cache'))
  const bypassesCache = !init.cache && !asksForCache && 'cache' in Request.prototype
  return fetch(target, { ...init, headers, ...(bypassesCache && { cache: 'no-store' }) })
}
