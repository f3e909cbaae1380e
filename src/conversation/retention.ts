import type { Outbox } from '../platform/outbox.ts'
import type { Firing } from './event-triggers.ts'
import { isRemoval, type ListMessage, NO_RUN, runsIn } from './list-updates.ts'
import { listUpdateOf } from './listing.ts'
import { cancelsFor, type RemoteMessage } from './remote-sending.ts'
import type { Runs } from './runs.ts'
import { LIST_QUEUE } from './storage/keys.ts'
import type { Summary } from './storage/meta.ts'
import type { Store } from './storage/store.ts'
import type { Erasure } from './transaction-erasure.ts'

/** What a conversation sends after a commit, by destination. */
export type ConversationOutbox = Outbox<{
  list: ListMessage
  requests: string
  callback: number
  trigger: Firing
  remote: RemoteMessage
  parent: number
  turn: number
  transaction: Erasure
  traces: number
}>

/** The destinations for which each run has a queue, named by its number. The run is kept until that is empty. */
const OWED = ['callback', 'trigger', 'parent'] as const
const BATCH = 200
const NEVER = Number.POSITIVE_INFINITY

/** Removes the runs, and the mapper's notes, that have passed `RETENTION`. */
export class Retention {
  readonly #store: Store
  readonly #runs: Runs
  readonly #outbox: ConversationOutbox
  readonly #keptMs: number

  constructor(store: Store, runs: Runs, outbox: ConversationOutbox, keptMs = NEVER) {
    this.#store = store
    this.#runs = runs
    this.#outbox = outbox
    this.#keptMs = keptMs
  }

  /** One batch is removed at a time, so that the outbox stays small while the tenant's object cannot be reached. */
  get dueAt(): number {
    const at = (this.#store.meta.oldestEnd ?? NEVER) + this.#keptMs
    const unlisted = at === NEVER ? [] : this.#outbox.pending('list', LIST_QUEUE)
    // The tenant must also hear what a run spent before the run goes.
    const isExpired = (number: number) => (this.#store.summary(number)?.endedAt ?? NEVER) + this.#keptMs <= Date.now()
    return unlisted.some(isRemoval) || (at <= Date.now() && runsIn(unlisted).some(isExpired)) ? NEVER : at
  }

  removeExpired(): void {
    const cutoff = Date.now() - this.#keptMs
    if (this.dueAt > Date.now()) return
    const store = this.#store
    const expired = this.#removable().filter(({ endedAt = NEVER }) => endedAt <= cutoff)
    this.remove(expired)

    const ends = this.#removable().flatMap(({ endedAt }) => endedAt ?? [])
    const { notedAt, filedAt } = store.meta
    if (notedAt !== undefined && notedAt <= cutoff) this.#eraseNotes()
    else if (notedAt !== undefined) ends.push(notedAt)
    if (filedAt !== undefined && filedAt > cutoff) ends.push(filedAt)
    store.setMeta({ oldestEnd: ends.length > 0 ? Math.min(...ends) : undefined })
    store.flush()
  }

  /** The tenant's list has the first message as a title, which must not outlast it. */
  #eraseNotes() {
    if (this.#store.chat) this.#outbox.add('list', LIST_QUEUE, { relisted: NO_RUN })
    this.#store.eraseNotes()
  }

  /** Removes runs that have ended. */
  remove(runs: Summary[]): void {
    const store = this.#store
    if (runs.length > 0) {
      this.#outbox.add('list', LIST_QUEUE, {
        runs: runs.map((summary) => listUpdateOf(store.meta.id, summary)),
      })
    }
    this.cancelChildren(runs)
    for (const summary of runs) {
      const transaction = store.transactionOf(summary)
      if (transaction) this.#outbox.add('transaction', transaction, { run: summary.id, removedAt: Date.now() })
      for (const name of OWED) this.#outbox.clear(name, String(summary.number))
      store.eraseRun(summary)
      this.#runs.drop(summary.number)
    }
    store.removeReplacedText(runs)
  }

  /** A failed run's children go on only for as long as it can be retried. */
  cancelChildren(runs: Iterable<Summary>): void {
    for (const { number, hasChildren } of runs)
      for (const cancel of hasChildren ? cancelsFor(this.#runs.get(number)) : []) this.#outbox.add('remote', ...cancel)
  }

  /** The oldest runs, apart from those that still owe a delivery. */
  #removable(): Summary[] {
    const oldest = this.#store.summaries({ limit: this.#store.open.size + BATCH })
    return [...oldest].filter(({ number }) =>
      OWED.every((name) => this.#outbox.pending(name, String(number)).length === 0),
    )
  }
}
