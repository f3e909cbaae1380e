import { waitUntil } from 'cloudflare:workers'
import { decodeJwt, decodeProtectedHeader } from 'jose'
import { callerId } from '../graph/fields.ts'
import type { Env } from '../platform/env.ts'
import { systemOf, TOKEN_TYPE, type TokenPrincipal } from '../platform/principal.ts'
import { tenantName } from '../platform/settings.ts'
import { accountOf, badToken, RENEW_STREAM_MS } from '../users/account.ts'

/** Whose account can check this bearer, if it is shaped like a token at all. Nothing in it is trusted yet. */
function claimedUserOf(bearer: string): Record<string, unknown> | undefined {
  try {
    return decodeProtectedHeader(bearer).typ === TOKEN_TYPE ? decodeJwt(bearer) : undefined
  } catch {
    return undefined
  }
}

/** Undefined if the bearer is no token. Throws a `Failure` if it is a bad one, or `counts` past the user's rate limit. */
export async function admitToken(env: Env, bearer: string, counts: boolean): Promise<TokenPrincipal | undefined> {
  const claimed = claimedUserOf(bearer)
  if (!claimed) return undefined
  const [tenant, user] = [tenantName.safeParse(claimed.tenant).data, callerId.safeParse(claimed.sub).data]
  if (tenant === undefined || user === undefined) throw badToken()
  return accountOf(env, systemOf(tenant), user).admit(bearer, counts)
}

/**
 * Serves a request whose answer may be a stream. The stream counts toward the user's limit while it is open, and ends when
 * its token expires or is found to be revoked.
 */
export async function withStreamLease(
  env: Env,
  token: TokenPrincipal,
  bearer: string,
  respond: () => Promise<Response>,
): Promise<Response> {
  const account = accountOf(env, systemOf(token.tenant), token.user)
  const id = crypto.randomUUID()
  const release = () => waitUntil(account.releaseStream(id).catch(() => undefined))
  await account.holdStream(id)
  const response = await respond().catch((thrown) => {
    release()
    throw thrown
  })
  if (!response.body || response.headers.get('content-type') !== 'text/event-stream') {
    release()
    return response
  }

  const reader = response.body.getReader()
  // Cancelling the reader ends the read that is under way, and with it the response.
  function end() {
    clearInterval(renewal)
    clearTimeout(expiry)
    release()
    return reader.cancel().catch(() => undefined)
  }
  const renew = () => account.admit(bearer, false).then(() => account.holdStream(id))
  const renewal = setInterval(() => renew().catch(end), RENEW_STREAM_MS)
  const expiry = setTimeout(end, token.expiresAt - Date.now())
  const body = new ReadableStream({
    async pull(controller) {
      const { done, value } = await reader.read().catch(async (thrown) => {
        await end()
        throw thrown
      })
      if (!done) return controller.enqueue(value)
      await end()
      controller.close()
    },
    cancel: end,
  })
  return new Response(body, response)
}
