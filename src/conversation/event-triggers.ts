import { Failure } from '../base/failure.ts'
import type { Json } from '../base/json.ts'
import type { PublicEvent } from '../engine/events.ts'
import type { Changes } from '../engine/machine.ts'
import { TRIGGER_EVENTS, type TriggerEvent } from '../graph/trigger.ts'
import type { Destination } from '../platform/outbox.ts'
import type { Settings } from '../platform/settings.ts'
import { maskFor } from '../protocols/masking.ts'
import { causeOf, isTemporary } from './cause.ts'
import type { EventTriggers } from './listing.ts'
import type { Run, Runs } from './runs.ts'
import type { Cause } from './storage/meta.ts'
import type { Store } from './storage/store.ts'

// Triggers that are `on` the events of runs. A conversation does not know whether its tenant has any, so it notes such
// events beside the update of the tenant's list, whose answer names the triggers. A tenant with none pays nothing more.

/** The events of one commit that a trigger could be on: their numbers, by type. */
export type Occurrence = { run: number; events: Partial<Record<TriggerEvent, number[]>> }

/** One trigger to fire for one event of the queue's run. */
export type Firing = { seq: number; trigger: string }

export type FireTrigger = (firing: { trigger: string; event: PublicEvent; run: Json; cause(): Cause }) => Promise<void>

const AT_ONCE = 10

export function occurrenceOf({ summary, journal }: Run, { events }: Changes): Occurrence | undefined {
  const first = journal.seq - events.length + 1
  let found: Occurrence['events'] | undefined
  for (const [index, event] of events.entries()) {
    const type = TRIGGER_EVENTS.find((each) => each === event.type)
    if (!type) continue
    found ??= {}
    found[type] ??= []
    found[type].push(first + index)
  }
  return found && { run: summary.number, events: found }
}

export const firingsOf = ({ events }: Occurrence, triggers: EventTriggers): Firing[] =>
  TRIGGER_EVENTS.flatMap((type) =>
    (events[type] ?? []).flatMap((seq) => (triggers[type] ?? []).map((trigger) => ({ seq, trigger }))),
  )

/** The run as the event left it, as far as that can be told: a failed one may have been retried since. */
function viewAt(run: Run, event: PublicEvent): Json {
  const ending = event.type === 'run.failed' && {
    status: 'failed',
    error: event.data.error,
    output: null,
    ended_at: event.at,
  }
  const { waiting: _, ...view } = run.view(['waiting'])
  return { ...view, ...ending } as Json
}

/** Each run has a queue, named by its number. */
export function triggerDestination(
  store: Store,
  runs: Runs,
  settings: Settings,
  fire: FireTrigger,
): Destination<Firing> {
  async function fireOne(run: Run, { seq, trigger }: Firing) {
    const [event] = run.events(seq - 1)
    // Or an alert that fails would be the cause of another alert, for ever.
    if (!event || run.summary.cause?.triggers?.includes(trigger)) return
    try {
      await fire({ trigger, event, run: viewAt(run, event), cause: () => causeOf(run, trigger) })
    } catch (thrown) {
      if (!(thrown instanceof Failure) || isTemporary(thrown.error)) throw thrown
      const { tenant } = store.meta
      const error = maskFor(settings, tenant)(thrown.message)
      console.error({ message: 'a triggered run did not start', tenant, trigger, run_id: event.run_id, seq, error })
    }
  }
  return {
    maxDelayMs: 30_000,
    describe: ({ seq, trigger }, queue) => ({ what: 'a trigger', trigger, run: store.summary(Number(queue))?.id, seq }),
    onEmpty: (queue) => store.reconsiderExpiry(Number(queue)),

    async send(firings, queue) {
      const batch = firings.slice(0, AT_ONCE)
      for (const firing of batch) await fireOne(runs.get(Number(queue)), firing)
      return batch.length
    },
  }
}
