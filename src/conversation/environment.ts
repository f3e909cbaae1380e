import { own } from '../base/json.ts'
import { EMPTY_ENVIRONMENT, type RunEnvironment } from '../engine/dialogue.ts'
import { parseModels } from '../graph/fields.ts'
import { healthiestFirst } from '../models/health.ts'
import { modelSettingsOf, type Settings } from '../platform/settings.ts'
import type { PartialOutput } from './feed.ts'
import type { Summary } from './storage/meta.ts'
import type { Reads } from './storage/schema.ts'
import type { Store } from './storage/store.ts'
import { describeUnfinished } from './waiting.ts'

/** How many calls a commit may send, and within how many of those a call that is not read-only must come. */
export type Room = { calls: number; effects: number }

type CallState = { hasLeft: boolean; partial: PartialOutput }

/**
 * What the engine reads from outside a run: settings, the health of models and the rest of the conversation. Each value
 * is read once in a commit and kept in `reads`, which is stored with that commit so that a replay sees the same values.
 */
export class RecordingEnvironment implements RunEnvironment {
  reads: Reads = {}
  readonly #store: Store
  readonly #settings: Settings
  readonly #run: Pick<Summary, 'number' | 'workflow' | 'fromToken'>
  readonly #calls: ReadonlyMap<number, CallState>
  #room: Room = { calls: Number.POSITIVE_INFINITY, effects: Number.POSITIVE_INFINITY }

  constructor(store: Store, settings: Settings, run: Summary, calls: ReadonlyMap<number, CallState>) {
    this.#store = store
    this.#settings = settings
    this.#run = { number: run.number, workflow: run.workflow, fromToken: run.fromToken }
    this.#calls = calls
  }

  /** Starts the record of a new commit, with the room that it has to send calls. */
  begin(room: Room): void {
    this.reads = {}
    this.#room = room
  }

  /** A limit is recorded only if it holds a call back. */
  maySend(count: number, isReadOnly: boolean) {
    const { sendLimit = this.#room.calls, effectLimit = this.#room.effects } = this.reads
    if (count >= sendLimit) this.reads.sendLimit = sendLimit
    else if (count >= effectLimit && !isReadOnly) this.reads.effectLimit = effectLimit
    else return true
    return false
  }

  isUnsent(call: number) {
    if (this.#calls.get(call)?.hasLeft === false) this.reads.unsent = [...(this.reads.unsent ?? []), call]
    return this.reads.unsent?.includes(call) ?? false
  }

  conversationChannels() {
    const channels = this.#store.channels(this.#run.workflow)
    this.reads.channels ??= channels?.version ?? 0
    return channels?.at(this.reads.channels) ?? {}
  }

  models(choice = '') {
    const models =
      own(this.reads.models, choice) ??
      healthiestFirst(this.#store.meta.tenant, parseModels(choice) ?? this.#settings.models)
    this.reads.models = { ...this.reads.models, [choice]: models }
    return models
  }

  modelFacts(model = '') {
    const { context_tokens: contextTokens, price } = modelSettingsOf(this.#settings, model)
    const facts = own(this.reads.modelFacts, model) ?? { contextTokens, price }
    this.reads.modelFacts = { ...this.reads.modelFacts, [model]: facts }
    return facts
  }

  get hasEmbeddings() {
    this.reads.hasEmbeddings ??= this.#settings.embeddingModels.length > 0
    return this.reads.hasEmbeddings
  }

  chatWindow() {
    this.reads.chatWindow ??= this.#store.chat?.window ?? { ...EMPTY_ENVIRONMENT.chatWindow(), since: Date.now() }
    return this.reads.chatWindow
  }

  /** Not recorded in `reads`: stored messages never change, so the same range always gives the same messages. */
  chatMessages(from: number, to: number) {
    return this.#store.chat?.between(from, to) ?? []
  }

  unfinishedRuns() {
    const others = [...this.#store.open.values()].filter(({ number }) => number !== this.#run.number)
    this.reads.unfinishedRuns ??= describeUnfinished(others, this.#run.fromToken === true)
    return this.reads.unfinishedRuns
  }

  streamed(call: number) {
    this.reads.streamed ??= {}
    this.reads.streamed[call] ??= this.#calls.get(call)?.partial['node.delta'] ?? ''
    return this.reads.streamed[call]
  }

  reasoned(call: number) {
    this.reads.reasoned ??= {}
    this.reads.reasoned[call] ??= this.#calls.get(call)?.partial['node.reasoning'].length ?? 0
    return this.reads.reasoned[call]
  }
}
