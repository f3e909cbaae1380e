import type { JsonObject } from '../../base/json.ts'
import type { Records, RunRecord } from '../../engine/records.ts'
import { applyCommit, type Commit, type JournalEvent } from './commit.ts'
import type { Log } from './log.ts'
import { Patcher } from './patch.ts'

export type Numbered = { seq: number; event: JournalEvent }

const byId = (records: RunRecord[]): Records => new Map(records.map((record) => [record.id, record]))

/** One run's commits. */
export class Journal {
  readonly #log: Log<Commit, RunRecord[]>
  readonly #channelsAt: (version: number) => JsonObject
  /** The last commit's events, which are all that a listener that keeps up ever asks for. */
  #recent: JournalEvent[] = []

  constructor(log: Log<Commit, RunRecord[]>, channelsAt: (version: number) => JsonObject) {
    this.#log = log
    this.#channelsAt = channelsAt
  }

  get seq(): number {
    return this.#log.seq
  }

  /** `records` are as they stand after the commit. They are left out if no commit is likely to follow. */
  append(commit: Commit, records?: Records): void {
    this.#log.append(commit, this.seq + commit.events.length)
    this.#recent = commit.events
    if (records && this.#log.needsSnapshot) this.#log.snapshot([...records.values()])
  }

  load(): Records {
    return this.before().records
  }

  /** The commit that holds event `seq`, and the records as they stood before it. */
  before(seq?: number): { records: Records; commit?: Commit } {
    const patcher = new Patcher()
    let records: Records = new Map()
    for (const entry of this.#log.restore(seq)) {
      if ('snapshot' in entry) {
        records = byId(entry.snapshot)
        continue
      }
      const commit = entry.update
      if (commit.initial) records = byId(commit.initial)
      if (seq !== undefined && entry.seq >= seq) return { records, commit }
      applyCommit(records, commit, patcher, this.#channelsAt)
    }
    return { records }
  }

  *events(after: number): Generator<Numbered> {
    const isRecent = after >= this.seq - this.#recent.length
    const commits = isRecent ? [{ seq: this.seq, update: { events: this.#recent } }] : this.#log.updates(after)
    for (const { seq: last, update } of commits) {
      const first = last - update.events.length + 1
      for (const [index, event] of update.events.entries())
        if (first + index > after) yield { seq: first + index, event }
    }
  }
}
