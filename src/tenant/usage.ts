import type { ListUpdate, Page, RunListing } from '../conversation/listing.ts'
import type { ModelSpend } from '../engine/usage.ts'
import { parseMomentMs } from './run-filter.ts'
import {
  AMOUNTS,
  type Amounts,
  add,
  HIDDEN_KEY,
  isNothing,
  itemOf,
  NOTHING,
  type Share,
  sharesOf,
  type UsageItem,
} from './usage-amounts.ts'

export type UsageQuery = { group_by: string; from?: string; to?: string; cursor?: string; limit: number }

/**
 * What the sums hold of a run, kept in the run's row. `erasedAt` is there if they hold it under its user. It is when that
 * user had last been erased, or 0, so a later erasure shows as another time.
 */
export type Counted = { spend?: Record<string, ModelSpend>; erasedAt?: number }

export interface Erasures {
  /** When the user's last erasure began, or 0. */
  erasedAt(user: string): number
  isErasing(user: string): boolean
}

type Known = { listing: RunListing; counted?: Counted }

const MINUTE_MS = 60_000
const DAY_MINUTES = 1_440
const SUMS = AMOUNTS.map((name) => `total(${name}) AS ${name}`).join(', ')
const IN_PERIOD = 'FROM usage WHERE grouping = ? AND day BETWEEN ? AND ? AND minute >= ? AND minute < ?'
const ADD = `INSERT INTO usage VALUES (?, ?, ?, ?, ${AMOUNTS.map(() => '?').join(', ')})
  ON CONFLICT DO UPDATE SET ${AMOUNTS.map((name) => `${name} = ${name} + excluded.${name}`).join(', ')}`

const dayOf = (minute: number) => Math.floor(minute / DAY_MINUTES)

/** What a tenant's runs have used, summed by the minute in which each was created. The sums outlast the runs. */
export class Usage {
  readonly #sql: SqlStorage
  readonly #erasures: Erasures

  constructor({ sql }: DurableObjectStorage, erasures: Erasures) {
    this.#sql = sql
    this.#erasures = erasures
    // With `day` ahead of `key`, both a period and one user's rows are found without a second index.
    sql.exec(`
      CREATE TABLE IF NOT EXISTS usage (
        grouping TEXT, day INTEGER, key TEXT, minute INTEGER, ${AMOUNTS.map((name) => `${name} INTEGER`).join(', ')},
        PRIMARY KEY (grouping, day, key, minute)
      ) WITHOUT ROWID`)
  }

  /** Gathers the changes of several runs, so that `save` writes each row once, and none that stays the same. */
  tally(): { count(update: ListUpdate, known: Known | undefined): Counted; save(): void } {
    const changes = new Map<string, Share & { minute: number }>()
    const note = (listing: RunListing, { spend = {} }: Counted, user: string | null, times: number) => {
      const minute = Math.floor(Date.parse(listing.created_at) / MINUTE_MS)
      for (const { grouping, key, amounts } of sharesOf(listing, spend, user)) {
        const id = `${minute} ${grouping} ${key}`
        changes.set(id, { grouping, key, minute, amounts: add(changes.get(id)?.amounts ?? NOTHING, amounts, times) })
      }
    }
    return {
      count: ({ listing, spend }, known) => {
        const counted = { spend, erasedAt: this.#markOfUser(listing, known) }
        const user = counted.erasedAt === undefined ? null : listing.user_id
        if (known?.counted) note(known.listing, known.counted, known.listing.user_id && user, -1)
        note(listing, counted, user, 1)
        return counted
      },
      save: () => {
        for (const { grouping, key, minute, amounts } of changes.values())
          if (!isNothing(amounts))
            this.#sql.exec(ADD, grouping, dayOf(minute), key, minute, ...AMOUNTS.map((name) => amounts[name]))
      },
    }
  }

  /** Moves a user's usage to the key null. Call it as their erasure begins. */
  forgetUser(user: string): void {
    const query = "SELECT day FROM usage WHERE grouping = 'user_id' AND day > ? ORDER BY day LIMIT 1"
    const after = (day: number) => this.#sql.exec<{ day: number }>(query, day).toArray()[0]?.day
    for (let day = after(-1); day !== undefined; day = after(day))
      this.#sql.exec("DELETE FROM usage WHERE grouping = 'user_id' AND day = ? AND key = ?", day, user)
  }

  /** In the order of the keys, with null last. */
  report({ group_by, from = '', to = '', cursor = '', limit }: UsageQuery): Page<UsageItem> {
    const first = Math.floor((parseMomentMs(from) ?? 0) / MINUTE_MS)
    const end = Math.ceil((parseMomentMs(to) ?? Number.MAX_SAFE_INTEGER) / MINUTE_MS)
    const period = [dayOf(first), dayOf(end), first, end]
    const [grouping, key] = group_by === 'day' ? ['workflow', "date(day * 86400, 'unixepoch')"] : [group_by, 'key']
    const query = `SELECT ${key} AS name, ${SUMS} ${IN_PERIOD} AND ${key} > ?
      GROUP BY name HAVING total(runs) > 0 ORDER BY name LIMIT ?`
    const after = Buffer.from(cursor, 'base64url').toString() || HIDDEN_KEY
    const items = this.#sql
      .exec<Amounts & { name: string }>(query, grouping, ...period, after, limit + 1)
      .toArray()
      .map((row) => itemOf(row.name, row))
    if (items.length <= limit && grouping !== 'workflow') {
      const totalOf = (name: string) => this.#sql.exec<Amounts>(`SELECT ${SUMS} ${IN_PERIOD}`, name, ...period).one()
      const rest = add(totalOf('workflow'), totalOf(grouping), -1)
      if (!isNothing(rest)) items.push(itemOf(null, rest))
    }
    return {
      items: items.slice(0, limit),
      next_cursor: items.length > limit ? Buffer.from(items[limit - 1]?.key ?? '').toString('base64url') : null,
    }
  }

  /** The run's `Counted.erasedAt`. An erasure takes a run from its user for good, even one that the list hears of late. */
  #markOfUser({ user_id: user, created_at }: RunListing, known: Known | undefined): number | undefined {
    if (user === null) return undefined
    const erasedAt = this.#erasures.erasedAt(user)
    const isTheirs = known?.listing.user_id
      ? known.counted?.erasedAt === erasedAt
      : Date.parse(created_at) > erasedAt && !this.#erasures.isErasing(user)
    return isTheirs ? erasedAt : undefined
  }
}
