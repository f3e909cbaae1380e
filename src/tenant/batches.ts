import { randomBytes } from 'node:crypto'
import { isoTime } from '../base/duration.ts'
import { Failure, type RunError } from '../base/failure.ts'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import { type IdempotencyKey, IdempotencyKeys } from '../conversation/idempotency.ts'
import { hasEnded, STATUSES } from '../engine/records.ts'
import type { BatchRequest } from './batch-request.ts'
import type { RunList } from './run-list.ts'

/** A batch as callers see it. */
export type Batch = {
  id: string
  action: BatchRequest['action']
  dry_run: boolean
  status: 'running' | 'completed'
  matched: number
  done: number
  failed: number
  errors: { run_id: string; code: string; message: string }[]
  created_at: string
  ended_at: string | null
}

/** What a batch asks of each run. */
export type Repair = Omit<BatchRequest, 'filter'>

/**
 * A run that a batch has yet to count. `attempts` is how often it has been put off, and `due_at` until when. Before that,
 * `due_at` is minus the number of the run's ancestors, which sorts children ahead of their parents.
 */
export type Target = { due_at: number; position: string; run_id: string; attempts: number }

/** `matching` is there until the whole list has been searched. */
type Stored = { batch: Batch; repair: Repair; matching?: Matching; key?: IdempotencyKey }
type Matching = { filter: BatchRequest['filter']; cursor?: string }

// Few enough that the tenant's object is held for only a moment.
const MATCHED_AT_ONCE = 2_000
const MAX_ERRORS = 100
const MAX_MESSAGE_LENGTH = 1_000
const KEPT_MS = 7 * 86_400_000
const UNFINISHED = STATUSES.filter((status) => !hasEnded(status))
const IS_TARGET = 'batch = ? AND due_at = ? AND position = ?'

/**
 * A tenant's batches, and the runs that each has yet to act on. A batch notes all of its runs before it acts on any, so
 * what it does to them cannot change what it matches.
 */
export class Batches {
  readonly #storage: DurableObjectStorage
  readonly #sql: SqlStorage
  readonly #keys: IdempotencyKeys
  readonly #runs: RunList
  readonly #enqueue: (id: string) => void

