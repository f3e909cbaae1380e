/** Named counts that all start at zero, so that a report shows those that nothing ever raised. */
export const zeroed = <Name extends string>(names: readonly Name[]) =>
  Object.fromEntries(names.map((name) => [name, 0])) as Record<Name, number>

export const GATEWAY_STATUSES = [502, 504, 520, 522, 524] as const
export const NOT_SENT_STATUSES = [521, 523, 525, 526, 530] as const

export type Counts = ReturnType<typeof createCounts>

/** What befell the paying and the linked runs. Zero faults says nothing about a situation that never occurred. */
export function createCounts() {
  const situations = zeroed([
    ...GATEWAY_STATUSES.flatMap((status) => [`${status} after charging`, `${status} without charging`] as const),
    ...NOT_SENT_STATUSES.map((status) => `${status} without charging` as const),
    'payments resent after never arriving',
    'payments declined',
    'charges with an unusable answer',
    'charges cut by a kill or a failure',
    'fallbacks sent',
    'fallbacks withheld after a charge',
    'map items retried beside a charged one',
    'kills that met a wide map',
    'wide payments unknown but never received',
    'agents restarted after a charge',
    'idempotent charges repeated',
    'repeated payments refused to an agent',
    'agents compensated',
    '/retry taken without resend_unknown',
    '/retry taken with resend_unknown',
    '/retry refused after compensation',
    'unknown payments resent on request',
    'charges of failed runs refunded',
    'charges whose failed refund was listed',
    'children started',
    'parents that met a kill',
    'children retried by their parent',
    'parents stopped by a call in doubt',
    'children cancelled and compensated',
    'signals between runs',
    'calls made just within the rate limit',
    'runs started by an event',
    'runs finished by a batch',
    'runs that a batch passed over',
    'batches that met a kill',
    'tokens in the usage totals',
  ])
  const faults = zeroed([
    'payments resent unasked',
    'payments resent after their receipt',
    'refusals reported as unknown',
    'fallbacks sent after a possible charge',
    'idempotent charges made twice',
    'unknown charges not listed',
    'charges neither refunded nor listed',
    'completed runs unpaid or refunded',
    'kills with over 64 unsent unknowns',
    'children not started once',
    'cancelled children not compensated',
    'signals not received once',
    'calls over the rate limit',
    'events that did not start one run',
    'batches unfinished or miscounted',
    'linked runs that paid twice',
    'linked runs with a wrong ending',
    'runs missing from the list, or never ended',
    "usage totals unlike the runs' own",
  ])

  const faultyRuns = new Set<string>()

  function fault(name: keyof typeof faults, run: string, where = '') {
    faultyRuns.add(run)
    faults[name]++
    console.error(`${name}: ${run} ${where}`)
  }

  return { situations, faults, faultyRuns, fault }
}
