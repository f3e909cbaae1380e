import type { Json, JsonObject } from '../src/base/json.ts'
import { at, defined, listOf, textOf } from '../src/commerce/beckn/lenient.ts'
import type { Asked, Mode } from './mode.ts'
import { wordsOf } from './places.ts'
import type { Seller } from './sellers.ts'
import {
  type Basket,
  type Books,
  cancelled,
  chargesOf,
  checkPrice,
  checkProvider,
  Declined,
  fareOf,
  findOrder,
  itemOf,
  newOrder,
  otpOf,
  type Placed,
  type Quote,
  rupees,
  total,
} from './shop.ts'

/** Beckn core 1.1. */
export const core: Mode = {
  domains: { mobility: 'mobility', retail: 'retail', food: 'food' },
  stages: {
    mobility: ['DRIVER_ASSIGNED', 'DRIVER_EN_ROUTE', 'DRIVER_AT_PICKUP', 'RIDE_STARTED', 'RIDE_ENDED'],
    retail: ['ORDER_ACCEPTED', 'PACKED', 'SHIPPED', 'OUT_FOR_DELIVERY', 'DELIVERED'],
    food: ['ORDER_ACCEPTED', 'PREPARING', 'READY', 'OUT_FOR_DELIVERY', 'DELIVERED'],
  },
  reply,
  news: (seller, order) => ({ action: 'status', message: shown(seller, order) }),
}

const shown = (seller: Seller, order: Placed) => ({ order: orderOf(seller, order.basket, order.quote, order) })

function reply(seller: Seller, asked: Asked, books: Books): JsonObject | undefined {
  const { action, context, message } = asked
  const sent = at(message, 'order')
  const find = (id: Json | undefined) => findOrder(seller, books, id)
  const save = (order: Placed) => shown(seller, books.save(order))

  switch (action) {
    case 'search': {
      const catalog = catalogOf(seller, at(message, 'intent'))
      return catalog && { catalog }
    }
    case 'select':
    case 'init':
    case 'confirm': {
      checkProvider(seller, sent)
      const basket = basketOf(sent)
      const quote = quoteOf(seller, basket, books.surcharge)
      if (action !== 'select' && !at(basket.billing, 'phone')) throw new Declined('30000', 'billing needs a phone')
      if (action !== 'confirm') return { order: orderOf(seller, basket, quote) }
      checkPrice(quote, at(listOf(at(sent, 'payments'))[0], 'params', 'amount'))
      return save(newOrder(seller, asked, basket, quote))
    }
    case 'status':
      return shown(seller, find(at(message, 'order_id')))
    case 'track': {
      const order = find(at(message, 'order_id'))
      const status = order.status === 'ACTIVE' ? 'active' : 'inactive'
      const location = { descriptor: { name: progressOf(seller, order) } }
      return { tracking: { id: order.id, url: `https://sandbox.invalid/track/${order.id}`, status, location } }
    }
    case 'update': {
      const order = find(at(sent, 'id'))
      if (order.status !== 'ACTIVE') throw new Declined('50002', `the order is ${order.status.toLowerCase()}`)
      const { stops, customer = order.basket.customer, billing = order.basket.billing } = basketOf(sent)
      const basket = { ...order.basket, customer, billing, ...(stops.length > 0 && { stops }) }
      return save({
        ...order,
        basket,
        quote: stops.length > 0 ? quoteOf(seller, basket, books.surcharge) : order.quote,
      })
    }
    case 'cancel':
      return save(cancelled(find(at(message, 'order_id'))))
    case 'rating': {
      const [rating] = listOf(at(message, 'ratings'))
      if (at(rating, 'rating_category') === 'Order')
        books.save({ ...find(at(rating, 'id')), rating: at(rating, 'value') })
      return { feedback_form: { form: { url: 'https://sandbox.invalid/feedback' }, required: false } }
    }
    case 'support': {
      const ref_id = at(message, 'support', 'ref_id') ?? String(context.transaction_id)
      return { support: { ref_id, phone: '+910000000000', email: 'support@sandbox.invalid' } }
    }
  }
}

/** Commas separate several names, of which one must match. */
function mentions(text: string, asked: Json | undefined) {
  const singular = (words: string) => wordsOf(words).map((word) => word.replace(/s$/, ''))
  const known = singular(`${text} a an the some of new`)
  const names = (textOf(at(asked, 'descriptor', 'name'), 2000) ?? '').split(',').map(singular)
  const wanted = names.filter((words) => words.length > 0)
  return wanted.length === 0 || wanted.some((words) => words.every((word) => known.includes(word)))
}

/** Undefined if the seller has nothing to offer, and so stays silent. */
function catalogOf(seller: Seller, intent: Json | undefined): JsonObject | undefined {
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

function basketOf(order: Json | undefined): Basket {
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

function quoteOf(seller: Seller, basket: Basket, surcharge: number): Quote {
  const charges = chargesOf(seller, basket, surcharge)
  return {
    price: rupees(total(charges)),
    breakup: charges.map(({ title, amount }) => ({ title, price: rupees(amount) })),
  }
}

const progressOf = ({ domain }: Seller, { status, stage }: Placed): string =>
  status === 'CANCELLED' ? 'CANCELLED' : (core.stages[domain][stage] ?? '')

/** An order on the wire. */
function orderOf(seller: Seller, basket: Basket, quote: Quote, placed?: Placed): JsonObject {
  const hasDriver = placed && seller.domain === 'mobility'
  const nameOf = (item?: string) => itemOf(seller, item).name
  const fulfillment = defined({
    id: 'f1',
    stops: basket.stops.map((stop, index) =>
      defined({
        type: at(stop, 'type'),
        location: at(stop, 'location'),
        authorization: hasDriver && index === 0 ? { type: 'OTP', token: otpOf(placed) } : undefined,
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
