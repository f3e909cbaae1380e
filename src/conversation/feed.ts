import type { Source } from '../engine/messages.ts'

export const LIVE_TYPES = ['node.reasoning', 'node.delta'] as const
export type LiveType = (typeof LIVE_TYPES)[number]

/** The reasoning and the text that one attempt has streamed so far. */
export type PartialOutput = Record<LiveType, string>

/** A piece of partial output. `seq` is the number of the last event that was stored before it. */
export type Delta = Source & { type: LiveType; seq: number; text: string; offset: number }

export interface Subscriber {
  /** Called when events have been stored, or with partial output. */
  notify(delta?: Delta): void
}

/** Notifies a run's subscribers of new events and partial output. It stores neither. */
export class Feed {
  readonly #subscribers = new Map<number, Set<Subscriber>>()

  subscribe(run: number, subscriber: Subscriber): () => void {
    const subscribers = this.#subscribers.get(run) ?? new Set()
    this.#subscribers.set(run, subscribers.add(subscriber))
    return () => {
      if (subscribers.delete(subscriber) && subscribers.size === 0) this.#subscribers.delete(run)
    }
  }

  publish(run: number, delta?: Delta): void {
    for (const subscriber of this.#subscribers.get(run) ?? []) subscriber.notify(delta)
  }

  publishAll(): void {
    for (const run of this.#subscribers.keys()) this.publish(run)
  }

  /** Waits until `check` gives something other than undefined, but not past `deadline`. Checks after each commit. */
  async until<T>(run: number, deadline: number, check: () => T | undefined): Promise<T | undefined> {
    let found = check()
    if (found !== undefined || Date.now() >= deadline) return found
    let [isLate, wake] = [false, () => {}]
    const unsubscribe = this.subscribe(run, { notify: (delta) => delta ?? wake() })
    const timer = setTimeout(() => {
      isLate = true
      wake()
    }, deadline - Date.now())
    try {
      while (found === undefined && !isLate) {
        await new Promise<void>((resolve) => {
          wake = resolve
        })
        found = check()
      }
      return found
    } finally {
      clearTimeout(timer)
      unsubscribe()
    }
  }
}
