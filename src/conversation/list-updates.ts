import type { Destination } from '../platform/outbox.ts'
import type { Remote } from '../platform/rpc.ts'
import { type ListUpdate, listUpdateOf, type RunListWriter } from './listing.ts'
import type { Store } from './storage/store.ts'

/** Runs that `RETENTION` has removed here, which the tenant's list must now forget. */
export type Removal = { runs: ListUpdate[] }

/** The number of a run whose status has changed, or a removal. They share one queue, so they arrive in order. */
export type ListMessage = number | Removal

export const isRemoval = (message: ListMessage): message is Removal => typeof message !== 'number'

const BATCH = 200

/** Keeps the tenant's list of runs in step with this conversation. */
export function listDestination(store: Store, list: () => Remote<RunListWriter>): Destination<ListMessage> {
  return {
    // Long enough that a short run is listed once, when it has ended.
    batchMs: 200,
    maxDelayMs: 5_000,
    describe: () => ({ what: "an update of the tenant's list of runs" }),

    async send(messages) {
      const [first] = messages
      if (isRemoval(first)) {
        await list().forget(first.runs)
        return 1
      }
      const end = messages.findIndex(isRemoval)
      const numbers = messages.slice(0, Math.min(BATCH, end < 0 ? BATCH : end)) as number[]
      const summaries = numbers.flatMap((number) => store.summary(number) ?? [])
      await list().record(summaries.map((summary) => listUpdateOf(store.meta.id, summary)))
      return numbers.length
    },
  }
}
