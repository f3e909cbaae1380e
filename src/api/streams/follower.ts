import { Failure } from '../../base/failure.ts'
import type { Conversations } from '../../conversation/client.ts'
import { EventReader, type EventStream } from '../../conversation/event-lines.ts'
import { parseRunId } from '../../conversation/ids.ts'
import type { StreamEvent } from '../../engine/events.ts'
import type { PartialRunView } from '../../engine/inspect.ts'
import type { OpenRequest } from '../../engine/messages.ts'
import { hasEnded } from '../../engine/records.ts'

// A turn is followed through a timer that ends this soon. Any other wait ends the answer.
const SHORT_WAIT_MS = 60_000
// A child run may be waiting for a person, which its parent does not know. So a turn is followed only this long without news.
const CHILD_WAIT_MS = 15_000
const MAX_RECONNECTS = 3

/** The next events and, with the last of them, the run, which has ended or is in a long wait. */
export type Progress = { events: StreamEvent[]; settled?: PartialRunView }

const endsSoon = ({ kind, deadline }: OpenRequest) =>
  kind !== 'human' && deadline !== undefined && Date.parse(deadline) <= Date.now() + SHORT_WAIT_MS

/** Reads a turn's events for as long as a chat client should wait for its answer. */
export class Follower {
  readonly runId: string
  readonly conversation: ReturnType<Conversations['at']>
  #reader: EventReader
  #seq = 0
  #reconnects = 0
  #isClosed = false
  /** Set while the turn waits for nothing but child runs. */
  #awaitingChildren: PartialRunView | undefined

  constructor(conversations: Conversations, events: EventStream) {
    this.runId = events.runId
    this.conversation = conversations.at(parseRunId(events.runId).conversation)
    this.#reader = new EventReader(events)
  }

  get isClosed(): boolean {
    return this.#isClosed
  }

  /** Undefined after `close`. Throws if the run cannot be followed any further. */
  async next(): Promise<Progress | undefined> {
    const [reading, waiting] = [this.#reader.events().catch(() => undefined), this.#awaitingChildren]
    this.#awaitingChildren = undefined
    if (waiting && (await Promise.race([reading, scheduler.wait(CHILD_WAIT_MS).then(() => 'late')])) === 'late') {
      await this.close()
      return { events: [], settled: waiting }
    }
    const events = await reading
    if (!events) return this.#afterStream()
    this.#seq = events.findLast(({ seq }) => seq !== undefined)?.seq ?? this.#seq
    const settled = events.at(-1)?.type === 'run.waiting' ? await this.#pausedRun() : undefined
    if (settled) await this.close()
    return { events, settled }
  }

  /** Stops listening, and leaves the run as it is. */
  close(): Promise<void> {
    this.#isClosed = true
    return this.#reader.cancel().catch(() => {})
  }

  async #readRun(): Promise<PartialRunView> {
    return ((await this.conversation.read(this.runId, { waitMs: 0, omit: ['state'] })) as { run: PartialRunView }).run
  }

  /** The run, if it is in a long wait. A repeated request also reads of waits that are over, and goes past them. */
  async #pausedRun(): Promise<PartialRunView | undefined> {
    const run = await this.#readRun()
    if (run.status === 'waiting' && run.waiting?.length === 0) this.#awaitingChildren = run
    if (run.status !== 'waiting' || run.waiting?.every(endsSoon)) return undefined
    return (await this.#hasReadAll()) ? run : undefined
  }

  async #hasReadAll(): Promise<boolean> {
    return (await this.conversation.events(this.runId, this.#seq, 1)).items.length === 0
  }

  /** The stream also ends when the conversation's object restarts, as in a deploy. It is then opened again. */
  async #afterStream(): Promise<Progress | undefined> {
    if (this.#isClosed) return undefined
    const run = await this.#readRun()
    if (hasEnded(run.status) && (await this.#hasReadAll())) {
      this.#isClosed = true
      return { events: [], settled: run }
    }
    if (++this.#reconnects > MAX_RECONNECTS) throw new Failure('unavailable', 'the conversation keeps restarting')
    this.#reader = new EventReader((await this.conversation.read(this.runId, { after: this.#seq })) as EventStream)
    if (this.#isClosed) await this.close()
    return { events: [] }
  }
}
