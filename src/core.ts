import { coreDefinitions } from '../workflows/core.ts'
import { answerLinkRoutes } from './api/answer/routes.ts'
import { createApp } from './api/app.ts'
import type { ServicesOf } from './api/route.ts'
import { Bundled } from './catalog/bundled.ts'
import { Catalog } from './catalog/catalog.ts'
import { requireValid } from './catalog/definition-set.ts'
import { Conversations } from './conversation/client.ts'
import { conversationClass } from './conversation/object.ts'
import { checkExtensions, type Definitions, type Extension, handlersOf, sourcesOf } from './extension.ts'
import type { CreateOrchestrator } from './intents/custom/interface.ts'
import { OrchestratorFactory } from './intents/factory.ts'
import type { IntentHooks } from './intents/orchestrator.ts'
import { ProviderHealth } from './models/health.ts'
import { type CreateProvider, registerProvider } from './models/providers.ts'
import { triggerOf } from './platform/principal.ts'
import { tenantClass } from './tenant/object.ts'
import { withRateLimits } from './tenant/rate-limit-object.ts'
import { fireOnEvent } from './tenant/triggers.ts'
import { UserMemory } from './users/object.ts'

export * from './seam.ts'
export { OrchestratorFactory }

/** Turns `A | B` into `A & B`. */
type AllOf<Union> = (Union extends unknown ? (each: Union) => void : never) extends (all: infer All) => void
  ? All
  : never
type ObjectsOf<Given> = AllOf<Given extends { objects: infer Objects } ? Objects : never>
type ContextOf<Given> = AllOf<Given extends { orchestratorContext(context: never): infer Added } ? Added : never>

export interface RondoOptions<Extensions extends readonly Extension[] = readonly Extension[]> extends Definitions {
  /** A definition replaces one of the same name in an earlier extension. Those given beside this key replace both. */
  extensions?: Extensions
  /** AI SDK providers, by the name that goes before the colon of a model. */
  providers?: Record<string, CreateProvider>
  /** Orchestrators, by the name that `ORCHESTRATOR_TYPE` chooses them with. */
  orchestrators?: Record<string, CreateOrchestrator<ContextOf<NoInfer<Extensions>[number]>>>
}

const CORE: Extension = {
  name: 'core',
  ...coreDefinitions,
  routes: answerLinkRoutes,
  handlers: { http_request: () => import('./protocols/http-request.ts') },
}

/** Wires up a Worker. Export `worker` as the default, and the classes under their own names. */
export function createRondo<const Extensions extends readonly Extension[] = []>(
  options: RondoOptions<Extensions> = {},
) {
  const given = options.extensions ?? []
  // At start-up, so that a deploy with a broken definition is refused.
  checkExtensions(given, ['worker', 'Conversation', 'Tenant', 'UserMemory', 'ProviderHealth'])
  requireValid(sourcesOf(options), 'createRondo')
  for (const [name, create] of Object.entries(options.orchestrators ?? {}))
    OrchestratorFactory.registerOrchestrator(name, create)
  for (const [name, create] of Object.entries(options.providers ?? {})) registerProvider(name, create)

  const extensions = [CORE, ...given]
  const bundled = new Bundled(extensions.map(sourcesOf), sourcesOf(options))
  const handlers = Object.assign({}, ...[...extensions, options].map(handlersOf))
  const mcp = extensions.find((each) => each.mcp)?.mcp
  const intentHooks: IntentHooks = {
    sentenceReaders: extensions.flatMap(({ sentenceReaders = [] }) => sentenceReaders),
    orchestratorContext: (context) =>
      Object.assign({}, ...extensions.map((each) => each.orchestratorContext?.(context))),
  }
  const servicesOf: ServicesOf = (env, principal) => {
    const catalog = new Catalog(env, principal, bundled)
    return {
      principal,
      tenant: principal.tenant,
      catalog,
      conversations: new Conversations(env, principal, catalog),
      handlers: Object.keys(handlers),
      hasMcp: mcp !== undefined,
      intentHooks,
    }
  }
  const routes = extensions.flatMap(({ routes = [] }) => routes)
  const core = {
    worker: { fetch: createApp(servicesOf, routes, mcp?.server).fetch },
    Conversation: conversationClass({
      handlers,
      mcpClient: mcp?.client,
      reservedSignals: extensions.flatMap(({ reservedSignals = [] }) => reservedSignals),
      eraseTransaction: (erased) => Promise.all(extensions.map((each) => each.eraseTransaction?.(erased))),
      conversationsOf: (env, principal) => servicesOf(env, principal).conversations,
      fireTrigger: (env, tenant, firing) => fireOnEvent(servicesOf(env, triggerOf(tenant)), firing),
    }),
    Tenant: withRateLimits(tenantClass(servicesOf)),
    UserMemory,
    ProviderHealth,
  }
  return Object.assign(core, ...extensions.map(({ objects }) => objects)) as typeof core & ObjectsOf<Extensions[number]>
}
