import { createClient, type Problem } from '../client/index.ts'

const STORED_AS = 'rondo.apiKey'

/** The API key, which is kept until the tab is closed. */
export const apiKey = {
  get: (): string | undefined => sessionStorage.getItem(STORED_AS) ?? undefined,
  set: (key: string | undefined): void =>
    key ? sessionStorage.setItem(STORED_AS, key) : sessionStorage.removeItem(STORED_AS),
}

/** Fires `unauthorized` on a 401, with the server's reason as its `detail`. */
export const refusals = new EventTarget()

async function watchedFetch(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(input, init)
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
