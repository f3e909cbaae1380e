import { parseJson, stringifyJson } from '../base/json-text.ts'
import type { ListUpdate, Page, RunListing } from '../conversation/listing.ts'
import { STATUSES } from '../engine/records.ts'

export type RunFilter = Partial<Pick<RunListing, 'status' | 'workflow' | 'conversation_id'>> & {
  /** Only the runs in this user's own conversations. */
  owner?: string
  cursor?: string
  limit: number
}

type Row = { position: string; listing: string }

const FILTERS = ['status', 'workflow', 'conversation_id', 'owner'] as const
const IS_OWNED = 'conversation_id IN (SELECT id FROM conversations WHERE user_id = ? AND owned)'
// Sorts after every position.
const END = '~'

/** All of a tenant's runs, newest first. Lives in the tenant's object; conversations keep it up to date. */
export class RunList {
  readonly #sql: SqlStorage

  constructor({ sql }: DurableObjectStorage) {
    this.#sql = sql
    sql.exec(`
      CREATE TABLE IF NOT EXISTS runs (
        position TEXT PRIMARY KEY, conversation_id TEXT, workflow TEXT, status TEXT, revision INTEGER, listing TEXT
      ) WITHOUT ROWID;
      CREATE INDEX IF NOT EXISTS runs_by_conversation ON runs (conversation_id)`)
    // Indexing a long list takes time, so that is left to the first request that needs the index.
    if (sql.exec('SELECT 1 FROM runs LIMIT 1').toArray().length === 0) this.#ensureGroupIndex()
  }

  record(updates: ListUpdate[]): void {
    for (const update of updates) {
      const { listing, revision } = update
      this.#sql.exec(
        `INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
         SET status = excluded.status, revision = excluded.revision, listing = excluded.listing WHERE excluded.revision > revision`,
        ...[
          positionOf(update),
          listing.conversation_id,
          listing.workflow,
          listing.status,
          revision,
          stringifyJson(listing),
        ],
      )
    }
  }

  forget(updates: ListUpdate[]): void {
    for (const update of updates) this.#sql.exec('DELETE FROM runs WHERE position = ?', positionOf(update))
  }

  forgetConversation(id: string): void {
    this.#sql.exec('DELETE FROM runs WHERE conversation_id = ?', id)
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

  list(filter: RunFilter): Page<RunListing> {
    const { status, workflow, conversation_id, owner, limit } = filter
    const isGrouped =
      conversation_id === undefined && owner === undefined && (status !== undefined || workflow !== undefined)
    const rows = isGrouped ? this.#fromGroups(filter) : this.#fromRange(filter)
    return {
      items: rows.slice(0, limit).map(({ listing }) => parseJson(listing)),
      next_cursor: rows.length > limit ? (rows[limit - 1]?.position ?? null) : null,
    }
  }

  /** A page and one row more, from all runs or from those of one conversation or owner. */
  #fromRange(filter: RunFilter): Row[] {
    const used = FILTERS.filter((name) => filter[name] !== undefined)
    const query = `SELECT position, listing FROM runs ${used.length > 0 ? 'INDEXED BY runs_by_conversation' : ''}
      WHERE position < ? ${used.map((name) => `AND ${name === 'owner' ? IS_OWNED : `${name} = ?`}`).join(' ')} ORDER BY position DESC LIMIT ?`
    const values = [filter.cursor ?? END, ...used.map((name) => filter[name]), filter.limit + 1]
    return this.#sql.exec<Row>(query, ...values).toArray()
  }

  /** A page and one row more, merged from each pair of a status and a workflow that the filter allows. */
  #fromGroups({ status, workflow, cursor = END, limit }: RunFilter): Row[] {
    this.#ensureGroupIndex()
    const query = `SELECT position FROM runs INDEXED BY runs_by_group
      WHERE status = ? AND workflow = ? AND position < ? AND position > ? ORDER BY position DESC LIMIT ?`
    let newest: string[] = []
    for (const state of status === undefined ? STATUSES : [status]) {
      for (const name of workflow === undefined ? this.#workflowsWith(state) : [workflow]) {
        const rows = this.#sql.exec<{ position: string }>(query, state, name, cursor, newest[limit] ?? '', limit + 1)
        const found = rows.toArray().map(({ position }) => position)
        if (found.length > 0)
          newest = [...newest, ...found]
            .sort()
            .reverse()
            .slice(0, limit + 1)
      }
    }
    return newest.map((at) => this.#sql.exec<Row>('SELECT position, listing FROM runs WHERE position = ?', at).one())
  }

  /** The workflows that have a run with this status. It reads one row for each. */
  *#workflowsWith(status: string): Generator<string> {
    const query = 'SELECT workflow FROM runs WHERE status = ? AND workflow > ? ORDER BY workflow LIMIT 1'
    const after = (name: string) => this.#sql.exec<{ workflow: string }>(query, status, name).toArray()[0]?.workflow
    for (let name = after(''); name !== undefined; name = after(name)) yield name
  }

  /**
   * One index serves the filters by status, by workflow and by both. Each further index would cost every run a written
   * row, which is billed at a thousand times the price of a row read.
   */
  #ensureGroupIndex() {
    this.#sql.exec(`
      CREATE INDEX IF NOT EXISTS runs_by_group ON runs (status, workflow);
      DROP INDEX IF EXISTS runs_by_status`)
  }
}

/** Sorts by time, then by order within a conversation. The start of a run's id is random. */
function positionOf({ listing, number }: ListUpdate): string {
  return `${Date.parse(listing.created_at).toString(36).padStart(9, '0')}${number.toString(36).padStart(6, '0')}${listing.id.slice(4, 20)}`
}
