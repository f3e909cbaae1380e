import { setImmediate } from 'node:timers'
import { DURATION_HINT, parseDurationMs } from '../base/duration.ts'
import { stringifyJson } from '../base/json-text.ts'
import type { CallCommand, CallResult } from '../engine/messages.ts'
import { MissingScript, type scriptedCaller } from './scripts.ts'

export function durationMs(text: string): number {
  const ms = parseDurationMs(text)
  if (ms === undefined) throw new MissingScript(`${stringifyJson(text)} is no duration: ${DURATION_HINT}`)
  return ms
}

type Resumption = { call: number; dueAt: number; resume(): void }
type InFlightCall = { controller: AbortController; result?: Promise<CallResult>; onSleep?(): void }

/** The calls in flight. Only one runs at a time, until it ends or sleeps, so real time never decides their order. */
export class Calls {
  readonly #inFlight = new Map<number, InFlightCall>()
  readonly #perform: ReturnType<typeof scriptedCaller>
  readonly #now: () => number
  #turns: Resumption[] = []

  constructor(perform: ReturnType<typeof scriptedCaller>, now: () => number) {
    this.#perform = perform
    this.#now = now
  }

  get nextAt(): number {
    return this.#turns[0]?.dueAt ?? Number.POSITIVE_INFINITY
  }

  send(command: CallCommand): void {
    const { call } = command
    const running: InFlightCall = { controller: new AbortController() }
    const sleep = (duration: string) =>
      new Promise<void>((resume) => {
        this.#schedule({ call, dueAt: this.#now() + durationMs(duration), resume })
        running.onSleep?.()
      })
    const resume = () => {
      running.result = this.#perform(command, { signal: running.controller.signal, sleep })
    }
    this.#inFlight.set(call, running)
    this.#schedule({ call, dueAt: this.#now(), resume })
  }

  abort(call: number): void {
    this.#inFlight.get(call)?.controller.abort()
    this.#forget(call)
  }

  /** Runs the next call that is due until it sleeps or ends. Returns its result if it ended. */
  async next(): Promise<{ call: number; result: CallResult } | undefined> {
    const turn = this.#turns.shift()
    const running = turn && this.#inFlight.get(turn.call)
    if (!turn || !running) return undefined
    const asleep = new Promise<undefined>((resolve) => {
      // A script that races a sleep against something ready must get the chance to end.
      running.onSleep = () => setImmediate(() => resolve(undefined))
    })
    turn.resume()
    if (this.#turns.some(({ call }) => call === turn.call)) running.onSleep?.()
    const result = await Promise.race([running.result, asleep])
    if (result) this.#forget(turn.call)
    return result && { call: turn.call, result }
  }

  #schedule(turn: Resumption) {
    this.#turns.push(turn)
    this.#turns.sort((a, b) => a.dueAt - b.dueAt)
  }

  #forget(call: number) {
    this.#inFlight.delete(call)
    this.#turns = this.#turns.filter((turn) => turn.call !== call)
  }
}
