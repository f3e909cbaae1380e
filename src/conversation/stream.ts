import { isoTime } from '../base/duration.ts'
import { Failure } from '../base/failure.ts'
import { hasEnded } from '../engine/records.ts'
import { isLarge, jsonPieces } from '../platform/large-json.ts'
import type { Delta, Subscriber } from './feed.ts'
import type { Runner } from './runner.ts'
import type { Run } from './runs.ts'

const HEARTBEAT_MS = 15_000
const CHUNK_LENGTH = 256_000
const MAX_BUFFERED_DELTAS = 2_000
const encoder = new TextEncoder()

/**
 * One listener's place in a run. It reads stored events from the journal when its connection has room, so a slow
 * listener costs no memory and holds nothing up.
 */
class Cursor implements Subscriber {
  #seq: number
  #deltas: Delta[] = []
  /** It has missed partial output, and needs each attempt's text from the start. */
  #isBehind = true
  #wake: (() => void) | undefined
  /** What is left of an event too large to send at once. */
  #rest: Iterator<string, undefined> | undefined

  constructor(after: number) {
    this.#seq = after
  }

  notify(delta?: Delta): void {
    if (delta && !this.#isBehind && this.#deltas.push(delta) > MAX_BUFFERED_DELTAS) {
      this.#deltas = []
      this.#isBehind = true
    }
    this.#wake?.()
  }

  /** The frames that are ready, in the order in which they happened. */
  read(run: Run): string {
    if (this.#rest) {
      const { value } = this.#rest.next()
      if (value === undefined) this.#rest = undefined
      return value ?? '\n\n'
    }
    let frames = ''
    const addDeltas = () => {
      const count = this.#deltas.findIndex(({ seq }) => seq > this.#seq)
      for (const { seq: _, text, offset, ...source } of this.#deltas.splice(
        0,
        count < 0 ? this.#deltas.length : count,
      )) {
        const event = {
          run_id: run.summary.id,
          type: 'node.delta',
          at: isoTime(Date.now()),
          ...source,
          data: { text, offset },
        }
        frames += `event: node.delta\ndata: ${JSON.stringify(event)}\n\n`
      }
    }
    if (this.#isBehind) {
      const partials = [...run.flights.values()].map(({ partial }) => partial).filter(({ text }) => text)
      this.#deltas = partials.map((partial) => ({ ...partial, seq: run.journal.seq, offset: 0 }))
      this.#isBehind = false
    }
    addDeltas()
    for (const event of run.events(this.#seq)) {
      frames += `id: ${event.seq}\nevent: ${event.type}\ndata: `
      this.#seq = event.seq
      if (isLarge(event.data)) {
        this.#rest = jsonPieces(event)
        break
      }
      frames += `${JSON.stringify(event)}\n\n`
      addDeltas()
      if (frames.length > CHUNK_LENGTH) break
    }
    return frames
  }

  /** Resolves to false if nothing happened for a heartbeat's time. */
  news(): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => resolve(false), HEARTBEAT_MS)
      this.#wake = () => {
        clearTimeout(timer)
        resolve(true)
      }
    })
  }
}

/** Server-sent events from after `after` until the run has ended. */
export function streamEvents(runner: Runner, storage: DurableObjectStorage, id: string, after: number): Response {
  const first = runner.runs.byId(id)
  const cursor = new Cursor(after)
  const unsubscribe = runner.feed.subscribe(first.summary.number, cursor)
  let isCancelled = false

  async function next(): Promise<string | undefined> {
    while (!isCancelled) {
      const run = runner.runs.byId(id)
      const frames = cursor.read(run)
      if (frames) {
        // Nobody may see an event that a crash could still take back.
        await storage.sync()
        return frames
      }
      if (hasEnded(run.summary.status)) break
      if (!(await cursor.news())) return ':\n\n'
    }
    return undefined
  }

  const body = new ReadableStream<Uint8Array>({
    // The comment sends the headers on their way, even if no event is due for days.
    start: (controller) => controller.enqueue(encoder.encode(cursor.read(first) || ':\n\n')),
    async pull(controller) {
      const frames = await next().catch((thrown) => {
        // The conversation was deleted.
        if (!(thrown instanceof Failure)) throw thrown
      })
      if (isCancelled) return
      if (frames) return controller.enqueue(encoder.encode(frames))
      unsubscribe()
      controller.close()
    },
    cancel() {
      isCancelled = true
      unsubscribe()
      cursor.notify()
    },
  })
  const headers = {
    'content-type': 'text/event-stream',
    'cache-control': 'no-cache, no-transform',
    'content-encoding': 'identity',
    location: `/v1/runs/${id}`,
  }
  return new Response(body, { headers })
}
