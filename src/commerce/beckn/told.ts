import type { Json, JsonObject } from '../../seam.ts'
import type { Content } from './dialect.ts'
import { defined, durationMsOf, idOf, moneyOf, textOf } from './lenient.ts'
import type { Action, CancelPreview, Echo, Money, Order } from './model.ts'
import { codeOf, endingOf, isPreview, isUnplaced, progressOf } from './status.ts'

/** The most items, fulfillments and lines of a quote that are read. */
export const MAX_LINES = 500
export const UNREAD_TOTAL = "the quote's total could not be read"
const MAX_CODE_LENGTH = 4_000
const MAX_CODES_LENGTH = 100_000

type Raw = Json | undefined

/** An order in a callback, as a dialect finds it. `readTold` applies the rules that hold on every network. */
export type Told = {
  id: Raw
  /** The order's own status or state. */
  status: Raw
  /** The provider's name. */
  provider: Raw
  /** Each fulfillment's state, and the tokens at all its stops. Leave out those that only record a cancellation or return. */
  fulfillments: { state: Raw; codes: Raw[] }[]
  /** Undefined if there is none. Prices are `{ currency, value }`, as they came. */
  quote?: { price: Raw; ttl: Raw; breakup: { title: Raw; price: Raw }[] }
  echo: Echo
  /** `otp` and `codes` are added from the fulfillments. */
  details: JsonObject
  /** The dialect's own members only, and only those that the callback mentions. See `CommonRef`. */
  ref: JsonObject
}

const NOTHING: Told = {
  id: undefined,
  status: undefined,
  provider: undefined,
  fulfillments: [],
  echo: { items: [] },
  details: {},
  ref: {},
}

/** `given` is undefined if the callback has no order. */
export function readTold(action: Action, given: Told | undefined, seller: string, hasError: boolean): Content {
  if (!given && (action !== 'cancel' || hasError)) return { problems: hasError ? [] : ['it has no message.order'] }
  const told = given ?? NOTHING
  const isQuote = action === 'select' || action === 'init'
  const givenId = idOf(told.id)
  // The id is needed to tell a callback about this order from one about another.
  if (!isQuote && !givenId && (told.id ?? '') !== '') return { problems: ["the order's id is not usable"] }

  const standing = { stated: textOf(told.status), states: told.fulfillments.map(({ state }) => textOf(state)) }
  const id = isQuote || isUnplaced(standing) ? null : (givenId ?? null)
  const ending = isQuote ? undefined : endingOf(standing, action, hasError)
  const problems: string[] = []
  const codes = codesOf(told, problems)
  const order: Order = {
    id,
    status: ending ?? (id === null ? 'DRAFT' : 'ACTIVE'),
    progress: null,
    provider: textOf(told.provider) ?? null,
    items: [],
    price: null,
    breakup: [],
    details: { ...told.details, ...defined({ otp: codes[0], codes: codes.length > 1 ? codes : undefined }) },
    seller,
    ref: { ...told.ref, ...defined({ early_id: action === 'init' ? givenId : undefined }) },
  }
  // A preview's quote is what cancelling would cost, and not the order's price.
  if (isPreview(standing)) return { problems, order, preview: previewOf(told) }

  const quote = quoteOf(told, problems)
  return {
    problems,
    order: { ...order, ...quote, progress: progressOf(standing) },
    echo: { ...told.echo, items: told.echo.items.slice(0, MAX_LINES) },
    hasUnreadQuote: told.quote !== undefined && quote.price === null,
    quoteTtlMs: durationMsOf(told.quote?.ttl),
  }
}

function quoteOf({ quote }: Told, problems: string[]): Pick<Order, 'price' | 'breakup'> {
  const price = moneyOf(quote?.price) ?? null
  if (quote && !price) problems.push(UNREAD_TOTAL)
  const lines = quote?.breakup ?? []
  if (lines.length > MAX_LINES)
    problems.push(`only the first ${MAX_LINES} of the quote's ${lines.length} lines are kept`)
  const breakup = lines.slice(0, MAX_LINES).flatMap((line) => {
    const amount = moneyOf(line.price, { signed: true })
    return amount ? [{ title: textOf(line.title) ?? 'Charge', price: amount }] : []
  })
  if (breakup.length < Math.min(lines.length, MAX_LINES)) problems.push('a line of the quote has no readable price')
  return { price, breakup }
}

/** Sellers preview either the fee or the whole fare, so lines that name the fee count before the total does. */
function previewOf({ quote }: Told): CancelPreview {
  if (!quote) return {}
  const charges = quote.breakup
    .filter(({ title }) => /^(?!.*REFUND).*CANCEL/.test(codeOf(textOf(title))))
    .map(({ price }) => moneyOf(price) ?? null)
  return charges.length > 0 ? { fee: charges.reduce(addMoney) } : { total: moneyOf(quote.price) ?? null }
}

/** Null if either could not be read, or their currencies differ. */
function addMoney(a: Money | null, b: Money | null): Money | null {
  if (!a || a.currency !== b?.currency) return null
  const decimals = Math.max(...[a, b].map(({ value }) => value.split('.')[1]?.length ?? 0))
  return { value: (Number(a.value) + Number(b.value)).toFixed(decimals), currency: a.currency }
}

/** A code that is cut short opens no gate, so one that is too long is left out and reported. */
function codesOf({ fulfillments }: Told, problems: string[]): string[] {
  const all = new Set(fulfillments.flatMap(({ codes }) => codes.flatMap((code) => textOf(code, Infinity) ?? [])))
  let length = 0
  const kept = [...all].filter((code) => {
    if (code.length > MAX_CODE_LENGTH) return false
    length += code.length
    return length <= MAX_CODES_LENGTH
  })
  if (kept.length < all.size) problems.push(`${all.size - kept.length} of the order's codes were too long to keep`)
  return kept.slice(0, MAX_LINES)
}
