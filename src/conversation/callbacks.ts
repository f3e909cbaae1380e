import { stringifyJson } from '../base/json-text.ts'
import type { EventType } from '../engine/events.ts'
import type { Changes } from '../engine/machine.ts'
import { type Destination, RetryLater } from '../platform/outbox.ts'
import { retryAfterMs } from '../protocols/call-failure.ts'
import { guardedFetch } from '../protocols/egress.ts'
import { signWebhook } from '../protocols/webhook.ts'
import type { Run, Runs } from './runs.ts'
import type { Store } from './storage/store.ts'

const SENT_EVENTS: EventType[] = ['request.opened', 'run.completed', 'run.failed', 'run.cancelled']
const TIMEOUT_MS = 15_000

/** The numbers of the events of a run's latest commit that go to its `callback_url`. */
export function callbackEvents({ summary, journal }: Run, { events }: Changes): number[] {
  if (!summary.callbackUrl) return []
  const first = journal.seq - events.length + 1
  return events.flatMap(({ type }, index) => (SENT_EVENTS.includes(type) ? first + index : []))
}

export interface CallbackSettings {
  allowedHosts: readonly string[]
  secret(): Promise<string>
  /** Whether the conversation has been deleted. */
  isErased(): boolean
}

/** Posts events to `callback_url`s. Each run has a queue, named by its number, of the numbers of its events. */
export function callbackDestination(store: Store, runs: Runs, settings: CallbackSettings): Destination<number> {
  return {
    maxDelayMs: 3_600_000,
    // About three days.
    maxFailures: 84,
    describe: (seq, queue) => ({ what: 'a callback', run: store.summary(Number(queue))?.id, seq }),
    onEmpty: (queue) => store.reconsiderExpiry(Number(queue)),

    async send([seq], queue) {
      const secret = await settings.secret()
      // If the conversation was deleted during the await, this run number may now belong to a new conversation with the
      // same id.
      if (settings.isErased()) throw new Error('the conversation was deleted')
      const run = runs.get(Number(queue))
      const [event] = run.events(seq - 1)
      const body = stringifyJson(event)
      const headers = { 'content-type': 'application/json', ...signWebhook(secret, `${run.summary.id}_${seq}`, body) }
      const request = { method: 'POST', headers, body, redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) }
      const response = await guardedFetch(run.summary.callbackUrl ?? '', request, settings.allowedHosts)
      await response.body?.cancel()
      if (response.ok || response.status === 410) return 1
      throw new RetryLater(
        `the receiver answered ${response.status}`,
        retryAfterMs(response.headers.get('retry-after')),
      )
    },
  }
}
