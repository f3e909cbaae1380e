import { isObject, type Json, type JsonObject } from '../../../seam.ts'
import type { Content } from '../dialect.ts'
import { addressOf, anyOf, at, countOf, defined, excerpt, idOf, listOf, textOf } from '../lenient.ts'
import type { Action, Echo, EchoedPlace } from '../model.ts'
import { codeOf } from '../status.ts'
import { readTold, type Told } from '../told.ts'
import { writeRef } from './ref.ts'

export const readOrder = (action: Action, given: Json | undefined, seller: string, hasError: boolean): Content =>
  readTold(action, isObject(given) ? toldOf(given) : undefined, seller, hasError)

/** Finds the parts of an order that is shaped as in core 1.1. */
export function toldOf(order: JsonObject): Told {
  const { quote } = order
  const fulfillments = listOf(order.fulfillments ?? order.fulfillment)
  const payments = listOf(order.payments ?? order.payment)
  return {
    id: order.id,
    status: order.status ?? order.state,
    provider: at(order, 'provider', 'descriptor', 'name'),
    fulfillments: fulfillments.map((fulfillment) => ({
      state: at(fulfillment, 'state', 'descriptor', 'code') ?? at(fulfillment, 'state', 'descriptor', 'name'),
      codes: listOf(at(fulfillment, 'stops')).map((stop) => at(stop, 'authorization', 'token')),
    })),
    quote: quote
      ? {
          price: at(quote, 'price'),
          ttl: at(quote, 'ttl'),
          breakup: listOf(at(quote, 'breakup')).map((line) => ({
            title: at(line, 'title') ?? at(line, 'item', 'descriptor', 'name'),
            price: at(line, 'price'),
          })),
        }
      : undefined,
    echo: echoOf(order, fulfillments),
    details: detailsOf(order, fulfillments, payments),
    ref: writeRef({
      provider_id: idOf(at(order, 'provider', 'id')),
      location_id: idOf(at(listOf(at(order, 'provider', 'locations'))[0], 'id')),
      fulfillment_id: idOf(at(fulfillments[0], 'id')),
      fulfillment_type: idOf(at(fulfillments[0], 'type')),
      payment: pick(payments[0], ['id', 'type', 'collected_by']),
      payee: pick(at(payments[0], 'params'), ['bank_code', 'bank_account_number', 'virtual_payment_address']),
    }),
  }
}

/** The stops are those of the first fulfillment that has any, which is the one that later requests name. */
function echoOf(order: JsonObject, fulfillments: Json[]): Echo {
  const stops = fulfillments.map((fulfillment) => listOf(at(fulfillment, 'stops'))).find(({ length }) => length) ?? []
  const ofType = (type: string) => stops.filter((stop) => codeOf(textOf(at(stop, 'type'))) === type)
  const untyped = ofType('')
  // A quantity may be given only in the item's first line of the quote.
  const inLines = listOf(at(order.quote, 'breakup')).map((line) => at(line, 'item'))
  const quoted = new Map(inLines.toReversed().map((item) => [idOf(at(item, 'id')) ?? '', quantityOf(item)]))
  quoted.delete('')
  return {
    provider: idOf(at(order, 'provider', 'id')),
    items: listOf(order.items).map((item) => ({
      id: idOf(at(item, 'id')),
      name: textOf(at(item, 'descriptor', 'name')),
      quantity: quantityOf(item) ?? quoted.get(idOf(at(item, 'id')) ?? ''),
    })),
    origin: placeOf(ofType('START')[0] ?? (untyped.length > 1 ? untyped[0] : undefined)),
    destination: placeOf(ofType('END').at(-1) ?? untyped.at(-1)),
  }
}

const quantityOf = (item: Json | undefined) =>
  countOf(at(item, 'quantity', 'selected', 'count') ?? at(item, 'quantity', 'count'))

const placeOf = (stop: Json | undefined): EchoedPlace => ({
  gps: textOf(at(stop, 'location', 'gps')),
  area_code: textOf(at(stop, 'location', 'area_code')),
  address: addressOf(at(stop, 'location', 'address')),
})

function detailsOf(order: JsonObject, fulfillments: Json[], payments: Json[]): JsonObject {
  const latest = (key: string) => fulfillments.map((fulfillment) => at(fulfillment, key)).findLast(isObject)
  return defined({
    agent: anyOf({
      name: textOf(at(latest('agent'), 'person', 'name')),
      phone: textOf(at(latest('agent'), 'contact', 'phone')),
    }),
    vehicle: excerpt(at(fulfillments[0], 'vehicle')),
    payments: payments.length > 0 ? excerpt(payments) : undefined,
    cancellation_terms: excerpt(order.cancellation_terms),
    cancellation: excerpt(order.cancellation),
  })
}

function pick(source: Json | undefined, keys: string[]) {
  const pairs = keys.flatMap((key) => [idOf(at(source, key)) ?? []].flat().map((value) => [key, value] as const))
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined
}
