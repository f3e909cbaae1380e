import { decode, encode } from './codec.ts'
import type { LogStorage } from './log-storage.ts'
import type { Row } from './schema.ts'

const [UPDATE, SNAPSHOT, CONTINUATION] = [0, 1, 2]
// Cloudflare allows 2 MB in a row.
const PART_BYTES = 1_000_000
const POSITIONS = 2 ** 28
const SNAPSHOT_FROM = { length: 256_000, entries: 8 }

/**
 * One append-only sequence of entries, with a snapshot now and then.
 *
 * A row's id is `number * 2^28 + position`. Its position is at least its `seq`, so the primary key alone finds where
 * to read from, and no index row has to be written.
 */
export class Log<Update, Snapshot> {
  readonly #rows: LogStorage
  readonly #first: number
  #end: { position: number; seq: number } | undefined
  #snapshotLength = 0
  #since = { length: 0, entries: 0 }

  constructor(rows: LogStorage, number: number, isNew = false) {
    this.#rows = rows
    this.#first = number * POSITIONS
    if (isNew) this.#end = { position: 0, seq: 0 }
  }

  /** The `seq` of the last entry. */
  get seq(): number {
    return this.#tail().seq
  }

  /** The position that an entry gets if it is appended now, with this `seq`. */
  nextPosition(seq: number): number {
    return Math.max(this.#tail().position + 1, seq)
  }

  /** `mayBeChat` is as for `encode`. */
  append(update: Update, seq: number, mayBeChat?: boolean): void {
    const length = this.#write(update, seq, UPDATE, mayBeChat)
    this.#since = { length: this.#since.length + length, entries: this.#since.entries + 1 }
  }

  snapshot(snapshot: Snapshot, seq = this.seq): void {
    this.#snapshotLength = this.#write(snapshot, seq, SNAPSHOT)
    this.#since = { length: 0, entries: 0 }
  }

  /**
   * True once the updates since the last snapshot are twice its size. Snapshots then add at most half to the storage,
   * and the cost of a restore is proportional to the size of the state.
   */
  get needsSnapshot(): boolean {
    const { length, entries } = this.#since
    return entries >= SNAPSHOT_FROM.entries && length > Math.max(SNAPSHOT_FROM.length, 2 * this.#snapshotLength)
  }

  /** The last snapshot whose `seq` is below `before`, if any, and then every update after it. */
  *restore(
    before = Number.MAX_SAFE_INTEGER,
  ): Generator<{ seq: number } & ({ snapshot: Snapshot } | { update: Update })> {
    const start = this.#rows.last(this.#first, this.#first + POSITIONS, { kind: SNAPSHOT, before })
    const isLatest = before === Number.MAX_SAFE_INTEGER
    const since = { length: 0, entries: 0 }
    for (const { id, seq, kind, bytes } of this.#read(start?.id ?? this.#first)) {
      if (kind === SNAPSHOT && id !== start?.id) continue
      const { entry, length } = decode<Update & Snapshot>(bytes)
      if (kind === UPDATE) Object.assign(since, { length: since.length + length, entries: since.entries + 1 })
      else if (isLatest) this.#snapshotLength = length
      yield kind === SNAPSHOT ? { seq, snapshot: entry } : { seq, update: entry }
    }
    if (isLatest) this.#since = since
  }

  /** The updates whose `seq` is above `after`. */
  *updates(after: number): Generator<{ seq: number; update: Update }> {
    for (const { seq, kind, bytes } of after < this.seq ? this.#read(this.#first + after + 1) : []) {
      if (kind === UPDATE && seq > after) yield { seq, update: decode<Update>(bytes).entry }
    }
  }

  /** The updates from a position on. Unlike `seq`, a position belongs to one update alone. */
  *updatesFrom(position: number): Generator<{ position: number; entry: Update; length: number }> {
    for (const { id, kind, bytes } of this.#read(this.#first + position))
      if (kind === UPDATE) yield { position: id - this.#first, ...decode<Update>(bytes) }
  }

  /** Replaces updates where they stand. `replace` gives undefined to keep one, and otherwise something short. */
  rewrite(replace: (update: Update) => Update | undefined): void {
    for (const { id, seq, kind, bytes } of this.#read(this.#first)) {
      const replacement = kind === UPDATE ? replace(decode<Update>(bytes).entry) : undefined
      if (replacement === undefined) continue
      this.#rows.remove(id, id + Math.ceil(bytes.length / PART_BYTES))
      this.#rows.insert({ id, seq, kind, body: encode(replacement).bytes })
    }
  }

  erase(): void {
    this.#rows.remove(this.#first, this.#first + POSITIONS)
  }

  #tail() {
    if (!this.#end) {
      const last = this.#rows.last(this.#first, this.#first + POSITIONS)
      this.#end = { position: last ? last.id - this.#first : 0, seq: last?.seq ?? 0 }
    }
    return this.#end
  }

  #write(entry: unknown, seq: number, kind: number, mayBeChat?: boolean): number {
    const { bytes, length } = encode(entry, mayBeChat)
    let position = this.nextPosition(seq) - 1
    for (let at = 0; at < bytes.length; at += PART_BYTES) {
      const body = bytes.length > PART_BYTES ? bytes.subarray(at, at + PART_BYTES) : bytes
      this.#rows.insert({ id: this.#first + ++position, seq, kind: at === 0 ? kind : CONTINUATION, body })
    }
    this.#end = { position, seq }
    return length
  }

  /** Whole entries from the id `from` on. No cursor stays open between two of them. */
  *#read(from: number): Generator<Omit<Row, 'body'> & { bytes: Uint8Array }> {
    const next = (id: number) => this.#rows.first(id, this.#first + POSITIONS)
    for (let row = next(from); row; ) {
      const { id, seq, kind, body } = row
      const parts = [body]
      for (row = next(id + 1); row?.kind === CONTINUATION; row = next(row.id + 1)) parts.push(row.body)
      if (kind !== CONTINUATION) yield { id, seq, kind, bytes: Buffer.concat(parts) }
    }
  }
}
