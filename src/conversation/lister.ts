import { isoTime } from '../base/duration.ts'
import type { Remote } from '../platform/rpc.ts'
import type { ListUpdate, RunListing, RunListWriter } from './listing.ts'
import type { Runs } from './runs.ts'
import type { Store, Summary } from './storage/store.ts'

// Long enough that a short run is listed once, when it has ended.
const DELAY_MS = 200
const RETRY_MS = 5_000
const BATCH = 200

export function listingOf(
  conversation: string,
  { id, workflow, version, status, createdAt, endedAt }: Summary,
): RunListing {
  return {
    id,
    conversation_id: conversation,
    workflow,
    version,
    status,
    created_at: isoTime(createdAt),
    ended_at: endedAt === undefined ? null : isoTime(endedAt),
  }
}

/** Where other objects know of this conversation's runs. */
export interface Elsewhere {
  list(): Remote<RunListWriter>
  /** Removes what other objects hold for one of its transactions. */
  forget(transaction: string): Promise<unknown>
}

/** Keeps the tenant's list of runs in step with this conversation, and removes runs that have passed `RETENTION`. */
export class Lister {
  readonly #store: Store
  readonly #runs: Runs
  readonly #elsewhere: Elsewhere
  readonly #retentionMs: number
  #notBefore: number | undefined
  /** One exchange at a time, so that an update cannot overtake a removal. */
  #exchange: Promise<void> | undefined

  constructor(store: Store, runs: Runs, elsewhere: Elsewhere, retentionMs = Number.POSITIVE_INFINITY) {
    this.#store = store
    this.#runs = runs
    this.#elsewhere = elsewhere
    this.#retentionMs = retentionMs
  }

  get dueAt(): number {
    const { unlisted, oldestEnd = Number.POSITIVE_INFINITY } = this.#store.meta
    // While an exchange is under way, this is the watchdog for it.
    if (this.#exchange) return Date.now() + RETRY_MS
    if (unlisted.length === 0) return Math.max(oldestEnd + this.#retentionMs, this.#notBefore ?? 0)
    this.#notBefore ??= Date.now() + DELAY_MS
    return this.#notBefore
  }

  /** Resolves when the exchange that was due, or was already under way, is over. Never rejects. */
  run(): Promise<void> {
    if (!this.#exchange && (this.#store.meta.unlisted.length > 0 || this.dueAt <= Date.now())) {
      this.#exchange = this.#send()
        .then(() => this.#expire())
        .then(
          () => undefined,
          (error) => {
            console.warn({ message: "the tenant's list of runs could not be updated", error: String(error) })
            return Date.now() + RETRY_MS
          },
        )
        .then((notBefore) => {
          this.#notBefore = notBefore
          this.#exchange = undefined
        })
    }
    return this.idle()
  }

  async idle(): Promise<void> {
    await this.#exchange
  }

  /** Removes every trace of the conversation from other objects. */
  async withdraw(): Promise<void> {
    await this.#forgetTransactions(this.#store.summaries({}))
    await Promise.all(this.#store.customTransactions().map((id) => this.#elsewhere.forget(id)))
    await this.#elsewhere.list().forgetConversation(this.#store.meta.id)
  }

  async #forgetTransactions(summaries: Iterable<Summary>) {
    const transactions = [...summaries].flatMap((summary) => this.#store.transactionOf(summary) ?? [])
    await Promise.all(transactions.map((id) => this.#elsewhere.forget(id)))
  }

  #updateOf(summary: Summary): ListUpdate {
    return { listing: listingOf(this.#store.meta.id, summary), number: summary.number, revision: summary.revision }
  }

  async #send() {
    const store = this.#store
    const summaries = store.meta.unlisted.slice(0, BATCH).flatMap((number) => store.summary(number) ?? [])
    if (summaries.length > 0) await this.#elsewhere.list().record(summaries.map((summary) => this.#updateOf(summary)))
    const sent = new Map(summaries.map(({ number, revision }) => [number, revision]))
    store.setMeta({
      unlisted: store.meta.unlisted.filter((number) => sent.get(number) !== store.summary(number)?.revision),
    })
    store.flush()
  }

  async #expire() {
    const store = this.#store
    const cutoff = Date.now() - this.#retentionMs
    if (!(cutoff >= (store.meta.oldestEnd ?? Number.POSITIVE_INFINITY))) return
    const isOwed = ({ number }: Summary) => store.owesCallback(number)
    const oldest = () => [...store.summaries({ limit: store.open.size + BATCH })]
    const expired = oldest().filter(
      (summary) => summary.endedAt !== undefined && summary.endedAt <= cutoff && !isOwed(summary),
    )
    if (expired.length > 0) await this.#elsewhere.list().forget(expired.map((summary) => this.#updateOf(summary)))
    await this.#forgetTransactions(expired)

    // One that was retried meanwhile is listed again by its new revision.
    for (const summary of expired.filter(({ number, revision }) => store.summary(number)?.revision === revision)) {
      store.eraseRun(summary)
      this.#runs.drop(summary.number)
    }
    const ends = oldest().flatMap((summary) => (isOwed(summary) ? [] : (summary.endedAt ?? [])))
    const { notedAt } = store.meta
    if (notedAt !== undefined && notedAt <= cutoff) store.eraseNotes()
    else if (notedAt !== undefined) ends.push(notedAt)
    store.setMeta({ oldestEnd: ends.length > 0 ? Math.min(...ends) : undefined })
    store.flush()
  }
}
