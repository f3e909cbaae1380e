import { conversationUpdateOf } from './list-updates.ts'
import type { ConversationUpdate } from './listing.ts'
import type { Runtime } from './runtime.ts'

// Format 1 told the tenant nothing of a run's user, error, spend or requests. The tenant asks each conversation for them.

/** `conversation` is what the list of conversations needs. It comes with the last report. */
export type Report = { isDone: boolean; conversation?: ConversationUpdate }

// Each has its journal read.
const RUNS_AT_ONCE = 100

/** Lists the next few runs again, and returns once the tenant has them. */
export async function report(runtime: Runtime): Promise<Report> {
  const { store } = runtime
  if (!store.exists) return { isDone: true }
  const all = [...store.summaries({ after: store.meta.relistedUpTo, limit: RUNS_AT_ONCE })]
  for (const summary of all) {
    store.setMeta({ relistedUpTo: summary.number })
    runtime.relist(summary)
  }
  runtime.settle()
  if (!(await runtime.awaitListing()) || all.length === RUNS_AT_ONCE) return { isDone: false }
  if (!store.exists) return { isDone: true }
  const runs = [...store.summaries({})]
  const updatedAt = runs.at(-1)?.endedAt ?? runs.at(-1)?.createdAt ?? 0
  return { isDone: true, conversation: conversationUpdateOf(store, runs, updatedAt) }
}
