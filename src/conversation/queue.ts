import { Failure, runError } from '../base/failure.ts'
import { LIMITS } from '../base/limits.ts'
import type { Records } from '../engine/records.ts'
import type { ON_BUSY } from '../graph/trigger.ts'
import type { Runner } from './runner.ts'
import type { Summary } from './storage/meta.ts'
import type { Store } from './storage/store.ts'

export type Policy = { onBusy?: (typeof ON_BUSY)[number]; debounce?: { key: string; forMs: number } }

// Without this limit, runs that end immediately could empty the whole queue in one go and block other requests.
const STARTS_AT_ONCE = 8

/** Decides when a conversation's runs start: one at a time, oldest first. */
export class Queue {
  readonly #store: Store
  readonly #runner: Runner

  constructor(store: Store, runner: Runner) {
    this.#store = store
    this.#runner = runner
  }

  /** Throws a `Failure` if a new run may not be queued. Changes nothing. */
  check(workflow: string, { onBusy, debounce }: Policy): void {
    if (onBusy === 'reject' && (this.#isBusy || this.#ready().length > 0)) {
      throw new Failure('conversation_busy', 'another run is under way in this conversation, and on_busy is reject')
    }
    const isReplaced = (run: Summary) =>
      debounce ? run.debounce?.key === debounce.key : onBusy === 'interrupt' && run.workflow === workflow
    if (this.#queued().filter((run) => !isReplaced(run)).length >= LIMITS.queuedRuns) {
      const details = { limit: 'queued_runs', max: LIMITS.queuedRuns }
      throw new Failure('queue_full', `this conversation already has the limit of ${LIMITS.queuedRuns} queued runs`, {
        details,
      })
    }
  }

  /** Stores a run that `check` has let through, and starts it if it is its turn. */
  add(draft: Omit<Summary, 'status' | 'revision'>, records: Records, { onBusy, debounce }: Policy): void {
    const summary: Summary = { ...draft, status: 'queued', revision: 0 }
    if (debounce) {
      summary.debounce = { key: debounce.key, until: Date.now() + debounce.forMs, interrupts: onBusy === 'interrupt' }
      this.#cancel(
        (run) => run.debounce?.key === debounce.key,
        'superseded',
        `a later run, ${summary.id}, took its place`,
      )
    } else if (onBusy === 'interrupt') this.#interrupt(summary)
    const isTurn = !debounce && !this.#isBusy && this.#ready().length === 0
    this.#runner.drive(this.#runner.runs.create(summary, records), { type: isTurn ? 'start' : 'wake' })
  }

  advance(): void {
    for (const summary of this.#ready()) {
      if (!summary.debounce || !this.#store.open.has(summary.number)) continue
      const run = this.#runner.runs.get(summary.number)
      run.summary = { ...summary, debounce: undefined }
      this.#store.save(run.summary, false)
      if (summary.debounce.interrupts) this.#interrupt(summary)
    }
    for (const { number } of this.#ready().slice(0, STARTS_AT_ONCE)) {
      if (!this.#isBusy) this.#runner.drive(this.#runner.runs.get(number), { type: 'start' })
    }
  }

  get dueAt(): number {
    const times = this.#queued().map(({ debounce }) => debounce?.until ?? (this.#isBusy ? Number.POSITIVE_INFINITY : 0))
    return Math.min(...times)
  }

  cancelAll(code: string, message: string): void {
    this.#cancel(() => true, code, message)
  }

  get #isBusy() {
    return [...this.#store.open.values()].some(({ status, working }) => status === 'running' || working)
  }

  #queued() {
    return [...this.#store.open.values()].filter(({ status }) => status === 'queued')
  }

  #ready() {
    return this.#queued().filter(({ debounce }) => !debounce || debounce.until <= Date.now())
  }

  #interrupt({ id, number, workflow }: Summary) {
    this.#cancel(
      (run) => run.workflow === workflow && run.number < number,
      'interrupted',
      `a later run, ${id}, interrupted it`,
    )
  }

  #cancel(select: (run: Summary) => boolean, code: string, message: string) {
    for (const { number } of [...this.#store.open.values()].filter(select)) {
      this.#runner.drive(this.#runner.runs.get(number), { type: 'cancel', error: runError(code, message) })
    }
  }
}
