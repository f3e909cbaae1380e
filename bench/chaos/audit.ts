import { isDeepStrictEqual } from 'node:util'
import type { Untyped } from '../../test/support/client.ts'
import type { Rondo } from '../../test/support/server.ts'
import type { Bank } from './bank.ts'
import { isEnding } from './caller.ts'
import type { Counts } from './counts.ts'
import type { PayingKind } from './paying-workflows.ts'
import { auditPayments } from './payment-audit.ts'
import type { Kind } from './workflows.ts'
import type { World } from './world.ts'

export type Accepted = { id: string; kind: Kind | PayingKind; streamed?: Untyped[] }
type Evidence = { rondo: Rondo; world: World; bank: Bank; counts: Counts; killTimes: number[] }

/** The errors that the bank, the model and a kill can give a paying run. */
const PAYING_ERRORS = ['outcome_unknown', 'http_error', 'invalid_output', 'model_error']

/** A run's events and its entries in the ledger, in order of time. */
function timelineOf(id: string, events: Untyped[], bank: Bank): string {
  const line = (at: number, ...words: unknown[]) => ({ at: new Date(at), text: words.join(' ') })
  const lines = [
    ...events.map(({ at, type, path, data }) => line(at, type, path, JSON.stringify(data.error))),
    ...bank
      .entriesOf(id)
      .map(({ at, step, status, isCharged }) => line(at, 'bank', step, status, isCharged ? 'charged' : '')),
  ]
  return [id, ...lines.sort((a, b) => +a.at - +b.at).map(({ at, text }) => `${at.toISOString()} ${text}`)].join('\n')
}

/** Counts the faults of a storm that is over. */
export async function audit(
  { rondo, world, bank, counts, killTimes }: Evidence,
  accepted: Accepted[],
  ended: Set<string>,
) {
  const found = { gaps: 0, wrong: 0, unknown: 0, retries: 0, mostUnsent: 0 }
  for (const { id, kind, streamed } of accepted.filter(({ id }) => ended.has(id))) {
    const events = await rondo.events(id)
    const endings = events.filter(isEnding)
    const isWhole = events.every(({ seq }, index) => seq === index + 1) && isEnding(events.at(-1))
    if (!isWhole || (streamed && !isDeepStrictEqual(streamed, events))) found.gaps++

    if ('payments' in kind) {
      found.retries += endings.length - 1
      found.mostUnsent = Math.max(found.mostUnsent, auditPayments({ id, kind, events }, bank, killTimes, counts))
      if (counts.faultyRuns.has(id)) console.error(timelineOf(id, events, bank))
      const { error } = events.at(-1).data
      const odd = endings.find(({ data }) => data.error && !PAYING_ERRORS.includes(data.error.code))?.data.error
      if (odd || (error && !kind.refunds)) {
        found.wrong++
        console.error(`A ${kind.definition.name} run failed with ${JSON.stringify(odd ?? error)}.`)
      }
      continue
    }
    if (endings.length !== 1) found.gaps++

    const receiptsIn = (list: Untyped[]) =>
      list.filter(({ type, data }) => type === 'node.completed' && data.output?.work).map(({ data }) => data.output)
    for (const receipt of receiptsIn([...events, ...(streamed ?? [])])) world.acknowledge(receipt)
    const ending = events.at(-1).data.error?.code ?? 'completed'
    if (kind.mayBeUnknown && ending === 'outcome_unknown') found.unknown++
    else if (ending !== kind.ending || receiptsIn(events).length !== kind.calls) {
      found.wrong++
      console.error(
        `A ${kind.definition.name} run ended as ${ending}, with ${receiptsIn(events).length} calls finished.`,
      )
    }
  }
  const { cut, repeated, sentTwice, rekeyed } = world.tally()
  const lost = accepted.filter(({ id }) => !ended.has(id))
  for (const { id, kind } of lost) console.error(`The ${kind.definition.name} run ${id} never ended.`)
  const { situations } = counts
  const asked = situations['/retry taken with resend_unknown'] + situations['/retry taken without resend_unknown']
  return {
    load: {
      'runs accepted': accepted.length,
      'calls received': world.counts.arrived,
      'most unsent unknowns in one kill': found.mostUnsent,
    },
    situations: { 'calls cut by a kill': cut, 'runs that ended with outcome_unknown': found.unknown, ...situations },
    faults: {
      'accepted runs lost': lost.length,
      'finished calls repeated': repeated,
      'non-idempotent calls sent twice': sentTwice,
      'event gaps': found.gaps,
      'calls resent under another key': rekeyed,
      'runs with a wrong ending': found.wrong,
      'runs that went on without a /retry': Math.max(0, found.retries - asked),
      ...counts.faults,
    },
  }
}
