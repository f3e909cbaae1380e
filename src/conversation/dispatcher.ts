import { LIMITS } from '../base/limits.ts'
import { factsOf, manifestOf } from '../engine/context.ts'
import type { CallCommand, CallResult } from '../engine/messages.ts'
import { isReadOnly } from '../graph/manifest.ts'
import { type CallDependencies, perform } from '../protocols/perform.ts'
import type { Room } from './environment.ts'
import type { Feed, LiveType } from './feed.ts'
import type { InFlightCall, Run } from './runs.ts'
import { traceparentOf } from './traces.ts'

// An invocation may make 50 subrequests on Cloudflare's free plan. Each alarm is a new invocation.
const CALLS_PER_ALARM = 32
// A crash makes every committed call unknown, whether or not it had left. These may still be connecting, and one
// alarm's calls may be waiting for their commit to reach the disk, which makes 64 at most.
const MAX_UNSENT = 32

/** Sends a run's calls, and brings back their partial output and their results. */
export class Dispatcher {
  readonly #ctx: DurableObjectState
  readonly #feed: Feed
  readonly #dependencies: () => CallDependencies
  readonly #onResult: (run: Run, call: number, result: CallResult) => void
  #callsLeft = CALLS_PER_ALARM
  /** Calls that are not read-only, and are committed but have not left. */
  readonly #unsent = new Set<InFlightCall>()
  readonly #onRoom: () => void

  constructor(
    ctx: DurableObjectState,
    feed: Feed,
    dependencies: () => CallDependencies,
    onResult: (run: Run, call: number, result: CallResult) => void,
    onRoom: () => void,
  ) {
    this.#onRoom = onRoom
    this.#ctx = ctx
    this.#feed = feed
    this.#dependencies = dependencies
    this.#onResult = onResult
  }

  /** How many calls may be sent now. The engine holds back the rest, so none is committed only to wait here. */
  get room(): Room {
    return { calls: this.#callsLeft, effects: MAX_UNSENT - this.#unsent.size }
  }

  /** Whether to ask for the next alarm now, while the last calls are in flight, so that no call has to wait for it. */
  get isRunningOut(): boolean {
    return this.#callsLeft <= 1
  }

  onAlarm(): void {
    this.#callsLeft = CALLS_PER_ALARM
  }

  /** Makes sure of room for one call, in an invocation that has come for just that. */
  allowOne(): void {
    this.#callsLeft = Math.max(this.#callsLeft, 1)
  }

  send(run: Run, command: CallCommand): void {
    const partial = { 'node.reasoning': '', 'node.delta': '' }
    const inFlight = { controller: new AbortController(), source: command.source, partial, hasLeft: false }
    run.inFlightCalls.set(command.call, inFlight)
    this.#callsLeft--
    if (!isReadOnly(manifestOf(run.machine, command.protocol), command.input)) this.#unsent.add(inFlight)
    this.#ctx.waitUntil(this.#perform(run, command, inFlight))
  }

  /** A call that ignores the abort is abandoned: whatever it sends later is dropped. */
  abort(run: Run, call: number, timedOut = false): void {
    const inFlight = run.inFlightCalls.get(call)
    run.inFlightCalls.delete(call)
    if (inFlight) this.#unsent.delete(inFlight)
    // One that has left may still be on its way.
    if (!inFlight?.hasLeft) inFlight?.watcher?.onEnd()
    inFlight?.controller.abort(timedOut ? new DOMException('the call timed out', 'TimeoutError') : undefined)
  }

  async #perform(run: Run, { call, protocol, ...command }: CallCommand, inFlight: InFlightCall) {
    const isWanted = () => run.inFlightCalls.get(call) === inFlight
    const manifest = manifestOf(run.machine, protocol)
    // Cloudflare's output gate delays a fetch until the commit is on disk. A code protocol can have effects without a
    // fetch, so wait for the commit explicitly.
    await (manifest.implementation.type === 'code' ? this.#ctx.storage.sync() : undefined)
    if (!isWanted()) return

    const { source, partial } = inFlight
    const streamAs = (type: LiveType) => (text: string) => {
      const offset = partial[type].length
      if (!isWanted() || offset + text.length > LIMITS.outputBytes) return
      partial[type] += text
      this.#feed.publish(run.summary.number, { ...source, type, seq: run.journal.seq, text, offset })
    }
    const request = {
      ...command,
      manifest,
      run: factsOf(run.machine.header),
      traceparent: traceparentOf(this.#dependencies().env, run, call),
      signal: inFlight.controller.signal,
      stream: streamAs('node.delta'),
      streamReasoning: streamAs('node.reasoning'),
      onSend: () => {
        inFlight.controller.signal.throwIfAborted()
        inFlight.hasLeft = true
        inFlight.watcher?.onLeave()
        const wasFull = this.room.effects <= 0
        if (this.#unsent.delete(inFlight) && wasFull) this.#onRoom()
      },
    }
    const result = await perform(request, this.#dependencies())
    if (!isWanted()) return
    inFlight.watcher?.onEnd()
    run.inFlightCalls.delete(call)
    this.#unsent.delete(inFlight)
    this.#onResult(run, call, result)
  }
}
