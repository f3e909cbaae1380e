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
  #callsLeft = CALLS_PER_ALARM
  #deferred: (() => void)[] = []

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
    return this.#deferred.length > 0
  }

  onAlarm(): void {
    this.#callsLeft = CALLS_PER_ALARM
    for (const send of this.#deferred.splice(0, CALLS_PER_ALARM)) send()
  }

  send(run: Run, command: CallCommand): void {
    const inFlight = { controller: new AbortController(), partial: { ...command.source, text: '' } }
    run.inFlightCalls.set(command.call, inFlight)
    const send = () => {
      this.#callsLeft--
      this.#ctx.waitUntil(this.#perform(run, command, inFlight))
    }
    if (this.#callsLeft > 0) send()
    else this.#deferred.push(send)
  }

  /** A call that ignores the abort is abandoned: whatever it sends later is dropped. */
  abort(run: Run, call: number, timedOut = false): void {
    const inFlight = run.inFlightCalls.get(call)
    run.inFlightCalls.delete(call)
    inFlight?.controller.abort(timedOut ? new DOMException('the call timed out', 'TimeoutError') : undefined)
  }

  async #perform(run: Run, { call, protocol, ...command }: CallCommand, inFlight: InFlightCall) {
    const isWanted = () => run.inFlightCalls.get(call) === inFlight
    const manifest = manifestOf(run.machine, protocol)
    // Cloudflare's output gate delays a fetch until the commit is on disk. A code protocol can have effects without a
    // fetch, so wait for the commit explicitly.
    await (manifest.implementation.type === 'code' ? this.#ctx.storage.sync() : undefined)
    if (!isWanted()) return

    const { partial } = inFlight
    const stream = (text: string) => {
      const offset = partial.text.length
      if (!isWanted() || offset + text.length > LIMITS.outputBytes) return
      partial.text += text
      this.#feed.publish(run.summary.number, { ...partial, seq: run.journal.seq, text, offset })
    }
    const request = {
      ...command,
      manifest,
      run: factsOf(run.machine.header),
      signal: inFlight.controller.signal,
      stream,
    }
    const result = await perform(request, this.#dependencies())
    if (!isWanted()) return
    run.inFlightCalls.delete(call)
    this.#onResult(run, call, result)
  }
}
