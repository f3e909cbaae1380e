import type { Untyped } from './client.ts'

// Requests that ONDC accepts, written by hand so that the sandbox is tested apart from Rondo's dialect.
// Each takes the orders in the seller's answers so far, by action, and the request's timestamp.

type Requests = Record<string, (heard: Untyped, now: string) => Untyped>

const TERMS_URL = 'https://buyer.example/terms'
const list = (values: object, name: (code: string) => object) =>
  Object.entries(values).map(([code, value]) => ({ ...name(code), value }))
const rideTag = (code: string, values: object) => ({
  descriptor: { code },
  list: list(values, (code) => ({ descriptor: { code } })),
})
const storeTag = (code: string, values: object) => ({ code, list: list(values, (code) => ({ code })) })

const stops = [
  { type: 'START', location: { gps: '12.975600,77.606600' } },
  { type: 'END', location: { gps: '12.935200,77.624500' } },
]
const paymentTags = (terms = {}) => [
  rideTag('BUYER_FINDER_FEES', { BUYER_FINDER_FEES_PERCENTAGE: '0' }),
  rideTag('SETTLEMENT_TERMS', { DELAY_INTEREST: '0', STATIC_TERMS: TERMS_URL, ...terms }),
]
const chosen = { provider: { id: 'garden-cabs.sandbox' }, items: [{ id: 'mini' }] }

function ride({ fulfillments: [{ id, vehicle }], payments }: Untyped) {
  const customer = { person: { name: 'Asha Rao' }, contact: { phone: '9999900000' } }
  const payment = {
    id: payments?.[0].id,
    collected_by: 'BPP',
    type: 'ON-FULFILLMENT',
    status: 'NOT-PAID',
    params: { bank_code: '', bank_account_number: '', virtual_payment_address: 'buyer@bank' },
    tags: paymentTags({
      SETTLEMENT_WINDOW: 'PT60M',
      SETTLEMENT_BASIS: 'DELIVERY',
      SETTLEMENT_TYPE: 'UPI',
      SETTLEMENT_AMOUNT: '0',
      MANDATORY_ARBITRATION: 'true',
      COURT_JURISDICTION: 'New Delhi',
    }),
  }
  return {
    order: {
      ...chosen,
      billing: { name: 'Asha Rao' },
      fulfillments: [{ id, vehicle, stops, customer }],
      payments: [payment],
    },
  }
}

export const RIDE: Requests = {
  search: () => ({ intent: { fulfillment: { stops }, payment: { collected_by: 'BPP', tags: paymentTags() } } }),
  select: () => ({ order: chosen }),
  init: ({ select }) => ride(select),
  confirm: ({ init }) => ride(init),
  cancel: ({ confirm, cancel }) => ({
    order_id: confirm.id,
    cancellation_reason_id: '005',
    descriptor: { code: cancel ? 'CONFIRM_CANCEL' : 'SOFT_CANCEL' },
  }),
}

const fee = { '@ondc/org/buyer_app_finder_fee_type': 'percent', '@ondc/org/buyer_app_finder_fee_amount': '0' }
const provider = { id: 'dominos.sandbox', locations: [{ id: 'shop' }] }
const items = (more: object) => [
  { id: 'margherita', quantity: { count: 2 }, ...more },
  { id: 'garlic-bread', quantity: { count: 1 }, ...more },
]
const gps = '12.935200,77.624500'
const address = {
  name: 'Asha Rao',
  building: '12 Palm Court',
  locality: 'Koramangala',
  city: 'Bengaluru',
  state: 'Karnataka',
  country: 'IND',
  area_code: '560034',
}

function meal({ fulfillments: [{ id }] }: Untyped, billedAt: string, delivery = {}, person?: object) {
  const end = { location: { gps, address }, contact: { phone: '9999900000' }, person }
  return {
    provider,
    items: items({ fulfillment_id: id }),
    billing: { name: 'Asha Rao', phone: '9999900000', address, created_at: billedAt, updated_at: billedAt },
    fulfillments: [{ id, type: 'Delivery', end, ...delivery }],
    payment: { type: 'ON-FULFILLMENT' },
  }
}

export const MEAL: Requests = {
  search: () => {
    const terms = { static_terms: TERMS_URL, static_terms_new: TERMS_URL, effective_date: '2124-01-01T00:00:00.000Z' }
    return { intent: { payment: fee, item: { descriptor: { name: 'pizza' } }, tags: [storeTag('bap_terms', terms)] } }
  },
  select: () => ({
    order: {
      provider,
      items: items({ location_id: 'shop' }),
      fulfillments: [{ end: { location: { gps, address: { area_code: '560034' } } } }],
    },
  }),
  init: ({ select }, now) => ({ order: meal(select, now) }),
  confirm: ({ select, init, confirm }, now) => ({
    order: {
      ...meal(select, init.billing.created_at, { tracking: true }, { name: 'Asha Rao' }),
      id: confirm?.id ?? crypto.randomUUID(),
      state: 'Created',
      created_at: now,
      updated_at: now,
      quote: init.quote,
      payment: {
        ...fee,
        type: 'ON-FULFILLMENT',
        status: 'NOT-PAID',
        collected_by: 'BPP',
        params: { amount: init.quote.price.value, currency: 'INR' },
        '@ondc/org/settlement_details': [
          {
            settlement_counterparty: 'buyer-app',
            settlement_phase: 'sale-amount',
            settlement_type: 'upi',
            upi_address: 'buyer@bank',
          },
        ],
      },
      tags: [...init.tags, storeTag('bap_terms', { tax_number: '29AAAAA0000A1Z5' })],
    },
  }),
  cancel: ({ confirm }) => ({ order_id: confirm.id, cancellation_reason_id: '053' }),
}
