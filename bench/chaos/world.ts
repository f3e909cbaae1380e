import { setTimeout as sleep } from 'node:timers/promises'
import type { Untyped } from '../../test/support/client.ts'
import { type Call, reply, startService } from '../../test/support/service.ts'

/** Names one answer: the piece of work, and which of the requests for it was answered. */
export type Receipt = { work: string; delivery: number }
export type World = Awaited<ReturnType<typeof startWorld>>

export const LONGEST_CALL_MS = 300

/** The service that the runs call. It counts the requests for each piece of work, and takes the runs' callbacks. */
export async function startWorld(random: () => number, onCallback: (event: Untyped, workflow?: string) => void) {
  const requests = new Map<string, Call[]>()
  const finished = new Map<string, number>()
  const counts = { arrived: 0, open: 0 }

  /** A receipt that comes back, in a later call or in an event, shows that Rondo took that answer as final. */
  function acknowledge({ work, delivery }: Receipt) {
    finished.set(work, Math.min(delivery, finished.get(work) ?? delivery))
  }

  async function serve(call: Call) {
    const work = `${call.body.run}/${call.body.step}`
    const delivery = requests.set(work, [...(requests.get(work) ?? []), call]).get(work)?.length
    for (const receipt of call.body.after) acknowledge(receipt)
    counts.arrived++
    counts.open++
    await sleep(random() * LONGEST_CALL_MS)
    counts.open--
    return call.path === '/flaky' && delivery === 1 ? reply(503) : { work, delivery }
  }

  const service = await startService({
    '/safe': serve,
    '/flaky': serve,
    '/unsafe': serve,
    '/callback': (call) => {
      onCallback(call.body, call.query.workflow)
      return {}
    },
  })

  function tally() {
    const all = [...requests.values()]
    const keysOf = (calls: Call[]) => new Set(calls.map(({ headers }) => headers['idempotency-key']))
    return {
      cut: all.flat().filter(({ aborted }) => aborted).length,
      repeated: [...finished].filter(([work, delivery]) => (requests.get(work)?.length ?? 0) > delivery).length,
      sentTwice: all.filter((calls) => calls[0]?.path === '/unsafe' && calls.length > 1).length,
      rekeyed: all.filter((calls) => keysOf(calls).size > 1).length,
    }
  }

  return { url: service.url, stop: service.stop, counts, acknowledge, tally }
}
