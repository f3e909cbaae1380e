import {
  ask,
  draftFor,
  isObject,
  type Json,
  type OngoingTransaction,
  own,
  type Reading,
  type Sentence,
  type Situation,
} from '../../seam.ts'
import { isNo } from './assent.ts'
import { cartOf, customerOf } from './basket.ts'
import { isGoods } from './delivery.ts'

type Advice = { any: string; goods?: string }

const DETAILS: Advice = {
  any: 'To go on, I need your name and phone number. What are they?',
  goods: 'You can add or remove something, or go on with your name, phone number and address. What are they?',
}
const NEXT: Record<string, Advice> = {
  empty: { any: 'The search found nothing. What else shall I look for?' },
  offered: { any: 'You can choose, as in "the cheapest" or "the second one", or search again. Which would you like?' },
  selected: {
    any: 'You can say "check out" to see the total, change your choice, or say "cancel". What would you like to do?',
  },
  refused: { any: 'You can say "ok" to go on with what you had, or change it. What would you like to do?' },
  quoted: {
    any: 'You can say "confirm" to book the ride, choose another, or say "cancel". What would you like to do?',
    goods:
      'You can say "confirm" to place the order, add or remove something, or say "cancel". What would you like to do?',
  },
  unsure: { any: 'The seller has not answered yet. You can ask for the status, or cancel. Which would you like?' },
  placed: {
    any: 'Your order is placed. You can ask where it is, get help, rate it or cancel it. What would you like to do?',
  },
  closed: { any: 'That order is over. You can rate it, get help, or order something new. What would you like to do?' },
}

/** What can be done next with an order, after the words of `opening`. */
export function adviceFor(current: OngoingTransaction, opening: string): Reading | undefined {
  // While a search is under way, only another search is taken.
  if (current.accepts.every((operation) => operation === 'search'))
    return ask(`${opening} I am still waiting for an answer. Can you try again in a moment?`.trim(), ['intent'])
  const lacksDetails = current.stage === 'selected' && !customerOf(current).name
  const wasRefused = current.stage === 'offered' && isGoods(current) && cartOf(current).length > 0
  const isEmpty = current.stage === 'offered' && current.offers.length === 0
  const next = lacksDetails ? DETAILS : own(NEXT, isEmpty ? 'empty' : wasRefused ? 'refused' : (current.stage ?? ''))
  if (!next) return undefined
  const question = `${opening} ${(isGoods(current) && next.goods) || next.any}`.trim()
  if (!lacksDetails) return ask(question, ['intent'])
  return ask(question, ['name', 'phone', ...(isGoods(current) ? ['address'] : [])], draftFor(current, 'init'))
}

export function guide(sentence: Sentence, { open: [current] }: Situation): Reading | undefined {
  if (!current) return undefined
  const isRefusal = current.accepts.includes('select') && isNo(sentence)
  return adviceFor(current, isRefusal ? 'All right, nothing has been ordered.' : "Sorry, I didn't understand that.")
}

const mapOf = (value: Json | undefined) => (isObject(value) ? value : {})
const textOf = (value: Json | undefined) => (typeof value === 'string' ? value : '')

function placeOf(place: Json | undefined): string {
  const { name, gps, building, locality, city } = mapOf(place)
  return textOf(place ?? '') || textOf(name ?? gps) || [building, locality, city].map(textOf).filter(Boolean).join(', ')
}

/** The order's price, as in "180.00 INR", or '' if it has none. */
export function totalOf({ state }: OngoingTransaction): string {
  const { value, currency } = mapOf(mapOf(state?.order).price)
  return value === undefined ? '' : `${value} ${textOf(currency)}`.trimEnd()
}

/** The name of the place that was searched from, which the seller is sent as coordinates beside the address. */
export const areaOf = ({ state }: OngoingTransaction): string =>
  textOf(mapOf(mapOf(mapOf(state?.order).delivery).location).name)

/** "Shall I place the order for 2 × Dosa to 12 MG Road, for a total of 180.00 INR?" */
export function proposalFor(target: OngoingTransaction): string {
  const { items, route, delivery } = mapOf(target.state?.order)
  const lines = (Array.isArray(items) ? items : []).map(mapOf).filter(({ name }) => textOf(name))
  const names = lines.map(({ name, quantity }) => (Number(quantity) > 1 ? `${quantity} × ${name}` : name))
  const what = new Intl.ListFormat('en-GB').format(names.map(String))
  const from = placeOf(mapOf(route).origin)
  const to = placeOf(mapOf(route).destination ?? mapOf(delivery).address ?? mapOf(delivery).location)
  const total = totalOf(target)
  return `Shall I place the order${what && ` for ${what}`}${from && ` from ${from}`}${to && ` to ${to}`}${total && `, for a total of ${total}`}?`
}
