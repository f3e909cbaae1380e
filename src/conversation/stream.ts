import { isoTime } from '../base/duration.ts'
import { Failure } from '../base/failure.ts'
import { stringifyJson } from '../base/json-text.ts'
import type { DeltaEvent, ReasoningEvent, StreamEvent } from '../engine/events.ts'
import { hasEnded } from '../engine/records.ts'
import { isLarge, jsonPieces } from '../platform/large-json.ts'
import { END_OF_LINE, type EventStream, startOfLine } from './event-lines.ts'
import { type Delta, LIVE_TYPES, type Subscriber } from './feed.ts'
import type { Runner } from './runner.ts'
import type { Run } from './runs.ts'
import { eventForUser } from './user-view.ts'

const CHUNK_LENGTH = 256_000
const MAX_BUFFERED_DELTAS = 2_000
const encoder = new TextEncoder()

/**
 * One listener's position in a run's events. It reads them from the journal only when the connection has room, so a
 * slow listener uses no buffer and does not delay the run.
 */
class Cursor implements Subscriber {
  #seq: number
  #deltas: Delta[] = []
  /** The listener has missed partial output, and needs each attempt's text from the start. */
  #isBehind = true
  #wake: (() => void) | undefined
  /** What is left of an event too large to send at once. */
  #rest: Iterator<string, undefined> | undefined

  readonly #isToken: boolean

  constructor(after: number, isToken: boolean) {
    this.#seq = after
    this.#isToken = isToken
  }

  notify(delta?: Delta): void {
    if (delta && !this.#isBehind && this.#deltas.push(delta) > MAX_BUFFERED_DELTAS) {
      this.#deltas = []
      this.#isBehind = true
    }
    this.#wake?.()
  }

  /** The lines that are ready, in the order in which they happened. */
  read(run: Run): string {
    if (this.#rest) {
      const { value } = this.#rest.next()
      if (value === undefined) this.#rest = undefined
      return value ?? END_OF_LINE
    }
    let lines = ''
    const visible = <Event extends StreamEvent>(event: Event) => (this.#isToken ? eventForUser(run, event) : event)
    const addDeltas = () => {
      const count = this.#deltas.findIndex(({ seq }) => seq > this.#seq)
      for (const { seq: _, type, text, offset, ...source } of this.#deltas.splice(
        0,
        count < 0 ? this.#deltas.length : count,
      )) {
        const event: DeltaEvent | ReasoningEvent = {
          run_id: run.summary.id,
          type,
          at: isoTime(Date.now()),
          ...source,
          data: { text, offset },
        }
        if (visible(event)) lines += startOfLine(event) + stringifyJson(event) + END_OF_LINE
      }
    }
    if (this.#isBehind) {
      this.#deltas = [...run.inFlightCalls.values()]
        .flatMap(({ source, partial }) =>
          LIVE_TYPES.map((type) => ({ ...source, type, text: partial[type], seq: run.journal.seq, offset: 0 })),
        )
        .filter(({ text }) => text)
      this.#isBehind = false
    }
    addDeltas()
    for (const stored of run.events(this.#seq)) {
      const event = visible(stored)
      this.#seq = stored.seq
      if (event) lines += startOfLine(event)
      if (event && isLarge(event.data)) {
        this.#rest = jsonPieces(event)
        break
      }
      if (event) lines += stringifyJson(event) + END_OF_LINE
      addDeltas()
      if (lines.length > CHUNK_LENGTH) break
    }
    return lines
  }

  /** Resolves at the next `notify`. */
  changed(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve
    })
  }
}

/** A run's events, from the one after `after` until the run has ended. */
export function streamEvents(
  runner: Runner,
  storage: DurableObjectStorage,
  id: string,
  after: number,
  isToken: boolean,
): EventStream {
  const first = runner.runs.byId(id)
  const cursor = new Cursor(after, isToken)
  const unsubscribe = runner.feed.subscribe(first.summary.number, cursor)
  let isCancelled = false

  async function next(): Promise<string | undefined> {
    while (!isCancelled) {
      const run = runner.runs.byId(id)
      const lines = cursor.read(run)
      if (lines) {
        // Wait for the commit to reach the disk, so that no listener sees an event that a crash could still undo.
        await storage.sync()
        return lines
      }
      if (hasEnded(run.summary.status)) break
      await cursor.changed()
    }
    return undefined
  }

  const stream = new ReadableStream<Uint8Array>({
    start: (controller) => controller.enqueue(encoder.encode(cursor.read(first) || END_OF_LINE)),
    async pull(controller) {
      const lines = await next().catch((thrown) => {
        // The conversation was deleted.
        if (!(thrown instanceof Failure)) throw thrown
      })
      if (isCancelled) return
      if (lines) return controller.enqueue(encoder.encode(lines))
      unsubscribe()
      controller.close()
    },
    cancel() {
      isCancelled = true
      unsubscribe()
      cursor.notify()
    },
  })
  return { runId: id, stream }
}
