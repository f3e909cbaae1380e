import { createDecipheriv } from 'node:crypto'
import { importPrivateKey } from './keys.ts'

/** The registry's challenge in the clear, or undefined if it was not made with these keys. */
export async function openChallenge(challenge: string, ours: Uint8Array, theirs: Uint8Array) {
  try {
    const publicKey = await crypto.subtle.importKey('raw', theirs, 'X25519', false, [])
    // Cloudflare's types call this field `$public`, and the runtime does not.
    const agreement = { name: 'X25519', public: publicKey }
    const secret = await crypto.subtle.deriveBits(agreement, await importPrivateKey('X25519', ours), 256)
    const decipher = createDecipheriv('aes-256-ecb', Buffer.from(secret), Buffer.alloc(0))
    const plain = Buffer.concat([decipher.update(Buffer.from(challenge, 'base64')), decipher.final()])
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: false }).decode(plain)
  } catch {
    return undefined
  }
}
