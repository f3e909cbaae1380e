import * as z from 'zod'
import { absent, amount, asIn, contextOf, gps, moment, one, phone, type Rules, tags, text } from './rules.ts'

const FEE = '@ondc/org/buyer_app_finder_fee_amount'
const fee = {
  '@ondc/org/buyer_app_finder_fee_type': z.literal('percent'),
  [FEE]: z.string().regex(/^\d+(\.\d{1,2})?$/),
}

const areaCode = z.string().regex(/^\d{6}$/, 'expected six digits')
const taxNumber = z.string().regex(/^\d{2}[A-Z]{5}\d{4}[A-Z][1-9A-Z]Z[\dA-Z]$/, 'expected a GSTIN')
const orderId = z.union(
  [z.guid(), z.string().regex(/^[a-z\d-]{1,32}$/i)],
  'expected a UUID, or up to 32 letters, digits and hyphens',
)
const money = z.object({ currency: z.literal('INR'), value: z.string().regex(/^-?\d+(\.\d{1,2})?$/) })
const quantity = z.object({ count: z.int().min(1) })
const provider = z.object({ id: text, locations: one(z.object({ id: text })) })
const area = z.object({ location: z.object({ gps, address: z.object({ area_code: areaCode }) }) })

const line = z.string().min(4)
const address = z
  .object({ name: line, building: line, locality: line, city: text, state: text, country: text, area_code: areaCode })
  .refine(
    ({ name, building, locality }) => new Set([name, building, locality]).size === 3,
    'name, building and locality must differ',
  )
  .refine(
    ({ name, building, locality }) => (name + building + locality).length < 190,
    'name, building and locality must be under 190 characters in all',
  )

const end = z.object({ location: z.object({ gps, address }), contact: z.object({ phone }) })
const delivery = z.object({ id: text, type: z.literal('Delivery'), end })

const drafted = z.object({
  provider,
  items: z.array(z.object({ id: text, fulfillment_id: text, quantity })).min(1),
  billing: z.object({
    name: text,
    phone,
    email: z.email().optional(),
    address,
    created_at: moment,
    updated_at: moment,
  }),
  fulfillments: one(delivery),
  payment: z.object({ type: z.literal('ON-FULFILLMENT') }),
})

const confirmed = drafted.extend({
  id: orderId,
  state: z.literal('Created'),
  created_at: moment,
  updated_at: moment,
  fulfillments: one(delivery.extend({ tracking: z.boolean(), end: end.extend({ person: z.object({ name: text }) }) })),
  quote: z.object({
    price: money,
    ttl: text,
    breakup: z.array(z.object({ title: text, price: money, item: z.object({ quantity: absent }).optional() })),
  }),
  payment: z.object({
    ...fee,
    type: z.literal('ON-FULFILLMENT'),
    status: z.literal('NOT-PAID'),
    collected_by: z.literal('BPP'),
    params: z.object({ amount, currency: z.literal('INR') }),
    '@ondc/org/settlement_details': one(
      z.object({
        settlement_counterparty: z.literal('buyer-app'),
        settlement_phase: z.literal('sale-amount'),
        settlement_type: z.literal('upi'),
        upi_address: text,
      }),
    ),
  }),
  tags: tags(
    'code',
    z.object({
      bpp_terms: z.object({ tax_number: taxNumber }),
      bap_terms: z.object({ tax_number: taxNumber, static_terms: absent }),
    }),
  ),
})

const terms = z.object({
  static_terms: z.url(),
  static_terms_new: z.url(),
  effective_date: moment.refine((date) => Date.parse(date) > Date.now(), 'must be in the future'),
})

const AS_SELECTED = [
  ...asIn('select.message', 'provider.id', 'provider.locations.id', 'items'),
  ...asIn('select.message', 'fulfillments.end.location.gps', 'fulfillments.end.location.address.area_code'),
  ...asIn('select.reply', 'items.fulfillment_id', 'fulfillments.id'),
]

/** What retail 1.2.5 asks of a buyer app that orders goods or food with cash on delivery. */
export const STORE_RULES: Rules = {
  context: contextOf({
    core_version: z.literal('1.2.5'),
    country: z.literal('IND'),
    city: text,
    version: absent,
    location: absent,
  }),
  actions: {
    search: {
      message: z.object({
        intent: z.object({
          payment: z.object(fee),
          tags: tags('code', z.object({ bap_terms: terms })),
          item: z.object({ descriptor: z.object({ name: text }) }).optional(),
          fulfillment: z.object({ type: z.literal('Delivery'), end: area.optional() }).optional(),
        }),
      }),
    },
    select: {
      message: z.object({
        order: z.object({
          provider,
          items: z.array(z.object({ id: text, location_id: text, quantity })).min(1),
          fulfillments: one(z.object({ end: area })),
        }),
      }),
    },
    init: { message: z.object({ order: drafted }), after: 'select', same: AS_SELECTED },
    confirm: {
      message: z.object({ order: confirmed }),
      after: 'init',
      same: [
        ...AS_SELECTED,
        ...asIn('select.reply', 'fulfillments.tracking'),
        ...asIn('init.message', 'billing', 'fulfillments.end.location'),
        ...asIn('init.reply', 'quote'),
        ['message.order.created_at', 'context.timestamp'],
        ['message.order.updated_at', 'context.timestamp'],
        [`message.order.payment.${FEE}`, `search.message.intent.payment.${FEE}`],
      ],
    },
    status: { message: z.object({ order_id: orderId }) },
    track: { message: z.object({ order_id: orderId }) },
    cancel: {
      message: z.object({ order_id: orderId, cancellation_reason_id: z.enum(['010', '051', '052', '053', '999']) }),
    },
  },
}
