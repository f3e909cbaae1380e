import { messageOf } from '../base/failure.ts'

/**
 * Runs the work of an alarm handler. If it throws, that is logged and the alarm is set again: the platform gives up
 * after six failures, and a wrong setting or a rollback may take longer to mend. `subject` is for the log.
 */
export async function handleAlarm(
  storage: DurableObjectStorage,
  { subject, retryMs }: { subject: string; retryMs: number },
  work: () => Promise<void>,
): Promise<void> {
  try {
    await work()
  } catch (thrown) {
    console.error({ message: `${subject} cannot go on for now`, error: messageOf(thrown) })
    await storage.setAlarm(Date.now() + retryMs)
  }
}

const NEVER = Number.POSITIVE_INFINITY

/** An object's one alarm. Each change to it is billed as a written row, so it is changed only when it must be. */
export class Alarm {
  readonly #ctx: DurableObjectState
  /** The time for which this instance last set it, unless it has rung since. */
  #at = NEVER

  constructor(ctx: DurableObjectState) {
    this.#ctx = ctx
  }

  /** Makes sure that it rings no later than `at`. An earlier alarm is kept, since its handler sets the next one. */
  ringBy(at: number): void {
    if (Math.max(at, Date.now() + 1) < this.#at) this.#set(at)
  }

  /** Moves an alarm that is no longer needed to `at`, or removes it if that is Infinity. */
  putOff(at: number): void {
    if (at > this.#at) this.#set(at)
  }

  /** Call this first in the alarm's handler. */
  onRing(): void {
    this.#at = NEVER
  }

  #set(at: number) {
    const { storage } = this.#ctx
    // An alarm set for the current millisecond from inside alarm() can be lost (cloudflare/workerd#6866).
    this.#at = Math.ceil(Math.max(at, Date.now() + 1))
    this.#ctx.waitUntil(this.#at === NEVER ? storage.deleteAlarm() : storage.setAlarm(this.#at))
  }
}
