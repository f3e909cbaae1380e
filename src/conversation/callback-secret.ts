import { own } from '../base/json.ts'
import type { Env } from '../platform/env.ts'
import type { Principal } from '../platform/principal.ts'
import { tenantPart } from '../platform/rpc.ts'
import { settingsOf } from '../platform/settings.ts'

/** What a conversation needs of its tenant's keyring. */
export interface SecretSource {
  callbackSecret(): string
}

export async function callbackSecretOf(env: Env, principal: Principal): Promise<string> {
  const chosen = own(own(settingsOf(env).secrets, principal.tenant), 'CALLBACK_SECRET')
  return (
    chosen?.trim() ?? tenantPart<SecretSource>(env, principal, 'keyring', { callbackSecret: true }).callbackSecret()
  )
}
