import { agentBehaviours } from '../agent/index.ts'
import { isoTime } from '../base/duration.ts'
import { behaviours } from '../engine/advance.ts'
import type { PublicEvent, RunEvent } from '../engine/events.ts'
import { type Omissible, outputOf, type PartialRunView, viewRun } from '../engine/inspect.ts'
import { Machine } from '../engine/machine.ts'
import type { OpenRequest, Source } from '../engine/messages.ts'
import { hasEnded, type Question, type Records } from '../engine/records.ts'
import type { Labels } from '../graph/labels.ts'
import type { Plan } from '../graph/plan.ts'
import type { Settings } from '../platform/settings.ts'
import { withAnswerUrl } from './answer-links.ts'
import { RecordingEnvironment } from './environment.ts'
import type { PartialOutput } from './feed.ts'
import { parseRunId, runNotFound } from './ids.ts'
import type { Journal } from './storage/journal.ts'
import { bundleAt, type Summary } from './storage/meta.ts'
import type { Reads } from './storage/schema.ts'
import type { Store } from './storage/store.ts'

export type InFlightCall = {
  controller: AbortController
  source: Source
  partial: PartialOutput
  hasLeft: boolean
  watcher?: { onLeave(): void; onEnd(): void }
}

/** What callers see of a run that its engine does not know. */
export type RunExtras = { parent_id: string | null; labels: Labels; forked_from?: { run_id: string; at: number } }
export const extrasOf = ({ parent, labels = {}, forkedFrom }: Summary): RunExtras => ({
  parent_id: parent?.run ?? null,
  labels,
  ...(forkedFrom && { forked_from: { run_id: forkedFrom.run, at: forkedFrom.at } }),
})

const BEHAVIOURS = { ...behaviours, ...agentBehaviours }

/** A run in memory. Its machine is rebuilt from the journal only when something needs it. */
export class Run {
  summary: Summary
  readonly journal: Journal
  readonly environment: RecordingEnvironment
  readonly inFlightCalls = new Map<number, InFlightCall>()
  readonly #store: Store
  readonly #settings: Settings
  #machine: Machine | undefined

  constructor(store: Store, settings: Settings, summary: Summary, records?: Records) {
    this.#settings = settings
    this.#store = store
    this.summary = summary
    this.journal = store.journal(summary, records !== undefined)
    this.environment = new RecordingEnvironment(store, settings, summary, this.inFlightCalls)
    this.#machine = records && this.#machineFor(records)
  }

  get machine(): Machine {
    this.#machine ??= this.#machineFor(this.journal.load())
    return this.#machine
  }

  /** A machine for replaying the commit that holds event `seq`, which is given what that commit read from outside. */
  replayOn(records: Records, seq: number, reads: Reads = {}): Machine {
    const environment = new RecordingEnvironment(this.#store, this.#settings, this.summary, new Map())
    environment.reads = structuredClone(reads)
    return this.machineWith(this.#store.plan(bundleAt(this.summary, seq)), records, environment)
  }

  /** Goes on under another bundle, which the store already has. */
  switchTo(bundle: string): void {
    const { records } = this.machine
    const earlierBundles = [
      ...(this.summary.earlierBundles ?? []),
      { upTo: this.journal.seq, until: Date.now(), bundle: this.summary.bundle },
    ]
    this.summary = { ...this.summary, bundle, earlierBundles }
    this.#machine = this.#machineFor(records)
  }

  #machineFor(records: Records): Machine {
    return this.machineWith(this.#store.plan(this.summary.bundle), records)
  }

  machineWith(plan: Plan, records = this.machine.records, environment = this.environment): Machine {
    const machine = new Machine(plan, records, BEHAVIOURS)
    machine.environment = environment
    return machine
  }

  /** The run's open requests to people, oldest first. */
  get questions(): Question[] {
    return [...this.machine.requests.values().filter((wait) => wait.kind === 'question')]
  }

  /** The run as a caller with a key sees it. */
  view(omit: Omissible[] = []): PartialRunView & RunExtras {
    const view = viewRun(this.machine, omit)
    return { ...view, ...extrasOf(this.summary), waiting: view.waiting?.map((request) => this.#withLink(request)) }
  }

  #withLink(request: OpenRequest): OpenRequest {
    return withAnswerUrl(this.#store, this.#settings.publicUrl, this.summary.id, request)
  }

  /** An event's `data` with what the journal leaves out. */
  #dataOf({ type, data }: RunEvent) {
    if (type === 'request.opened') return this.#withLink(data)
    if (type === 'run.waiting') return { waiting: data.waiting.map((request) => this.#withLink(request)) }
    return type === 'run.completed' && !Object.hasOwn(data, 'output') ? { output: outputOf(this.machine) } : data
  }

  *events(after: number): Generator<PublicEvent> {
    for (const { seq, event } of this.journal.events(after)) {
      const { type, at, data: _, ...source } = event
      yield {
        seq,
        run_id: this.summary.id,
        type,
        at: isoTime(at),
        ...source,
        data: this.#dataOf(event as RunEvent),
      } as PublicEvent
    }
  }
}

const IDLE_KEPT = 2

/** The runs in memory: those that are working, and the last few that were asked about. */
export class Runs {
  readonly #store: Store
  readonly #settings: Settings
  readonly #loaded = new Map<number, Run>()

  constructor(store: Store, settings: Settings) {
    this.#store = store
    this.#settings = settings
  }

  /** A run that has no commit yet. */
  create(summary: Summary, records: Records): Run {
    return new Run(this.#store, this.#settings, summary, records)
  }

  find(id: string): Run | undefined {
    for (const run of this.#loaded.values()) if (run.summary.id === id) return run
    const { number } = parseRunId(id)
    return this.#store.summary(number)?.id === id ? this.get(number) : undefined
  }

  byId(id: string): Run {
    const run = this.find(id)
    if (!run) throw runNotFound()
    return run
  }

  /** Do not hold an idle run across an `await`: ask again, since it may have been dropped and loaded anew. */
  get(number: number): Run {
    const loaded = this.#loaded.get(number)
    const summary = loaded?.summary ?? this.#store.summary(number)
    if (!summary) throw runNotFound()
    return loaded ?? this.keep(new Run(this.#store, this.#settings, summary))
  }

  keep(run: Run): Run {
    if (this.#loaded.get(run.summary.number) === run) return run
    const idle = [...this.#loaded.values()].filter(({ summary }) => !summary.working)
    // Ended runs go first, so that children which share their parent's conversation do not push it out.
    idle.sort((a, b) => Number(hasEnded(b.summary.status)) - Number(hasEnded(a.summary.status)))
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
