import { setImmediate } from 'node:timers'
import { DURATION_HINT, parseDurationMs } from '../base/duration.ts'
import { stringifyJson } from '../base/json-text.ts'
import type { CallCommand, CallResult } from '../engine/messages.ts'
import { NEVER, type Run, type Runs } from './runs.ts'
import { MissingScript, type scriptedCaller } from './scripts.ts'

export function durationMs(text: string): number {
  const ms = parseDurationMs(text)
  if (ms === undefined) throw new MissingScript(`${stringifyJson(text)} is no duration: ${DURATION_HINT}`)
  return ms
}

type InFlightCall = {
  run: Run
  id: number
  controller: AbortController
  result?: Promise<CallResult>
  onSleep?(): void
}
type Resumption = { call: InFlightCall; dueAt: number; resume(): void }

/** The calls in flight. Only one runs at a time, until it ends or sleeps, so real time never decides their order. */
export class Calls {
  readonly #inFlight = new Map<string, InFlightCall>()
  readonly #perform: ReturnType<typeof scriptedCaller>
  readonly #runs: Runs
  #turns: Resumption[] = []

  constructor(perform: ReturnType<typeof scriptedCaller>, runs: Runs) {
    this.#perform = perform
    this.#runs = runs
  }

  get nextAt(): number {
    return this.#turns[0]?.dueAt ?? NEVER
  }

  send(run: Run, command: CallCommand): void {
    const call: InFlightCall = { run, id: command.call, controller: new AbortController() }
    const sleep = (duration: string) =>
      new Promise<void>((resume) => {
        this.#schedule({ call, dueAt: this.#runs.now + durationMs(duration), resume })
        call.onSleep?.()
      })
    const resume = () => {
      call.result = this.#perform(run.machine, command, { signal: call.controller.signal, sleep })
    }
    this.#inFlight.set(`${run.id}/${call.id}`, call)
    this.#schedule({ call, dueAt: this.#runs.now, resume })
  }

  abort(run: Run, id: number): void {
    const call = this.#inFlight.get(`${run.id}/${id}`)
    call?.controller.abort()
    if (call) this.#forget(call)
  }

  /** Runs the next call that is due until it sleeps, or ends and its run is told. Returns false if none is due. */
  async step(): Promise<boolean> {
    const turn = this.nextAt <= this.#runs.now && this.#turns.shift()
    if (!turn) return false
    const { call } = turn
    if (this.#inFlight.get(`${call.run.id}/${call.id}`) !== call) return true
    const asleep = new Promise<undefined>((resolve) => {
      // A script that races a sleep against something ready must get the chance to end.
      call.onSleep = () => setImmediate(() => resolve(undefined))
    })
    turn.resume()
    if (this.#turns.some((other) => other.call === call)) call.onSleep?.()
    const result = await Promise.race([call.result, asleep])
    if (!result) return true
    this.#forget(call)
    this.#runs.drive(call.run, { type: 'result', call: call.id, result })
    return true
  }

  #schedule(turn: Resumption) {
    this.#turns.splice(this.#turns.findLastIndex(({ dueAt }) => dueAt <= turn.dueAt) + 1, 0, turn)
  }

  #forget(call: InFlightCall) {
    this.#inFlight.delete(`${call.run.id}/${call.id}`)
    this.#turns = this.#turns.filter((turn) => turn.call !== call)
  }
}
