import './intents/adapters/index.ts'
import { bundledSources } from '../workflows/index.ts'
import { createApp } from './api/app.ts'
import { builtinHandlers } from './builtins/index.ts'
import { Bundled } from './catalog/bundled.ts'
import { Catalog } from './catalog/catalog.ts'
import { requireValid } from './catalog/definition-set.ts'
import { BecknMailbox } from './commerce/beckn/mailbox.ts'
import { Conversations } from './conversation/client.ts'
import { conversationClass } from './conversation/object.ts'
import type { CodeProtocol } from './define.ts'
import type { CreateOrchestrator } from './intents/custom/interface.ts'
import { OrchestratorFactory } from './intents/factory.ts'
import { UserMemory } from './memory/user-memory.ts'
import { ProviderHealth } from './models/health.ts'
import { tenantClass } from './tenant/object.ts'
import type { TenancyOf } from './tenant/tenancy.ts'

export { Failure } from './base/failure.ts'
export type { Json } from './base/json.ts'
export type { BecknClient } from './commerce/beckn/client.ts'
export type { Customer, Domain, Money, Offer, Order, Place, Query } from './commerce/beckn/model.ts'
export {
  type CodeProtocol,
  defineProtocol,
  defineWorkflow,
  type EdgeSpec,
  type NodeSpec,
  type ProtocolSpec,
  type WorkflowSpec,
} from './define.ts'
export { compile } from './graph/compile.ts'
export { toMermaid } from './graph/mermaid.ts'
export type {
  CreateOrchestrator,
  Orchestrator,
  OrchestratorContext,
  OrchestratorResult,
  OrchestratorStorage,
  SettledIntent,
} from './intents/custom/interface.ts'
export { OrchestratorFactory } from './intents/factory.ts'
export type { CallContext, Handler } from './protocols/handler.ts'

export interface RondoOptions {
  /** Workflows that every tenant has, as YAML text or parsed. */
  workflows?: (string | object)[]
  protocols?: CodeProtocol[]
  /** Roles that every tenant has, likewise. */
  roles?: (string | object)[]
  /** Orchestrators, by the name that `ORCHESTRATOR_TYPE` chooses them with. */
  orchestrators?: Record<string, CreateOrchestrator>
}

/** Wires up a Worker. Export `worker` as the default, and the classes under their own names. */
export function createRondo({ workflows = [], protocols = [], roles = [], orchestrators = {} }: RondoOptions = {}) {
  for (const [name, create] of Object.entries(orchestrators)) OrchestratorFactory.registerOrchestrator(name, create)
  const handlers = { ...builtinHandlers, ...Object.fromEntries(protocols.map(({ name, load }) => [name, load])) }
  const manifests = protocols.map(({ load: _, ...manifest }) => ({ ...manifest, code: manifest.name }))
  // At start-up, so that a deploy with a broken definition is refused. What they refer to may be published later.
  requireValid({ workflows, protocols: manifests, roles }, 'createRondo')
  const bundled = new Bundled({
    ...bundledSources,
    workflows: [...bundledSources.workflows, ...workflows],
    roles: [...bundledSources.roles, ...roles],
    protocols: [...bundledSources.protocols, ...manifests],
  })
  const tenancyOf: TenancyOf = (env, tenant) => {
    const catalog = new Catalog(env, tenant, bundled)
    return { tenant, catalog, conversations: new Conversations(env, catalog), handlers: Object.keys(handlers) }
  }
  return {
    worker: { fetch: createApp(tenancyOf).fetch },
    Conversation: conversationClass(handlers),
    Tenant: tenantClass(tenancyOf),
    UserMemory,
    ProviderHealth,
    BecknMailbox,
  }
}
