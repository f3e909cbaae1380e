import { manifestOf } from '../engine/context.ts'
import { definitionFault } from '../engine/unreadable.ts'
import { sha256 } from '../platform/hash.ts'
import type { Destination } from '../platform/outbox.ts'
import type { Remote } from '../platform/rpc.ts'
import type { Runs } from './runs.ts'
import type { Runtime } from './runtime.ts'
import type { Store } from './storage/store.ts'

// A call under a `rate_limit` asks that limit's object for a turn, and is sent when the object calls back.

export type Ticket = { run: string; call: number; ticket: number }

/** A manifest's limit. `pinnedAt` is when the run that has it took its definitions. */
export type Limit = { calls: number; perMs: number; pinnedAt: number }
export type TurnRequest = Ticket & { askedAt: number; limit: Limit }

/** What a conversation needs of a limit's object. */
export interface TurnQueue {
  ask(requests: TurnRequest[]): void
}

const MAX_TRANSIT_MS = 1_000

/** Each run has a queue, named by its number, of the ids of its calls. `queueOf` is given the name of a limit. */
export function turnDestination(
  store: Store,
  runs: Runs,
  queueOf: (name: string) => Remote<TurnQueue>,
): Destination<number> {
  return {
    maxDelayMs: 3_000,
    describe: (_, queue) => ({ what: "a call's request for its turn", run: store.summary(Number(queue))?.id }),

    async send(calls, queue) {
      if (!store.open.has(Number(queue))) return calls.length
      const { machine, summary } = runs.get(Number(queue))
      // A fork has the definitions of its source, which may be old.
      const pinnedAt = summary.earlierBundles?.at(-1)?.until ?? (summary.forkedFrom ? 0 : summary.createdAt)
      const asks = calls.flatMap((id) => {
        const call = machine.task(id)
        if (call?.kind !== 'call' || !call.turn || definitionFault(machine)) return []
        const { calls = 1, perMs = 0 } = manifestOf(machine, call.protocol).rateLimit ?? {}
        const request = {
          run: summary.id,
          call: id,
          ticket: call.turn.ticket,
          askedAt: call.askedAt ?? 0,
          limit: { calls, perMs, pinnedAt },
        }
        return { name: `${call.protocol}/${sha256(call.turn.key)}`, request }
      })
      for (const [name, group] of Map.groupBy(asks, ({ name }) => name))
        await queueOf(name).ask(group.map(({ request }) => request))
      return calls.length
    },
  }
}

/**
 * Sends a call whose turn has come, if it still waits for it, and returns whether it did. The limit counts the call from
 * when this returns, so it waits until the service must have had the call: for the answer, or a little after it has left.
 */
export async function useTurn(runtime: Runtime, { run: id, call, ticket }: Ticket): Promise<boolean> {
  const run = runtime.runner.runs.find(id)
  const task = run?.machine.task(call)
  if (!run || task?.kind !== 'call' || task.turn?.ticket !== ticket) return false
  runtime.runner.giveTurn(run, call)
  runtime.settle()
  const inFlight = run.inFlightCalls.get(call)
  if (!inFlight) return false
  const [left, ended] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()]
  inFlight.watcher = { onLeave: left.resolve, onEnd: ended.resolve }
  const transitMs = Math.min(MAX_TRANSIT_MS, (manifestOf(run.machine, task.protocol).rateLimit?.perMs ?? 0) / 10)
  // A request leaves only once its commit is on disk.
  const arrived = left.promise.then(() => runtime.ctx.storage.sync()).then(() => scheduler.wait(transitMs))
  await Promise.race([ended.promise, arrived])
  return true
}
