import { parseJson, stringifyJson } from '../base/json-text.ts'
import type { ListUpdate, Page, RunListing, RunListWriter } from '../conversation/listing.ts'

export type RunFilter = Partial<Pick<RunListing, 'status' | 'workflow' | 'conversation_id'>> & {
  cursor?: string
  limit: number
}

const FILTERS = ['status', 'workflow', 'conversation_id'] as const

/** All of a tenant's runs, newest first. Lives in the tenant's object; conversations keep it up to date. */
export class RunList implements RunListWriter {
  readonly #sql: SqlStorage

  constructor({ sql }: DurableObjectStorage) {
    this.#sql = sql
    sql.exec(`
      CREATE TABLE IF NOT EXISTS runs (
        position TEXT PRIMARY KEY, conversation_id TEXT, workflow TEXT, status TEXT, revision INTEGER, listing TEXT
      ) WITHOUT ROWID;
      CREATE INDEX IF NOT EXISTS runs_by_conversation ON runs (conversation_id);
      CREATE INDEX IF NOT EXISTS runs_by_status ON runs (status)`)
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

  list(filter: RunFilter): Page<RunListing> {
    const used = FILTERS.filter((column) => filter[column] !== undefined)
    const query = `SELECT position, listing FROM runs WHERE position < ? ${used.map((column) => `AND ${column} = ?`).join(' ')} ORDER BY position DESC LIMIT ?`
    const values = [filter.cursor ?? '~', ...used.map((column) => filter[column]), filter.limit + 1]
    const rows = this.#sql.exec<{ position: string; listing: string }>(query, ...values).toArray()
    return {
      items: rows.slice(0, filter.limit).map(({ listing }) => parseJson(listing)),
      next_cursor: rows.length > filter.limit ? (rows[filter.limit - 1]?.position ?? null) : null,
    }
  }
}

/** Sorts by time, then by order within a conversation. The start of a run's id is random. */
function positionOf({ listing, number }: ListUpdate): string {
  return `${Date.parse(listing.created_at).toString(36).padStart(9, '0')}${number.toString(36).padStart(6, '0')}${listing.id.slice(4, 20)}`
}
