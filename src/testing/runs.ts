import { agentBehaviours } from '../agent/index.ts'
import type { Json, JsonObject } from '../base/json.ts'
import { inputFor, labelsFor } from '../engine/admission.ts'
import { advance, behaviours, hasCalls, hasWork, newRun } from '../engine/advance.ts'
import { EMPTY_ENVIRONMENT } from '../engine/dialogue.ts'
import type { RunEvent } from '../engine/events.ts'
import { Machine } from '../engine/machine.ts'
import type { Command, Stimulus } from '../engine/messages.ts'
import { hasEnded } from '../engine/records.ts'
import { parseModels } from '../graph/fields.ts'
import type { Labels } from '../graph/labels.ts'
import type { Plan } from '../graph/plan.ts'

/** What a `signal` node sent to a run outside the test. */
export type SentSignal = { run_id?: string; conversation_id?: string; name: string; data: Json }

export interface Run {
  id: string
  machine: Machine
  labels: Labels
  depth: number
  /** For an awaited child: the task of its parent that is told how it ended. */
  reportsTo?: { run: Run; task: number; round: number }
  children: Run[]
  events: RunEvent[]
  signals: SentSignal[]
}

type NewRun = { input: Json; labels?: Labels; user: string | null; conversation?: string; depth: number }
type Conversation = { runs: Run[]; open: Set<Run>; channels: JsonObject }
type Unstamped<T> = T extends Stimulus ? Omit<T, 'at'> : never

export const NEVER = Number.POSITIVE_INFINITY

const BEHAVIOURS = { ...behaviours, ...agentBehaviours }
const isBusy = ({ machine }: Run) => machine.header.status === 'running' || hasWork(machine) || hasCalls(machine)

/** A test's runs, in their conversations and on one clock. `onCommit` carries out what a run asks for. */
export class Runs {
  readonly byId = new Map<string, Run>()
  readonly conversations = new Map<string, Conversation>()
  readonly open = new Set<Run>()
  readonly #due = new Set<Run>()
  /** The conversations in which a queued run may be able to start. */
  readonly #changed = new Set<Conversation>()
  readonly #onCommit: (run: Run, commands: Command[]) => void
  #now: number

  constructor(now: number, onCommit: (run: Run, commands: Command[]) => void) {
    this.#now = now
    this.#onCommit = onCommit
  }

  get now(): number {
    return this.#now
  }

  get nextAt(): number {
    return this.open.values().reduce((first, { machine }) => Math.min(first, machine.dueAt ?? NEVER), NEVER)
  }

  moveClockTo(now: number): void {
    this.#now = now
    for (const run of this.open) this.#noteIfDue(run)
  }

  /** Queues a run, or throws the `Failure` with which a server would refuse it. */
  add(plan: Plan, { input: given, labels: ownLabels, user, conversation: named, depth }: NewRun): Run {
    const input = inputFor(plan.main, given)
    const labels = labelsFor(plan.main, input, ownLabels) ?? {}
    const name = this.byId.size === 0 ? 'test' : `test_${this.byId.size}`
    const [id, conversation_id] = [`run_${name}`, named ?? name]
    const conversation = this.conversations.get(conversation_id) ?? { runs: [], open: new Set(), channels: {} }
    const identity = { id, conversation_id, transaction_id: null, user_id: user, workflow: plan.name }
    const machine = new Machine(plan, newRun(identity, 'test', input, this.#now), BEHAVIOURS)
    machine.environment = {
      ...EMPTY_ENVIRONMENT,
      conversationChannels: () => conversation.channels,
      models: (choice) => parseModels(choice) ?? ['openai:scripted'],
      // Scripted replies cost nothing, which lets a workflow with `limits.cost` run.
      modelFacts: (model) => ({ ...EMPTY_ENVIRONMENT.modelFacts(model), price: { input: 0, output: 0 } }),
    }
    const run: Run = { id, machine, labels, depth, children: [], events: [], signals: [] }
    conversation.runs.push(run)
    this.conversations.set(conversation_id, conversation)
    this.byId.set(id, run)
    this.#track(run)
    return run
  }

  drive(run: Run, stimulus: Unstamped<Stimulus>): void {
    const { events, commands } = advance(run.machine, { ...stimulus, at: this.#now })
    for (const event of events) run.events.push(event)
    const conversation = this.#track(run)
    for (const command of commands)
      if (command.type === 'save_channels') conversation.channels = { ...conversation.channels, ...command.channels }
    this.#onCommit(run, commands)
  }

  /** Wakes a run that is due, or starts one whose conversation is free. Returns false if there is none. */
  step(): boolean {
    const [due] = this.#due
    if (due) {
      this.drive(due, { type: 'wake' })
      return true
    }
    for (const conversation of this.#changed) {
      this.#changed.delete(conversation)
      const queued = conversation.open.values().find(({ machine }) => machine.header.status === 'queued')
      if (!queued || conversation.open.values().some(isBusy)) continue
      this.drive(queued, { type: 'start' })
      return true
    }
    return false
  }

  #track(run: Run): Conversation {
    const { status, identity } = run.machine.header
    const conversation = this.conversations.get(identity.conversation_id) as Conversation
    for (const open of [this.open, conversation.open]) open[hasEnded(status) ? 'delete' : 'add'](run)
    this.#changed.add(conversation)
    this.#due.delete(run)
    if (!hasEnded(status)) this.#noteIfDue(run)
    return conversation
  }

  #noteIfDue(run: Run) {
    if (hasWork(run.machine) || (run.machine.dueAt ?? NEVER) <= this.#now) this.#due.add(run)
  }
}
