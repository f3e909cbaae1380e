import { setTimeout as sleep } from 'node:timers/promises'
import { type Call, reply, startService } from '../../test/support/service.ts'
import { type Counts, GATEWAY_STATUSES, NOT_SENT_STATUSES } from './counts.ts'
import { LONGEST_CALL_MS, type World } from './world.ts'

/**
 * One request in the bank's ledger. `receipt` is its place among the requests of its run. `status` is what the bank
 * meant to answer, even if the caller was gone by then.
 */
export type Entry = { receipt: number; step: string; status: number; isCharged: boolean; at: number; call: Call }
export type Bank = Awaited<ReturnType<typeof startBank>>

const DECLINED = 402

export const isGateway = (status: number) => GATEWAY_STATUSES.some((gateway) => gateway === status)
export const isIdempotent = ({ call }: Entry) => call.path === '/charge'
const isNotSent = (status: number) => NOT_SENT_STATUSES.some((notSent) => notSent === status)
/** Whether a caller that got this answer has to reckon with a charge. */
const mayHaveCharged = ({ status }: Entry) => status === 200 || isGateway(status)

/** A payment service behind an unreliable gateway. Its ledger is what the paying runs are judged by. */
export async function startBank(random: () => number, traffic: World['counts'], { situations, fault }: Counts) {
  const ledger = new Map<string, Entry[]>()
  const permits = new Map<string, Set<string>>()
  const entriesOf = (run: string) => ledger.get(run) ?? []
  const pick = <T>(list: readonly T[]) => list[Math.floor(random() * list.length)] as T

  function drawOutcome(): Pick<Entry, 'status' | 'isCharged'> {
    const draw = random()
    if (draw < 0.6) return { status: 200, isCharged: true }
    if (draw < 0.7) {
      situations['payments declined']++
      return { status: DECLINED, isCharged: false }
    }
    if (draw < 0.85) {
      const status = pick(NOT_SENT_STATUSES)
      situations[`${status} without charging`]++
      return { status, isCharged: false }
    }
    const [status, isCharged] = [pick(GATEWAY_STATUSES), random() < 0.5]
    situations[`${status} ${isCharged ? 'after' : 'without'} charging`]++
    return { status, isCharged }
  }

  /** Judges a request that is not idempotent against the earlier ones of its run. */
  function judgePayment(run: string, entry: Entry) {
    const { step } = entry
    const earlier = entriesOf(run)
    const inDoubt = new Set(earlier.filter(mayHaveCharged).map(({ step }) => step))
    if (inDoubt.has(step)) {
      if (!permits.get(run)?.has(step)) fault('payments resent unasked', run, step)
      else if (mayHaveCharged(entry)) situations['unknown payments resent on request']++
    }
    if (mayHaveCharged(entry)) permits.get(run)?.delete(step)

    const previous = earlier.findLast((other) => other.step === step)
    if (previous && isNotSent(previous.status)) situations['payments resent after never arriving']++

    const isFallback = step.endsWith('.fallback')
    if (isFallback) situations['fallbacks sent']++
    if (inDoubt.has(isFallback ? step.replace('.fallback', '') : `${step}.fallback`))
      fault('fallbacks sent after a possible charge', run, step)

    // Before the first `/retry`, only the map's own `retry` can send an item again.
    const isItemRetry = /^items\[\d+]$/.test(step) && !permits.has(run) && previous
    if (isItemRetry && earlier.some(({ isCharged }) => isCharged))
      situations['map items retried beside a charged one']++
  }

  /** The idempotent endpoint charges once for each key. */
  function judgeCharge(run: string, entry: Entry) {
    const keyOf = ({ call }: Entry) => call.headers['idempotency-key']
    const charged = entriesOf(run).filter(({ step, isCharged }) => step === entry.step && isCharged)
    if (charged.length === 0) return
    situations['idempotent charges repeated']++
    if (entry.isCharged && !charged.some((other) => keyOf(other) === keyOf(entry)))
      fault('idempotent charges made twice', run, entry.step)
  }

  function enter(call: Call, outcome: Pick<Entry, 'status' | 'isCharged'>) {
    const { run, step } = call.body
    const entry = { receipt: entriesOf(run).length, step, ...outcome, at: Date.now(), call }
    if (isIdempotent(entry)) judgeCharge(run, entry)
    else judgePayment(run, entry)
    ledger.set(run, [...entriesOf(run), entry])
    return entry
  }

  async function serve(call: Call) {
    const { receipt, status } = enter(call, drawOutcome())
    traffic.arrived++
    traffic.open++
    await sleep(random() * LONGEST_CALL_MS)
    traffic.open--
    const isGarbled = status === 200 && call.path === '/pay_garbled' && random() < 0.25
    if (isGarbled) situations['charges with an unusable answer']++
    return reply(status, status === 200 && !isGarbled ? { receipt } : {})
  }

  /** For the wide map. It is left out of `traffic`, where its many calls would bring each kill on too soon. */
  async function serveSteadily(call: Call) {
    const { receipt } = enter(call, { status: 200, isCharged: true })
    await sleep(random() * LONGEST_CALL_MS)
    return { receipt }
  }

  const service = await startService({
    '/pay': serve,
    '/pay_garbled': serve,
    '/charge': serve,
    '/pay_steady': serveSteadily,
  })

  return {
    url: service.url,
    stop: service.stop,
    entriesOf,
    /** Lets each of these steps be paid once more. A refused request uses no permit up, and permits do not add up. */
    permit: (run: string, steps: string[]) => void permits.set(run, new Set([...(permits.get(run) ?? []), ...steps])),
  }
}
