import type { Json, JsonObject } from '../../base/json.ts'
import type { Env } from '../../platform/env.ts'

/** A valid intent whose ids are known. What `parameters` holds is the orchestrator's to check. */
export interface SettledIntent {
  domain: string
  operation: string
  parameters: JsonObject
  context: { conversation_id: string; transaction_id: string; user_id?: string }
}

export interface OrchestratorResult {
  status: 'completed' | 'pending' | 'failed'
  results: Json
  /** The intent's, or a new id to begin another transaction in this conversation. */
  transaction_id: string
  state: string
  error?: { code: string; message: string; details?: Json }
}

export interface Orchestrator {
  /** To fail, return `status: 'failed'` or throw a `Failure`. Anything else that is thrown counts as a bug. */
  execute(intent: SettledIntent): Promise<OrchestratorResult>
}

/** One orchestrator's values in one conversation. A write is durable once it resolves. Null stands for no value. */
export interface OrchestratorStorage {
  get<T extends Json = Json>(key: string): Promise<T | null>
  put(key: string, value: Json): Promise<void>
  delete(key: string): Promise<void>
  /**
   * Stores what `change` makes of the current value, and returns it. If another request writes first, `change` is
   * called again, so it must have no effects. If it throws, nothing is stored.
   */
  update<T extends Json = Json>(key: string, change: (current: T | null) => T): Promise<T>
}

/** What an orchestrator is given to serve one intent. */
export interface OrchestratorContext {
  env: Env
  tenant: string
  storage: OrchestratorStorage
  /** Aborts when `ORCHESTRATOR_TIMEOUT` has passed. */
  signal: AbortSignal
  /** The intent's `parameters` with a bigint for each integer that a double would round. The intent has doubles. */
  exactParameters(): JsonObject
}

/** Called once for each intent. `Added` is what the Worker's extensions add to the context. */
export type CreateOrchestrator<Added = unknown> = (context: OrchestratorContext & Added) => Orchestrator
