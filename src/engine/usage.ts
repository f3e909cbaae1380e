// Tokens, and what they cost.

/**
 * `cached_input_tokens` are among `input_tokens`, and `reasoning_tokens` among `output_tokens`. `cost` is in USD, and
 * covers the calls whose model has a price. Records leave out what is zero or unknown.
 */
export type Tokens = {
  input_tokens: number
  output_tokens: number
  total_tokens: number
  cached_input_tokens?: number
  reasoning_tokens?: number
  cost?: number
}

/** What usage reports need of `Tokens`, kept short because every run stores it. */
export type ModelSpend = [input: number, output: number, cost?: number]

export type PublicTokens = Required<Omit<Tokens, 'cost'>> & { cost: number | null }

/** USD for a million tokens. `cached_input` and `cache_write` default to `input`. */
export type Price = { input: number; cached_input?: number; cache_write?: number; output: number }

/** `cached` tokens were read from the provider's cache, and `cacheWrite` written to it. `input` includes both. */
export type Counts = { input: number; output: number; cached?: number; cacheWrite?: number; reasoning?: number }

const CHARACTERS_PER_TOKEN = 4
export const estimateTokens = (characters: number): number => Math.ceil(characters / CHARACTERS_PER_TOKEN)

/** About what providers charge for an image, which they scale down first. */
export const FILE_TOKENS = 1_600

// Without this, 0.1 and 0.2 would add up to more than a limit of 0.3.
const roundCost = (usd: number) => Number(usd.toFixed(12))

function costOf({ input, output, cached = 0, cacheWrite = 0 }: Counts, price: Price): number {
  const fresh = Math.max(0, input - cached - cacheWrite)
  const { cached_input = price.input, cache_write = price.input } = price
  return roundCost(
    (fresh * price.input + cached * cached_input + cacheWrite * cache_write + output * price.output) / 1e6,
  )
}

export const toTokens = (counts: Counts, price: Price | undefined): Tokens => ({
  input_tokens: counts.input,
  output_tokens: counts.output,
  total_tokens: counts.input + counts.output,
  cached_input_tokens: counts.cached || undefined,
  reasoning_tokens: counts.reasoning || undefined,
  cost: price && costOf(counts, price),
})

export function addTokens(a: Tokens | undefined, b: Tokens): Tokens {
  const add = (key: keyof Tokens) => (a?.[key] ?? 0) + (b[key] ?? 0)
  return {
    input_tokens: add('input_tokens'),
    output_tokens: add('output_tokens'),
    total_tokens: add('total_tokens'),
    cached_input_tokens: add('cached_input_tokens') || undefined,
    reasoning_tokens: add('reasoning_tokens') || undefined,
    cost: (a?.cost ?? b.cost) === undefined ? undefined : roundCost(add('cost')),
  }
}

export function addSpend([input, output, cost]: ModelSpend = [0, 0], tokens: Tokens): ModelSpend {
  const sum = addTokens({ input_tokens: input, output_tokens: output, total_tokens: 0, cost }, tokens)
  return sum.cost === undefined
    ? [sum.input_tokens, sum.output_tokens]
    : [sum.input_tokens, sum.output_tokens, sum.cost]
}

/** A run's spend by model. What was spent before models were told apart is under the empty name. */
export function spendOf(
  total: Tokens,
  byModel: Record<string, ModelSpend> = {},
): Record<string, ModelSpend> | undefined {
  const rest = (index: 0 | 1 | 2, all = 0) =>
    Object.values(byModel).reduce((left, spend) => left - (spend[index] ?? 0), all)
  const [input, output, cost] = [rest(0, total.input_tokens), rest(1, total.output_tokens), rest(2, total.cost)]
  if (input + output > 0)
    return { ...byModel, '': roundCost(cost) > 0 ? [input, output, roundCost(cost)] : [input, output] }
  return Object.keys(byModel).length > 0 ? byModel : undefined
}

export const publicTokens = (tokens: Tokens): PublicTokens => ({
  input_tokens: tokens.input_tokens,
  output_tokens: tokens.output_tokens,
  total_tokens: tokens.total_tokens,
  cached_input_tokens: tokens.cached_input_tokens ?? 0,
  reasoning_tokens: tokens.reasoning_tokens ?? 0,
  cost: tokens.cost ?? null,
})
