import * as z from 'zod'
import { json } from '../../graph/fields.ts'
import { type Intent, intentResultSchema } from '../orchestrator.ts'

export const MAX_QUERY_LENGTH = 2_000

export type Query = { query: string; context: Intent['context'] & { guided?: boolean } }

/** When a sentence reached the Worker, and how long the question whether to confirm is kept back. */
export type Timing = { at: number; pauseMs: number }

export type ArrivedQuery = Query & Timing

export const intentResponse = z.object({
  ...intentResultSchema.shape,
  /** Null if a question came before any transaction. */
  transaction_id: z.string().nullable(),
  /** What a query was mapped to. */
  intent: z.object({ domain: z.string(), operation: z.string(), parameters: json }).nullable().optional(),
})

export type IntentResponse = z.infer<typeof intentResponse>
