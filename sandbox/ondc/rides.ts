import type { Json, JsonObject } from '../../src/base/json.ts'
import { at, defined, listOf } from '../../src/commerce/beckn/lenient.ts'
import type { Asked, Mode } from '../mode.ts'
import type { Item, Seller } from '../sellers.ts'
import {
  type Basket,
  type Books,
  CONTACT,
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
} from '../shop.ts'
import { pick } from './rules.ts'

export const RIDE_STAGES = ['RIDE_ASSIGNED', 'RIDE_ENROUTE_PICKUP', 'RIDE_ARRIVED_PICKUP', 'RIDE_STARTED', 'RIDE_ENDED']
/** In rupees, at each stage but the last. */
const CANCELLATION_FEES = [0, 30, 50, 50]
const DEPOT = { id: 'depot', gps: '12.971600,77.594600' }

const group = (code: string, values: Record<string, string>, name?: string) => ({
  descriptor: defined({ code, name }),
  list: Object.entries(values).map(([code, value]) => ({ descriptor: { code }, value })),
})

const TERMS = {
  DELAY_INTEREST: '0',
  STATIC_TERMS: 'https://sandbox.invalid/terms',
  SETTLEMENT_WINDOW: 'PT60M',
  SETTLEMENT_TYPE: 'UPI',
  SETTLEMENT_BASIS: 'DELIVERY',
  MANDATORY_ARBITRATION: 'true',
  COURT_JURISDICTION: 'Bengaluru',
}

export function rideReply(seller: Seller, asked: Asked, books: Books): JsonObject | undefined {
  const { action, message } = asked
  const sent = at(message, 'order')
  const searched = action === 'search' ? message : books.earlier.search?.message
  const stops = listOf(pick(searched, 'intent.fulfillment.stops')).toSorted((stop) =>
    at(stop, 'type') === 'START' ? -1 : 1,
  )
  const byTransaction = at(message, 'ref_id') === asked.context.transaction_id
  const find = () =>
    findOrder(
      seller,
      books,
      byTransaction ? pick(books.earlier.confirm?.reply, 'order.id') : at(message, 'order_id'),
      '30018',
    )

  switch (action) {
    case 'search':
      return { catalog: catalogOf(seller, stops, message) }
    case 'select':
    case 'init':
    case 'confirm': {
      checkProvider(seller, sent)
      const lines = [{ item: String(pick(sent, 'items.0.id')), count: 1 }]
      const basket = { lines, stops, customer: pick(sent, 'fulfillments.0.customer'), billing: at(sent, 'billing') }
      const charges = chargesOf(seller, basket, books.surcharge)
      const distance = total(charges.filter(({ kind }) => kind === 'distance'))
      const quote = quoteOf({ BASE_FARE: total(charges) - distance, DISTANCE_FARE: distance })
      if (action !== 'confirm') return { order: orderOf(seller, basket, quote, action === 'init' ? sent : undefined) }
      // A ride's confirm names no price, so it stands for the one in on_init.
      checkPrice(quote, pick(books.earlier.init?.reply, 'order.quote.price.value'))
      return shown(seller, books.save(newOrder(seller, asked, basket, quote)))
    }
    case 'track': {
      const order = find()
      const location = { gps: pick(order.basket.stops, '0.location.gps') ?? DEPOT.gps, updated_at: asked.now }
      return { tracking: { status: order.status === 'ACTIVE' ? 'active' : 'inactive', location } }
    }
    case 'cancel': {
      const order = find()
      if (order.status === 'CANCELLED') return shown(seller, order)
      const fee = CANCELLATION_FEES[order.stage] ?? 0
      const ended = {
        ...cancelled(order),
        quote: quoteOf({ BASE_FARE: 0, DISTANCE_FARE: 0, CANCELLATION_CHARGES: fee }),
      }
      if (at(message, 'descriptor', 'code') === 'SOFT_CANCEL')
        return { order: { ...shown(seller, order).order, status: 'SOFT_CANCEL', quote: ended.quote } }
      if (!books.earlier.cancel) throw new Declined('50001', 'CONFIRM_CANCEL must follow SOFT_CANCEL')
      return shown(seller, books.save(ended))
    }
    default:
      return shown(seller, find())
  }
}

/** The end of a ride comes as an update. */
export const rideNews: Mode['news'] = (seller, order) => ({
  action: order.status === 'COMPLETE' ? 'update' : 'status',
  message: shown(seller, order),
})

function quoteOf(amounts: Record<string, number>): Quote {
  const charges = Object.entries(amounts).map(([title, amount]) => ({ title, amount }))
  const breakup = charges.map(({ title, amount }) => ({ title, price: rupees(amount) }))
  return { price: rupees(total(charges)), breakup, ttl: 'PT5M' }
}

