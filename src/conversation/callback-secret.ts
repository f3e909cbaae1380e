import { randomBytes } from 'node:crypto'
import { own } from '../base/json.ts'
import type { Env } from '../platform/env.ts'
import { tenantPart } from '../platform/rpc.ts'
import { settingsOf } from '../platform/settings.ts'

/** Makes a tenant's signing secret on first use, so that callbacks need no set-up. Lives in the tenant's object. */
export class Keyring {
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

export async function callbackSecretOf(env: Env, tenant: string): Promise<string> {
  const chosen = own(own(settingsOf(env).secrets, tenant), 'CALLBACK_SECRET')
  return chosen?.trim() ?? tenantPart<Keyring>(env, tenant, 'keyring').callbackSecret()
}
