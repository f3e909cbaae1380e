import type * as z from 'zod'
import type { JsonObject } from '../../base/json.ts'
import type { Schema } from '../../graph/schema.ts'
import type { Intent, IntentResult } from '../orchestrator.ts'
import type { Phrases, Sentence } from './sentence.ts'

export type Offer = { id: string; name: string; provider: string; price: number | null; currency: string }

/** An unfinished transaction. `accepts` is what it waits for now, and `operations` all that it ever does. */
export type OngoingTransaction = {
  transaction: string
  domain: string
  accepts: string[]
  operations: string[]
  stage: string | null
  offers: Offer[]
}

/** An intent that starts a workflow. */
export type Starter = { domain: string; operation: string; workflow: string; description: string; input?: Schema }

/** An intent, perhaps still short of details. It has a `transaction` if it continues one. */
export type Draft = { domain: string; operation: string; parameters: JsonObject; transaction?: string }

/** A question that the next sentence may answer. */
export type OpenQuestion = { draft: Draft; missing: string[] }

/** What the mapper knows of the tenant and the conversation when it reads a sentence. */
export interface Situation {
  readers: SentenceReader[]
  starters: Starter[]
  /** The unfinished transactions: the one last mentioned, then the rest from newest to oldest. */
  open: OngoingTransaction[]
  asked?: OpenQuestion
  /** What the sentence before was mapped to. */
  previous?: Draft
}

export type Reading =
  | { type: 'intent'; draft: Draft }
  | { type: 'question'; question: string; missing: string[]; draft?: Draft }
  | { type: 'early'; draft: Draft; expected: string[] }
  | { type: 'none'; message: string }

export const intent = (draft: Draft): Reading => ({ type: 'intent', draft })

export const ask = (question: string, missing: string[], draft?: Draft): Reading => ({
  type: 'question',
  question,
  missing,
  ...(draft && { draft }),
})

export const draftFor = (
  { domain, transaction }: OngoingTransaction,
  operation: string,
  parameters: JsonObject = {},
): Draft => ({
  domain,
  operation,
  parameters,
  transaction,
})

export const isSameKind = (a: Pick<Draft, 'domain' | 'operation'>, b: Pick<Draft, 'domain' | 'operation'>): boolean =>
  a.domain === b.domain && a.operation === b.operation

/**
 * Teaches the mapper the sentences of a domain. A method returns undefined for a sentence that is not its business,
 * and the next reader is asked. An outright confirm or cancel never reaches a reader: the mapper decides those itself.
 */
export interface SentenceReader {
  /** Intents that start a workflow and that only this reader recognises, each with a sentence to show as an example. */
  starters?: { domain: string; operation: string; example: string }[]
  /** Operations that only this reader recognises. Other operations are understood when they are said as a command. */
  operations?: string[]
  /** What a caller may call a transaction, by domain. */
  nouns?: Record<string, Phrases>
  /** The parameters of operations that transactions wait for. A model is shown them, and its answer must fit. */
  parameters?: Record<string, z.ZodType>
  /** Reads a sentence that stands by itself. */
  read?(sentence: Sentence, situation: Situation): Reading | undefined
  /** Reads a sentence as the answer to a question that is still open. */
  readAnswer?(sentence: Sentence, asked: OpenQuestion): Reading | undefined
  /** Asked last, about a sentence that nothing else understood. */
  clarify?(sentence: Sentence, situation: Situation): Reading | undefined
  /** False holds back a confirm or cancel that the transaction would accept. */
  mayCommit?(operation: 'confirm' | 'cancel', transaction: OngoingTransaction): boolean
  /** Says why a model's reading cannot be used, if it cannot. */
  objectTo?(draft: Draft, transaction: OngoingTransaction): string | undefined
  /** A custom orchestrator has no run to look into. This says where its transaction stands after a result. */
  follow?(intent: Intent, result: IntentResult, before: OngoingTransaction | undefined): OngoingTransaction | undefined
}
