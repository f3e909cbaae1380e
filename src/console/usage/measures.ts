import type { UsageItem } from '../../client/index.ts'

/** `of` gives null where the amount is not known. */
export type Measure = { title: string; of: (item: UsageItem) => number | null; format: (amount: number) => string }

const USD = { style: 'currency', currency: 'USD' } as const
const cents = new Intl.NumberFormat('en', USD)
// A small cost must not be rounded to zero.
const fractions = new Intl.NumberFormat('en', { ...USD, maximumSignificantDigits: 3 })

function dollars(amount: number): string {
  const exact = fractions.format(amount)
  return amount < 1 && /\.\d{3}/.test(exact) ? exact : cents.format(amount)
}

const count = (amount: number) => amount.toLocaleString()

export const tokensOf = (item: UsageItem): number => item.input_tokens + item.output_tokens

/** Runs that used no tokens cost nothing. Tokens without a price cost an unknown amount. */
export const costOf = (item: UsageItem): number | null => item.cost ?? (tokensOf(item) === 0 ? 0 : null)

export const COST: Measure = { title: 'Cost', of: costOf, format: dollars }

export const MEASURES = new Map<string, Measure>([
  ['cost', COST],
  ['tokens', { title: 'Tokens', of: tokensOf, format: count }],
  ['runs', { title: 'Runs', of: (item) => item.runs, format: count }],
  ['failed', { title: 'Failed runs', of: (item) => item.failed, format: count }],
])

export function written({ of, format }: Measure, item: UsageItem): string {
  const amount = of(item)
  return amount === null ? 'Unknown' : format(amount)
}
