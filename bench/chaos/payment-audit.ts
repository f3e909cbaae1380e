import type { Untyped } from '../../test/support/client.ts'
import { type Bank, type Entry, isGateway, isIdempotent } from './bank.ts'
import type { Counts } from './counts.ts'
import { type PayingKind, wide } from './paying-workflows.ts'

// Compares what a paying run reports with the bank's ledger.

const MAX_UNSENT_UNKNOWNS = 64

/** The steps in one of an error's lists. An agent's tool calls are numbered there, and not in the ledger. */
export const listedIn = (list: { path: string }[] = []): string[] =>
  list.map(({ path }) => path.replace(/(\/\w+)\[\d+]$/, '$1'))

const nodeOf = (step: string) => step.replace(/[./].*/, '')
const isRefund = (step: string) => step.endsWith('.compensate')
const chargedIn = (entries: Entry[]) => new Set(entries.filter(({ isCharged }) => isCharged).map(({ step }) => step))

/** At each failure, a charge that the bank never confirmed must be listed as unknown. */
export function auditFailure(run: string, error: Untyped, bank: Bank, { situations, fault }: Counts): void {
  const entries = bank.entriesOf(run)
  const listed = listedIn(error.details?.unknown)
  const charges = entries.filter(({ isCharged }) => isCharged)
  const isConfirmed = ({ status, call }: Entry) => !isGateway(status) && !call.aborted
  for (const [step, ofStep] of Map.groupBy(charges, ({ step }) => step)) {
    // Any answer settles an idempotent charge. Another leaves the list only when its resend by `/retry` succeeds.
    const deciding = ofStep.some(isIdempotent) ? ofStep : ofStep.slice(-1)
    if (!deciding.some(isConfirmed) && !listed.includes(step)) fault('unknown charges not listed', run, step)
  }
  const charged = chargedIn(entries)
  const hasFallback = ['deposit', 'room', 'seat'].includes(error.node)
  if (hasFallback && charged.has(error.node) && !entries.some(({ step }) => step === `${error.node}.fallback`))
    situations['fallbacks withheld after a charge']++
}

/** No `/retry` may resend a payment whose receipt the run has shown, and only a gateway's status leaves one in doubt. */
function auditAnswers(run: string, events: Untyped[], entries: Entry[], { fault }: Counts) {
  for (const { path, data } of events) {
    const { code, details } = data.error ?? {}
    if (code === 'outcome_unknown' && details?.status && !isGateway(details.status))
      fault('refusals reported as unknown', run, path)

    const taken = entries[(data.output ?? data.result)?.receipt]
    if (!taken || isIdempotent(taken)) continue
    if (entries.slice(taken.receipt + 1).some(({ step }) => step === taken.step))
      fault('payments resent after their receipt', run, taken.step)
  }
}

function auditRefunds(run: string, error: Untyped, charged: Set<string>, { situations, fault }: Counts) {
  const failedRefunds = listedIn(error.details?.compensation)
  if (charged.has('work.compensate')) situations['agents compensated']++
  for (const step of [...charged].filter((step) => !isRefund(step))) {
    const refund = `${nodeOf(step)}.compensate`
    if (charged.has(refund)) situations['charges of failed runs refunded']++
    else if (failedRefunds.includes(refund)) situations['charges whose failed refund was listed']++
    else fault('charges neither refunded nor listed', run, step)
  }
}

/** Returns the wide map's unknown payments, and the most of them from one kill that never reached the bank. */
function auditWide(run: string, events: Untyped[], charged: Set<string>, killTimes: number[], counts: Counts) {
  const unknown = events.filter(({ type, data }) => type === 'node.completed' && data.output === 'unknown')
  const byKill = Map.groupBy(unknown, ({ at }) => killTimes.findLastIndex((time) => time <= new Date(at).getTime()))
  let mostUnsent = 0
  for (const [kill, reported] of byKill) {
    const unsent = reported.filter(({ path }) => !charged.has(path)).length
    counts.situations['kills that met a wide map']++
    counts.situations['wide payments unknown but never received'] += unsent
    if (unsent > MAX_UNSENT_UNKNOWNS) counts.fault('kills with over 64 unsent unknowns', run, `kill ${kill + 1}`)
    mostUnsent = Math.max(mostUnsent, unsent)
  }
  return { excused: listedIn(unknown), mostUnsent }
}

/** Judges a run that has ended for good. Returns the most payments that one kill made unknown though they never came. */
export function auditPayments(
  { id, kind, events }: { id: string; kind: PayingKind; events: Untyped[] },
  bank: Bank,
  killTimes: number[],
  counts: Counts,
): number {
  const entries = bank.entriesOf(id)
  const charged = chargedIn(entries)
  counts.situations['charges cut by a kill or a failure'] += entries.filter(
    ({ isCharged, call }) => isCharged && call.aborted,
  ).length
  auditAnswers(id, events, entries, counts)
  const { error } = events.at(-1).data
  if (error) {
    auditRefunds(id, error, charged, counts)
    return 0
  }
  const { excused = [], mostUnsent = 0 } = kind === wide ? auditWide(id, events, charged, killTimes, counts) : {}
  const paid = new Set([...[...charged].map(nodeOf), ...excused])
  if (kind.payments.some((step) => !paid.has(step)) || entries.some(({ step }) => isRefund(step)))
    counts.fault('completed runs unpaid or refunded', id)
  return mostUnsent
}
