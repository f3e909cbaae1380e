import { isObject, type Json, type JsonObject } from '../../../seam.ts'
import type { Content } from '../dialect.ts'
import { anyOf, at, defined, excerpt, idOf, listOf, moneyOf, textOf } from '../lenient.ts'
import type { Action, Order } from '../model.ts'
import { writeRef } from './ref.ts'

const MAX_LINES = 50
const CANCELLED = /^((RIDE|ORDER|TRIP)_)?CANCELL?ED$/
const COMPLETE = /^((RIDE|ORDER|TRIP)_)?(COMPLETED?|DELIVERED|ENDED)$/

const codeOf = (value: Json | undefined) => textOf(value)?.toUpperCase().replace(/[ -]/g, '_')
const progressOf = (fulfillment: Json | undefined) =>
  textOf(at(fulfillment, 'state', 'descriptor', 'code') ?? at(fulfillment, 'state', 'descriptor', 'name'))

export function readOrder(action: Action, given: Json | undefined, seller: string, hasError: boolean): Content {
  const isCancellation = action === 'cancel' && !hasError
  if (!isObject(given) && !isCancellation) return { problems: hasError ? [] : ['it has no message.order'] }
  const order = isObject(given) ? given : {}
  const problems: string[] = []
  const isDraft = action === 'select' || action === 'init'
  const id = isDraft ? null : (idOf(order.id) ?? null)
  // The id is needed to tell a callback about this order from one about another.
  if (!isDraft && id === null && (order.id ?? '') !== '') return { problems: ["the order's id is not usable"] }

  const fulfillments = listOf(order.fulfillments).slice(0, MAX_LINES)
  const stated = codeOf(order.status ?? order.state)
  const stages = fulfillments.map((fulfillment) => codeOf(progressOf(fulfillment)) ?? '')
  const isPreview = [stated, ...stages].includes('SOFT_CANCEL')
  const has = (ending: RegExp) =>
    stated ? ending.test(stated) : stages[0] && stages.every((code) => ending.test(code))
  function statusOf(): Order['status'] {
    if (isDraft) return 'DRAFT'
    if (!isPreview && ((isCancellation && stated !== 'ACTIVE') || has(CANCELLED))) return 'CANCELLED'
    if (has(COMPLETE)) return 'COMPLETE'
    return id === null ? 'DRAFT' : 'ACTIVE'
  }

  // A soft cancel's quote is what cancelling would cost, and not the order's price.
  const quote = isPreview ? undefined : order.quote
  const price = moneyOf(at(quote, 'price')) ?? null
  if (quote && !price) problems.push("the quote's price is not readable")
  const lines = listOf(at(quote, 'breakup')).slice(0, MAX_LINES)
  const breakup = lines.flatMap((line) => {
    const amount = moneyOf(at(line, 'price'), { signed: true })
    const title = textOf(at(line, 'title') ?? at(line, 'item', 'descriptor', 'name')) ?? 'Charge'
    return amount ? [{ title, price: amount }] : []
  })
  if (breakup.length < lines.length) problems.push('a line of the quote has no readable price')

  const items = listOf(order.items).slice(0, MAX_LINES).map(itemOf)
  const counted = items.flatMap(({ name, quantity }) => (quantity === undefined ? [] : [{ name, quantity }]))
  return {
    problems,
    hasUnreadQuote: Boolean(quote) && !price,
    order: {
      id,
      status: statusOf(),
      progress: isPreview ? 'SOFT_CANCEL' : (progressOf(fulfillments[0]) ?? null),
      provider: textOf(at(order, 'provider', 'descriptor', 'name')) ?? null,
      // A guessed quantity would replace the one that was asked for.
      items: counted.length === items.length ? counted : [],
      price,
      breakup,
      details: detailsOf(order, fulfillments[0], isPreview),
      seller,
      ref: refOf(order, fulfillments[0], items),
    },
  }
}

function itemOf(item: Json) {
  const count = Number(textOf(at(item, 'quantity', 'selected', 'count') ?? at(item, 'quantity', 'count')))
  return {
    id: idOf(at(item, 'id')),
    name: textOf(at(item, 'descriptor', 'name')) ?? null,
    quantity: Number.isSafeInteger(count) && count >= 0 ? count : undefined,
  }
}

function detailsOf(order: JsonObject, fulfillment: Json | undefined, isPreview: boolean): JsonObject {
  const stops = listOf(at(fulfillment, 'stops'))
  return defined({
    agent: anyOf({
      name: textOf(at(fulfillment, 'agent', 'person', 'name')),
      phone: textOf(at(fulfillment, 'agent', 'contact', 'phone')),
    }),
    vehicle: excerpt(at(fulfillment, 'vehicle')),
    otp: textOf(stops.map((stop) => at(stop, 'authorization', 'token')).find(Boolean)),
    payments: excerpt(order.payments),
    cancellation_terms: excerpt(order.cancellation_terms),
    cancellation: excerpt(order.cancellation),
    cancellation_quote: isPreview ? moneyOf(at(order, 'quote', 'price')) : undefined,
  })
}

function pick(source: Json | undefined, keys: string[]) {
  const pairs = keys.flatMap((key) => [idOf(at(source, key)) ?? []].flat().map((value) => [key, value] as const))
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined
}

function refOf(order: JsonObject, fulfillment: Json | undefined, items: ReturnType<typeof itemOf>[]): JsonObject {
  const stops = listOf(at(fulfillment, 'stops'))
  const start = stops.find((stop) => codeOf(at(stop, 'type')) === 'START')
  const end = stops.findLast((stop) => (codeOf(at(stop, 'type')) ?? 'END') === 'END')
  const contact = (key: string) => textOf(at(fulfillment, 'customer', 'contact', key) ?? at(order, 'billing', key))
  const ids = items.flatMap(({ id }) => id ?? [])
  const counts = items.flatMap(({ id, quantity }) => (id && quantity !== undefined ? [[id, quantity] as const] : []))
  const [payment] = listOf(order.payments)
  return writeRef({
    provider_id: idOf(at(order, 'provider', 'id')),
    location_id: idOf(at(listOf(at(order, 'provider', 'locations'))[0], 'id')),
    item_ids: ids.length > 0 ? ids : undefined,
    counts: counts.length > 0 ? Object.fromEntries(counts) : undefined,
    fulfillment_id: idOf(at(fulfillment, 'id')),
    fulfillment_type: idOf(at(fulfillment, 'type')),
    origin: textOf(at(start, 'location', 'gps')),
    destination: textOf(at(end, 'location', 'gps')),
    name: textOf(at(fulfillment, 'customer', 'person', 'name') ?? at(order, 'billing', 'name')),
    phone: contact('phone'),
    email: contact('email'),
    address: textOf(at(order, 'billing', 'address'), 1000),
    payment: pick(payment, ['id', 'type', 'collected_by']),
    payee: pick(at(payment, 'params'), ['bank_code', 'bank_account_number', 'virtual_payment_address']),
  })
}
