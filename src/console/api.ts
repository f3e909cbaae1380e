import { createClient, type Problem } from '../client/index.ts'
import { noteReachable } from './connection.ts'

const STORED_AS = 'rondo.apiKey'

/** The API key, which is kept until the tab is closed. */
export const apiKey = {
  get: (): string | undefined => sessionStorage.getItem(STORED_AS) ?? undefined,
  set: (key: string | undefined): void =>
    key ? sessionStorage.setItem(STORED_AS, key) : sessionStorage.removeItem(STORED_AS),
}

/** Fires `unauthorized` on a 401, with the server's reason as its `detail`. */
export const refusals = new EventTarget()

export async function watchedFetch(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(input, init).catch((thrown) => {
    if (init?.signal?.aborted) throw thrown
    noteReachable(false)
    throw new Error('The server cannot be reached.', { cause: thrown })
  })
  // Rondo's own errors are problem documents. Any other is from a proxy that could not reach it.
  noteReachable(response.status < 500 || response.headers.get('content-type') === 'application/problem+json')
  if (response.status === 401) {
    const problem: Partial<Problem> = await response
      .clone()
      .json()
      .catch(() => ({}))
    refusals.dispatchEvent(new CustomEvent('unauthorized', { detail: problem.detail ?? 'the request was refused' }))
  }
  return response
}

export const api = createClient({
  url: location.origin,
  retries: 2,
  // A browser without `JSON.rawJSON` could not write such an integer back, so it gets the nearest double.
  exactIntegers: 'rawJSON' in JSON,
  fetch: watchedFetch,
  get apiKey() {
    return apiKey.get()
  },
})
