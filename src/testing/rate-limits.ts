import { manifestOf } from '../engine/context.ts'
import type { Call } from '../engine/records.ts'
import type { RateLimit } from '../graph/manifest.ts'
import { NEVER, type Run, type Runs } from './runs.ts'

type Waiter = { run: Run; call: Call; ticket: number; askedAt: number }
/** `sentAt` has the times of the latest `calls` calls, oldest first. */
type Limit = RateLimit & { waiters: Waiter[]; sentAt: number[] }

const freeAt = ({ calls, perMs, sentAt }: Limit) => (sentAt.length < calls ? -NEVER : (sentAt[0] ?? 0) + perMs)
const isWaiting = ({ call, ticket }: Waiter) => call.turn?.ticket === ticket

/** Gives calls their turns under each `rate_limit`, across all of a test's runs, longest wait first. */
export class RateLimits {
  readonly #runs: Runs
  readonly #limits = new Map<string, Limit>()
  readonly #awaited = new Set<Limit>()

  constructor(runs: Runs) {
    this.#runs = runs
  }

  get nextAt(): number {
    const awaited = this.#awaited.values().filter(({ waiters }) => waiters.some(isWaiting))
    return awaited.reduce((first, limit) => Math.min(first, freeAt(limit)), NEVER)
  }

  ask(run: Run, id: number): void {
    const call = run.machine.task(id)
    if (call?.kind !== 'call' || !call.turn) return
    const { calls = 1, perMs = 0 } = manifestOf(run.machine, call.protocol).rateLimit ?? {}
    const name = `${call.protocol}/${call.turn.key}`
    const limit = this.#limits.get(name) ?? { calls, perMs, waiters: [], sentAt: [] }
    const { askedAt = 0 } = call
    const place = limit.waiters.findLastIndex((other) => other.askedAt <= askedAt) + 1
    limit.waiters.splice(place, 0, { run, call, ticket: call.turn.ticket, askedAt })
    this.#limits.set(name, limit)
    this.#awaited.add(limit)
  }

  /** Deals with one waiter whose turn has come. Returns false if there is none. */
  step(): boolean {
    const { now } = this.#runs
    const limit = this.#awaited.values().find((limit) => freeAt(limit) <= now)
    const waiter = limit?.waiters.shift()
    if (!limit || !waiter) return false
    if (limit.waiters.length === 0) this.#awaited.delete(limit)
    if (!isWaiting(waiter)) return true
    this.#runs.drive(waiter.run, { type: 'turn', call: waiter.call.id })
    // A run that had no room for the call has not used the turn.
    if (waiter.call.sent !== undefined && limit.sentAt.push(now) > limit.calls) limit.sentAt.shift()
    return true
  }
}
