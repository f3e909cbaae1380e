import type { Json, JsonObject } from '../../src/base/json.ts'
import { at, defined, listOf } from '../../src/commerce/beckn/lenient.ts'
import type { Asked, Mode } from '../mode.ts'
import { distanceKm } from '../places.ts'
import type { Seller } from '../sellers.ts'
import {
  type Books,
  type Charge,
  CONTACT,
  cancelled,
  chargesOf,
  checkPrice,
  checkProvider,
  Declined,
  findOrder,
  itemOf,
  type Line,
  newOrder,
  type Placed,
  type Quote,
  rupees,
  total,
} from '../shop.ts'
import { pick } from './rules.ts'
import { catalogOf, group, RANGE_KM, SHOP, stockCounts } from './store-catalog.ts'

/** The order's state at each stage, and its fulfillment's. */
const STATES = [
  ['Created', 'Pending'],
  ['Accepted', 'Pending'],
  ['In-progress', 'Packed'],
  ['In-progress', 'Agent-assigned'],
  ['In-progress', 'Order-picked-up'],
  ['In-progress', 'Out-for-delivery'],
  ['Completed', 'Order-delivered'],
] as const
export const STORE_STAGES: string[] = STATES.map(([, progress]) => progress)
const PICKED_UP = STORE_STAGES.indexOf('Order-picked-up')

// Its id is not the one in the catalog, as with real stores.
const DELIVERY = {
  id: 'delivery',
  type: 'Delivery',
  tracking: true,
  '@ondc/org/provider_name': 'Sandbox Couriers',
  '@ondc/org/TAT': 'PT60M',
}
const TERMS = group('bpp_terms', { tax_number: '29BBBBB0000B1Z5', provider_tax_number: 'BBBBB0000B', np_type: 'ISN' })
const TITLE_TYPES: Partial<Record<Charge['kind'], string>> = { item: 'item', delivery: 'delivery' }

const providerOf = ({ id }: Seller) => ({ id, locations: [{ id: SHOP.id }] })
const itemsOf = (lines: Line[], fulfillment_id = DELIVERY.id) =>
  lines.map(({ item, count }) => ({ id: item, fulfillment_id, quantity: { count } }))

export function storeReply(seller: Seller, asked: Asked, books: Books): JsonObject | undefined {
  const { action, message, now } = asked
  const find = () => findOrder(seller, books, at(message, 'order_id'), '30018')
  switch (action) {
    case 'search':
      return { catalog: catalogOf(seller, now) }
    case 'select':
    case 'init':
    case 'confirm':
      return { order: draftOrPlace(seller, asked, books) }
    case 'track': {
      const order = find()
      if (order.stage < PICKED_UP) throw new Declined('40005', 'the order can be tracked once it is picked up')
      const location = { gps: SHOP.gps, time: { timestamp: now }, updated_at: now }
      const tags = [
        group('order', { id: order.id }),
        group('config', { attr: 'tracking.location.gps', type: 'live_poll' }),
      ]
      return {
        tracking: { id: DELIVERY.id, status: order.status === 'ACTIVE' ? 'active' : 'inactive', location, tags },
      }
    }
    case 'cancel': {
      const order = find()
      if (order.status === 'CANCELLED') return { order: orderOf(seller, order) }
      const cancellation = { reason: String(at(message, 'cancellation_reason_id')), at: now }
      return { order: orderOf(seller, books.save({ ...cancelled(order), cancellation })) }
    }
    default:
      return { order: orderOf(seller, find()) }
  }
}

export const storeNews: Mode['news'] = (seller, order) => ({
  action: 'status',
  message: { order: orderOf(seller, order) },
})

function draftOrPlace(seller: Seller, asked: Asked, books: Books): JsonObject {
  const sent = at(asked.message, 'order')
  const end = pick(sent, 'fulfillments.0.end') ?? {}
  checkProvider(seller, sent)
  if (pick(sent, 'provider.locations.0.id') !== SHOP.id) throw new Declined('30002', 'no such location')
  if (distanceKm(SHOP.gps, String(pick(end, 'location.gps'))) > RANGE_KM)
    throw new Declined('30010', `${seller.name} delivers within ${RANGE_KM} km`)
  const lines = listOf(at(sent, 'items')).map((item) => ({
    item: String(at(item, 'id')),
    count: Number(pick(item, 'quantity.count')),
  }))
  const basket = { lines, stops: [end], billing: at(sent, 'billing') }
  const quote = quoteOf(seller, chargesOf(seller, basket, books.surcharge), asked.action === 'select')
  const provider = providerOf(seller)

  if (asked.action === 'select') {
    const offered = {
      ...DELIVERY,
      '@ondc/org/category': 'Immediate Delivery',
      state: { descriptor: { code: 'Serviceable' } },
    }
    // The quantities are in the quote alone.
    return { provider, items: itemsOf(lines).map(({ quantity, ...item }) => item), fulfillments: [offered], quote }
  }
  if (asked.action === 'init') {
    const { id, type, tracking } = DELIVERY
    // Like a real store's, it names the store's own account and no way of paying.
    const payment = {
      ...(pick(books.earlier.search?.message, 'intent.payment') as JsonObject),
      '@ondc/org/settlement_details': [
        {
          settlement_counterparty: 'seller-app',
          settlement_phase: 'sale-amount',
          settlement_type: 'upi',
          upi_address: 'store@sandbox',
        },
      ],
    }
    return defined({
      provider,
      items: itemsOf(lines),
      billing: basket.billing,
      fulfillments: [{ id, type, tracking, end }],
      quote,
      payment,
      tags: [TERMS],
    })
  }
  // The buyer names the order, so a repeated confirm places no second one.
  const id = String(at(sent, 'id'))
  const placed = books.find(id)
  if (placed?.transaction === asked.context.transaction_id && placed?.seller === seller.id)
    return orderOf(seller, placed)
  if (placed) throw new Declined('31002', 'another order has this id')
  checkPrice(quote, pick(sent, 'payment.params.amount'))
  return orderOf(seller, books.save({ ...newOrder(seller, asked, basket, quote), id }))
}

