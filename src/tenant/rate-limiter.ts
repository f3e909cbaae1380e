import type { Limit, Ticket, TurnQueue, TurnRequest } from '../conversation/call-turns.ts'
import { parseRunId } from '../conversation/ids.ts'
import type { PeerService } from '../conversation/peer-service.ts'
import type { Env } from '../platform/env.ts'
import { systemOf } from '../platform/principal.ts'
import { conversationPart } from '../platform/rpc.ts'
import { currentVersion, openStorage, type StoredFormat, versionIn } from '../platform/stored-format.ts'

const KEY = 'rate-limit'
const FORMAT: StoredFormat = { subject: 'this rate limit', version: versionIn(KEY), migrations: [] }
// An invocation may make 50 subrequests on Cloudflare's free plan. Each alarm is a new invocation.
const TURNS_PER_ALARM = 32
// How soon a turn that a crash cut off, or that could not be handed over, is offered again.
const RETRY_MS = 3_000
const NEVER = Number.POSITIVE_INFINITY

type Waiter = Ticket & { id: number }
type Meta = { format: number; tenant: string; limit: Limit }

/**
 * One `rate_limit` of one protocol and key, in an object of its own. It has `calls` slots. The call that has waited longest
 * gets a free one, which is free again a whole `per` after the call has gone out. So no span of `per` has more calls, however
 * late any of them leaves. Runs may have different versions of the manifest, and the newest that has asked holds for all.
 */
export class RateLimiter implements TurnQueue {
  readonly #ctx: DurableObjectState
  readonly #sql: SqlStorage
  readonly #env: Env
  #meta: Meta
  readonly #onErased: () => void
  /** The waiters that are being handed their turns. */
  readonly #offered = new Set<number>()
  #slotsTaken: number
  #turnsLeft = TURNS_PER_ALARM
  #alarmAt = NEVER

  /** The tenant of the limit that this storage holds, if it holds one. */
  static tenantIn({ kv }: DurableObjectStorage): string | undefined {
    return kv.get<Meta>(KEY)?.tenant
  }

  constructor(ctx: DurableObjectState, env: Env, tenant: string, onErased: () => void) {
    const { storage } = ctx
    this.#ctx = ctx
    this.#sql = storage.sql
    this.#env = env
    this.#onErased = onErased
    openStorage(storage, FORMAT)
    const limit = { calls: 0, perMs: 0, pinnedAt: -1 }
    this.#meta = storage.kv.get<Meta>(KEY) ?? { format: currentVersion(FORMAT), tenant, limit }
    this.#sql.exec(`
      CREATE TABLE IF NOT EXISTS waiters (
        id INTEGER PRIMARY KEY, run TEXT, call INTEGER, ticket INTEGER, asked_at INTEGER, not_before INTEGER
      );
      CREATE UNIQUE INDEX IF NOT EXISTS waiters_in_order ON waiters (asked_at, run, ticket);
      CREATE TABLE IF NOT EXISTS slots (id INTEGER PRIMARY KEY, sent_at INTEGER);
      CREATE INDEX IF NOT EXISTS slots_by_time ON slots (sent_at)`)
    // The call of a turn that a crash cut off may have gone out at any time until now.
    this.#sql.exec('UPDATE slots SET sent_at = ? WHERE sent_at IS NULL', Date.now())
    this.#slotsTaken = this.#sql.exec<{ count: number }>('SELECT count(*) AS count FROM slots').one().count
  }

  ask(requests: TurnRequest[]): void {
    const meta = this.#meta
    for (const { run, call, ticket, askedAt, limit } of requests) {
      this.#sql.exec('INSERT OR IGNORE INTO waiters VALUES (NULL, ?, ?, ?, ?, 0)', run, call, ticket, askedAt)
      if (limit.pinnedAt > this.#meta.limit.pinnedAt) this.#meta = { ...meta, limit }
    }
    if (this.#meta !== meta) this.#ctx.storage.kv.put(KEY, this.#meta)
    this.#turnsLeft = TURNS_PER_ALARM
    this.#giveTurns()
  }

  /** Once nobody waits and every slot is free, the object erases itself. */
  async onAlarm(): Promise<void> {
    this.#alarmAt = NEVER
    this.#turnsLeft = TURNS_PER_ALARM
    this.#giveTurns()
    if (this.#alarmAt !== NEVER) return
    await this.#ctx.blockConcurrencyWhile(async () => {
      await this.#ctx.storage.deleteAll()
      this.#onErased()
    })
  }

  #giveTurns() {
    const { calls, perMs } = this.#meta.limit
    const now = Date.now()
    this.#slotsTaken -= this.#sql.exec('DELETE FROM slots WHERE sent_at < ? RETURNING id', now - perMs).toArray().length
    let next = this.#first(now)
    for (; next && this.#slotsTaken < calls && this.#turnsLeft > 0; next = this.#first(now)) {
      if (this.#offered.size >= TURNS_PER_ALARM) break
      this.#turnsLeft--
      this.#ctx.waitUntil(this.#offer(next))
    }
    const at = Math.max(now + 1, this.#dueAt(next, now))
    if (at >= this.#alarmAt) return
    this.#alarmAt = at
    this.#ctx.waitUntil(this.#ctx.storage.setAlarm(at))
  }

  /** The waiter whose turn is next. */
  #first(now: number): Waiter | undefined {
    const query = 'SELECT * FROM waiters WHERE not_before <= ? ORDER BY asked_at, run, ticket LIMIT ?'
    return this.#sql
      .exec<Waiter>(query, now, this.#offered.size + 1)
      .toArray()
      .find(({ id }) => !this.#offered.has(id))
  }

  #dueAt(next: Waiter | undefined, now: number): number {
    const { calls, perMs } = this.#meta.limit
    const time = (query: string) => (this.#sql.exec<{ at: number | null }>(query).one().at ?? NEVER) + 1
    const watchdog = this.#offered.size > 0 ? now + RETRY_MS : NEVER
    if (next && this.#slotsTaken >= calls)
      return Math.min(watchdog, time('SELECT min(sent_at) AS at FROM slots') + perMs)
    if (next) return this.#offered.size < TURNS_PER_ALARM ? now : watchdog
    if (this.#offered.size > 0) return watchdog
    return Math.min(
      time('SELECT min(not_before) AS at FROM waiters'),
      time('SELECT max(sent_at) AS at FROM slots') + perMs,
    )
  }

  async #offer({ id, run, call, ticket }: Waiter) {
    const slot = this.#sql.exec<{ id: number }>('INSERT INTO slots VALUES (NULL, NULL) RETURNING id').one().id
    this.#slotsTaken++
    this.#offered.add(id)
    const conversation = conversationPart<PeerService>(
      this.#env,
      systemOf(this.#meta.tenant),
      parseRunId(run).conversation,
    )
    // Undefined if no answer came, in which case the call may have gone out, or may still be waiting.
    const wasUsed = await conversation.useTurn({ run, call, ticket }).catch(() => undefined)
    this.#offered.delete(id)
    if (wasUsed === undefined)
      this.#sql.exec('UPDATE waiters SET not_before = ? WHERE id = ?', Date.now() + RETRY_MS, id)
    else this.#sql.exec('DELETE FROM waiters WHERE id = ?', id)
    if (wasUsed === false) {
      this.#sql.exec('DELETE FROM slots WHERE id = ?', slot)
      this.#slotsTaken--
    } else this.#sql.exec('UPDATE slots SET sent_at = ? WHERE id = ?', Date.now(), slot)
    this.#giveTurns()
  }
}
