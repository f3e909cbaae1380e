import { Failure, messageOf, type RunError, runError } from '../base/failure.ts'
import { isTemporary } from '../conversation/cause.ts'
import type { IdempotencyKey } from '../conversation/idempotency.ts'
import { parseRunId } from '../conversation/ids.ts'
import { sha256 } from '../platform/hash.ts'
import type { Destination } from '../platform/outbox.ts'
import type { Batches, Repair, Target } from './batches.ts'

export interface BatchWorkers {
  /** Returns when the run has taken the action, and throws a `Failure` if it refuses. */
  repair(run: string, repair: Repair, key: IdempotencyKey): Promise<unknown>
  /** How many batches are under way. */
  running(): number
}

// For all batches together. A run takes up to three subrequests, and each alarm may make 50 on Cloudflare's free plan.
const RUNS_PER_ALARM = 12
const AT_ONCE = 6
const FIRST_DELAY_MS = 1_000
const MAX_DELAY_MS = 60_000
// About an hour.
const MAX_ATTEMPTS = 65

/** Carries out batches. Each has one message in the outbox, which stays until the batch has completed. */
export function batchDestination(batches: Batches, workers: BatchWorkers): Destination<'all'> {
  /** Undefined if the run was put off. */
  async function attempt(id: string, repair: Repair, target: Target) {
    // With this key, a run that acted just before a crash does not act again.
    const key = { key: sha256(`batch/${id}`), fingerprint: '' }
    try {
      await workers.repair(target.run_id, repair, key)
      return { target }
    } catch (thrown) {
      const error = thrown instanceof Failure ? thrown.error : runError('unavailable', messageOf(thrown))
      const mayPass = error.code === 'unavailable' || isTemporary(error)
      if (!mayPass || target.attempts + 1 >= MAX_ATTEMPTS) return { target, error }
      batches.putOff(id, target, Math.min(FIRST_DELAY_MS * 2 ** target.attempts, MAX_DELAY_MS))
      return undefined
    }
  }

  return {
    maxDelayMs: 10_000,
    describe: (_, id) => ({ what: 'a step of a batch', batch: id }),
    async send(_, id) {
      if (batches.matchMore(id)) return 0
      if (batches.read(id).status === 'completed') return 1
      const { repair, targets } = batches.next(id, Math.ceil(RUNS_PER_ALARM / Math.max(1, workers.running())))
      if (targets.length === 0) throw new Error('the runs that are left cannot take the action yet')
      const outcomes: { target: Target; error?: RunError }[] = []
      // The runs of one conversation go one at a time, which keeps their order in its queue.
      const conversations = Map.groupBy(targets, ({ run_id }) => parseRunId(run_id).conversation).values()
      const work = async () => {
        for (const runs of conversations)
          for (const target of runs) {
            const outcome = await attempt(id, repair, target)
            if (outcome) outcomes.push(outcome)
          }
      }
      await Promise.all(Array.from({ length: AT_ONCE }, work))
      batches.count(id, outcomes)
      return 0
    },
  }
}
