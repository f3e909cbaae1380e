import { createHash, createHmac, timingSafeEqual } from 'node:crypto'
import { Webhook } from 'standardwebhooks'
import { type Json, own } from '../base/json.ts'
import type { HeaderValues, Proof } from '../graph/webhook-schemes.ts'
import { isShortSecret } from '../platform/settings.ts'
import { Secrets } from './secrets.ts'

/** The headers of a Standard Webhooks delivery. */
export function signWebhook(secret: string, id: string, body: string): Record<string, string> {
  const now = new Date()
  return {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Webhook(secret).sign(id, now, body),
  }
}

export type Received<Body> = { headers: HeaderValues; query: Record<string, string>; body: Body }

const TOLERANCE_MS = 5 * 60_000

const digestOf = (text: string) => createHash('sha256').update(text).digest()

/** Compares digests, so that the time taken tells neither the text of `expected` nor its length. */
function isAmong(expected: string, given: string[]): boolean {
  const digest = digestOf(expected)
  return given.some((text) => timingSafeEqual(digestOf(text), digest))
}

const isRecent = (seconds: string) =>
  /^\d+$/.test(seconds) && Math.abs(Date.now() - Number(seconds) * 1000) <= TOLERANCE_MS

/**
 * Returns undefined unless the proof holds. Otherwise returns an id for a delivery whose sender gave it none: what was
 * signed, so that a copy is a duplicate, or a new id if nothing was.
 */
export function checkProof(
  proof: Proof,
  secret: string,
  { headers, query, body }: Received<Buffer>,
): string | undefined {
  if (secret.trim() === '') return undefined
  switch (proof.type) {
    case 'hmac': {
      if (proof.time !== undefined && !isRecent(proof.time)) return undefined
      const signature = proof.label + createHmac('sha256', secret).update(proof.prefix).update(body).digest('hex')
      return isAmong(signature, proof.signatures) ? signature : undefined
    }
    case 'standard':
      try {
        new Webhook(secret).verify(body, proof.headers, { jsonParse: false })
        return proof.headers['webhook-id']
      } catch {
        return undefined
      }
    case 'token': {
      const inHeaders = proof.headers.flatMap((name) => own(headers, name) ?? [])
      const inQuery = proof.query.flatMap((name) => own(query, name) ?? [])
      const given = [
        ...inHeaders.flatMap((value) => [value, value.replace(/^Bearer +/i, '')]),
        // A `+` that was pasted into a URL as it is arrives as a space.
        ...inQuery.flatMap((value) => [value, value.replaceAll(' ', '+')]),
      ]
      return isAmong(secret.trim(), given) ? crypto.randomUUID() : undefined
    }
  }
}

const without = (values: Record<string, string>, names: string[]) =>
  Object.fromEntries(Object.entries(values).filter(([name]) => !names.includes(name)))

/** What expressions may read of a delivery. The places for a token are left out, and a copy of it elsewhere is masked. */
export function withoutSecret(proof: Proof, secret: string, received: Received<Json>): Received<Json> {
  if (proof.type !== 'token') return received
  const secrets = new Secrets({ secret })
  secrets.read('secret')
  return {
    headers: secrets.redact(without(received.headers, proof.headers)),
    query: secrets.redact(without(received.query, proof.query)),
    // A short secret may be in a body by chance.
    body: isShortSecret(secret) ? received.body : secrets.redact(received.body),
  }
}
