import { deflateRawSync, inflateRawSync } from 'node:zlib'
import { isoTime } from '../base/duration.ts'
import { fuseRankings } from '../base/ranking.ts'
import type { Memory } from '../engine/dialogue.ts'
import { similarity } from '../models/embed.ts'
import { indexedForm, matchAny } from './keywords.ts'

export type Embedding = { model: string; vector: Float32Array }

/** A memory to store. `chat` is the id of the conversation, if the memory comes from its chat. */
export type Entry = { key: string; text: string; chat?: string; meaning?: Embedding }
export type Search = { query: string; limit: number; meaning?: Embedding; except?: { chat: string; since: number } }

export type MemoryPage = { items: Memory[]; next: number | null }

type Row = { id: number; text: string; at: number }
type StoredRow = { id: number; text: string | ArrayBuffer; at: number }

const PAGE = 100
const DEFLATE_FROM_LENGTH = 256
const CANDIDATES = 50
const MAX_MATCHES = 500
// Vector search is a linear scan, so it covers only this many of the latest memories. Keyword search covers all.
const MAX_VECTORS = 2_000
const MIN_SIMILARITY = 0.25
// The memories up to the id under this key are in the index as plain text, not in `indexedForm`. Without the key, all are.
const PLAIN_UP_TO = 'memories/plain'
// How much of that text one search indexes again. A row counts as at least `ROW_LENGTH` characters.
const REINDEXED_LENGTH = 2_000_000
const ROW_LENGTH = 100

// The index holds `indexedForm(text)`, so FTS5's `rebuild`, which would read `text` itself, must not be used.
const TABLES = `
  CREATE TABLE IF NOT EXISTS memories (
    id INTEGER PRIMARY KEY, key TEXT UNIQUE NOT NULL, text TEXT NOT NULL, chat TEXT, at INTEGER NOT NULL, model TEXT, vector BLOB
  );
  CREATE VIRTUAL TABLE IF NOT EXISTS memory_words USING fts5(
    text, content = memories, content_rowid = id, tokenize = 'porter unicode61 remove_diacritics 2'
  )`
const IS_WANTED = '(memories.chat IS NOT ? OR memories.at < ?)'

const inflated = ({ id, text, at }: StoredRow): Row => ({
  id,
  text: typeof text === 'string' ? text : inflateRawSync(text).toString(),
  at,
})
const asMemory = ({ text, at }: Row): Memory => ({ text, created_at: isoTime(at) })

/** The memories of one conversation or one user. The tables are made by the first write. */
export class Memories {
  readonly #storage: DurableObjectStorage
  readonly #sql: SqlStorage
  readonly #deflates: boolean
  #exists: boolean | undefined
  /** What the latest search found. A memory never changes, and goes only with its object, so its id can stand for it. */
  lastFound: Row[] = []

  /** With `deflates`, a long text is stored as a deflated blob, which stored format 1 does not allow. */
  constructor(storage: DurableObjectStorage, { deflates = false } = {}) {
    this.#deflates = deflates
    this.#storage = storage
    this.#sql = storage.sql
  }

  get exists(): boolean {
    this.#exists ??= this.#sql.exec("SELECT 1 FROM sqlite_master WHERE name = 'memories'").toArray().length > 0
    return this.#exists
  }

  /** Does nothing if `key` has been written before, so a write that a crash cut off is safe to repeat. */
  write({ key, text, chat, meaning }: Entry): void {
    if (!this.exists) this.#sql.exec(TABLES)
    this.#exists = true
    // Fixes where the plainly indexed memories end, before one of the other kind is added.
    this.#plainUpTo()
    const insert = 'INSERT INTO memories VALUES (NULL, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING id'
    const [row] = this.#sql
      .exec<{ id: number }>(
        insert,
        key,
        this.#deflates && text.length >= DEFLATE_FROM_LENGTH ? deflateRawSync(text) : text,
        chat ?? null,
        Date.now(),
        meaning?.model ?? null,
        meaning?.vector.buffer ?? null,
      )
      .toArray()
    if (row) this.#index(row.id, indexedForm(text))
  }

  /** The best matches first. The keyword ranking is fused with the vector ranking if the search has an embedding. */
  search({ query, limit, meaning, except }: Search): Memory[] {
    if (!this.exists) return []
    this.#reindex()
    const filter = [except?.chat ?? '', except?.since ?? 0]
    const byWords = this.#distinct(this.#byWords(query, filter), meaning ? CANDIDATES : limit)
    const byMeaning = this.#distinct(meaning ? this.#byMeaning(meaning, filter) : [], CANDIDATES)
    this.lastFound = fuseRankings([[...byWords.keys()], [...byMeaning.keys()]])
      .slice(0, limit)
      .flatMap((text) => byWords.get(text) ?? byMeaning.get(text) ?? [])
    return this.lastFound.map(asMemory)
  }

