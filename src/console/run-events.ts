import type { TypedEvent, TypedReasoningEvent } from '../client/index.ts'
import { api } from './api.ts'

/** Resolves when the tab is next shown or hidden, or when `signal` aborts. */
function visibilityChange(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => {
    document.addEventListener('visibilitychange', resolve, { once: true, signal })
    signal.addEventListener('abort', resolve, { once: true })
  })
}

/**
 * A run's events after number `after`, until it ends. An open stream keeps the run's Durable Object billed, so the
 * connection is closed while the tab is hidden, and resumed from the last event when it is shown. With `reasoning`, a
 * model's reasoning comes too.
 */
export async function* eventsWhileVisible<Reasoning extends boolean = false>(
  id: string,
  after: number,
  leaving: AbortSignal,
  reasoning?: Reasoning,
): AsyncGenerator<Reasoning extends true ? TypedEvent | TypedReasoningEvent : TypedEvent> {
  for (;;) {
    leaving.throwIfAborted()
    if (document.hidden) {
      await visibilityChange(leaving)
      continue
    }
    const hiding = new AbortController()
    const signal = AbortSignal.any([leaving, hiding.signal])
    document.addEventListener('visibilitychange', () => document.hidden && hiding.abort(), { signal })
    try {
      for await (const event of api.runs.events(id, { after, signal, reasoning })) {
        after = event.seq ?? after
        yield event
      }
      return
    } catch (thrown) {
      if (!hiding.signal.aborted) throw thrown
    } finally {
      hiding.abort()
    }
  }
}
