import { isoTime } from '../base/duration.ts'
import { type ConversationUpdate, NO_USER, type Page, type UserUsage } from '../conversation/listing.ts'
import { sha256 } from '../platform/hash.ts'

export type ConversationListing = { id: string; user_id: string | null; title: string | null; updated_at: string }
export type ConversationFilter = { user_id?: string; without_user?: 'true'; cursor?: string; limit: number }

type Row = { id: string; user_id: string; title: string | null; position: string; updated_at: number }

// Sorts after every position.
const END = '~'

/**
 * Which conversations hold something of which user. Lives in the tenant's object; conversations keep it up to date. A row
 * is `owned` if the conversation has no other user. `since` is when the user first stored something there.
 */
export class ConversationList {
  readonly #sql: SqlStorage

  constructor({ sql }: DurableObjectStorage) {
    this.#sql = sql
    sql.exec(`
      CREATE TABLE IF NOT EXISTS conversations (
        user_id TEXT, id TEXT, owned INTEGER, since INTEGER, updated_at INTEGER, position TEXT, title TEXT,
        unfinished INTEGER, file_bytes INTEGER, PRIMARY KEY (user_id, id)
      ) WITHOUT ROWID;
      CREATE INDEX IF NOT EXISTS conversations_by_id ON conversations (id)`)
  }

  record({ id, users, owner, title, updatedAt, unfinished, fileBytes }: ConversationUpdate): void {
    if (owner === null)
      this.#sql.exec(
        'UPDATE conversations SET owned = 0, title = NULL, unfinished = 0, file_bytes = 0 WHERE id = ? AND owned',
        id,
      )
    const position = `${updatedAt.toString(36).padStart(9, '0')}${sha256(id).slice(0, 22)}`
    for (const { user, since } of users) {
      const isOwned = user === owner
      this.#sql.exec(
        `INSERT INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
         SET owned = excluded.owned, since = min(since, excluded.since), updated_at = max(updated_at, excluded.updated_at),
           position = max(position, excluded.position), title = excluded.title, unfinished = excluded.unfinished,
           file_bytes = excluded.file_bytes`,
        ...[user, id, Number(isOwned), since, updatedAt, position],
        ...(isOwned ? [title, unfinished, fileBytes] : [null, 0, 0]),
      )
    }
  }

  /** Without `user`, forgets the conversation for all of its users. */
  forget(id: string, user?: string): void {
    this.#sql.exec('DELETE FROM conversations WHERE id = ? AND user_id = ifnull(?, user_id)', id, user ?? null)
  }

  /** The conversations that have one user, or with `NO_USER` the chats that have none, the latest first. */
  list({ user_id, cursor = END, limit }: ConversationFilter): Page<ConversationListing> {
    // This index costs each update a written row, so it is left to the first request that needs it.
    const isByTime = user_id === undefined || user_id === NO_USER
    if (isByTime) this.#sql.exec('CREATE INDEX IF NOT EXISTS conversations_by_time ON conversations (position)')
    const query = `SELECT * FROM conversations WHERE owned AND position < ? AND ${isByTime ? '+' : ''}user_id ${user_id === undefined ? '!=' : '='} ?
      ORDER BY ${isByTime ? '' : '+'}position DESC LIMIT ?`
    const rows = this.#sql.exec<Row>(query, cursor, user_id ?? NO_USER, limit + 1).toArray()
    return {
      items: rows.slice(0, limit).map(({ id, user_id, title, updated_at }) => ({
        id,
        user_id: user_id || null,
        title,
        updated_at: isoTime(updated_at),
      })),
      next_cursor: rows.length > limit ? (rows[limit - 1]?.position ?? null) : null,
    }
  }

  /** A page of the conversations, shared ones too, in which the user had stored something by the time `by`. */
  holding(user: string, by: number, after: string, limit: number): string[] {
    const query = 'SELECT id FROM conversations WHERE user_id = ? AND since <= ? AND id > ? ORDER BY id LIMIT ?'
    return this.#sql
      .exec<{ id: string }>(query, user, by, after, limit)
      .toArray()
      .map(({ id }) => id)
  }

  /** What counts toward the user's limits. */
  usageOf(user: string): UserUsage {
    const query =
      'SELECT total(unfinished) AS unfinished, total(file_bytes) AS fileBytes FROM conversations WHERE user_id = ?'
    return this.#sql.exec<UserUsage>(query, user).one()
  }
}
