import { Failure, type JsonObject, own } from '../../../seam.ts'
import { askedOrder, placedId, statusTarget } from '../asked.ts'
import { anyOf, defined } from '../lenient.ts'
import type { BecknRequest, Customer, Domain, Query } from '../model.ts'
import { type Ref, writeRef } from './ref.ts'

const RATING_CATEGORIES = ['Item', 'Order', 'Fulfillment', 'Provider', 'Agent', 'Support']

const placesOf = ({ origin, destination, location }: Query) =>
  writeRef({ origin: origin?.gps, destination: (destination ?? location)?.gps })

const customerOf = ({ name, phone, email, address }: Partial<Customer>) => writeRef({ name, phone, email, address })

export function messageFor(domain: Domain, request: BecknRequest, transaction: string): JsonObject {
  const ref: Ref = askedOrder(request)?.ref ?? {}
  switch (request.action) {
    case 'search':
      return { intent: intentOf(domain, request.query) }
    case 'select':
    case 'init':
      return { order: orderOf(domain, ref) }
    case 'confirm': {
      const { price, breakup } = request.order
      if (!price) throw new Failure('invalid_input', 'an order cannot be confirmed without a quote')
      const params = { ...ref.payee, amount: price.value, currency: price.currency }
      const payments = [{ type: 'ON-FULFILLMENT', ...ref.payment, status: 'NOT-PAID', params }]
      return { order: { ...orderOf(domain, ref), quote: { price, breakup }, payments } }
    }
    case 'status':
      return statusTarget(request.order, transaction)
    case 'track':
      return { order_id: placedId(request) }
    case 'update':
      return updateOf(domain, request)
    case 'cancel':
      return defined({
        order_id: placedId(request),
        cancellation_reason_id: request.reason_id,
        descriptor: anyOf({ code: request.isFinal ? 'CONFIRM_CANCEL' : undefined, short_desc: request.reason }),
      })
    case 'rating': {
      const asked = request.category ?? 'Order'
      const category = RATING_CATEGORIES.find((name) => name.toLowerCase() === asked.toLowerCase()) ?? asked
      const ids = { Item: ref.item_ids?.[0], Provider: ref.provider_id, Fulfillment: ref.fulfillment_id }
      const id = own(ids, category) ?? placedId(request)
      return { ratings: [{ id, rating_category: category, value: String(request.value) }] }
    }
    case 'support':
      return { support: defined({ ref_id: request.order.id ?? undefined, callback_phone: ref.phone }) }
  }
}

function stopsOf(domain: Domain, { origin, destination, address }: Ref) {
  // A rider's address is for the bill, and not where the ride ends.
  const ends =
    domain === 'mobility'
      ? { start: anyOf({ gps: origin }), end: anyOf({ gps: destination }) }
      : { end: anyOf({ gps: destination, address }) }
  const stops = Object.entries(ends).flatMap(([type, location]) => (location ? [{ type, location }] : []))
  return stops.length > 0 ? stops : undefined
}

const personOf = ({ name, phone, email }: Ref) => anyOf({ person: anyOf({ name }), contact: anyOf({ phone, email }) })
const billingOf = ({ name, phone, email, address }: Ref) => anyOf({ name, phone, email, address })

function intentOf(domain: Domain, query: Query): JsonObject {
  const named = (name: string | undefined) => (name ? { descriptor: { name } } : undefined)
  return defined({
    item: named(query.product ?? query.dish),
    provider: named(query.restaurant),
    fulfillment: anyOf({ stops: stopsOf(domain, placesOf(query)) }),
  })
}

function orderOf(domain: Domain, ref: Ref): JsonObject {
  const { fulfillment_id: id, fulfillment_type: type, location_id } = ref
  const fulfillment = anyOf({ id, type, stops: stopsOf(domain, ref), customer: personOf(ref) })
  const items = (ref.item_ids ?? []).map((item) => {
    const count = own(ref.counts, item)
    const quantity = count === undefined ? undefined : { selected: { count } }
    return defined({ id: item, quantity, fulfillment_ids: id ? [id] : undefined })
  })
  return defined({
    provider: anyOf({ id: ref.provider_id, locations: location_id ? [{ id: location_id }] : undefined }),
    items,
    fulfillments: fulfillment && [fulfillment],
    billing: billingOf(ref),
  })
}

function updateOf(domain: Domain, request: Extract<BecknRequest, { action: 'update' }>): JsonObject {
  const known: Ref = request.order.ref
  const changed: Ref = { ...customerOf(request.changes), ...placesOf({ destination: request.changes.destination }) }
  const next = { ...known, ...changed }
  const hasMoved = changed.destination || (domain !== 'mobility' && changed.address)
  const stops = hasMoved ? stopsOf(domain, next) : undefined
  const customer = personOf(changed) && personOf(next)
  const billing = billingOf(changed) && billingOf(next)
  const targets = defined({
    'order.fulfillments[0].stops': stops,
    'order.fulfillments[0].customer': customer,
    'order.billing': billing,
  })
  if (!anyOf(targets)) throw new Failure('invalid_input', 'update needs a name, phone, email, address or destination')
  const fulfillments = stops || customer ? [defined({ id: known.fulfillment_id, stops, customer })] : undefined
  return {
    update_target: Object.keys(targets).join(','),
    order: defined({ id: placedId(request), fulfillments, billing }),
  }
}
