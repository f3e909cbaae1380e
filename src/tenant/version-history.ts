import type { Kind, Publication, VersionQuery } from '../catalog/entry.ts'

/** The order in which a tenant's definitions were published. A version has one row, for its latest publication. */
export class VersionHistory {
  readonly #sql: SqlStorage

  /** The registry's own tables must exist. */
  constructor(storage: DurableObjectStorage) {
    this.#sql = storage.sql
    if (this.#sql.exec("SELECT 1 FROM sqlite_master WHERE name = 'versions'").toArray().length > 0) return
    // Of the versions that were stored without a history, all that is known is that the current one came last.
    storage.transactionSync(() =>
      this.#sql.exec(`
        CREATE TABLE versions (
          position INTEGER PRIMARY KEY, kind TEXT, name TEXT, version TEXT, published_at INTEGER, change TEXT,
          UNIQUE (kind, name, version)
        );
        CREATE INDEX versions_in_order ON versions (kind, name);
        INSERT INTO versions (kind, name, version)
          SELECT kind, name, version FROM contents JOIN names USING (kind, name)
          WHERE part = 0 ORDER BY version = listing ->> 'version'`),
    )
  }

  /** Makes a version the newest. `change` is the id of the change that publishes it. */
  add(kind: Kind, name: string, version: string, change: string): void {
    const query = 'INSERT OR REPLACE INTO versions (kind, name, version, published_at, change) VALUES (?, ?, ?, ?, ?)'
    this.#sql.exec(query, kind, name, version, Date.now(), change)
  }

  /** The version's latest publication, if it has had one. */
  find(kind: Kind, name: string, version: string): { change: string | null } | undefined {
    const query = 'SELECT change FROM versions WHERE kind = ? AND name = ? AND version = ?'
    return this.#sql.exec<{ change: string | null }>(query, kind, name, version).toArray()[0]
  }

  /** Newest first. The bundled version is the oldest, unless the tenant has published it too. */
  list(kind: Kind, name: string, { before = Number.MAX_SAFE_INTEGER, limit, bundled }: VersionQuery): Publication[] {
    const query = `SELECT position, version, published_at AS publishedAt FROM versions
      WHERE kind = ? AND name = ? AND position < ? ORDER BY position DESC LIMIT ?`
    const found = this.#sql.exec<Publication>(query, kind, name, before, limit).toArray()
    const endsWithBundled = bundled !== undefined && found.length < limit && !this.find(kind, name, bundled)
    return endsWithBundled ? [...found, { position: 0, version: bundled, publishedAt: null }] : found
  }

  remove(kind: Kind, name: string): void {
    this.#sql.exec('DELETE FROM versions WHERE kind = ? AND name = ?', kind, name)
  }
}