  constructor(storage: DurableObjectStorage, runs: RunList, enqueue: (id: string) => void) {
    this.#storage = storage
    this.#sql = storage.sql
    this.#keys = new IdempotencyKeys(storage.kv)
    this.#runs = runs
    this.#enqueue = enqueue
    this.#sql.exec(`
      CREATE TABLE IF NOT EXISTS batches (id TEXT PRIMARY KEY, ended_at INTEGER, stored TEXT);
      CREATE INDEX IF NOT EXISTS batches_by_end ON batches (ended_at) WHERE ended_at IS NOT NULL;
      CREATE TABLE IF NOT EXISTS batch_runs (
        batch TEXT, due_at INTEGER, position TEXT, run_id TEXT, attempts INTEGER, PRIMARY KEY (batch, due_at, position)
      ) WITHOUT ROWID`)
  }

  create({ filter, ...repair }: BatchRequest, key: IdempotencyKey | undefined): Batch {
    this.#removeExpired()
    const earlier = this.#keys.find<string>(key)
    if (earlier) return this.read(earlier)
    const batch: Batch = {
      id: `batch_${randomBytes(12).toString('hex')}`,
      action: repair.action,
      dry_run: repair.dry_run ?? false,
      status: 'running',
      matched: 0,
      done: 0,
      failed: 0,
      errors: [],
      created_at: isoTime(Date.now()),
      ended_at: null,
    }
    this.#storage.transactionSync(() => {
      this.#match({ batch, repair, matching: { filter }, key })
      this.#keys.save(key, batch.id)
    })
    if (batch.status === 'running') this.#enqueue(batch.id)
    return batch
  }

  read(id: string): Batch {
    return this.#load(id).batch
  }

  /** Notes more of the batch's runs. False if it had them all. */
  matchMore(id: string): boolean {
    const stored = this.#load(id)
    if (stored.matching) this.#storage.transactionSync(() => this.#match(stored))
    return stored.matching !== undefined
  }

  /**
   * The next few runs that are due: children before their parents, and otherwise the oldest first. A parent's retry would
   * retry its child under the old version. A cancel goes the other way, since cancelling a child would fail its parent,
   * and cancelling a run would let the one queued behind it start.
   */
  next(id: string, limit: number): { repair: Repair; targets: Target[] } {
    const { repair } = this.#load(id)
    const order = repair.action === 'cancel' ? 'DESC' : 'ASC'
    const query = `SELECT due_at, position, run_id, attempts FROM batch_runs WHERE batch = ? AND due_at <= ?
      ORDER BY due_at ${order}, position ${order} LIMIT ?`
    const due = this.#sql.exec<Target>(query, id, Date.now(), limit).toArray()
    // The runs of one step are acted on at once, so a step has only one generation.
    const [generation] = due.map(({ due_at }) => Math.min(due_at, 0))
    return { repair, targets: due.filter(({ due_at }) => Math.min(due_at, 0) === generation) }
  }

  putOff(id: string, { due_at, position }: Target, delayMs: number): void {
    const query = `UPDATE batch_runs SET due_at = ?, attempts = attempts + 1 WHERE ${IS_TARGET}`
    this.#sql.exec(query, Date.now() + delayMs, id, due_at, position)
  }

  /** Counts each run as done, or as failed if it has an error. */
  count(id: string, outcomes: { target: Target; error?: RunError }[]): void {
    const stored = this.#load(id)
    const { batch } = stored
    this.#storage.transactionSync(() => {
      for (const { target, error } of outcomes) {
        this.#sql.exec(`DELETE FROM batch_runs WHERE ${IS_TARGET}`, id, target.due_at, target.position)
        batch[error ? 'failed' : 'done']++
        if (!error || batch.errors.length >= MAX_ERRORS) continue
        const message = error.message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed()
        batch.errors.push({ run_id: target.run_id, code: error.code, message })
      }
      this.#save(stored)
    })
  }

  /** It goes from newer runs to older ones, and so never meets one that was created after the batch. */
  #match({ matching, ...stored }: Stored) {
    const { batch } = stored
    const { ids, ...filter } = matching?.filter ?? {}
    const search = { ...filter, statuses: batch.action === 'retry' ? (['failed'] as const) : UNFINISHED }
    const read = this.#runs.find(search, matching?.cursor).take(MATCHED_AT_ONCE).toArray()
    const named = ids && new Set(ids)
    const found = read.filter(({ listing }) => named?.has(listing.id) ?? true)
    const depthOf = this.#runs.depths()
    for (const { position, listing } of found)
      this.#sql.exec('INSERT INTO batch_runs VALUES (?, ?, ?, ?, 0)', batch.id, -depthOf(listing), position, listing.id)
    batch.matched += found.length
    const cursor = batch.matched === named?.size ? undefined : read[MATCHED_AT_ONCE - 1]?.position
    this.#save(matching && cursor ? { ...stored, matching: { ...matching, cursor } } : stored)
  }

  #load(id: string): Stored {
    const [row] = this.#sql.exec<{ stored: string }>('SELECT stored FROM batches WHERE id = ?', id).toArray()
    if (!row) throw new Failure('batch_not_found', 'no such batch. One that has completed is kept for seven days')
    return parseJson(row.stored)
  }

  /** Also completes a batch that has nothing left to do. */
  #save(stored: Stored) {
    const { batch, matching } = stored
    const endedAt = !matching && batch.done + batch.failed === batch.matched ? Date.now() : null
    if (endedAt !== null) Object.assign(batch, { status: 'completed', ended_at: isoTime(endedAt) })
    this.#sql.exec(
      'INSERT INTO batches VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET ended_at = excluded.ended_at, stored = excluded.stored',
      ...[batch.id, endedAt, stringifyJson(stored)],
    )
  }

  #removeExpired() {
    const query = 'DELETE FROM batches WHERE ended_at < ? RETURNING stored'
    for (const { stored } of this.#sql.exec<{ stored: string }>(query, Date.now() - KEPT_MS).toArray()) {
      const { key } = parseJson<Stored>(stored)
      if (key) this.#keys.release(key, undefined)
    }
  }
}
