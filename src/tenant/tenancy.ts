import type { Catalog } from '../catalog/catalog.ts'
import type { Conversations } from '../conversation/client.ts'
import type { Env } from '../platform/env.ts'

/** One tenant's view of the Worker. */
export interface Tenancy {
  tenant: string
  catalog: Catalog
  conversations: Conversations
  /** The names of the Worker's code protocols. */
  handlers: string[]
}

export type TenancyOf = (env: Env, tenant: string) => Tenancy
