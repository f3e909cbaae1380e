import type { Untyped } from '../../test/support/client.ts'
import type { Bank } from './bank.ts'
import type { Caller } from './caller.ts'
import type { Counts } from './counts.ts'
import { auditFailure, listedIn } from './payment-audit.ts'

/**
 * Sends `/retry` to each paying run that fails. The result takes such a run's endings, and says whether one is final:
 * the run completed, or it was compensated and cannot be retried.
 */
export function createOperator(random: () => number, caller: Caller, bank: Bank, counts: Counts) {
  const handled = new Set<string>()

  return async function operate({ type, run_id: run, seq, data: { error } }: Untyped): Promise<boolean> {
    if (type !== 'run.failed') return true
    // A callback may come twice.
    if (handled.has(`${run}/${seq}`)) return false
    handled.add(`${run}/${seq}`)
    auditFailure(run, error, bank, counts)

    const resendsAll = random() < 0.5
    // Without `resend_unknown`, the request is only for the node that failed.
    const isAskedFor = (step: string) => resendsAll || step === error.node || step === `${error.node}.fallback`
    // The list only narrows what is allowed. A payment that the run knows to be done is caught by its receipt.
    bank.permit(run, listedIn(error.details?.unknown).filter(isAskedFor))
    const answer = await caller.post(
      `/v1/runs/${run}/retry`,
      resendsAll ? { resend_unknown: true } : {},
      `retry ${seq}`,
    )
    const result = answer && (answer.status < 300 ? 'taken' : answer.body.code)
    if (result === 'taken') counts.situations[`/retry taken ${resendsAll ? 'with' : 'without'} resend_unknown`]++
    else if (result === 'run_compensated') counts.situations['/retry refused after compensation']++
    else if (result) console.error(`/retry of ${run} was refused with ${result}.`)
    return result === 'run_compensated'
  }
}
