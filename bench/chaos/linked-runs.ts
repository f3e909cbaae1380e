import { setTimeout as sleep } from 'node:timers/promises'
import type { Untyped } from '../../test/support/client.ts'
import { type Caller, isEnding } from './caller.ts'
import type { Ledger } from './ledger.ts'
import { parents, shipProtocol } from './linked-workflows.ts'

export type Started = { id: string; workflow: string }
/** Orders that failed on a wrong URL, and the batch that retried them, as it was last seen. */
export type Repair = { orders: string[]; batch?: Untyped }
export type LinkedRuns = Awaited<ReturnType<typeof keepLinkedRunsGoing>>

export type Phase = {
  /** True until the last kill. */
  isKilling(): boolean
  /** True for a moment before each kill. */
  isKillNear(): boolean
  /** True until the runs have had long enough to end after the last kill. */
  isPatient(): boolean
}

const ORDERS = 8
const LONGEST_STAY_MS = 1_500

/** Until the storm is over, keeps `families` parents, one run of rate-limited calls and one repair under way. */
export async function keepLinkedRunsGoing(
  families: number,
  { caller, ledger, random }: { caller: Caller; ledger: Ledger; random: () => number },
  { isKilling, isKillNear, isPatient }: Phase,
) {
  const started: Started[] = []
  const repairs: Repair[] = []
  let [requests, turn] = [0, 0]

  async function post(path: string, body: object) {
    const answer = await caller.post(path, body, `linked ${requests++}`)
    if (!answer || answer.status >= 300) throw new Error(`${path} was refused: ${JSON.stringify(answer?.body)}`)
    return answer.body
  }

  async function start(workflow: string, labels?: object): Promise<string> {
    const { id } = await post('/v1/runs', { workflow, labels, callback_url: `${ledger.url}/callback` })
    started.push({ id, workflow })
    return id
  }

  /** The audit reports whatever this gave up on. */
  async function waitFor(check: () => unknown) {
    while (!(await check()) && isPatient()) await sleep(100)
  }
  const endingsOf = (id: string) => ledger.noticesOf(id).filter(isEnding).length

  async function raiseFamily() {
    const { name } = parents[turn++ % parents.length]
    const id = await start(name)
    if (name.startsWith('cancelled')) {
      await sleep(random() * LONGEST_STAY_MS)
      await post(`/v1/runs/${id}/cancel`, {})
    }
    await waitFor(() => endingsOf(id) > 0)
  }

  async function callAtTheLimit() {
    const id = await start('metered_calls')
    await waitFor(() => endingsOf(id) > 0)
  }

  async function breakAndRepair() {
    const round = String(repairs.length)
    const label = `round:${round}`
    await caller.request('PUT', '/v1/protocols/ship', { body: shipProtocol(ledger.url, 'nowhere') })
    const orders = await Promise.all(Array.from({ length: ORDERS }, () => start('order', { round })))
    const repair: Repair = { orders }
    repairs.push(repair)
    await waitFor(async () => {
      const failed = await caller.request('GET', `/v1/runs?label=${label}&status=failed`)
      return failed?.body.items.length === ORDERS
    })
    await caller.request('PUT', '/v1/protocols/ship', { body: shipProtocol(ledger.url, 'ship') })
    // A batch is so short that a kill would seldom meet it by chance.
    while (isKilling() && !isKillNear()) await sleep(10)
    const { id } = await post('/v1/batches', { action: 'retry', filter: { label }, version: 'latest' })
    await waitFor(async () => {
      repair.batch = (await caller.request('GET', `/v1/batches/${id}`))?.body
      return repair.batch?.status === 'completed'
    })
    await waitFor(() => orders.filter((order) => endingsOf(order) > 1).length >= repair.batch?.done)
  }

  const errands = [callAtTheLimit, breakAndRepair, ...Array.from({ length: families }, () => raiseFamily)]
  await Promise.all(
    errands.map(async (errand) => {
      while (isKilling()) await errand()
    }),
  )
  return { started, repairs }
}
