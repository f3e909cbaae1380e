import type { Handler, Json, JsonObject } from '../../seam.ts'
import { stringifyJson } from '../../seam.ts'
import type { OrderRequest } from '../beckn/client.ts'
import type { Customer, Domain, Money, Offer, Order, Query } from '../beckn/model.ts'
import { isSamePrice, present, priceChanged } from '../beckn/order.ts'
import { type Geocoded, placeOf } from '../beckn/places.ts'
import { exchangeFor } from './exchange.ts'

// The manifest's schema says which of these each action has.
type Parameters = Customer & {
  quantity?: number
  price?: Money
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
  offer: Offer
  order: Omit<Order, 'ref'> | null
  ref: JsonObject
}

const INFO: Record<string, string> = { track: 'tracking', support: 'support', rating: 'feedback' }

function requestOf({ action, parameters, places, query, quantity, offer, ref, order: known }: Input): OrderRequest {
  if (action === 'select') return { action, offer, query, quantity: parameters.quantity ?? quantity }
  const order = { ...(known as Order), ref }
  const { name, phone, email, address, price, reason, reason_id, value, category } = parameters
  switch (action) {
    case 'init':
      return { action, order, query, customer: { name, phone, email, address } }
    case 'update':
      return {
        action,
        order,
        changes: { name, phone, email, address, destination: placeOf('destination', parameters.destination, places) },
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
  const { order: whole, revision, info, error, sandbox } = await client.request(request, exchange)
  const { order, ref } = present(whole)
  const before = input.action === 'select' ? null : (input.order?.price ?? null)
  const results: JsonObject = { order, sandbox, price_changed: before !== null && !isSamePrice(before, order.price) }
  if (error) results.seller_error = error
  const key = INFO[input.action]
  if (key) results[key] = info
  return { results, ref, revision }
}

export default becknRequest