  get(id: number): Row {
    return inflated(this.#sql.exec<StoredRow>('SELECT id, text, at FROM memories WHERE id = ?', id).one())
  }

  /** The memories after the one numbered `after`, oldest first. */
  page(after: number): MemoryPage {
    const select = 'SELECT id, text, at FROM memories WHERE id > ? ORDER BY id LIMIT ?'
    const rows = this.exists ? this.#sql.exec<StoredRow>(select, after, PAGE).toArray() : []
    return { items: rows.map(inflated).map(asMemory), next: rows[PAGE - 1]?.id ?? null }
  }

  *all(): Generator<Memory> {
    for (let after: number | null = 0; after !== null; ) {
      const { items, next } = this.page(after)
      yield* items
      after = next
    }
  }

  #index(id: number, form: string) {
    this.#sql.exec('INSERT INTO memory_words (rowid, text) VALUES (?, ?)', id, form)
  }

  #plainUpTo(): number {
    const stored = this.#storage.kv.get<number>(PLAIN_UP_TO)
    if (stored !== undefined) return stored
    const { last } = this.#sql.exec<{ last: number }>('SELECT ifnull(max(id), 0) AS last FROM memories').one()
    this.#storage.kv.put(PLAIN_UP_TO, last)
    return last
  }

  /** Puts plainly indexed memories into `indexedForm`, newest first. All at once could take more CPU than a request has. */
  #reindex() {
    let upTo = this.#plainUpTo()
    if (upTo === 0) return
    const select = 'SELECT id, text FROM memories WHERE id <= ? ORDER BY id DESC LIMIT 1'
    const changed: { id: number; text: string; form: string }[] = []
    for (let length = 0; upTo > 0 && length < REINDEXED_LENGTH; ) {
      const [{ id, text } = { id: 1, text: '' }] = this.#sql.exec<{ id: number; text: string }>(select, upTo).toArray()
      const form = indexedForm(text)
      if (form !== text) changed.push({ id, text, form })
      length += Math.max(text.length, ROW_LENGTH)
      upTo = id - 1
    }
    this.#storage.transactionSync(() => {
      // In rising order of ids, since FTS5 writes out its buffer whenever an id is lower than the one before.
      for (const { id, text, form } of changed.reverse()) {
        this.#sql.exec("INSERT INTO memory_words (memory_words, rowid, text) VALUES ('delete', ?, ?)", id, text)
        this.#index(id, form)
      }
      this.#storage.kv.put(PLAIN_UP_TO, upTo)
    })
  }

  /** The first `count` different texts, with their rows, so that copies of one do not crowd out the others. */
  #distinct(ids: number[], count: number): Map<string, Row> {
    const found = new Map<string, Row>()
    for (const id of ids) {
      const row = this.get(id)
      if (!found.has(row.text)) found.set(row.text, row)
      if (found.size === count) break
    }
    return found
  }

  #byWords(query: string, filter: (string | number)[]): number[] {
    const match = matchAny(query)
    if (!match) return []
    const select = `SELECT memories.id FROM memory_words JOIN memories ON memories.id = memory_words.rowid
      WHERE memory_words MATCH ? AND ${IS_WANTED} ORDER BY bm25(memory_words), memories.id DESC LIMIT ${MAX_MATCHES}`
    return this.#sql
      .exec<{ id: number }>(select, match, ...filter)
      .toArray()
      .map(({ id }) => id)
  }

  #byMeaning({ model, vector }: Embedding, filter: (string | number)[]): number[] {
    const select = `SELECT id, vector FROM memories WHERE model = ? AND ${IS_WANTED} ORDER BY id DESC LIMIT ${MAX_VECTORS}`
    const scored: { id: number; score: number }[] = []
    for (const row of this.#sql.exec<{ id: number; vector: ArrayBuffer }>(select, model, ...filter)) {
      const score = similarity(vector, new Float32Array(row.vector))
      if (score >= MIN_SIMILARITY) scored.push({ id: row.id, score })
    }
    return scored
      .sort((a, b) => b.score - a.score)
      .slice(0, MAX_MATCHES)
      .map(({ id }) => id)
  }
}
