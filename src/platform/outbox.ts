import { messageOf } from '../base/failure.ts'

/** Another Durable Object or a server that receives messages, and how to send them to it. */
export interface Destination<Message> {
  /**
   * Sends messages from the front of one queue, and returns how many it is done with. If it throws, they are sent
   * again later, so the receiver must be able to take a message twice.
   */
  send(messages: readonly [Message, ...Message[]], queue: string): Promise<number>
  /** How long a new message may wait for others to go with it. */
  batchMs?: number
  /** The longest pause between two attempts. */
  maxDelayMs: number
  /** After this many failures in a row the first message is dropped, and that is logged. There is no limit by default. */
  maxFailures?: number
  /** If set, `maxFailures` drops every message of the last attempt, and not only the first. */
  givesUpTogether?: boolean
  /** What a log line says about a message that could not be sent. */
  describe(message: Message, queue: string): { what: string; [detail: string]: unknown }
  /** Called when a queue has nothing left to send. */
  onEmpty?(queue: string): void
}

/** Thrown by `send` when the receiver has said how long to wait. */
export class RetryLater extends Error {
  readonly delayMs: number

  constructor(message: string, delayMs = 0) {
    super(message)
    this.delayMs = delayMs
  }
}

/** A stored queue. `failures` and `dueAt` are about its first message. */
export type OutboxQueue = { messages: unknown[]; failures: number; dueAt: number }

/** Where queues are stored, each under `outbox/<destination>/<queue>`. A Durable Object's `storage.kv` will do. */
export interface OutboxStorage {
  list(options: { prefix: string }): Iterable<[string, unknown]>
  put(key: string, queue: OutboxQueue): void
  delete(key: string): unknown
}

const PREFIX = 'outbox/'
// A delivery that a crash cuts off is tried again this soon.
const WATCHDOG_MS = 3_000
const FIRST_DELAY_MS = 500
// Cloudflare lets six connections wait for an answer at once.
const AT_ONCE = 6

export const outboxKey = (destination: string, queue: string): string => `${PREFIX}${destination}/${queue}`

/** One destination's queues, and the deliveries under way. `count` is how many messages a delivery was given. */
type Lane = {
  name: string
  destination: Destination<unknown>
  queues: Map<string, OutboxQueue>
  sending: Map<string, { count: number; done: Promise<void> }>
}

/**
 * What a Durable Object must send after a commit. A message is stored in the same commit as the change that causes it,
 * and is then delivered at least once, in order within its queue. The Durable Object keeps its alarm set for `dueAt`,
 * and calls `send`.
 */
export class Outbox<Messages extends Record<string, unknown>> {
  readonly #storage: OutboxStorage
  readonly #lanes = new Map<keyof Messages, Lane>()

  constructor(storage: OutboxStorage, destinations: { [Name in keyof Messages]: Destination<Messages[Name]> }) {
    this.#storage = storage
    for (const [name, destination] of Object.entries(destinations))
      this.#lanes.set(name, { name, destination, queues: new Map(), sending: new Map() })
    for (const [key, stored] of storage.list({ prefix: PREFIX })) {
      const [name = '', ...queue] = key.slice(PREFIX.length).split('/')
      this.#lanes.get(name)?.queues.set(queue.join('/'), stored as OutboxQueue)
    }
  }

  /**
   * A number or string that is already waiting in the queue is not added again. `batchMs` takes the place of the
   * destination's, for this message.
   */
  add<Name extends keyof Messages>(name: Name, queue: string, message: Messages[Name], batchMs?: number): void {
    const lane = this.#lane(name)
    const fresh = freshQueue(lane, [], batchMs)
    const stored = lane.queues.get(queue) ?? fresh
    const isWaiting = stored.messages.includes(message, lane.sending.get(queue)?.count)
    const dueAt = stored.failures > 0 ? stored.dueAt : Math.min(stored.dueAt, fresh.dueAt)
    if (isWaiting && dueAt === stored.dueAt) return
    this.#save(lane, queue, { ...stored, dueAt, messages: isWaiting ? stored.messages : [...stored.messages, message] })
  }

  /** Adds many messages with one write. */
  addAll<Name extends keyof Messages>(name: Name, queue: string, messages: Messages[Name][]): void {
    const lane = this.#lane(name)
    const stored = lane.queues.get(queue) ?? freshQueue(lane, [])
    if (messages.length > 0) this.#save(lane, queue, { ...stored, messages: stored.messages.concat(messages) })
  }

  /** Drops a queue's messages. A delivery that is under way goes on, but no longer counts for the queue. */
  clear(name: keyof Messages, queue: string): void {
    const lane = this.#lane(name)
    const sending = lane.sending.get(queue)
    if (sending) sending.count = 0
    if (lane.queues.has(queue)) this.#save(lane, queue, freshQueue(lane, []))
  }

