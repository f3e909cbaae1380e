import { isObject, type Json, type JsonObject, stringifyJson } from '../../../seam.ts'
import type { Content } from '../dialect.ts'
import { anyOf, at, defined, excerpt, idOf, listOf, textOf } from '../lenient.ts'
import type { Action, SellerError } from '../model.ts'
import { codeOf } from '../status.ts'
import { MAX_LINES, readTold } from '../told.ts'
import type { RetailRef } from './ref.ts'
import { echoOf } from './retail-echo.ts'
import { ONDC, readTag } from './retail-tags.ts'

const MAX_QUOTE_BYTES = 256 * 1024
const MAX_DELIVERIES = 50
/** The types of the fulfillments that a seller adds to record what was cancelled or sent back. */
const RECORDS = ['CANCEL', 'RETURN', 'RTO']

const typeOf = (fulfillment: Json) => codeOf(textOf(at(fulfillment, 'type')))
const stateOf = (fulfillment: Json) => at(fulfillment, 'state', 'descriptor', 'code')
const isCancelled = (state: Json | undefined) => codeOf(textOf(state)) === 'CANCELLED'
const idIn = (entry: Json | undefined) => idOf(at(entry, 'id'))
const fulfillmentIdsOf = (item: Json) =>
  [at(item, 'fulfillment_id'), ...listOf(at(item, 'fulfillment_ids'))].flatMap((id) => idOf(id) ?? [])

export function readRetailOrder(
  action: Action,
  order: JsonObject,
  seller: string,
  hasError: boolean,
  now: string,
): Content {
  const { quote } = order
  const all = listOf(order.fulfillments)
  const records = all.filter((fulfillment) => RECORDS.includes(typeOf(fulfillment)))
  const recordIds = new Set(records.map(idIn))
  const others = all.filter((fulfillment) => !RECORDS.includes(typeOf(fulfillment)))
  for (const other of others) recordIds.delete(idIn(other))
  const items = listOf(order.items).filter((item) => !fulfillmentIdsOf(item).some((id) => recordIds.has(id)))
  const isQuote = action === 'select' || action === 'init'
  const status = order.state ?? order.status
  // A seller who cancels may leave the delivery as it last stood, and say so only in the record.
  const isRecordNewer = isCancelled(status) && records.length > 0 && !others.map(stateOf).some(isCancelled)
  const fulfillments = isQuote ? chosenAmong(others, items) : isRecordNewer ? records : others
  const lines = listOf(at(quote, 'breakup'))
  const payments = listOf(order.payment ?? order.payments)
  const ref: RetailRef = {
    ...(action === 'select' && { deliveries: deliveriesOf(fulfillments, items), selected_at: now }),
    seller_terms: action === 'init' ? readTag(order, 'bpp_terms') : undefined,
    payment_id: action === 'init' ? idIn(payments[0]) : undefined,
    quote: isObject(quote) ? quoteToRepeat(quote) : undefined,
  }
  const breakup = lines.map((line) => ({
    title: at(line, 'title') ?? at(line, `${ONDC}title_type`),
    price: at(line, 'price'),
  }))
  const told = {
    id: order.id,
    status,
    provider: at(order, 'provider', 'descriptor', 'name'),
    fulfillments: fulfillments.map((fulfillment) => ({
      // Before there is an order, a state says only whether the store delivers there.
      state: isQuote ? undefined : stateOf(fulfillment),
      codes: ['end', 'start'].map((stop) => at(fulfillment, stop, 'authorization', 'token')),
    })),
    quote: quote ? { price: at(quote, 'price'), ttl: at(quote, 'ttl'), breakup } : undefined,
    echo: echoOf(order, items, fulfillments, isQuote),
    details: detailsOf(order, fulfillments, payments),
    ref: defined(ref),
  }
  const content = readTold(action, told, seller, hasError)
  if (isQuote && ref.quote === null) return { problems: ['the quote is too long to repeat in a confirm'] }
  const error = isQuote ? refusalOf(others, fulfillments) : undefined
  return error ? { ...content, error } : content
}

/** The fulfillments that the items name, or else the first. One in which the buyer collects the goods is passed over. */
function chosenAmong(fulfillments: Json[], items: Json[]): Json[] {
  const delivered = fulfillments.filter((fulfillment) => !/PICKUP|BUYER/.test(typeOf(fulfillment)))
  const ids = new Set(delivered.map(idIn))
  const named = new Set(items.flatMap((item) => fulfillmentIdsOf(item).find((id) => ids.has(id)) ?? []))
  return named.size > 0 ? delivered.filter((entry) => named.delete(idIn(entry) ?? '')) : delivered.slice(0, 1)
}

function deliveriesOf(chosen: Json[], items: Json[]): RetailRef['deliveries'] {
  const listed = items.slice(0, MAX_LINES).map((item) => ({ id: idIn(item), ids: fulfillmentIdsOf(item) }))
  const fulfillments = chosen.length > 0 ? chosen : [{ id: listed[0]?.ids[0] ?? null }]
  const ids = new Set(fulfillments.map(idIn))
  return fulfillments.slice(0, MAX_DELIVERIES).flatMap((fulfillment) => {
    const id = idIn(fulfillment)
    const own = listed.filter((item) => item.ids.find((named) => ids.has(named)) === id)
    const tracking = at(fulfillment, 'tracking') === true || at(fulfillment, 'tracking') === 'true'
    return id ? [{ id, tracking, item_ids: own.flatMap((item) => item.id ?? []) }] : []
  })
}

/** A seller may say in a fulfillment, with no error, that it will not deliver. */
function refusalOf(offered: Json[], chosen: Json[]): SellerError | undefined {
  if (chosen.some((fulfillment) => codeOf(textOf(stateOf(fulfillment))) === 'NON_SERVICEABLE'))
    return { code: 'Non-serviceable', message: 'the store does not deliver to this location now' }
  if (offered.length > 0 && chosen.length === 0)
    return { code: 'Self-Pickup', message: 'the store does not deliver this order, which would have to be collected' }
  return undefined
}

/** A confirm repeats the quote whole, apart from the stock counts in it. */
function quoteToRepeat(quote: JsonObject): string | null {
  const breakup = listOf(quote.breakup).map((line) =>
    isObject(line) && isObject(line.item) ? { ...line, item: defined({ ...line.item, quantity: undefined }) } : line,
  )
  const text = stringifyJson({ ...quote, breakup })
  return Buffer.byteLength(text) <= MAX_QUOTE_BYTES ? text : null
}

function detailsOf(order: JsonObject, fulfillments: Json[], payments: Json[]): JsonObject {
  const agent = fulfillments.map((fulfillment) => at(fulfillment, 'agent')).findLast(isObject)
  return defined({
    agent: anyOf({ name: textOf(at(agent, 'name')), phone: textOf(at(agent, 'phone')) }),
    vehicle: excerpt(at(fulfillments[0], 'vehicle')),
    payments: payments.length > 0 ? excerpt(payments) : undefined,
    cancellation_terms: excerpt(order.cancellation_terms),
    cancellation: excerpt(order.cancellation),
  })
}
