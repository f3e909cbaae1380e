import { blake2b } from '@noble/hashes/blake2.js'
import { importPrivateKey } from './keys.ts'

export type Signer = { subscriber: string; keyId: string; seed: Uint8Array }

/** Times are Unix seconds, kept as written because they are signed as written. */
export type Signature = {
  subscriber: string
  keyId?: string
  created: string
  expires: string
  value: string
  /** Whether it also covers the signature of the request that it answers, as an ONIX adapter's does. */
  coversRequest: boolean
}

export const SIGNED_HEADERS = '(created) (expires) digest'
const LIFETIME_S = 300
// Some receivers refuse a signature whose time is at all ahead of their own clock.
const BACKDATE_S = 2

export const digestOf = (bytes: Uint8Array): string => Buffer.from(blake2b(bytes)).toString('base64')

const signedText = (created: string | number, expires: string | number, digest: string, more = '') =>
  Buffer.from(`(created): ${created}\n(expires): ${expires}\ndigest: BLAKE-512=${digest}${more}`)

/** The `Authorization` header for a body. */
export async function sign(signer: Signer, bytes: Uint8Array, nowMs = Date.now()): Promise<string> {
  const created = Math.floor(nowMs / 1000) - BACKDATE_S
  const expires = created + LIFETIME_S
  const key = await importPrivateKey('Ed25519', signer.seed)
  const value = await crypto.subtle.sign('Ed25519', key, signedText(created, expires, digestOf(bytes)))
  const fields = {
    keyId: `${signer.subscriber}|${signer.keyId}|ed25519`,
    algorithm: 'ed25519',
    created,
    expires,
    headers: SIGNED_HEADERS,
    signature: Buffer.from(value).toString('base64'),
  }
  return `Signature ${Object.entries(fields).map(([name, field]) => `${name}="${field}"`)}`
}

/** The signature value in a header that `sign` made. */
export const valueIn = (header: string): string | undefined => /,signature="([^"]+)"$/.exec(header)?.[1]

/** Makes the checks of a signature header that need no public key. Returns a string if one fails. */
export function readSignature(header: string | null, nowMs: number, skewMs: number): Signature | string {
  if (!header) return 'it is missing'
  if (header.length > 2000 || !/^Signature\s/i.test(header)) return 'it is not a Beckn signature'
  const pairs = [...header.matchAll(/(\w+)=(?:"([^"]*)"|(\d+))/g)].map(([, name, text, bare]) => [name, text ?? bare])
  const fields: Record<string, string | undefined> = Object.fromEntries(pairs)
  const { keyId = '', algorithm = '', created = '', expires = '', headers = SIGNED_HEADERS, signature } = fields
  const parts = keyId.split('|')
  const keyAlgorithm = parts.pop() ?? ''
  const [subscriber, key, ...extra] = parts
  if (!subscriber || subscriber.length > 200 || extra.length > 0) return 'its keyId is not subscriber|key|algorithm'
  if ([algorithm, keyAlgorithm].some((name) => name.toLowerCase() !== 'ed25519')) return 'its algorithm is not ed25519'
  const [covered, usual] = [headers, SIGNED_HEADERS].map((names) => names.replaceAll(' ', ''))
  const coversRequest = covered === `${usual}request-signature`
  if (covered !== usual && !coversRequest) return `it does not cover ${SIGNED_HEADERS}`
  if (!signature || !/^\d+$/.test(created) || !/^\d+$/.test(expires)) return 'it lacks signature, created or expires'
  if (Number(created) * 1000 > nowMs + skewMs) return 'it was created in the future'
  if (Number(expires) < Math.floor(nowMs / 1000)) return 'it has expired'
  return { subscriber, keyId: key, created, expires, value: signature, coversRequest }
}

/** `request` is the signature value of the request that is answered. It matters only if the signature covers it. */
export async function verifies(signature: Signature, digest: string, publicKey: string, request?: string) {
  const { created, expires, value, coversRequest } = signature
  if (coversRequest && request === undefined) return false
  try {
    const key = await crypto.subtle.importKey('raw', Buffer.from(publicKey, 'base64'), 'Ed25519', false, ['verify'])
    return await crypto.subtle.verify(
      'Ed25519',
      key,
      Buffer.from(value, 'base64'),
      signedText(created, expires, digest, coversRequest ? `\nrequest-signature: ${request}` : ''),
    )
  } catch {
    // A key or a signature of the wrong length.
    return false
  }
}
