import { isoTime } from '../base/duration.ts'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import type { ListUpdate, Page, RunListing } from '../conversation/listing.ts'
import { positionOf, RunIndex, type RunSearch } from './run-index.ts'
import type { Counted, Usage } from './usage.ts'

export type RunQuery = RunSearch & { cursor?: string; limit: number }

/** A row that format 1 wrote has nothing `counted`, and its listing lacks the members that came later. */
type Stored = RunListing & { counted?: Counted }

// A parent was created before its child, but perhaps by a clock that is ahead.
const CLOCK_SKEW_MS = 5_000

/** All of a tenant's runs, newest first. Lives in the tenant's object; conversations keep it up to date. */
export class RunList {
  readonly #storage: DurableObjectStorage
  readonly #sql: SqlStorage
  readonly #index: RunIndex
  readonly #usage: Usage

  constructor(storage: DurableObjectStorage, usage: Usage) {
    this.#storage = storage
    this.#sql = storage.sql
    this.#usage = usage
    this.#sql.exec(`
      CREATE TABLE IF NOT EXISTS runs (
        position TEXT PRIMARY KEY, conversation_id TEXT, workflow TEXT, status TEXT, revision INTEGER, listing TEXT
      ) WITHOUT ROWID`)
    this.#index = new RunIndex(this.#sql)
  }

  /** A run's row, its index rows and the usage change together, so an update that comes twice is counted once. */
  record(updates: ListUpdate[]): void {
    this.#storage.transactionSync(() => {
      const tally = this.#usage.tally()
      for (const update of updates) {
        const { listing, number, revision } = update
        const position = positionOf(listing, number)
        const known = this.#at(position)
        if (known && known.revision >= revision) continue
        const stored: Stored = { ...listing, counted: tally.count(update, known) }
        this.#sql.exec(
          `INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
           SET status = excluded.status, revision = excluded.revision, listing = excluded.listing`,
          ...[position, listing.conversation_id, listing.workflow, listing.status, revision, stringifyJson(stored)],
        )
        this.#index.update(position, known?.listing, listing)
      }
      tally.save()
    })
  }

  forget(updates: ListUpdate[]): void {
    this.#remove(updates.map(({ listing, number }) => positionOf(listing, number)))
  }

  forgetConversation(id: string): void {
    this.#remove([...this.#index.find({ conversation_id: id })])
  }

  /** The next few conversations that have a run, in the order of their ids. */
  conversationsAfter(id: string, limit: number): string[] {
    const query =
      'SELECT DISTINCT conversation_id AS id FROM runs WHERE conversation_id > ? ORDER BY conversation_id LIMIT ?'
    return this.#sql
      .exec<{ id: string }>(query, id, limit)
      .toArray()
      .map((row) => row.id)
  }

  /** The runs that match, newest first. */
  *find(search: RunSearch, cursor?: string): Generator<{ position: string; listing: RunListing }> {
    for (const position of this.#index.find(search, cursor)) {
      const listing = this.#at(position)?.listing
      if (listing && (search.owner === undefined || this.#owns(search.owner, listing))) yield { position, listing }
    }
  }

  list({ cursor, limit, ...search }: RunQuery): Page<RunListing> {
    const found = this.find(search, cursor)
      .take(limit + 1)
      .toArray()
    return {
      items: found.slice(0, limit).map(({ listing }) => listing),
      next_cursor: found.length > limit ? (found[limit - 1]?.position ?? null) : null,
    }
  }

  /** Gives a function that counts a run's ancestors, up to the first that is no longer listed. It looks each up once. */
  depths(): (listing: RunListing) => number {
    const ofParents = new Map<string, number>()
    const depthOf = ({ parent_id, created_at }: RunListing): number => {
      if (!parent_id) return 0
      let depth = ofParents.get(parent_id)
      if (depth === undefined) {
        const search = { q: parent_id, created_before: isoTime(Date.parse(created_at) + CLOCK_SKEW_MS) }
        const parent = this.find(search).find(({ listing }) => listing.id === parent_id)
        depth = parent ? depthOf(parent.listing) : 0
        ofParents.set(parent_id, depth)
      }
      return depth + 1
    }
    return depthOf
  }

  #at(position: string) {
    const query = 'SELECT revision, listing FROM runs WHERE position = ?'
    const [row] = this.#sql.exec<{ revision: number; listing: string }>(query, position).toArray()
    if (!row) return undefined
    const { counted, ...listing } = parseJson<Stored>(row.listing)
    return { revision: row.revision, listing, counted }
  }

  #owns(user: string, { conversation_id }: RunListing) {
    const query = 'SELECT 1 FROM conversations WHERE user_id = ? AND id = ? AND owned'
    return this.#sql.exec(query, user, conversation_id).toArray().length > 0
  }

  #remove(positions: string[]) {
    this.#storage.transactionSync(() => {
      for (const position of positions) {
        this.#index.update(position, this.#at(position)?.listing, undefined)
        this.#sql.exec('DELETE FROM runs WHERE position = ?', position)
      }
    })
  }
}