const offerOf = (item: Item, stops: Json[]) => ({
  id: item.id,
  descriptor: { code: 'RIDE', name: item.name },
  price: rupees(total(fareOf(item, stops))),
  fulfillment_ids: [`trip-${item.id}`],
  location_ids: [DEPOT.id],
})

const tripOf = ({ id }: Item, stops: Json[]) => ({
  id: `trip-${id}`,
  type: 'DELIVERY',
  vehicle: { category: id === 'auto' ? 'AUTO_RICKSHAW' : 'CAB', variant: id.toUpperCase() },
  stops: stops.map((stop) =>
    defined({
      type: at(stop, 'type'),
      location: at(stop, 'location'),
      instructions: { short_desc: 'At the kerb', long_desc: 'At the kerb, by the main gate' },
    }),
  ),
})

function catalogOf(seller: Seller, stops: Json[], search: Json | undefined): JsonObject {
  const descriptor = { name: seller.name }
  const fee = listOf(pick(search, 'intent.payment.tags')).filter(
    (tag) => pick(tag, 'descriptor.code') === 'BUYER_FINDER_FEES',
  )
  const provider = {
    id: seller.id,
    descriptor,
    locations: [DEPOT],
    items: seller.items.map((item) => offerOf(item, stops)),
    fulfillments: seller.items.map((item) => tripOf(item, stops)),
    payments: [{ collected_by: 'BPP', tags: [...fee, group('SETTLEMENT_TERMS', TERMS)] }],
  }
  return { descriptor, providers: [provider] }
}

const fareTags = ({ price, perKm }: Item) => [
  group('FARE_POLICY', {
    MIN_FARE: String(price),
    MIN_FARE_DISTANCE_KM: '0',
    PER_KM_CHARGE: String(perKm),
    PICKUP_CHARGE: '0',
    WAITING_CHARGE_PER_MIN: '0',
    NIGHT_CHARGE_MULTIPLIER: '1',
    NIGHT_SHIFT_START_TIME: '22:00:00',
    NIGHT_SHIFT_END_TIME: '05:00:00',
  }),
  group('INFO', { DISTANCE_TO_NEAREST_DRIVER_METER: '600', ETA_TO_NEAREST_DRIVER_MIN: '3' }, 'General Information'),
]

/** `sent` is the order of the init or confirm, whose payment the seller accepts. */
function orderOf(seller: Seller, basket: Basket, quote: Quote, sent?: Json, placed?: Placed): JsonObject {
  const item = itemOf(seller, basket.lines[0]?.item)
  const trip = tripOf(item, basket.stops)
  const route = group('ROUTE_INFO', { ENCODED_POLYLINE: '', WAYPOINTS: '[]' })
  const payment = pick(sent, 'payments.0') as JsonObject | undefined
  const terms = CANCELLATION_FEES.map((fee, stage) => ({
    fulfillment_state: { descriptor: { code: RIDE_STAGES[stage] ?? '' } },
    cancellation_fee: { amount: rupees(fee) },
  }))
  return defined({
    id: placed?.id,
    status: placed?.status,
    provider: { id: seller.id, descriptor: { name: seller.name } },
    items: [{ ...offerOf(item, basket.stops), tags: fareTags(item) }],
    fulfillments: [
      defined({ ...trip, tags: [route], customer: basket.customer, ...(placed && underWay(trip, item, placed)) }),
    ],
    billing: basket.billing,
    quote,
    payments: payment && [{ ...payment, id: 'fare', status: placed?.status === 'COMPLETE' ? 'PAID' : 'NOT-PAID' }],
    cancellation_terms: payment && terms,
  })
}

/** What a placed ride adds to its fulfillment. */
function underWay({ stops, vehicle }: ReturnType<typeof tripOf>, item: Item, placed: Placed): JsonObject {
  if (placed.status === 'CANCELLED') return { state: { descriptor: { code: 'RIDE_CANCELLED' } } }
  const valid_to = new Date(Date.parse(placed.times?.[0] ?? '') + 3_600_000).toISOString()
  const status = placed.stage < RIDE_STAGES.indexOf('RIDE_STARTED') ? 'UNCLAIMED' : 'CLAIMED'
  const authorization = { type: 'OTP', token: otpOf(placed), status, valid_to }
  return {
    state: { descriptor: { code: RIDE_STAGES[placed.stage] ?? '' } },
    stops: stops.map((stop) => (stop.type === 'START' ? { ...stop, authorization } : stop)),
    agent: { person: { name: 'Sandbox Driver' }, contact: { phone: CONTACT.phone } },
    vehicle: { ...vehicle, make: 'Sandbox', model: item.name, registration: 'KA00SB0001' },
  }
}

const shown = (seller: Seller, order: Placed) => ({
  order: orderOf(seller, order.basket, order.quote, order.sent, order),
})
