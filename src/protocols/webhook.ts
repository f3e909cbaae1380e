import { createHmac, timingSafeEqual } from 'node:crypto'
import { Webhook } from 'standardwebhooks'

/** The headers of a Standard Webhooks delivery. */
export function signWebhook(secret: string, id: string, body: string): Record<string, string> {
  const now = new Date()
  return {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Webhook(secret).sign(id, now, body),
  }
}

/** A verifier for each signature scheme. It returns the delivery's id if the signature is valid, else undefined. */
export const verifiers = {
  github(secret: string, headers: Headers, body: Buffer): string | undefined {
    const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`
    const [given, expected] = [Buffer.from(headers.get('x-hub-signature-256') ?? ''), Buffer.from(signature)]
    const isGood = secret !== '' && given.length === expected.length && timingSafeEqual(given, expected)
    return isGood ? headers.get('x-github-delivery') || signature : undefined
  },

  standard(secret: string, headers: Headers, body: Buffer): string | undefined {
    try {
      new Webhook(secret).verify(body, Object.fromEntries(headers), { jsonParse: false })
      return headers.get('webhook-id') ?? undefined
    } catch {
      return undefined
    }
  },
}
