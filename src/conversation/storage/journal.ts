import type { JsonObject } from '../../base/json.ts'
import { HEADER, type Identity, type Records } from '../../engine/records.ts'
import type { Plan } from '../../graph/plan.ts'
import type { ConversationChannels } from './channels.ts'
import { applyCommit, type Commit, type JournalEvent, storeAll } from './commit.ts'
import type { Log } from './log.ts'
import { MIGRATIONS } from './migrations.ts'
import { Patcher } from './patch.ts'
import { extractQuotes, type KeptText, restoreQuotes } from './quotes.ts'
import type { TextPlace } from './schema.ts'
import { fromStored, type StoredRecord } from './stored-names.ts'

export type NumberedEvent = { seq: number; event: JournalEvent }

/** What a journal needs of its conversation. */
export interface JournalContext {
  channels(): ConversationChannels | undefined
  plan(): Plan
  /** The texts that the run's next commit is likely to repeat. */
  keptTexts(): KeptText[]
  textAt(place: TextPlace): string
}

const NO_CHANNELS: JsonObject = {}

const byId = (records: StoredRecord[]) => new Map(records.map((record) => [record.id, record]))

/** One run's commits. */
export class Journal {
  readonly #log: Log<Commit, StoredRecord[]>
  readonly #context: JournalContext
  /** Whether the latest records are stored in an older format. */
  #isOutdated = false
  /** A cache of the last commit's events. A listener that is up to date needs no others. */
  #recent: JournalEvent[] = []
  /** A cache of the last version of the channels that was read. Most commits of a run refer to the same one. */
  #channels: { version: number; values: JsonObject } | undefined

  constructor(log: Log<Commit, StoredRecord[]>, context: JournalContext) {
    this.#log = log
    this.#context = context
  }

  get seq(): number {
    return this.#log.seq
  }

  /**
   * `records` are the run's records after the commit, from which a snapshot is written if one is due. The caller omits
   * them when it expects no further commit, to save writing that snapshot.
   */
  append(commit: Commit, records?: Records): void {
    const entry = this.#withQuotes(commit)
    this.#log.append(entry, this.seq + commit.events.length, entry.quoted !== undefined)
    this.#recent = commit.events
    if (records && this.#log.needsSnapshot) this.#log.snapshot(storeAll(records))
  }

  /**
   * Writes a snapshot if the stored records are in an older format. Call it before changing the loaded `records`,
   * because new patches apply only to records in the current format.
   */
  upgrade(records: Records): void {
    if (this.#isOutdated) this.#log.snapshot(storeAll(records))
    this.#isOutdated = false
  }

  /** The run's user. It reads only the first commit. */
  userId(): string | null {
    const [first] = this.#log.restore(0)
    const header = first && 'update' in first ? first.update.initial?.find(({ id }) => id === HEADER) : undefined
    return (header?.identity as Identity | undefined)?.user_id ?? null
  }

  load(): Records {
    const { records, isOutdated } = this.before()
    this.#isOutdated = isOutdated
    return records
  }

  /**
   * The commit that holds event `seq`, and the records as they stood before it, both in today's format. Without `seq`,
   * returns the latest records and no commit.
   */
  before(seq?: number): { records: Records; commit?: Commit; isOutdated: boolean } {
    let { stored, commit } = this.#read(seq)
    const { format = 1, ...header } = stored.get(HEADER) as StoredRecord
    stored.set(HEADER, header)
    const missing = MIGRATIONS.slice(Number(format) - 1)
    for (const migration of missing) {
      migration.records?.(stored, this.#context.plan)
      if (commit && migration.commit) commit = migration.commit(commit, stored) as Commit
    }
    const records = new Map(Array.from(stored, ([id, record]) => [id, fromStored(record)]))
    return { records, commit, isOutdated: missing.length > 0 }
  }

  #read(seq?: number): { stored: Map<number, StoredRecord>; commit?: Commit } {
    const patcher = new Patcher()
    let stored = byId([])
    for (const entry of this.#log.restore(seq)) {
      if ('snapshot' in entry) {
        stored = byId(entry.snapshot)
        continue
      }
      const commit = this.#whole(entry.update)
      if (commit.initial) stored = byId(commit.initial)
      if (seq !== undefined && entry.seq >= seq) return { stored, commit }
      applyCommit(stored, commit, patcher, (version) => this.#channelsAt(version))
    }
    return { stored }
  }

  *events(after: number): Generator<NumberedEvent> {
    const isRecent = after >= this.seq - this.#recent.length
    const commits = isRecent ? [{ seq: this.seq, update: { events: this.#recent } }] : this.#commits(after)
    for (const { seq: last, update } of commits) {
      const first = last - update.events.length + 1
      for (const [index, event] of update.events.entries())
        if (first + index > after) yield { seq: first + index, event }
    }
  }

  *commitsFrom(first: number): Generator<{ position: number; commit: Commit; length: number }> {
    for (const { entry, ...place } of this.#log.updatesFrom(first)) yield { ...place, commit: this.#whole(entry) }
  }

  *#commits(after: number) {
    for (const { seq, update } of this.#log.updates(after)) yield { seq, update: this.#whole(update) }
  }

  #withQuotes(commit: Commit): Commit {
    const channels = this.#context.channels()
    const { entry, quotes } = extractQuotes(commit, channels?.values ?? NO_CHANNELS, this.#context.keptTexts())
    if (quotes.length === 0) return commit
    const version = quotes.some((quote) => 'path' in quote) ? channels?.version : undefined
    // With quotes, `entry` is a copy. It must stay the same object, since a quote may go straight into it.
    return Object.assign(entry, { quoted: { version, quotes } })
  }

  #whole(commit: Commit): Commit {
    const { quoted } = commit
    if (!quoted) return commit
    const channels = quoted.version === undefined ? NO_CHANNELS : this.#channelsAt(quoted.version)
    restoreQuotes(quoted.quotes, channels, this.#context.textAt)
    return commit
  }

  #channelsAt(version: number): JsonObject {
    if (this.#channels?.version !== version)
      this.#channels = { version, values: this.#context.channels()?.at(version) ?? {} }
    return this.#channels.values
  }
}