function quoteOf(seller: Seller, charges: Charge[], showsStock = false): Quote {
  const breakup = charges.map(({ kind, title, amount, line }) => {
    const item = line && itemOf(seller, line.item)
    return defined({
      '@ondc/org/item_id': item?.id ?? DELIVERY.id,
      '@ondc/org/title_type': TITLE_TYPES[kind] ?? 'misc',
      '@ondc/org/item_quantity': line && { count: line.count },
      title: item?.name ?? (kind === 'delivery' ? 'Delivery charges' : title),
      price: rupees(amount),
      item: item && defined({ price: rupees(item.price), quantity: showsStock ? stockCounts(item) : undefined }),
    })
  })
  return { price: rupees(total(charges)), breakup, ttl: 'PT15M' }
}

function deliveryOf(seller: Seller, { stage, times = [], basket }: Placed): JsonObject {
  const after = (minutes: number) => new Date(Date.parse(times[0] ?? '') + minutes * 60_000).toISOString()
  const timeOf = (from: number, to: number, timestamp?: string) =>
    defined({ range: { start: after(from), end: after(to) }, timestamp })
  const { street, ...address } = SHOP.address
  const location = { ...SHOP, address, descriptor: { name: seller.name } }
  return defined({
    ...DELIVERY,
    '@ondc/org/state_updated_at': times.at(-1),
    state: { descriptor: { code: STORE_STAGES[stage] ?? '' } },
    start: { location, contact: CONTACT, time: timeOf(0, 15, times[PICKED_UP]) },
    end: { ...(basket.stops[0] as JsonObject), time: timeOf(15, 60, times[STATES.length - 1]) },
    agent: stage >= PICKED_UP - 1 ? { name: 'Sandbox Courier', phone: CONTACT.phone } : undefined,
    tags: [group('routing', { type: 'P2P' })],
  })
}

function orderOf(seller: Seller, order: Placed): JsonObject {
  const { id, stage, basket, sent, times = [] } = order
  const updated_at = times.at(-1)
  const paid = order.status === 'COMPLETE' && updated_at && { status: 'PAID', time: { timestamp: updated_at } }
  const buyerTerms = listOf(at(sent, 'tags')).filter((tag) => at(tag, 'code') === 'bap_terms')
  return defined({
    id,
    state: STATES[stage]?.[0],
    provider: providerOf(seller),
    items: itemsOf(basket.lines),
    billing: basket.billing,
    fulfillments: [deliveryOf(seller, order)],
    quote: order.quote,
    payment: { ...(at(sent, 'payment') as JsonObject), ...paid },
    documents: stage >= PICKED_UP ? [{ url: `https://sandbox.invalid/invoice/${id}`, label: 'Invoice' }] : undefined,
    tags: [TERMS, ...buyerTerms],
    created_at: at(sent, 'created_at'),
    updated_at,
    ...cancellationOf(seller, order),
  })
}

/** A cancelled order lists each item twice: with none to deliver, and with all in a fulfillment of type Cancel. */
function cancellationOf(seller: Seller, order: Placed): Record<string, Json | undefined> {
  if (!order.cancellation) return {}
  const { basket, cancellation, context, quote, stage, times = [] } = order
  const state = { descriptor: { code: 'Cancelled' } }
  const buyer = String(context.bap_id)
  const none = basket.lines.map((line) => ({ ...line, count: 0 }))
  const why = [
    group('cancel_request', { reason_id: cancellation.reason, initiated_by: buyer }),
    group('precancel_state', { fulfillment_state: STORE_STAGES[stage] ?? '', updated_at: times.at(-1) ?? '' }),
  ]
  const refunds = quote.breakup.map((line) =>
    group('quote_trail', {
      type: String(at(line, '@ondc/org/title_type')),
      id: String(at(line, '@ondc/org/item_id')),
      currency: 'INR',
      value: `-${pick(line, 'price.value')}`,
    }),
  )
  return {
    state: 'Cancelled',
    cancellation: { cancelled_by: buyer, reason: { id: cancellation.reason } },
    items: [...itemsOf(none), ...itemsOf(basket.lines, 'cancel')],
    fulfillments: [
      { ...deliveryOf(seller, order), state, tags: why },
      { id: 'cancel', type: 'Cancel', state, tags: refunds },
    ],
    quote: quoteOf(
      seller,
      none.map((line) => ({ kind: 'item', title: '', amount: 0, line })),
    ),
    updated_at: cancellation.at,
    tags: undefined,
  }
}
