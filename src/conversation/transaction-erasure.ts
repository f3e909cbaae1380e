import type { Destination } from '../platform/outbox.ts'
import type { Store } from './storage/store.ts'

/** A run that `RETENTION` has removed. It waits in the outbox, in a queue named after the run's transaction. */
export type Erasure = { run: string; removedAt: number }

/** Removes what other Durable Objects hold for one of the conversation's transactions. */
export type EraseTransaction = (transaction: string, erasure: Partial<Erasure>) => Promise<unknown>

/** Each transaction has its own queue, so an extension that fails to erase one holds up nothing else. */
export function erasureDestination(store: Store, erase: EraseTransaction): Destination<Erasure> {
  return {
    maxDelayMs: 60_000,
    describe: ({ run }, transaction) => ({ what: 'the erasure of a transaction', transaction, run }),

    async send([erasure], transaction) {
      // If a later run of this conversation has taken the transaction over, it is erased when that run is removed.
      if (!store.hasTransaction(transaction)) await erase(transaction, erasure)
      return 1
    },
  }
}

/** Erases every transaction of a conversation that is being deleted. `pending` is its undelivered erasures. */
export async function eraseAllTransactions(
  store: Store,
  erase: EraseTransaction,
  pending: [transaction: string, erasure: Erasure][],
): Promise<void> {
  const ofRuns = [...store.summaries({})].flatMap((summary) => {
    const transaction = store.transactionOf(summary)
    return transaction === undefined ? [] : erase(transaction, { run: summary.id })
  })
  await Promise.all([
    ...ofRuns,
    ...store.customTransactions().map((transaction) => erase(transaction, {})),
    ...pending.map(([transaction, { run }]) => erase(transaction, { run })),
  ])
}
