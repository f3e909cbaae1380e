import type { JsonObject } from '../../base/json.ts'
import type { Schema } from '../../graph/schema.ts'

export type Offer = { id: string; name: string; provider: string; price: number | null; currency: string }

/** An unfinished transaction. `accepts` is what it waits for now, and `operations` all that it ever does. */
export type Open = {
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
export type Asked = { draft: Draft; missing: string[] }

/** All that a sentence is read against. */
export interface Situation {
  starters: Starter[]
  /** The one last spoken of comes first, then the latest. */
  open: Open[]
  asked?: Asked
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

export const within = ({ domain, transaction }: Open, operation: string, parameters: JsonObject = {}): Draft => ({
  domain,
  operation,
  parameters,
  transaction,
})

export const isSameKind = (a: Pick<Draft, 'domain' | 'operation'>, b: Pick<Draft, 'domain' | 'operation'>): boolean =>
  a.domain === b.domain && a.operation === b.operation
