import type { Inline, Row } from './schema.ts'

const TABLE =
  'CREATE TABLE IF NOT EXISTS log (id INTEGER PRIMARY KEY, seq INTEGER NOT NULL, kind INTEGER NOT NULL, body BLOB NOT NULL)'
// Each commit writes all of this again. It has room for a small workflow and a dozen short calls.
const MAX_INLINE_BYTES = 3_000

type Position = Pick<Row, 'id' | 'seq'>

/** The member `inline` of `meta`. A change is stored with the next `flush`. */
export interface InlineHolder {
  get(): Inline | undefined
  set(inline: Inline | undefined): void
}

export const NOTHING_INLINE: Inline = { rows: [], bundles: {} }

const bundleKey = (hash: string) => `bundle/${hash}`
const bytesIn = ({ rows, bundles }: Inline) =>
  [...rows.map(({ body }) => body), ...Object.values(bundles)].reduce((sum, { length }) => sum + length, 0)

/**
 * Where a conversation's log rows and bundles are. Most conversations have one short run, so at first both are inside
 * `meta`, which that run writes anyway: it then pays for no table, and for one row a commit. Once they outgrow that, they
 * move for good to the table `log` and the keys `bundle/<hash>`. Ranges of ids include `from` and leave out `to`.
 */
export class LogStorage {
  readonly #sql: SqlStorage
  readonly #kv: SyncKvStorage
  readonly #inline: InlineHolder

  constructor(sql: SqlStorage, kv: SyncKvStorage, inline: InlineHolder) {
    this.#sql = sql
    this.#kv = kv
    this.#inline = inline
  }

  insert(row: Row): void {
    const inline = this.#withRoomFor(row.body)
    // A copy, since the bytes may be a view of a larger buffer, all of which would be stored.
    if (inline) this.#inline.set({ ...inline, rows: [...inline.rows, { ...row, body: new Uint8Array(row.body) }] })
    else this.#sql.exec('INSERT INTO log VALUES (?, ?, ?, ?)', row.id, row.seq, row.kind, row.body)
  }

  first(from: number, to: number): Row | undefined {
    const inline = this.#inline.get()
    if (inline) return inline.rows.find(({ id }) => id >= from && id < to)
    const query = 'SELECT * FROM log WHERE id >= ? AND id < ? ORDER BY id LIMIT 1'
    const [row] = this.#sql.exec<Omit<Row, 'body'> & { body: ArrayBuffer }>(query, from, to).toArray()
    return row && { ...row, body: new Uint8Array(row.body) }
  }

  /** The last row in the range, or the last of a `kind` whose `seq` is below `before`. */
  last(from: number, to: number, only?: { kind: number; before: number }): Position | undefined {
    const isWanted = ({ id, kind, seq }: Row) =>
      id >= from && id < to && (!only || (kind === only.kind && seq < only.before))
    const inline = this.#inline.get()
    if (inline) return inline.rows.findLast(isWanted)
    const query = `SELECT id, seq FROM log WHERE id >= ? AND id < ? ${only ? 'AND kind = ? AND seq < ?' : ''} ORDER BY id DESC LIMIT 1`
    return this.#sql.exec<Position>(query, from, to, ...(only ? [only.kind, only.before] : [])).toArray()[0]
  }

  remove(from: number, to: number): void {
    const inline = this.#inline.get()
    if (inline) this.#inline.set({ ...inline, rows: inline.rows.filter(({ id }) => id < from || id >= to) })
    else this.#sql.exec('DELETE FROM log WHERE id >= ? AND id < ?', from, to)
  }

  /** A bundle's encoded bytes, or the number of the log that holds it. */
  bundle(hash: string): Uint8Array | number | undefined {
    const inline = this.#inline.get()
    return inline ? inline.bundles[hash] : this.#kv.get(bundleKey(hash))
  }

  putBundle(hash: string, stored: Uint8Array | number): void {
    if (typeof stored === 'number') this.moveOut()
    else {
      const inline = this.#withRoomFor(stored)
      if (inline) return this.#inline.set({ ...inline, bundles: { ...inline.bundles, [hash]: stored } })
    }
    this.#kv.put(bundleKey(hash), stored)
  }

  /** Call this before making a log that is written without a `flush`, or whose rows are rewritten. */
  moveOut(): void {
    const inline = this.#inline.get()
    if (!inline) return
    this.#inline.set(undefined)
    // The table is there already if the object was reset between an earlier move and its `flush`.
    this.#sql.exec(`${TABLE}; DELETE FROM log`)
    for (const row of inline.rows) this.insert(row)
    for (const [hash, bytes] of Object.entries(inline.bundles)) this.putBundle(hash, bytes)
  }

  #withRoomFor({ length }: Uint8Array): Inline | undefined {
    const inline = this.#inline.get()
    if (inline && bytesIn(inline) + length > MAX_INLINE_BYTES) this.moveOut()
    return this.#inline.get()
  }
}
