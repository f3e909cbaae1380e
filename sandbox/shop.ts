import type { Json, JsonObject } from '../src/base/json.ts'
import { at, defined, listOf, textOf } from '../src/commerce/beckn/lenient.ts'
import { distanceKm, wordsOf } from './places.ts'
import { type Item, type Seller, STAGES } from './sellers.ts'

/** Goes into a callback's `error`. */
export class Declined extends Error {
  readonly code: string

  constructor(code: string, message: string) {
    super(message)
    this.code = code
  }
}

export type Line = { item: string; count: number }
/** What a buyer asks for, in the words of its request. */
export type Basket = { lines: Line[]; stops: Json[]; customer?: Json; billing?: Json }
export type Quote = { price: { value: string; currency: string }; breakup: Json[] }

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
  rating?: Json
}

const DEFAULT_STOCK = 20
const rupees = (amount: number) => ({ value: amount.toFixed(2), currency: 'INR' })

function fareOf({ price, perKm = 0 }: Item, stops: Json[]) {
  const [from, to] = stops.map((stop) => textOf(at(stop, 'location', 'gps')))
  const km = distanceKm(from, to)
  if (Number.isNaN(km)) throw new Declined('30000', 'a ride needs a start and an end, each with gps')
  return { 'Base fare': price, [`Distance, ${km.toFixed(1)} km`]: Math.round(perKm * km) }
}

const total = (lines: Record<string, number>) => Object.values(lines).reduce((sum, amount) => sum + amount, 0)

/** Commas separate several names, of which one must match. */
function mentions(text: string, asked: Json | undefined) {
  const singular = (words: string) => wordsOf(words).map((word) => word.replace(/s$/, ''))
  const known = singular(`${text} a an the some of new`)
  const names = (textOf(at(asked, 'descriptor', 'name'), 2000) ?? '').split(',').map(singular)
  const wanted = names.filter((words) => words.length > 0)
  return wanted.length === 0 || wanted.some((words) => words.every((word) => known.includes(word)))
}

/** Undefined if the seller has nothing to offer, and so stays silent. */
export function catalogOf(seller: Seller, intent: Json | undefined): JsonObject | undefined {
  if (!mentions(`${seller.name} pizza restaurant`, at(intent, 'provider'))) return undefined
  const stops = listOf(at(intent, 'fulfillment', 'stops'))
  const items = seller.items
    .filter((item) => mentions(`${item.name} ${item.words ?? ''} ${seller.domain}`, at(intent, 'item')))
    .map((item) => ({
      id: item.id,
      descriptor: { name: item.name },
      price: rupees(item.perKm ? total(fareOf(item, stops)) : item.price),
      fulfillment_ids: ['f1'],
    }))
  const descriptor = { name: seller.name }
  const providers = [{ id: seller.id, descriptor, fulfillments: [{ id: 'f1' }], items }]
  return items.length > 0 ? { descriptor, providers } : undefined
}

export function basketOf(order: Json | undefined): Basket {
  const [fulfillment] = listOf(at(order, 'fulfillments'))
  return {
    lines: listOf(at(order, 'items')).map((item) => ({
      item: textOf(at(item, 'id')) ?? '',
      count: Number(at(item, 'quantity', 'selected', 'count') ?? 1),
    })),
    stops: listOf(at(fulfillment, 'stops')),
    customer: at(fulfillment, 'customer'),
    billing: at(order, 'billing'),
  }
}

function chargesFor(seller: Seller, { item: id, count }: Line, stops: Json[]): Record<string, number> {
  const item = seller.items.find((known) => known.id === id)
  if (!item) throw new Declined('30004', `${seller.name} has no item "${id}"`)
  if (!Number.isInteger(count) || count < 1) throw new Declined('30000', 'a quantity is a whole number from 1')
  const stock = item.stock ?? (item.perKm ? 1 : DEFAULT_STOCK)
  if (count > stock) throw new Declined('40002', `${item.name} is out of stock: ${stock} available`)
  return item.perKm ? fareOf(item, stops) : { [`${count} × ${item.name}`]: count * item.price }
}

export function quoteOf(seller: Seller, basket: Basket, surcharge: number): Quote {
  const ids = new Set(basket.lines.map(({ item }) => item))
  if (ids.size === 0 || ids.size < basket.lines.length) throw new Declined('30000', 'an order lists each item once')
  if (seller.domain === 'mobility' && ids.size > 1) throw new Declined('30000', 'a ride has one vehicle')
  const lines = {
    ...Object.fromEntries(basket.lines.flatMap((line) => Object.entries(chargesFor(seller, line, basket.stops)))),
    ...(seller.delivery !== undefined && { Delivery: seller.delivery }),
    ...(surcharge !== 0 && { Surcharge: surcharge }),
  }
  const breakup = Object.entries(lines).map(([title, amount]) => ({ title, price: rupees(amount) }))
  return { price: rupees(total(lines)), breakup }
}

export const progressOf = ({ domain }: Seller, { status, stage }: Placed): string =>
  status === 'CANCELLED' ? 'CANCELLED' : (STAGES[domain][stage] ?? '')

/** An order on the wire. */
export function orderOf(seller: Seller, basket: Basket, quote: Quote, placed?: Placed): JsonObject {
  const hasDriver = placed && seller.domain === 'mobility'
  const nameOf = (item = '') => seller.items.find(({ id }) => id === item)?.name ?? item
  const authorization = { type: 'OTP', token: String(1000 + (Number.parseInt(placed?.id.slice(-4) ?? '0', 16) % 9000)) }
  const fulfillment = defined({
    id: 'f1',
    stops: basket.stops.map((stop, index) =>
      defined({
        type: at(stop, 'type'),
        location: at(stop, 'location'),
        authorization: hasDriver && index === 0 ? authorization : undefined,
      }),
    ),
    customer: basket.customer,
    state: placed && { descriptor: { code: progressOf(seller, placed) } },
    agent: hasDriver ? { person: { name: 'Sandbox Driver' }, contact: { phone: '+910000000001' } } : undefined,
    vehicle: hasDriver ? { model: nameOf(basket.lines[0]?.item), registration: 'KA00SB0001' } : undefined,
  })
  const params = { amount: quote.price.value, currency: quote.price.currency }
  return defined({
    id: placed?.id,
    status: placed?.status,
    provider: { id: seller.id, descriptor: { name: seller.name } },
    items: basket.lines.map(({ item, count }) => ({
      id: item,
      descriptor: { name: nameOf(item) },
      quantity: { selected: { count } },
    })),
    fulfillments: [fulfillment],
    billing: basket.billing,
    quote,
    payments: [{ id: 'p1', type: 'ON-FULFILLMENT', collected_by: 'BPP', status: 'NOT-PAID', params }],
  })
}
