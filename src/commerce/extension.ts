import { commerceDefinitions } from '../../workflows/commerce.ts'
import type { Extension, OrchestratorContext } from '../seam.ts'
import { mailboxOf, wireId } from './beckn/address.ts'
import { BecknClient } from './beckn/client.ts'
import { ORDER_SIGNAL } from './beckn/order-signal.ts'
import { receiveBeckn } from './callback-route.ts'

/** What this extension adds to the context of a custom orchestrator. */
export interface CommerceContext {
  beckn: BecknClient
}

/** The whole extension but its Durable Object, which loads only in a Worker. */
export const withoutObjects: Omit<Extension, 'orchestratorContext'> & {
  orchestratorContext(context: OrchestratorContext): CommerceContext
} = {
  name: 'commerce',
  ...commerceDefinitions,
  handlers: {
    beckn_search: () => import('./protocols/beckn-search.ts'),
    beckn_request: () => import('./protocols/beckn-request.ts'),
    geocode: () => import('./protocols/geocode.ts'),
  },
  routes: [
    {
      method: 'POST',
      path: '/beckn/{action}',
      // Sellers have no key. Each callback is checked by its signature.
      access: 'public',
      handle: ({ request, params, env }) => receiveBeckn(request, params.action ?? '', env),
    },
  ],
  sentenceReaders: [() => import('./sentences/index.ts')],
  reservedSignals: [ORDER_SIGNAL],
  orchestratorContext: ({ env, tenant }) => ({ beckn: new BecknClient(env, { tenant }) }),
  eraseTransaction: ({ env, tenant, transaction, run }) =>
    mailboxOf(env, wireId(tenant, transaction)).erase(tenant, run),
}