  /** The messages of a queue that have not been delivered yet. */
  pending<Name extends keyof Messages>(name: Name, queue: string): readonly Messages[Name][] {
    return (this.#lane(name).queues.get(queue)?.messages ?? []) as Messages[Name][]
  }

  /** Every message for a destination that has not been delivered yet, each with the name of its queue. */
  allPending<Name extends keyof Messages>(name: Name): [queue: string, message: Messages[Name]][] {
    return [...this.#lane(name).queues.keys()].flatMap((queue) =>
      this.pending(name, queue).map((message): [string, Messages[Name]] => [queue, message]),
    )
  }

  /** Whether a destination has any message that has not been delivered yet. */
  has(name: keyof Messages): boolean {
    return this.#lane(name).queues.size > 0
  }

  get isEmpty(): boolean {
    return this.#lanes.values().every(({ queues }) => queues.size === 0)
  }

  /** When `send` must next be called. Infinity if there is nothing to send. */
  get dueAt(): number {
    const now = Date.now()
    let earliest = Number.POSITIVE_INFINITY
    for (const { queues, sending } of this.#lanes.values()) {
      for (const [queue, { dueAt }] of queues) {
        const isFull = sending.size >= AT_ONCE
        earliest = Math.min(earliest, isFull || sending.has(queue) ? now + WATCHDOG_MS : dueAt)
        // There may be thousands of queues, and the rest would make no difference.
        if (isFull || earliest <= now) break
      }
    }
    return earliest
  }

  /**
   * Starts every delivery that is not backing off after a failure, or `only` those to one destination. The returned
   * promises never reject.
   */
  send(only?: keyof Messages): Promise<void>[] {
    const started: Promise<void>[] = []
    for (const lane of only === undefined ? this.#lanes.values() : [this.#lane(only)]) {
      for (const [queue, { messages, failures, dueAt }] of lane.queues) {
        if (lane.sending.size >= AT_ONCE) break
        if (lane.sending.has(queue) || (failures > 0 && dueAt > Date.now())) continue
        const done = this.#deliver(lane, queue, messages as [unknown])
        lane.sending.set(queue, { count: messages.length, done })
        started.push(done)
      }
    }
    return started
  }

  /** Resolves when the deliveries to a destination that are now under way have ended. */
  async idle(name: keyof Messages): Promise<void> {
    await Promise.all(Array.from(this.#lane(name).sending.values(), ({ done }) => done))
  }

  /** Forgets every queue, when the Durable Object's storage is erased. A delivery under way then stores nothing. */
  abandon(): void {
    for (const { queues } of this.#lanes.values()) queues.clear()
  }

  async #deliver(lane: Lane, queue: string, messages: [unknown]) {
    const { destination } = lane
    const attempt = async () => destination.send(messages, queue)
    const result = await attempt().catch((thrown: unknown) => ({ thrown }))
    const wasCleared = lane.sending.get(queue)?.count === 0
    lane.sending.delete(queue)
    const stored = lane.queues.get(queue)
    if (!stored || wasCleared) return
    // It goes to the back, so that the first few queues do not keep the others waiting.
    lane.queues.delete(queue)
    if (typeof result === 'number') return this.#save(lane, queue, freshQueue(lane, stored.messages.slice(result)))

    const failures = stored.failures + 1
    const { what, ...details } = destination.describe(messages[0], queue)
    const error = messageOf(result.thrown)
    if (failures >= (destination.maxFailures ?? Number.POSITIVE_INFINITY)) {
      console.error({ message: `${what} was given up`, ...details, error })
      return this.#save(
        lane,
        queue,
        freshQueue(lane, stored.messages.slice(destination.givesUpTogether ? messages.length : 1)),
      )
    }
    if (failures === 1) console.warn({ message: `${what} failed, and will be sent again`, ...details, error })
    const backoff = FIRST_DELAY_MS * 2 ** failures * (1 + Math.random() / 4)
    const asked = result.thrown instanceof RetryLater ? result.thrown.delayMs : 0
    const dueAt = Date.now() + Math.min(Math.max(backoff, asked), destination.maxDelayMs)
    this.#save(lane, queue, { messages: [...new Set(stored.messages)], failures, dueAt })
  }

  #save({ name, destination, queues }: Lane, queue: string, stored: OutboxQueue) {
    if (stored.messages.length > 0) {
      queues.set(queue, stored)
      this.#storage.put(outboxKey(name, queue), stored)
    } else {
      queues.delete(queue)
      this.#storage.delete(outboxKey(name, queue))
      destination.onEmpty?.(queue)
    }
  }

  #lane(name: keyof Messages): Lane {
    return this.#lanes.get(name) as Lane
  }
}

const freshQueue = ({ destination }: Lane, messages: unknown[], batchMs = destination.batchMs): OutboxQueue => ({
  messages,
  failures: 0,
  dueAt: Date.now() + (batchMs ?? 0),
})
