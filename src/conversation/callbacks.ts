import type { EventType } from '../engine/events.ts'
import type { Changes } from '../engine/machine.ts'
import { retryAfterMs } from '../protocols/call-failure.ts'
import { guardedFetch } from '../protocols/egress.ts'
import { signWebhook } from '../protocols/webhook.ts'
import type { Run, Runs } from './runs.ts'
import { callbackKey, type Store } from './storage/store.ts'

/** The events that one run still owes its `callback_url`, in order. The rest is about the first of them. */
type Owed = { run: number; seqs: number[]; failures: number; dueAt: number }

const TOLD: EventType[] = ['request.opened', 'run.completed', 'run.failed', 'run.cancelled']
const TIMEOUT_MS = 15_000
const WATCHDOG_MS = 3_000
const MAX_DELAY_MS = 3_600_000
// About three days.
const MAX_FAILURES = 84
const AT_ONCE = 6

export interface CallbackRoute {
  allowedHosts: readonly string[]
  secret(): Promise<string>
}

/** Delivers events to `callback_url`s: at least once, and in order within a run. */
export class Callbacks {
  readonly #store: Store
  readonly #runs: Runs
  readonly #route: CallbackRoute
  readonly #owed = new Map<number, Owed>()
  readonly #sending = new Set<number>()

  constructor(store: Store, runs: Runs, route: CallbackRoute) {
    this.#store = store
    this.#runs = runs
    this.#route = route
    if (!store.exists || !store.meta.hasCallbacks) return
    for (const [, owed] of store.kv.list<Owed>({ prefix: 'callback/' })) this.#owed.set(owed.run, owed)
  }

  /** Called inside the commit that stores the events. */
  note({ summary, journal }: Run, { events }: Changes): void {
    if (!summary.callbackUrl) return
    const seqs = events.flatMap(({ type }, index) =>
      TOLD.includes(type) ? journal.seq - events.length + index + 1 : [],
    )
    if (seqs.length === 0) return
    const owed = this.#owed.get(summary.number) ?? { run: summary.number, seqs: [], failures: 0, dueAt: 0 }
    this.#save({ ...owed, seqs: [...owed.seqs, ...seqs] })
    if (!this.#store.meta.hasCallbacks) this.#store.setMeta({ hasCallbacks: true })
  }

  get dueAt(): number {
    const isFull = this.#sending.size >= AT_ONCE
    const times = [...this.#owed.values()].map(({ run, dueAt }) =>
      isFull || this.#sending.has(run) ? Date.now() + WATCHDOG_MS : dueAt,
    )
    return times.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY)
  }

  /** Starts the deliveries that are due. They never reject. */
  run(): Promise<void>[] {
    const due = [...this.#owed.values()].filter(({ run, dueAt }) => dueAt <= Date.now() && !this.#sending.has(run))
    return due.slice(0, AT_ONCE - this.#sending.size).map(({ run }) => this.#deliver(run))
  }

  /** For a conversation that is being erased. */
  abandon(): void {
    this.#owed.clear()
  }

  async #deliver(run: number) {
    this.#sending.add(run)
    const response = await this.#post(run).catch((error) => String(error))
    this.#sending.delete(run)
    const owed = this.#owed.get(run)
    if (!owed) return
    const failures = owed.failures + 1
    const isTaken = typeof response !== 'string' && (response.ok || response.status === 410)
    if (!isTaken && failures < MAX_FAILURES) {
      const asked = typeof response === 'string' ? 0 : (retryAfterMs(response.headers.get('retry-after')) ?? 0)
      const delay = Math.max(asked, 500 * 2 ** failures * (1 + Math.random() / 4))
      return this.#save({ ...owed, failures, dueAt: Date.now() + Math.min(delay, MAX_DELAY_MS) })
    }
    if (!isTaken)
      console.error({ message: 'a callback was given up', run: this.#store.summary(run)?.id, seq: owed.seqs[0] })
    this.#save({ run, seqs: owed.seqs.slice(1), failures: 0, dueAt: 0 })
  }

  async #post(number: number): Promise<Response> {
    const secret = await this.#route.secret()
    const seq = this.#owed.get(number)?.seqs[0]
    // The number may by now belong to a run of a new conversation with the same id.
    if (seq === undefined) throw new Error('the conversation was deleted')
    const run = this.#runs.get(number)
    const [event] = run.events(seq - 1)
    const body = JSON.stringify(event)
    const headers = {
      'content-type': 'application/json',
      ...signWebhook(secret, `${run.summary.id}_${seq}`, body),
    }
    const request = { method: 'POST', headers, body, redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) }
    const response = await guardedFetch(run.summary.callbackUrl ?? '', request, this.#route.allowedHosts)
    await response.body?.cancel()
    return response
  }

  #save(owed: Owed) {
    if (owed.seqs.length > 0) {
      this.#owed.set(owed.run, owed)
      this.#store.kv.put(callbackKey(owed.run), owed)
    } else {
      this.#owed.delete(owed.run)
      this.#store.clearCallback(owed.run)
    }
  }
}
