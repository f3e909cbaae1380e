import * as z from 'zod'
import { isObject, type JsonObject } from '../base/json.ts'
import type { Catalog } from '../catalog/catalog.ts'
import type { Conversations } from '../conversation/client.ts'
import type { IdempotencyKey } from '../conversation/idempotency.ts'
import { callerId, json } from '../graph/fields.ts'
import type { Labels } from '../graph/labels.ts'
import type { Env } from '../platform/env.ts'
import type { Principal } from '../platform/principal.ts'
import type { OrchestratorContext } from './custom/interface.ts'
import type { SentenceReaderLoader } from './mapper/readers.ts'

export const intentSchema = z.strictObject({
  domain: z.string().min(1).max(128),
  operation: z.string().min(1).max(128),
  parameters: (json.refine(isObject, 'expected a map').meta({ type: 'object' }) as z.ZodType<JsonObject>).default({}),
  context: z
    .strictObject({
      conversation_id: callerId.optional(),
      transaction_id: callerId.optional(),
      user_id: callerId.optional(),
    })
    .default({}),
})

export const intentResultSchema = z.object({
  status: z.enum(['completed', 'pending', 'failed']),
  results: json,
  transaction_id: z.string(),
  state: z.string(),
  conversation_id: z.string().optional(),
  run_id: z.string().nullable().optional(),
  error: json.optional(),
})

export type Intent = z.infer<typeof intentSchema>
export type IntentResult = z.infer<typeof intentResultSchema>

/** What a Worker's extensions add to the handling of intents. */
export interface IntentHooks {
  sentenceReaders: SentenceReaderLoader[]
  /** More members for a custom orchestrator's context. */
  orchestratorContext(context: OrchestratorContext): object
}

/** What is needed to serve one intent request. */
export interface IntentCall {
  env: Env
  principal: Principal
  catalog: Catalog
  conversations: Conversations
  intentHooks: IntentHooks
  /** The request's `Idempotency-Key`, if it has one. */
  idempotencyKey?: IdempotencyKey
  labels?: Labels
  /** How long the caller will wait before it takes `pending` for an answer. */
  waitMs: number
}
