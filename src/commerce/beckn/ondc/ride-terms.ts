import type { Json, JsonObject } from '../../../seam.ts'
import { at, listOf, textOf } from '../lenient.ts'
import type { Money } from '../model.ts'
import type { OndcSettings } from '../settings.ts'
import { codeOf } from '../status.ts'

// A ride's payment has two groups of tags, which say what the seller owes the buyer app and how it is settled.

const GROUPS = ['BUYER_FINDER_FEES', 'SETTLEMENT_TERMS'] as const
const MAX_TERMS = 20

/** The values in each group, by code. */
export type Terms = Partial<Record<(typeof GROUPS)[number], Record<string, string>>>

/** These are sent unless the seller's catalog has its own. */
const USUAL = {
  SETTLEMENT_WINDOW: 'PT60M',
  SETTLEMENT_BASIS: 'DELIVERY',
  SETTLEMENT_TYPE: 'UPI',
  MANDATORY_ARBITRATION: 'true',
  COURT_JURISDICTION: 'New Delhi',
}

const codeIn = (tag: Json) => codeOf(textOf(at(tag, 'descriptor', 'code')))

/** Of the ways to pay that a seller lists, the one in which the rider pays the seller. */
export function paymentAmong(payments: Json | undefined): Json | undefined {
  const all = listOf(payments)
  return all.find((payment) => codeOf(textOf(at(payment, 'collected_by'))) === 'BPP') ?? all[0]
}

export function readTerms(payment: Json | undefined): Terms {
  const tags = listOf(at(payment, 'tags'))
  const valuesOf = (group: string) =>
    tags
      .flatMap((tag) => (codeIn(tag) === group ? listOf(at(tag, 'list')) : []))
      .slice(0, MAX_TERMS)
      .flatMap((term) => {
        const given = at(term, 'value')
        const [code, value] = [codeIn(term), textOf(typeof given === 'boolean' ? String(given) : given, 1000)]
        return code && value ? [[code, value]] : []
      })
  return Object.fromEntries(GROUPS.map((group) => [group, Object.fromEntries(valuesOf(group))]))
}

/** The terms of a catalog that init repeats. The fee and the address of the terms are the buyer app's to state. */
export function catalogTerms(payment: Json | undefined): Record<string, string> {
  const terms = Object.entries(readTerms(payment).SETTLEMENT_TERMS ?? {})
  return Object.fromEntries(terms.filter(([code, value]) => Object.hasOwn(USUAL, code) && value.length <= 120))
}

export const searchTerms = ({ feePercent, termsUrl }: OndcSettings): Terms => ({
  BUYER_FINDER_FEES: { BUYER_FINDER_FEES_PERCENTAGE: feePercent },
  SETTLEMENT_TERMS: { DELAY_INTEREST: '0', STATIC_TERMS: termsUrl },
})

/** What init adds to the terms of the search. */
export function orderTerms({ feePercent }: OndcSettings, fare: Money | null, catalog?: Record<string, string>): Terms {
  const feePaise = Math.round(Number(fare?.value ?? 0) * Number(feePercent))
  return { SETTLEMENT_TERMS: { ...USUAL, ...catalog, SETTLEMENT_AMOUNT: (feePaise / 100).toFixed(2) } }
}

/** Each of `layers` is laid over those before it. */
export const writeTerms = (...layers: Terms[]): JsonObject[] =>
  GROUPS.map((group) => {
    const values = new Map(layers.flatMap((terms) => Object.entries(terms[group] ?? {})))
    return {
      descriptor: { code: group },
      display: false,
      list: [...values].map(([code, value]) => ({ descriptor: { code }, value })),
    }
  })
