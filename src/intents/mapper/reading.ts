import type * as z from 'zod'
import type { JsonObject } from '../../base/json.ts'
import type { Schema } from '../../graph/schema.ts'
import type { Env } from '../../platform/env.ts'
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
  /** The state channels of its run. */
  state?: JsonObject
  /** Changes whenever anything happens in the transaction. */
  revision?: number
  /** The conversation's last message, if that answered a sentence, or else null. Unknown under a custom orchestrator. */
  lastAnswer?: string | null
}

/** An intent that starts a workflow. */
export type Starter = { domain: string; operation: string; workflow: string; description: string; input?: Schema }

/** An intent, perhaps still short of details. It has a `transaction` if it continues one. */
export type Draft = { domain: string; operation: string; parameters: JsonObject; transaction?: string }

/** A question that the next sentence may answer. */
export type OpenQuestion = { draft: Draft; missing: string[]; question?: string }

/** The transaction that a yes would confirm, and the revision whose terms were put to the user. */
export type Proposal = { transaction: string; revision: number }

/** What the mapper knows of the tenant and the conversation when it reads a sentence. */
export interface Situation {
  readers: SentenceReader[]
  starters: Starter[]
  /** The unfinished transactions: the one last mentioned, then the rest from newest to oldest. */
  open: OngoingTransaction[]
  asked?: OpenQuestion
  /** What the sentence before was mapped to. */
  previous?: Draft
  /** The request's `context.guided`. */
  guided?: boolean
  /** Set if the sentence before was answered with the question whether to confirm. */
  proposal?: Proposal
  /** What the readers' `flags` found in the Worker's settings. */
  flags?: string[]
}

export type Reading =
  | { type: 'intent'; draft: Draft; accepted?: Proposal; next?: JsonObject }
  | { type: 'question'; question: string; missing: string[]; draft?: Draft; proposal?: Proposal }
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
 * and the next reader is asked. The mapper decides itself whether a sentence is an outright confirm or cancel.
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
  /** Names the settings that change how sentences are read. They come back in the situation's `flags`. */
  flags?(env: Env): string[]
  /** Asked before the mapper and any model, for sentences such as "cancel the rice", which may mean a part only. */
  readFirst?(sentence: Sentence, situation: Situation): Reading | undefined
  /** What to do with an outright cancel, such as ask first whether the order was meant. */
  checkCancel?(reading: Reading, sentence: Sentence, situation: Situation): Reading | undefined
  /** What to do, for a guided user, in place of refusing a confirm or cancel that came too early. */
  readEarly?(draft: Draft, situation: Situation): Reading | undefined
  /** The further step of a sentence whose intent had `next`, once that intent has completed, or failed with `error`. */
  readNext?(
    next: JsonObject,
    transaction: OngoingTransaction,
    situation: Situation,
    error?: string,
  ): Reading | undefined
  /** Reads a sentence that stands by itself. */
  read?(sentence: Sentence, situation: Situation): Reading | undefined
  /** Reads a sentence as the answer to a question that is still open. */
  readAnswer?(sentence: Sentence, asked: OpenQuestion, situation: Situation): Reading | undefined
  /** Asked last, about a sentence that nothing else understood. */
  clarify?(sentence: Sentence, situation: Situation): Reading | undefined
  /** Whether a sentence agrees to what was just shown. Only `yes`, which must leave no doubt, can confirm. */
  assent?(sentence: Sentence, situation: Situation): 'yes' | 'probably' | undefined
  /** The question that a guided user must say yes to before the transaction is confirmed. */
  proposal?(transaction: OngoingTransaction): string | undefined
  /** Tells a guided user, whose sentence was not understood, what can be done next. */
  guide?(sentence: Sentence, situation: Situation): Reading | undefined
  /** False holds back a confirm or cancel that the transaction would accept. */
  mayCommit?(operation: 'confirm' | 'cancel', transaction: OngoingTransaction): boolean
  /** Says why a model's reading cannot be used, if it cannot. */
  objectTo?(draft: Draft, transaction: OngoingTransaction): string | undefined
  /** What to use in place of a model's reading, given how the rules read the same sentence. */
  review?(byModel: Reading, byRules: Reading, situation: Situation): Reading | undefined
  /** A custom orchestrator has no run to look into. This says where its transaction stands after a result. */
  follow?(intent: Intent, result: IntentResult, before: OngoingTransaction | undefined): OngoingTransaction | undefined
}
