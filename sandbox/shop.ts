import type { Json, JsonObject } from '../src/base/json.ts'
import { at, textOf } from '../src/commerce/beckn/lenient.ts'
import type { Action } from '../src/commerce/beckn/model.ts'
import type { Asked } from './mode.ts'
import { distanceKm } from './places.ts'
import type { Item, Seller } from './sellers.ts'

/** Goes into a callback's `error`. */
export class Declined extends Error {
  readonly code: string

  constructor(code: string, message: string) {
    super(message)
    this.code = code
  }
}

export type Line = { item: string; count: number }
/** What a buyer asks for, in the words of its request. A ride's stops are its start and then its end. */
export type Basket = { lines: Line[]; stops: Json[]; customer?: Json; billing?: Json }
export type Charge = {
  kind: 'base' | 'distance' | 'item' | 'delivery' | 'surcharge'
  title: string
  amount: number
  line?: Line
}
export type Quote = { price: { value: string; currency: string }; breakup: Json[]; ttl?: string }

export type Placed = {
  id: string
  seller: string
  transaction: string
  status: 'ACTIVE' | 'COMPLETE' | 'CANCELLED'
  stage: number
  basket: Basket
  quote: Quote
  /** The context of its confirm, for updates that nobody asked for. */
  context: JsonObject
  /** The order as its confirm gave it. */
  sent?: Json
  /** When it reached each stage. */
  times?: string[]
  cancellation?: { reason: string; at: string }
  rating?: Json
}

/** The latest request of each kind that a seller has answered in one transaction, and the answer. */
export type Dealings = Partial<Record<Action, { context: JsonObject; message?: Json; reply?: Json }>>

/** One seller's records, as they bear on one transaction. */
export type Books = {
  find(id: string): Placed | undefined
  save(order: Placed): Placed
  earlier: Dealings
  surcharge: number
}

export const CONTACT = { phone: '9000000000', email: 'support@sandbox.invalid' }
const DEFAULT_STOCK = 20

export const rupees = (amount: number) => ({ value: amount.toFixed(2), currency: 'INR' })
export const total = (charges: Pick<Charge, 'amount'>[]) => charges.reduce((sum, { amount }) => sum + amount, 0)
export const stockOf = (item: Item) => item.stock ?? (item.perKm ? 1 : DEFAULT_STOCK)

export function itemOf(seller: Seller, id = ''): Item {
  const item = seller.items.find((known) => known.id === id)
  if (!item) throw new Declined('30004', `${seller.name} has no item "${id}"`)
  return item
}

export function fareOf({ price, perKm = 0 }: Item, stops: Json[]): Charge[] {
  const [from, to] = stops.map((stop) => textOf(at(stop, 'location', 'gps')))
  const km = distanceKm(from, to)
  if (Number.isNaN(km)) throw new Declined('30000', 'a ride needs a start and an end, each with gps')
  return [
    { kind: 'base', title: 'Base fare', amount: price },
    { kind: 'distance', title: `Distance, ${km.toFixed(1)} km`, amount: Math.round(perKm * km) },
  ]
}

export function chargesOf(seller: Seller, { lines, stops }: Basket, surcharge: number): Charge[] {
  const ids = new Set(lines.map(({ item }) => item))
  if (ids.size === 0 || ids.size < lines.length) throw new Declined('30000', 'an order lists each item once')
  if (seller.domain === 'mobility' && ids.size > 1) throw new Declined('30000', 'a ride has one vehicle')
  const charges = lines.flatMap((line): Charge[] => {
    const [item, { count }] = [itemOf(seller, line.item), line]
    if (!Number.isInteger(count) || count < 1) throw new Declined('30000', 'a quantity is a whole number from 1')
    if (count > stockOf(item)) throw new Declined('40002', `${item.name} is out of stock: ${stockOf(item)} available`)
    if (item.perKm) return fareOf(item, stops)
    return [{ kind: 'item', title: `${count} × ${item.name}`, amount: count * item.price, line }]
  })
  if (seller.delivery) charges.push({ kind: 'delivery', title: 'Delivery', amount: seller.delivery })
  if (surcharge) charges.push({ kind: 'surcharge', title: 'Surcharge', amount: surcharge })
  return charges
}

export function checkProvider(seller: Seller, order: Json | undefined) {
  if (at(order, 'provider', 'id') !== seller.id) throw new Declined('30001', 'no such provider')
}

export function checkPrice(quote: Quote, agreed: Json | undefined) {
  if (Number(agreed) !== Number(quote.price.value))
    throw new Declined('40003', `the price is now ${quote.price.value} ${quote.price.currency}`)
}

/** With an id of the seller's making, so a repeated confirm places a second order, as it may at a real seller. */
export const newOrder = (seller: Seller, { context, message, now }: Asked, basket: Basket, quote: Quote): Placed => ({
  id: `order-${crypto.randomUUID().slice(0, 8)}`,
  seller: seller.id,
  transaction: String(context.transaction_id),
  status: 'ACTIVE',
  stage: 0,
  basket,
  quote,
  context,
  sent: at(message, 'order'),
  times: [now],
})

export function findOrder(seller: Seller, books: Books, id: Json | undefined, code = '30010'): Placed {
  const order = books.find(textOf(id) ?? '')
  if (order?.seller !== seller.id) throw new Declined(code, `${seller.name} has no such order`)
  return order
}

export function cancelled(order: Placed): Placed {
  if (order.status === 'COMPLETE') throw new Declined('50001', 'the order is complete')
  return { ...order, status: 'CANCELLED' }
}

/** The code that starts a ride. */
export const otpOf = ({ id }: Placed) => String(1000 + (Number.parseInt(id.slice(-4), 16) % 9000))
