import { agentBehaviours } from '../agent/index.ts'
import { isoTime } from '../base/duration.ts'
import { behaviours } from '../engine/advance.ts'
import type { PublicEvent } from '../engine/events.ts'
import { outputOf } from '../engine/inspect.ts'
import { Machine } from '../engine/machine.ts'
import type { OpenRequest } from '../engine/messages.ts'
import type { Records } from '../engine/records.ts'
import { describe } from '../engine/tasks/waits.ts'
import type { SharedEnvironment } from './environment.ts'
import type { Partial } from './feed.ts'
import { parseRunId, runNotFound } from './ids.ts'
import type { Journal } from './storage/journal.ts'
import type { Store, Summary } from './storage/store.ts'

export type InFlightCall = { controller: AbortController; partial: Partial }

const BEHAVIOURS = { ...behaviours, ...agentBehaviours }

/** A run in memory. Its machine is rebuilt from the journal only when something needs it. */
export class Run {
  summary: Summary
  readonly journal: Journal
  readonly flights = new Map<number, InFlightCall>()
  readonly #store: Store
  readonly #environment: SharedEnvironment
  #machine: Machine | undefined

  constructor(store: Store, environment: SharedEnvironment, summary: Summary, records?: Records) {
    this.#environment = environment
    this.#store = store
    this.summary = summary
    this.journal = store.journal(summary, records !== undefined)
    this.#machine = records && this.machineFor(records)
  }

  get machine(): Machine {
    this.#machine ??= this.machineFor(this.journal.load())
    return this.#machine
  }

  /** `carriedVersion` is for looking back; without it, the machine sees the conversation's channels as they are. */
  machineFor(records: Records, channelsVersion?: number): Machine {
    const { bundle, workflow, number } = this.summary
    const store = this.#store
    const machine = new Machine(store.plan(bundle), records, BEHAVIOURS)
    machine.environment = {
      ...this.#environment,
      conversationChannels() {
        const carried = store.channels(workflow)
        return carried?.at(channelsVersion ?? carried.version) ?? {}
      },
      streamed: (call) => this.flights.get(call)?.partial.text ?? '',
      openQuestions: () =>
        [...store.open.values()]
          .flatMap((other) => (other.number === number ? [] : (other.questions ?? [])))
          .map(({ prompt }) => prompt),
    }
    return machine
  }

  /** Its first two open requests to people. */
  get questions(): OpenRequest[] {
    const open = this.machine
      .all('question')
      .values()
      .filter(({ request }) => request !== undefined)
    return [...open.take(2)].map((question) => describe(this.machine, question))
  }

  *events(after: number): Generator<PublicEvent> {
    for (const { seq, event } of this.journal.events(after)) {
      const { type, at, data, ...source } = event
      const isElided = type === 'run.completed' && !('output' in data)
      yield {
        seq,
        run_id: this.summary.id,
        type,
        at: isoTime(at),
        ...source,
        data: isElided ? { output: outputOf(this.machine) } : data,
      } as PublicEvent
    }
  }
}

const IDLE_KEPT = 2

/** The runs in memory: those that are working, and the last few that were asked about. */
export class Runs {
  readonly #store: Store
  readonly #environment: SharedEnvironment
  readonly #loaded = new Map<number, Run>()

  constructor(store: Store, environment: SharedEnvironment) {
    this.#store = store
    this.#environment = environment
  }

  /** A run that has no commit yet. */
  create(summary: Summary, records: Records): Run {
    return new Run(this.#store, this.#environment, summary, records)
  }

  byId(id: string): Run {
    for (const run of this.#loaded.values()) if (run.summary.id === id) return run
    const { number } = parseRunId(id)
    if (this.#store.summary(number)?.id !== id) throw runNotFound()
    return this.get(number)
  }

  /** Do not hold an idle run across an `await`: ask again, since it may have been dropped and loaded anew. */
  get(number: number): Run {
    const loaded = this.#loaded.get(number)
    const summary = loaded?.summary ?? this.#store.summary(number)
    if (!summary) throw runNotFound()
    return loaded ?? this.keep(new Run(this.#store, this.#environment, summary))
  }

  keep(run: Run): Run {
    if (this.#loaded.get(run.summary.number) === run) return run
    const idle = [...this.#loaded.values()].filter(({ summary }) => !summary.working)
    for (const { summary } of idle.slice(0, -IDLE_KEPT)) this.#loaded.delete(summary.number)
    this.#loaded.set(run.summary.number, run)
    return run
  }

  drop(number: number): void {
    this.#loaded.delete(number)
  }

  clear(): void {
    this.#loaded.clear()
  }

  working(): Run[] {
    return [...this.#loaded.values()].filter(({ summary }) => summary.working)
  }
}
