import type { Catalog } from '../catalog/catalog.ts'
import type { Conversations } from '../conversation/client.ts'
import type { Env } from '../platform/env.ts'
import type { Principal } from '../platform/principal.ts'

/** One tenant's catalog and conversations, as one principal reaches them. */
export interface Tenancy {
  principal: Principal
  tenant: string
  catalog: Catalog
  conversations: Conversations
  /** The names of the Worker's code protocols. */
  handlers: string[]
  hasMcp: boolean
}

export type TenancyOf = (env: Env, principal: Principal) => Tenancy
