import { parseJson } from '../base/json-text.ts'
import type { StreamEvent } from '../engine/events.ts'

// How a run's events travel from its conversation to the Worker: one line each, `<seq> <type> <JSON>`. A live event has
// an empty `seq`. Both are repeated before the JSON so that the Worker can pass an event on without parsing it, or
// ever holding all of a large one. A stream starts with an empty line if no event is ready.

/** A run's events as lines, to be read with an `EventReader`. Cancelling `stream` ends the subscription. */
export type EventStream = { runId: string; stream: ReadableStream<Uint8Array> }

export type EventHead = Pick<StreamEvent, 'seq' | 'type'>

/** A piece of one event's JSON. Only the event's first piece has a `head`. */
export type EventPiece = { head?: EventHead; json: string; isLast: boolean }

export const END_OF_LINE = '\n'
export const startOfLine = ({ seq, type }: EventHead): string => `${seq ?? ''} ${type} `

// Reads are small between events, since each idle listener holds a buffer, and large inside one, where more is coming.
const SMALL_READ_BYTES = 4_096
const LARGE_READ_BYTES = 65_536

const HEAD = /^(\d*) (\S+) /

/** Reads an `EventStream`, either as `pieces` or as `events`. It reads only when asked, and so keeps back-pressure. */
export class EventReader {
  readonly #reader: ReadableStreamBYOBReader
  readonly #decoder = new TextDecoder()
  /** The start of a line whose head has not all arrived. */
  #partialHead = ''
  #isInEvent = false
  #partialJson = ''

  constructor({ stream }: EventStream) {
    this.#reader = stream.getReader({ mode: 'byob' })
  }

  /** The text that arrives next. The list is empty if no event is ready yet, and undefined once the run has ended. */
  async pieces(): Promise<EventPiece[] | undefined> {
    for (;;) {
      const buffer = new Uint8Array(this.#isInEvent ? LARGE_READ_BYTES : SMALL_READ_BYTES)
      const { done, value } = await this.#reader.read(buffer)
      if (done) return undefined
      const text = this.#decoder.decode(value, { stream: true })
      const pieces = this.#split(text)
      if (pieces.length > 0 || text === END_OF_LINE) return pieces
    }
  }

  /** The events that the next text completes, which may be none. Undefined once the run has ended. */
  async events(): Promise<StreamEvent[] | undefined> {
    return (await this.pieces())?.flatMap(({ head, json, isLast }) => {
      const text = head ? json : this.#partialJson + json
      this.#partialJson = isLast ? '' : text
      return isLast ? [parseJson(text)] : []
    })
  }

  cancel(): Promise<void> {
    return this.#reader.cancel()
  }

  #split(text: string): EventPiece[] {
    const lines = (this.#partialHead + text).split(END_OF_LINE)
    this.#partialHead = ''
    const pieces: EventPiece[] = []
    for (const [index, line] of lines.entries()) {
      const isLast = index < lines.length - 1
      if (this.#isInEvent) {
        if (line || isLast) pieces.push({ json: line, isLast })
      } else {
        const [start, seq, type] = HEAD.exec(line) ?? []
        if (start === undefined) {
          this.#partialHead = line
          continue
        }
        const head = { seq: seq ? Number(seq) : undefined, type } as EventHead
        pieces.push({ head, json: line.slice(start.length), isLast })
      }
      this.#isInEvent = !isLast
    }
    return pieces
  }
}
