import type { RemoteNews } from '../engine/messages.ts'
import { type Ticket, useTurn } from './call-turns.ts'
import type { IdempotencyKey } from './idempotency.ts'
import type { Caller } from './ownership.ts'
import {
  type ChildStart,
  cancelChild,
  hearOfChild,
  type RunsSignal,
  startChild,
  takeSignal,
} from './remote-receiving.ts'
import type { Runtime } from './runtime.ts'
import type { Parent } from './storage/meta.ts'

/** The methods that other conversations, and the objects of rate limits, call on a conversation. All can be repeated. */
export class PeerService {
  readonly #runtime: Runtime
  readonly #caller: Caller

  constructor(runtime: Runtime, caller: Caller) {
    this.#runtime = runtime
    this.#caller = caller
  }

  startChild(start: ChildStart, parent: Parent, key: IdempotencyKey): string {
    return this.#settled(startChild(this.#runtime, this.#caller, start, parent, key))
  }

  cancelChild(key: IdempotencyKey): void {
    this.#settled(cancelChild(this.#runtime, key))
  }

  hearOfChild(run: string, awaiting: NonNullable<Parent['awaiting']>, news: RemoteNews): void {
    this.#settled(hearOfChild(this.#runtime, run, awaiting, news))
  }

  takeSignal(signal: RunsSignal, key: IdempotencyKey): string {
    return this.#settled(takeSignal(this.#runtime, signal, key))
  }

  useTurn(ticket: Ticket): Promise<boolean> {
    return useTurn(this.#runtime, ticket)
  }

  #settled<T>(result: T): T {
    this.#runtime.settle()
    return result
  }
}
