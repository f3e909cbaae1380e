import type { Handler, Json, JsonObject } from '../../seam.ts'
import { stringifyJson } from '../../seam.ts'
import { addressText } from '../beckn/asked.ts'
import type { OrderRequest } from '../beckn/client.ts'
import type { Address, Customer, Domain, Money, Offer, Order, Query } from '../beckn/model.ts'
import { checkShown, isSamePrice, present, priceChanged, type ShownOrder } from '../beckn/order.ts'
import { type Geocoded, placeOf } from '../beckn/places.ts'
import { summaryOf } from '../beckn/summary.ts'
import { UNREAD_TOTAL } from '../beckn/told.ts'
import { type Choice, cartOf, type Wishes } from './cart.ts'
import { exchangeFor } from './exchange.ts'

// The manifest's schema says which of these each action has.
type Parameters = Pick<Customer, 'name' | 'phone' | 'email'> & {
  address?: string | Address
  offer_id?: string
  items?: Choice[]
  quantity?: number
  price?: Money
  shown?: ShownOrder
  destination?: Json
  reason?: string
  reason_id?: string
  value: number
  category?: string
}
type Input = {
  domain: Domain
  action: OrderRequest['action']
  parameters: Parameters
  places: Geocoded[]
  query: Query
  quantity: number
  wanted?: Wishes['wanted']
  offer?: Offer | null
  offers?: Offer[]
  shown_price?: Money | null
  unattended?: boolean
  order: Omit<Order, 'ref'> | null
  ref: JsonObject
}

const INFO: Record<string, string> = { track: 'tracking', support: 'support', rating: 'feedback' }

/** Bookings pinned to the first release's `beckn_step` do not set `unattended`, but give this reason when it holds. */
const GAVE_UP = 'The buyer gave up before the order was confirmed'

function linesOf({ domain, parameters, offer, offers = [], wanted = [], quantity }: Input) {
  // With `offer`, the workflow has looked the choice up itself.
  const only = { offer_id: offer?.id ?? parameters.offer_id ?? '', quantity: parameters.quantity }
  const choices = offer ? [only] : (parameters.items ?? [only])
  return cartOf(domain, choices, offer ? [offer] : offers, { wanted, quantity })
}

function customerOf({ name, phone, email, address }: Parameters): Customer {
  if (typeof address !== 'object') return { name, phone, email, address }
  return { name, phone, email, address: addressText(address), address_parts: address }
}

function requestOf(input: Input): OrderRequest {
  const { action, parameters, places, query, ref } = input
  if (action === 'select') return { action, lines: linesOf(input), query }
  const order = { ...(input.order as Order), ref }
  const { price, shown, reason, reason_id, value, category } = parameters
  if (shown && (action === 'confirm' || action === 'cancel')) checkShown(shown, order)
  switch (action) {
    case 'init':
      return { action, order, query, customer: customerOf(parameters) }
    case 'update':
      return {
        action,
        order,
        changes: { ...customerOf(parameters), destination: placeOf('destination', parameters.destination, places) },
      }
    case 'cancel':
      return { action, order, reason, reason_id }
    case 'rating':
      return { action, order, value, category }
    default:
      if (action === 'confirm' && price && !isSamePrice(price, order.price)) throw priceChanged(order)
      return { action, order }
  }
}

const becknRequest: Handler<Input> = async (input, context) => {
  const [client, exchange] = exchangeFor(input.domain, context)
  // Through JSON, so that what was not given is absent.
  const request: OrderRequest = JSON.parse(stringifyJson(requestOf(input)))
  const isUnattended = input.unattended ?? input.parameters.reason === GAVE_UP
  const answer = await client.request(request, { ...exchange, isUnattended })
  const { revision, info, error, sandbox } = answer
  const { order, ref } = present(answer.order)
  // News from the seller may have changed `input.order` since the buyer last saw it.
  const before = input.action === 'select' ? null : (input.shown_price ?? input.order?.price ?? null)
  const outdated = before && !isSamePrice(before, order.price) ? before : undefined
  const results: JsonObject = {
    order,
    summary: summaryOf(answer.order, outdated),
    problems: [...new Set([...(answer.problems ?? []), ...(order.price ? [] : [UNREAD_TOTAL])])],
    sandbox,
    price_changed: outdated !== undefined,
    ...(outdated && { previous_price: outdated }),
  }
  if (error) results.seller_error = error
  const key = INFO[input.action]
  if (key) results[key] = info
  const lines = 'lines' in request ? request.lines : undefined
  const cart = lines?.map(({ offer, quantity }) => ({ offer_id: offer.id, quantity }))
  return { results, ref, revision, ...(cart && { cart }) }
}

export default becknRequest
