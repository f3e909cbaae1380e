import { Failure, type JsonObject, own } from '../../../seam.ts'
import { askedOrder, placedId } from '../asked.ts'
import { at, defined, moneyOf } from '../lenient.ts'
import type { BecknRequest, Domain, Order, Query } from '../model.ts'
import { isSamePrice } from '../order.ts'
import type { OndcSettings } from '../settings.ts'
import type { OwnRequest } from './domain.ts'
import type { RetailRef } from './ref.ts'
import { fullAddress, locationOf } from './retail-address.ts'
import { ONDC, writeTag } from './retail-tags.ts'
import { phoneOf, reasonOf } from './spelling.ts'

const REASONS: [string, ...string[]] = ['053', '051', '052', '999']
const DAY_MS = 86_400_000

/** `now` is the request's `context.timestamp`. */
type Writing = { domain: Domain; ondc: OndcSettings; country: string; now: string }

/** As `askedOrder`, and a cart also keeps where each of its items is stocked. */
export function askedOfStore(request: BecknRequest): Order | undefined {
  const order = askedOrder(request)
  if (!order || request.action !== 'select') return order
  const locations = request.lines.flatMap(({ offer }) => {
    const { item_ids = [], location_id }: RetailRef = offer.ref
    return location_id ? item_ids.map((id) => [id, location_id]) : []
  })
  return { ...order, ref: { ...order.ref, locations: Object.fromEntries(locations) } }
}

export function retailMessage(request: OwnRequest, writing: Writing): JsonObject {
  // A confirm needs it, and a buyer should not get that far only to be turned away.
  if (request.action !== 'cancel') taxNumberOf(writing.ondc)
  const ref: RetailRef = askedOfStore(request)?.ref ?? {}
  switch (request.action) {
    case 'search':
      return { intent: intentOf(request.query, writing) }
    case 'select':
      return { order: { ...cartOf(ref), fulfillments: [{ end: { location: locationOf(ref) } }] } }
    case 'init':
      return { order: { ...orderOf(ref, false, writing), payment: { type: 'ON-FULFILLMENT' } } }
    case 'confirm':
      return { order: { ...orderOf(ref, true, writing), ...commitmentOf(request.order, writing) } }
    case 'cancel': {
      const [only, ...others] = deliveriesOf(ref)
      // This descriptor cancels one fulfillment, which is the whole order only if there is no other.
      const whole = only?.id && others.length === 0 ? { name: 'fulfillment', short_desc: only.id } : undefined
      return defined({
        order_id: placedId(request),
        cancellation_reason_id: reasonOf(request.reason_id, REASONS),
        descriptor: request.isFinal ? { ...whole, code: 'CONFIRM_CANCEL' } : whole,
      })
    }
  }
}

function taxNumberOf({ taxNumber }: OndcSettings): string {
  if (taxNumber) return taxNumber
  throw new Failure('invalid_settings', 'A setting is missing. Retail and food on ONDC need BECKN_TAX_NUMBER')
}

const feeOf = ({ feePercent }: OndcSettings) => ({
  [`${ONDC}buyer_app_finder_fee_type`]: 'percent',
  [`${ONDC}buyer_app_finder_fee_amount`]: feePercent,
})

function intentOf({ product, dish, location }: Query, { ondc, now }: Writing): JsonObject {
  const name = product ?? dish
  const end = { location: locationOf({ destination: location?.gps, area_code: location?.area_code }) }
  const effective_date = new Date(Date.parse(now) + DAY_MS).toISOString()
  // ONDC wants the present terms and the coming ones at different addresses, even if they are the same page.
  const terms = {
    static_terms: `${ondc.termsUrl.replace(/#.*/, '')}#present`,
    static_terms_new: ondc.termsUrl,
    effective_date,
  }
  return defined({
    // A seller who searched for a list of things as one name would find none of them.
    item: name && !name.includes(',') ? { descriptor: { name } } : undefined,
    fulfillment: { type: 'Delivery', end },
    payment: feeOf(ondc),
    tags: [writeTag('bap_terms', terms)],
  })
}

/** With `fulfillmentOf`, each item names the fulfillment that delivers it. */
function cartOf(ref: RetailRef, fulfillmentOf?: (item: string) => string | undefined): JsonObject {
  const { item_ids = [], counts, locations } = ref
  const places = new Set(item_ids.flatMap((id) => own(locations, id) ?? []))
  return {
    provider: defined({ id: ref.provider_id, locations: [...places].map((id) => ({ id })) }),
    items: item_ids.map((id) =>
      defined({
        id,
        location_id: own(locations, id),
        fulfillment_id: fulfillmentOf?.(id),
        quantity: { count: own(counts, id) ?? 1 },
      }),
    ),
  }
}

/** If on_select named no fulfillment, the catalog's is used. */
const deliveriesOf = ({ deliveries, fulfillment_id }: RetailRef) =>
  deliveries?.length ? deliveries : [{ id: fulfillment_id, tracking: false, item_ids: [] as string[] }]

function orderOf(ref: RetailRef, isConfirm: boolean, { country, now }: Writing): JsonObject {
  const { name, email, selected_at = now } = ref
  const [address, phone] = [fullAddress(ref, country), phoneOf(ref.phone)]
  const deliveries = deliveriesOf(ref)
  const end = defined({
    location: { ...locationOf(ref), address },
    contact: defined({ phone, email }),
    person: isConfirm ? defined({ name }) : undefined,
  })
  return {
    ...cartOf(ref, (item) => (deliveries.find(({ item_ids }) => item_ids.includes(item)) ?? deliveries[0])?.id),
    billing: defined({ name, phone, email, address, created_at: selected_at, updated_at: selected_at }),
    fulfillments: deliveries.map(({ id, tracking }) =>
      defined({ id, type: 'Delivery', tracking: isConfirm ? tracking : undefined, end }),
    ),
  }
}

/** What a confirm adds to the order of an init. */
function commitmentOf({ price, ref: given }: Order, { domain, ondc, now }: Writing): JsonObject {
  const ref: RetailRef = given
  const quote = JSON.parse(ref.quote ?? 'null')
  if (!price || !isSamePrice(price, moneyOf(at(quote, 'price')) ?? null))
    throw new Failure('invalid_input', "an order cannot be confirmed without the seller's whole quote. Send init again")
  const settlement = {
    settlement_counterparty: 'buyer-app',
    settlement_phase: 'sale-amount',
    settlement_type: 'upi',
    upi_address: ondc.upiAddress,
  }
  const sellerTerms = Object.keys(ref.seller_terms ?? {}).length > 0 ? ref.seller_terms : undefined
  return defined({
    id: ref.own_id,
    state: 'Created',
    quote,
    payment: {
      ...defined({ id: ref.payment_id }),
      type: 'ON-FULFILLMENT',
      status: 'NOT-PAID',
      collected_by: 'BPP',
      // ONDC's schema for food wants a payment's reference even when it is made in cash.
      params: defined({
        amount: price.value,
        currency: price.currency,
        transaction_id: domain === 'food' ? ref.own_id : undefined,
      }),
      ...feeOf(ondc),
      [`${ONDC}settlement_details`]: [settlement],
    },
    tags: [
      ...(sellerTerms ? [writeTag('bpp_terms', sellerTerms)] : []),
      writeTag('bap_terms', { tax_number: taxNumberOf(ondc) }),
    ],
    created_at: now,
    updated_at: now,
  })
}
