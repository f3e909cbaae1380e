import type { CallContext } from '../../seam.ts'
import { BecknClient, type Exchange } from '../beckn/client.ts'
import type { Domain } from '../beckn/model.ts'

/** A call that is sent again after a crash has the same key, and so is the same Beckn request. */
export function exchangeFor(
  domain: Domain,
  { env, tenant, run, idempotencyKey, signal }: CallContext,
): [BecknClient, Exchange] {
  return [
    new BecknClient(env, { tenant, run: run.id }),
    { domain, transaction: run.transaction_id ?? run.id, key: idempotencyKey, signal },
  ]
}
