import { type Json, outboundFetch, readBytes, stringifyJson } from '../../seam.ts'
import { parseJson } from './lenient.ts'
import { type Signer, sign } from './signature.ts'

export async function signed(signer: Signer, body: Json) {
  const bytes = Buffer.from(stringifyJson(body))
  return { bytes, authorization: await sign(signer, bytes) }
}

type Signed = Awaited<ReturnType<typeof signed>>

/** A redirect is not followed: only the registry says where a party is. */
export async function post(url: string, { bytes, authorization }: Signed, timeoutMs: number, signal?: AbortSignal) {
  const headers = { 'content-type': 'application/json', authorization }
  // Unlike AbortSignal.timeout, this leaves no timer to keep a Durable Object in memory.
  const limit = new AbortController()
  const timer = setTimeout(() => limit.abort(new Error(`no answer in ${timeoutMs} ms`)), timeoutMs)
  try {
    const either = signal ? AbortSignal.any([signal, limit.signal]) : limit.signal
    const response = await outboundFetch(url, {
      method: 'POST',
      headers,
      body: bytes,
      redirect: 'manual',
      signal: either,
    })
    return { status: response.status, body: parseJson(await readBytes(response, 'the answer')) }
  } finally {
    clearTimeout(timer)
  }
}
