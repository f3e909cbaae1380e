import { type JsonObject, own } from '../../../seam.ts'
import { askedOrder, placedId } from '../asked.ts'
import { defined } from '../lenient.ts'
import type { Order } from '../model.ts'
import type { OndcSettings } from '../settings.ts'
import type { OwnRequest } from './domain.ts'
import type { RideRef } from './ref.ts'
import { orderTerms, searchTerms, writeTerms } from './ride-terms.ts'
import { gpsOf, invalid, phoneOf, reasonOf } from './spelling.ts'

const REASONS: [string, ...string[]] = ['005', '000', '001', '002', '003', '004']

export function rideMessage(request: OwnRequest, ondc: OndcSettings): JsonObject {
  switch (request.action) {
    case 'search': {
      const { origin, destination } = request.query
      // ONDC's validator wants an address at each stop of a search.
      const stops = stopsOf({ origin: origin?.gps, destination: destination?.gps }).map(({ type, location }) => ({
        type,
        location: { ...location, address: (type === 'START' ? origin : destination)?.name || location.gps },
      }))
      const payment = { collected_by: 'BPP', tags: writeTerms(searchTerms(ondc)) }
      return { intent: { fulfillment: { stops }, payment } }
    }
    case 'select':
      return { order: choiceOf(askedOrder(request)?.ref ?? {}) }
    case 'init':
    case 'confirm':
      return { order: orderOf(askedOrder(request) ?? request.order, request.action === 'confirm', ondc) }
    case 'cancel':
      return {
        order_id: placedId(request),
        cancellation_reason_id: reasonOf(request.reason_id, REASONS),
        descriptor: defined({ code: request.isFinal ? 'CONFIRM_CANCEL' : 'SOFT_CANCEL', short_desc: request.reason }),
      }
  }
}

function stopsOf({ origin, destination }: RideRef) {
  if (!origin) throw invalid('origin', 'a ride needs an origin')
  if (!destination) throw invalid('destination', 'a ride needs a destination')
  return [
    { type: 'START', location: { gps: gpsOf(origin) } },
    { type: 'END', location: { gps: gpsOf(destination) } },
  ]
}

/** A ride has no quantity, so a select for more than one would show the buyer what the seller was never asked for. */
function choiceOf({ provider_id, item_ids = [], counts }: RideRef): JsonObject {
  if (item_ids.length > 1 || item_ids.some((id) => (own(counts, id) ?? 1) !== 1))
    throw invalid('quantity', 'ONDC books one ride at a time. Choose one offer, with a quantity of 1')
  return { provider: defined({ id: provider_id }), items: item_ids.map((id) => ({ id })) }
}

function orderOf(order: Order, isConfirm: boolean, ondc: OndcSettings): JsonObject {
  const ref: RideRef = order.ref
  const agreed = isConfirm ? ref.payment : undefined
  const fulfillment = defined({
    id: ref.fulfillment_id,
    vehicle: ref.vehicle,
    stops: stopsOf(ref),
    customer: { person: defined({ name: ref.name }), contact: { phone: phoneOf(ref.phone) } },
  })
  const payment = defined({
    id: agreed?.id,
    collected_by: 'BPP',
    // Rondo makes no payments, so it can agree only to pay during the ride or after it.
    type: agreed?.type === 'POST_FULFILLMENT' ? 'POST-FULFILLMENT' : 'ON-FULFILLMENT',
    status: 'NOT-PAID',
    params: {
      bank_code: ondc.bankCode,
      bank_account_number: ondc.bankAccount,
      virtual_payment_address: ondc.upiAddress,
    },
    tags: writeTerms(searchTerms(ondc), orderTerms(ondc, order.price, ref.catalog_terms), agreed?.terms ?? {}),
  })
  return { ...choiceOf(ref), billing: defined({ name: ref.name }), fulfillments: [fulfillment], payments: [payment] }
}
