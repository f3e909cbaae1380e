import { LIMITS } from '../base/limits.ts'
import { factsOf, manifestOf } from '../engine/context.ts'
import type { CallCommand, CallResult } from '../engine/messages.ts'
import { type CallDependencies, perform } from '../protocols/perform.ts'
import type { Feed } from './feed.ts'
import type { InFlightCall, Run } from './runs.ts'

// An invocation may make 50 subrequests on Cloudflare's free plan. Each alarm is a new invocation.
const CALLS_PER_ALARM = 32

/** Sends a run's calls, and brings back their partial output and their results. */
export class Dispatcher {
  readonly #ctx: DurableObjectState
  readonly #feed: Feed
  readonly #dependencies: () => CallDependencies
  readonly #onResult: (run: Run, call: number, result: CallResult) => void
  #allowance = CALLS_PER_ALARM
  #held: (() => void)[] = []

  constructor(
    ctx: DurableObjectState,
    feed: Feed,
    dependencies: () => CallDependencies,
    onResult: (run: Run, call: number, result: CallResult) => void,
  ) {
    this.#ctx = ctx
    this.#feed = feed
    this.#dependencies = dependencies
    this.#onResult = onResult
  }

  get needsAlarm(): boolean {
    return this.#held.length > 0
  }

  onAlarm(): void {
    this.#allowance = CALLS_PER_ALARM
    for (const send of this.#held.splice(0, CALLS_PER_ALARM)) send()
  }

  send(run: Run, command: CallCommand): void {
    const flight = { controller: new AbortController(), partial: { ...command.source, text: '' } }
    run.flights.set(command.call, flight)
    const send = () => {
      this.#allowance--
      this.#ctx.waitUntil(this.#fly(run, command, flight))
    }
    if (this.#allowance > 0) send()
    else this.#held.push(send)
  }

  /** A call that ignores the abort is abandoned: whatever it sends later is dropped. */
  abort(run: Run, call: number, timedOut = false): void {
    const flight = run.flights.get(call)
    run.flights.delete(call)
    flight?.controller.abort(timedOut ? new DOMException('the call timed out', 'TimeoutError') : undefined)
  }

  async #fly(run: Run, { call, protocol, ...command }: CallCommand, flight: InFlightCall) {
    const isWanted = () => run.flights.get(call) === flight
    const manifest = manifestOf(run.machine, protocol)
    // The output gate holds a fetch until the call is on disk. Code could act without one, so it waits here.
    await (manifest.implementation.type === 'code' ? this.#ctx.storage.sync() : undefined)
    if (!isWanted()) return

    const { partial } = flight
    const stream = (text: string) => {
      const offset = partial.text.length
      if (!isWanted() || offset + text.length > LIMITS.outputBytes) return
      partial.text += text
      this.#feed.publish(run.summary.number, { ...partial, seq: run.journal.seq, text, offset })
    }
    const request = { ...command, manifest, run: factsOf(run.machine.header), signal: flight.controller.signal, stream }
    const result = await perform(request, this.#dependencies())
    if (!isWanted()) return
    run.flights.delete(call)
    this.#onResult(run, call, result)
  }
}
