// In a project of your own, this is 'rondo/client'.
import { createClient } from '../../src/client/index.ts'

/** Gets a token from the shop's server, and a new one shortly before each expires. */
export async function signIn(who) {
  let granted
  async function headers() {
    if (!granted || Date.parse(granted.expires_at) < Date.now() + 60_000) {
      const response = await fetch(`/token/${who}`)
      if (!response.ok) throw new Error((await response.json()).error)
      granted = await response.json()
    }
    return { authorization: `Bearer ${granted.token}` }
  }
  await headers()

  async function signedFetch(url, init) {
    return fetch(url, { ...init, headers: { ...Object.fromEntries(new Headers(init?.headers)), ...(await headers()) } })
  }
  return { url: granted.url, fetch: signedFetch, rondo: createClient({ url: granted.url, fetch: signedFetch }) }
}
