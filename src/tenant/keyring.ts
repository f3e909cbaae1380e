import { randomBytes } from 'node:crypto'
import type { SecretSource } from '../conversation/callback-secret.ts'

/** Makes a tenant's signing secret on first use, so that callbacks need no set-up. Lives in the tenant's object. */
export class Keyring implements SecretSource {
  readonly #kv: SyncKvStorage

  constructor({ kv }: DurableObjectStorage) {
    this.#kv = kv
  }

  callbackSecret(): string {
    const secret = this.#kv.get<string>('callback-secret') ?? `whsec_${randomBytes(32).toString('base64')}`
    if (this.#kv.get('callback-secret') === undefined) this.#kv.put('callback-secret', secret)
    return secret
  }
}
