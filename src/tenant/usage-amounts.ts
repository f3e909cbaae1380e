import type { RunListing } from '../conversation/listing.ts'
import type { ModelSpend } from '../engine/usage.ts'

// What a run adds to the sums of usage. Every amount is a whole number, so sums are exact and can be taken back.

/** A cost is `micros` millionths of a dollar and `picos` millionths of those. `priced` counts the costs in a sum. */
export const AMOUNTS = ['runs', 'failed', 'input', 'output', 'micros', 'picos', 'priced'] as const
export type Amounts = Record<(typeof AMOUNTS)[number], number>

/** What a run adds under one key of one grouping. */
export type Share = { grouping: string; key: string; amounts: Amounts }

export type UsageItem = {
  key: string | null
  runs: number
  failed: number
  input_tokens: number
  output_tokens: number
  cost: number | null
}

export const NOTHING: Amounts = { runs: 0, failed: 0, input: 0, output: 0, micros: 0, picos: 0, priced: 0 }

/** No report shows this key. Under `model`, it takes back the extra counts of a run that used several models. */
export const HIDDEN_KEY = ''

export function add(sum: Amounts, amounts: Amounts, times = 1): Amounts {
  const result = { ...sum }
  for (const name of AMOUNTS) result[name] += amounts[name] * times
  return result
}

export const isNothing = (amounts: Amounts): boolean => AMOUNTS.every((name) => amounts[name] === 0)

function amountsOf([input, output, cost]: ModelSpend): Amounts {
  if (cost === undefined) return { ...NOTHING, input, output }
  const digits = cost.toFixed(12).replace('.', '')
  return { ...NOTHING, input, output, micros: Number(digits.slice(0, -6)), picos: Number(digits.slice(-6)), priced: 1 }
}

/**
 * Every run has a share under `workflow`, which therefore holds the totals. It has none under a user, label or model that
 * it lacks: the key null is the total less the other keys.
 */
export function sharesOf(
  { workflow, status, labels = {} }: RunListing,
  spend: Record<string, ModelSpend>,
  user: string | null,
): Share[] {
  const run = { ...NOTHING, runs: 1, failed: Number(status === 'failed') }
  const whole = Object.values(spend).reduce((sum, spent) => add(sum, amountsOf(spent)), run)
  const models = Object.entries(spend).filter(([model]) => model !== '')
  return [
    { grouping: 'workflow', key: workflow, amounts: whole },
    ...(user === null ? [] : [{ grouping: 'user_id', key: user, amounts: whole }]),
    ...Object.entries(labels).map(([name, key]) => ({ grouping: `label:${name}`, key, amounts: whole })),
    ...models.map(([key, spent]) => ({ grouping: 'model', key, amounts: add(run, amountsOf(spent)) })),
    ...models.slice(1).map(() => ({ grouping: 'model', key: HIDDEN_KEY, amounts: add(NOTHING, run, -1) })),
  ]
}

export const itemOf = (key: string | null, amounts: Amounts): UsageItem => ({
  key,
  runs: amounts.runs,
  failed: amounts.failed,
  input_tokens: amounts.input,
  output_tokens: amounts.output,
  cost: amounts.priced > 0 ? Number(`${BigInt(amounts.micros) * 1_000_000n + BigInt(amounts.picos)}e-12`) : null,
})
