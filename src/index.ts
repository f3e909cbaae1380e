import './intents/adapters/index.ts'
import { builtins } from './builtins/index.ts'
import { type CommerceContext, commerce } from './commerce/index.ts'
import * as core from './core.ts'
import { mcp } from './mcp.ts'

export type { BecknClient, Customer, Domain, Money, Offer, Order, Place, Query } from './commerce/index.ts'
export {
  type CallContext,
  type CodeProtocol,
  compile,
  defineExtension,
  defineProtocol,
  defineWorkflow,
  type EdgeSpec,
  type Extension,
  Failure,
  type Handler,
  type Json,
  type NodeSpec,
  type Orchestrator,
  type OrchestratorResult,
  type OrchestratorStorage,
  type ProtocolSpec,
  type SettledIntent,
  toMermaid,
  type WorkflowSpec,
} from './seam.ts'

/** What an orchestrator is given to serve one intent. */
export interface OrchestratorContext extends core.OrchestratorContext, CommerceContext {}

/** Called once for each intent. */
export type CreateOrchestrator = (context: OrchestratorContext) => core.Orchestrator

export const OrchestratorFactory: { registerOrchestrator(name: string, create: CreateOrchestrator): void } =
  core.OrchestratorFactory

type WithBundled<Extensions extends readonly core.Extension[]> = [
  typeof builtins,
  typeof commerce,
  typeof mcp,
  ...Extensions,
]

export interface RondoOptions<Extensions extends readonly core.Extension[] = readonly core.Extension[]>
  extends Omit<core.RondoOptions<WithBundled<Extensions>>, 'extensions'> {
  /** These follow the bundled extensions, so their definitions replace bundled ones of the same name. */
  extensions?: Extensions
}

export type ProjectOptions = RondoOptions

/** The `createRondo` of `rondo/core`, with every bundled extension. */
export function createRondo<const Extensions extends readonly core.Extension[] = []>(
  options: RondoOptions<Extensions> = {},
) {
  const extensions = [builtins, commerce, mcp, ...(options.extensions ?? [])] as WithBundled<Extensions>
  return core.createRondo({ ...options, extensions })
}
