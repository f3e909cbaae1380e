import { isoTime } from '../base/duration.ts'
import { Failure } from '../base/failure.ts'
import { stringifyJson } from '../base/json-text.ts'
import type { Names } from '../catalog/entry.ts'
import { nextTime, type Schedule } from '../graph/trigger.ts'
import type { Tenancy } from './tenancy.ts'
import { fire, loadTrigger } from './triggers.ts'

type NextFiring = { schedule: Schedule; at: number }

const RETRY_MS = 5_000
// Cloudflare limits an invocation's calls to KV and to other objects. Each alarm is a new invocation.
const FIRED_PER_ALARM = 100
const PREFIX = 'schedule/'

/** Fires a tenant's cron triggers. Lives in the tenant's object, which keeps its alarm set for `dueAt`. */
export class Scheduler {
  readonly #storage: DurableObjectStorage
  /** When to retry each trigger whose run failed to start, by name. */
  readonly #retryAt = new Map<string, number>()

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage
  }

  /** Call with each change to the triggers, before yielding, so that both commit together. */
  follow(triggers: Names['triggers']): void {
    const { kv } = this.#storage
    const stored = this.#firings()
    for (const name of stored.keys())
      if (!Object.hasOwn(triggers, name) || !triggers[name]?.schedule) kv.delete(PREFIX + name)
    for (const { name, schedule } of Object.values(triggers)) {
      if (schedule && stringifyJson(schedule) !== stringifyJson(stored.get(name)?.schedule))
        this.#scheduleNext(name, schedule)
    }
  }

  /** After downtime a schedule fires once, for the first time that it missed. */
  async onAlarm(tenancy: Tenancy): Promise<void> {
    const due = [...this.#firings()]
      .filter(([name, { at }]) => this.#dueAt(name, at) <= Date.now())
      .sort(([, a], [, b]) => a.at - b.at)
      .slice(0, FIRED_PER_ALARM)
    // Refresh the catalog's cached names once for all the triggers that are due.
    if (due.length > 0) await tenancy.catalog.names(true)
    await Promise.all(due.map(([name, firing]) => this.#fireSchedule(tenancy, name, firing)))
  }

  /**
   * Fires one schedule and stores its next time. A retry cannot start a second run: the due time is the idempotency
   * key.
   */
  async #fireSchedule(tenancy: Tenancy, name: string, { schedule, at }: NextFiring): Promise<void> {
    try {
      await fire(tenancy, await loadTrigger(tenancy, name), { scheduled_at: isoTime(at) }, String(at))
    } catch (thrown) {
      console.error({
        message: 'a scheduled run did not start',
        tenant: tenancy.tenant,
        trigger: name,
        error: String(thrown),
      })
      if (!(thrown instanceof Failure) || thrown.error.code === 'invalid_settings')
        return void this.#retryAt.set(name, Date.now() + RETRY_MS)
    }
    if (this.#storage.kv.get<NextFiring>(PREFIX + name)?.at === at) this.#scheduleNext(name, schedule)
  }

  #dueAt(name: string, at: number) {
    return Math.max(at, this.#retryAt.get(name) ?? 0)
  }

  #firings() {
    return new Map(
      [...this.#storage.kv.list<NextFiring>({ prefix: PREFIX })].map(([key, value]) => [
        key.slice(PREFIX.length),
        value,
      ]),
    )
  }

  #scheduleNext(name: string, schedule: Schedule) {
    const at = nextTime(schedule, Date.now())
    if (at === undefined) this.#storage.kv.delete(PREFIX + name)
    else this.#storage.kv.put(PREFIX + name, { schedule, at })
  }

  get dueAt(): number {
    return Math.min(...[...this.#firings()].map(([name, { at }]) => this.#dueAt(name, at)))
  }
}
