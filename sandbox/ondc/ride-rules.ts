import * as z from 'zod'
import { absent, amount, asIn, contextOf, gps, one, phone, type Rules, tags, text } from './rules.ts'

const anyCase = (...words: string[]) => z.string().toUpperCase().pipe(z.enum(words))

const stops = z
  .array(z.object({ type: z.enum(['START', 'END']), location: z.object({ gps }) }))
  .refine((all) => all.length === 2 && all[0]?.type !== all[1]?.type, 'expected a START and an END')

const paymentTags = (terms: z.ZodRawShape) =>
  tags(
    'descriptor.code',
    z.strictObject({
      BUYER_FINDER_FEES: z.strictObject({ BUYER_FINDER_FEES_PERCENTAGE: amount }),
      SETTLEMENT_TERMS: z.strictObject({ DELAY_INTEREST: amount, STATIC_TERMS: z.url(), ...terms }),
    }),
  )

const payment = z.object({
  collected_by: z.literal('BPP'),
  type: z.literal('ON-FULFILLMENT'),
  status: z.literal('NOT-PAID'),
  params: z.object({ bank_code: z.string(), bank_account_number: z.string(), virtual_payment_address: text }),
  tags: paymentTags({
    SETTLEMENT_WINDOW: z.string().regex(/^PT\d+[MH]$/),
    SETTLEMENT_BASIS: anyCase('DELIVERY', 'INVOICE_RECEIPT'),
    SETTLEMENT_TYPE: anyCase('UPI', 'NEFT', 'RTGS'),
    SETTLEMENT_AMOUNT: amount,
    MANDATORY_ARBITRATION: anyCase('TRUE', 'FALSE'),
    COURT_JURISDICTION: text,
  }),
})

const chosen = z.object({ provider: z.object({ id: text }), items: one(z.object({ id: text })) })

const drafted = chosen.extend({
  billing: z.object({ name: text }),
  fulfillments: one(
    z.object({
      id: text,
      stops,
      vehicle: z.object({ category: z.enum(['AUTO_RICKSHAW', 'CAB']) }),
      customer: z.object({ person: z.object({ name: text }), contact: z.object({ phone }) }),
    }),
  ),
  payments: one(payment),
})

const RIDE = [
  'provider.id',
  'items.id',
  'fulfillments.id',
  'fulfillments.vehicle.category',
  'fulfillments.vehicle.variant',
]
const ROUTE: [string, string] = ['message.order.fulfillments.0.stops', 'search.message.intent.fulfillment.stops']

/** What TRV10 2.0.1 asks of a buyer app that lets the driver collect the fare. */
export const RIDE_RULES: Rules = {
  context: contextOf({
    version: z.literal('2.0.1'),
    location: z.object({ country: z.object({ code: z.literal('IND') }), city: z.object({ code: text }) }),
  }),
  actions: {
    search: {
      message: z.object({
        intent: z.object({
          fulfillment: z.object({ stops }),
          payment: z.object({ collected_by: z.enum(['BPP', 'BAP']), tags: paymentTags({}) }),
        }),
      }),
    },
    select: { message: z.object({ order: chosen }), after: 'search' },
    init: { message: z.object({ order: drafted }), after: 'select', same: [ROUTE, ...asIn('select.reply', ...RIDE)] },
    confirm: {
      message: z.object({ order: drafted.extend({ id: absent, payments: one(payment.extend({ id: text })) }) }),
      after: 'init',
      same: [
        ROUTE,
        ...asIn('init.reply', ...RIDE, 'payments.id'),
        ...asIn('init.message', 'billing.name', 'fulfillments.customer'),
      ],
    },
    status: {
      message: z.union([z.object({ order_id: text }), z.object({ ref_id: text })], 'expected order_id or ref_id'),
    },
    track: { message: z.object({ order_id: text }) },
    cancel: {
      message: z.object({
        order_id: text,
        cancellation_reason_id: z.enum(['000', '001', '002', '003', '004', '005']),
        descriptor: z.object({ code: z.enum(['SOFT_CANCEL', 'CONFIRM_CANCEL']) }),
      }),
    },
  },
}
