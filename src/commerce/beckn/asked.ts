import { Failure } from '../../seam.ts'
import { defined } from './lenient.ts'
import type { Address, BecknRequest, Changes, Customer, Order, Query } from './model.ts'
import type { CommonRef } from './ref.ts'

// What the buyer has asked for, in the same form for every dialect.

const ADDRESS_PARTS = ['building', 'locality', 'city', 'state'] as const

export const addressText = (address: Address): string => ADDRESS_PARTS.map((part) => address[part]).join(', ')

/** An address in parts, for a network that needs them. Text is split at its commas. Throws if a part is missing. */
export function addressParts({ address = '', address_parts }: Pick<CommonRef, 'address' | 'address_parts'>): Address {
  if (address_parts) return address_parts
  const parts = address
    .split(',')
    .map((part) => part.replace(/[\s-]*\b\d{6}\s*$/, '').trim())
    .filter((part) => part !== '' && !/^india$/i.test(part))
  const [locality, city, state] = parts.slice(-3)
  if (locality && city && state && parts.length > 3)
    return { building: parts.slice(0, -3).join(', '), locality, city, state }
  const missing = ADDRESS_PARTS.slice(parts.length).join(', ')
  throw new Failure(
    'invalid_input',
    `address needs a building, locality, city and state, with commas between. It lacks: ${missing}`,
    { details: { parameter: 'address' } },
  )
}

/** The order as a request describes it. Undefined for a search. */
export function askedOrder(request: BecknRequest): Order | undefined {
  switch (request.action) {
    case 'search':
      return undefined
    case 'select':
      return withPlaces(draftOf(request), request.query)
    case 'init':
      return withCustomer(withPlaces(request.order, request.query), request.customer)
    default:
      return request.order
  }
}

/** The order as it will stand if the seller accepts an update. */
export function updatedOrder(order: Order, { destination, ...customer }: Changes) {
  const places = order.route ? { origin: order.route.origin, destination } : { location: destination }
  return withCustomer(destination ? withPlaces(order, places) : order, customer)
}

function draftOf({ lines, ownId }: Extract<BecknRequest, { action: 'select' }>): Order {
  const [{ offer: first }] = lines
  const counts = lines.flatMap(({ offer, quantity }) =>
    ((offer.ref as CommonRef).item_ids ?? []).map((id) => [id, quantity] as const),
  )
  const ref: CommonRef = { item_ids: counts.map(([id]) => id), counts: Object.fromEntries(counts), own_id: ownId }
  return {
    id: null,
    status: 'DRAFT',
    progress: null,
    provider: first.provider,
    items: lines.map(({ offer, quantity }) => ({ name: offer.name, quantity })),
    price: null,
    breakup: [],
    details: {},
    seller: first.seller,
    ref: { ...first.ref, ...defined(ref) },
  }
}

function withPlaces(order: Order, { origin, destination, location }: Query): Order {
  const end = destination ?? location
  const ref: CommonRef = { origin: origin?.gps, destination: end?.gps, area_code: end?.area_code }
  return {
    ...order,
    ...(origin && destination
      ? { route: { origin, destination } }
      : { delivery: { ...order.delivery, ...(end && { location: end }) } }),
    ref: { ...order.ref, ...defined(ref) },
  }
}

function withCustomer(order: Order, { name, phone, email, address, address_parts }: Partial<Customer>): Order {
  const ref: CommonRef = { name, phone, email, address, address_parts: address ? (address_parts ?? null) : undefined }
  return {
    ...order,
    // A rider's address is for the bill, and not where the ride ends.
    ...(address && order.delivery && { delivery: { ...order.delivery, address } }),
    ref: { ...order.ref, ...defined(ref) },
  }
}

/** Throws unless the order has been placed. */
export function placedId({ action, order }: { action: string; order: Order }): string {
  if (order.id === null) throw new Failure('invalid_input', `${action} needs an order that has been placed`)
  return order.id
}

/** How a status request names an order. While a confirm is unanswered there may be no id, but only the transaction. */
export function statusTarget(order: Order, transaction: string): { order_id: string } | { ref_id: string } {
  const id = order.id ?? (order.ref as CommonRef).early_id
  return id === undefined ? { ref_id: transaction } : { order_id: id }
}
