import type { Env } from '../platform/env.ts'
import type { Principal } from '../platform/principal.ts'
import type { HandlerLoader } from '../protocols/handler.ts'
import type { McpClientLoader } from '../protocols/perform.ts'
import type { Conversations } from './client.ts'
import type { FireTrigger } from './event-triggers.ts'

/** A transaction whose run is being removed, by `RETENTION` or with its conversation. */
export type ErasedTransaction = {
  env: Env
  tenant: string
  transaction: string
  /**
   * The id of the removed run; a custom orchestrator's transaction has none. An erasure can come late, when a run of
   * another conversation already uses the same transaction id, so keep whatever such a run has stored.
   */
  run?: string
}

/** What a Worker and its extensions add to each conversation. */
export interface ConversationHooks {
  handlers: Record<string, HandlerLoader>
  mcpClient?: McpClientLoader
  reservedSignals: string[]
  eraseTransaction(erased: ErasedTransaction): Promise<unknown>
  conversationsOf(env: Env, principal: Principal): Conversations
  /** Starts a trigger's run for an event, once however often it is called. */
  fireTrigger(env: Env, tenant: string, firing: Parameters<FireTrigger>[0]): Promise<void>
}
