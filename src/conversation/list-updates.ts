import type { Destination } from '../platform/outbox.ts'
import type { Remote } from '../platform/rpc.ts'
import { type ListUpdate, listUpdateOf, type RunListWriter } from './listing.ts'
import type { Store } from './storage/store.ts'

/** Runs that `RETENTION` has removed here, and their transactions, which other objects must now forget. */
export type Removal = { runs: ListUpdate[]; transactions: string[] }

/** The number of a run whose status has changed, or a removal. They share one queue, so they arrive in order. */
export type ListMessage = number | Removal

export const isRemoval = (message: ListMessage): message is Removal => typeof message !== 'number'

/** The other objects that know of this conversation's runs. */
export interface RelatedObjects {
  list(): Remote<RunListWriter>
  /** Removes what other objects hold for one of the conversation's transactions. */
  forgetTransaction(id: string): Promise<unknown>
}

const BATCH = 200

/** Keeps the tenant's list of runs in step with this conversation. */
export function listDestination(store: Store, related: RelatedObjects): Destination<ListMessage> {
  return {
    // Long enough that a short run is listed once, when it has ended.
    batchMs: 200,
    maxDelayMs: 5_000,
    describe: () => ({ what: "an update of the tenant's list of runs" }),

    async send(messages) {
      const [first] = messages
      if (isRemoval(first)) {
        await related.list().forget(first.runs)
        // A later run may have taken a transaction's id since.
        await Promise.all(first.transactions.filter((id) => !store.hasTransaction(id)).map(related.forgetTransaction))
        return 1
      }
      const end = messages.findIndex(isRemoval)
      const numbers = messages.slice(0, Math.min(BATCH, end < 0 ? BATCH : end)) as number[]
      const summaries = numbers.flatMap((number) => store.summary(number) ?? [])
      await related.list().record(summaries.map((summary) => listUpdateOf(store.meta.id, summary)))
      return numbers.length
    },
  }
}

/**
 * Removes what other objects hold about a conversation that is being deleted. `unsent` is its undelivered list
 * messages.
 */
export async function removeFromRelatedObjects(
  store: Store,
  related: RelatedObjects,
  unsent: readonly ListMessage[],
): Promise<void> {
  const transactions = [
    ...store.summaries({}).flatMap((summary) => [store.transactionOf(summary) ?? []].flat()),
    ...store.customTransactions(),
    ...unsent.filter(isRemoval).flatMap((removal) => removal.transactions),
  ]
  await Promise.all(transactions.map(related.forgetTransaction))
  await related.list().forgetConversation(store.meta.id)
}
