import { setTimeout as sleep } from 'node:timers/promises'
import type { Untyped } from '../../test/support/client.ts'
import { type Call, reply, startService } from '../../test/support/service.ts'
import { LONGEST_CALL_MS } from './world.ts'

export type Ledger = Awaited<ReturnType<typeof startLedger>>

/** The service that the linked workflows call. It keeps the requests for each piece of work, and the runs' callbacks. */
export async function startLedger(random: () => number) {
  const requests = new Map<string, Call[]>()
  const notices = new Map<string, Map<number, Untyped>>()
  const meteredAt: number[] = []
  const requestsFor = (work: string) => requests.get(work) ?? []

  async function serve(call: Call) {
    const earlier = requestsFor(call.body.work)
    requests.set(call.body.work, [...earlier, call])
    if (call.path === '/metered') meteredAt.push(performance.now())
    await sleep(random() * LONGEST_CALL_MS)
    return call.path === '/shaky' && earlier.length === 0 ? reply(503) : {}
  }

  const service = await startService({
    '*': serve,
    '/nowhere': () => reply(404),
    '/callback': ({ body: event }) => {
      notices.set(event.run_id, (notices.get(event.run_id) ?? new Map()).set(event.seq, event))
      return {}
    },
  })

  return {
    url: service.url,
    stop: service.stop,
    requests,
    requestsFor,
    meteredAt,
    noticesOf: (run: string): Untyped[] => [...(notices.get(run)?.values() ?? [])],
  }
}
