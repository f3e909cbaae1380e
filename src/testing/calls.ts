import { setImmediate } from 'node:timers'
import { DURATION_HINT, parseDurationMs } from '../base/duration.ts'
import type { CallCommand, CallResult } from '../engine/messages.ts'
import { type scriptedCaller, Unscripted } from './scripts.ts'

export function durationMs(text: string): number {
  const ms = parseDurationMs(text)
  if (ms === undefined) throw new Unscripted(`${JSON.stringify(text)} is no duration: ${DURATION_HINT}`)
  return ms
}

type Turn = { call: number; dueAt: number; resume(): void }
type InFlightCall = { controller: AbortController; result?: Promise<CallResult>; onSleep?(): void }

/** The calls in flight. One goes on at a time, until it ends or sleeps, so that real time never decides their order. */
export class Calls {
  readonly #flights = new Map<number, InFlightCall>()
  readonly #perform: ReturnType<typeof scriptedCaller>
  readonly #now: () => number
  #turns: Turn[] = []

  constructor(perform: ReturnType<typeof scriptedCaller>, now: () => number) {
    this.#perform = perform
    this.#now = now
  }

  get nextAt(): number {
    return this.#turns[0]?.dueAt ?? Number.POSITIVE_INFINITY
  }

  send(command: CallCommand): void {
    const { call } = command
    const flight: InFlightCall = { controller: new AbortController() }
    const sleep = (duration: string) =>
      new Promise<void>((resume) => {
        this.#schedule({ call, dueAt: this.#now() + durationMs(duration), resume })
        flight.onSleep?.()
      })
    const resume = () => {
      flight.result = this.#perform(command, { signal: flight.controller.signal, sleep })
    }
    this.#flights.set(call, flight)
    this.#schedule({ call, dueAt: this.#now(), resume })
  }

  abort(call: number): void {
    this.#flights.get(call)?.controller.abort()
    this.#forget(call)
  }

  /** Gives the next call its turn. Has a result if the call ended in it. */
  async next(): Promise<{ call: number; result: CallResult } | undefined> {
    const turn = this.#turns.shift()
    const flight = turn && this.#flights.get(turn.call)
    if (!turn || !flight) return undefined
    const asleep = new Promise<undefined>((resolve) => {
      // A script that races a sleep against something ready must get the chance to end.
      flight.onSleep = () => setImmediate(() => resolve(undefined))
    })
    turn.resume()
    if (this.#turns.some(({ call }) => call === turn.call)) flight.onSleep?.()
    const result = await Promise.race([flight.result, asleep])
    if (result) this.#forget(turn.call)
    return result && { call: turn.call, result }
  }

  #schedule(turn: Turn) {
    this.#turns.push(turn)
    this.#turns.sort((a, b) => a.dueAt - b.dueAt)
  }

  #forget(call: number) {
    this.#flights.delete(call)
    this.#turns = this.#turns.filter((turn) => turn.call !== call)
  }
}
