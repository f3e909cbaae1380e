import type { Json, JsonObject } from '../src/base/json.ts'
import { at, listOf, textOf } from '../src/commerce/beckn/lenient.ts'
import type { Action } from '../src/commerce/beckn/model.ts'
import type { Seller } from './sellers.ts'
import { basketOf, catalogOf, Declined, orderOf, type Placed, progressOf, quoteOf } from './shop.ts'

export type Books = { find(id: string): Placed | undefined; save(order: Placed): void; surcharge: number }
export type Asked = { action: Action; context: JsonObject; message: Json | undefined }

/** A callback without its context, or undefined if the seller has nothing to say. */
export function serve(seller: Seller, asked: Asked, books: Books): JsonObject | undefined {
  try {
    const message = messageFor(seller, asked, books)
    return message && { message }
  } catch (thrown) {
    if (!(thrown instanceof Declined)) throw thrown
    return { error: { code: thrown.code, message: thrown.message } }
  }
}

export const shown = (seller: Seller, order: Placed) => ({ order: orderOf(seller, order.basket, order.quote, order) })

function messageFor(seller: Seller, { action, context, message }: Asked, books: Books): JsonObject | undefined {
  const transaction = String(context.transaction_id)
  const sent = at(message, 'order')
  function find(id: Json | undefined, refusal?: string) {
    const order = books.find(textOf(id) ?? '')
    if (order?.seller !== seller.id) throw new Declined('30010', `${seller.name} has no such order`)
    if (refusal && order.status !== 'ACTIVE') throw new Declined(refusal, `the order is ${order.status.toLowerCase()}`)
    return order
  }
  function save(order: Placed) {
    books.save(order)
    return shown(seller, order)
  }

  switch (action) {
    case 'search': {
      const catalog = catalogOf(seller, at(message, 'intent'))
      return catalog && { catalog }
    }
    case 'select':
    case 'init':
    case 'confirm': {
      if (at(sent, 'provider', 'id') !== seller.id) throw new Declined('30001', 'no such provider')
      const basket = basketOf(sent)
      const quote = quoteOf(seller, basket, books.surcharge)
      if (action !== 'select' && !at(basket.billing, 'phone')) throw new Declined('30000', 'billing needs a phone')
      if (action !== 'confirm') return { order: orderOf(seller, basket, quote) }
      if (Number(at(listOf(at(sent, 'payments'))[0], 'params', 'amount')) !== Number(quote.price.value))
        throw new Declined('40003', `the price is now ${quote.price.value} ${quote.price.currency}`)
      // A repeated confirm places a second order, as it may at a real seller.
      const id = `order-${crypto.randomUUID().slice(0, 8)}`
      return save({ id, seller: seller.id, transaction, status: 'ACTIVE', stage: 0, basket, quote, context })
    }
    case 'status':
      return shown(seller, find(at(message, 'order_id')))
    case 'track': {
      const order = find(at(message, 'order_id'))
      const status = order.status === 'ACTIVE' ? 'active' : 'inactive'
      const location = { descriptor: { name: progressOf(seller, order) } }
      return { tracking: { id: order.id, url: `https://sandbox.invalid/track/${order.id}`, status, location } }
    }
    case 'update': {
      const order = find(at(sent, 'id'), '50002')
      const { stops, customer = order.basket.customer, billing = order.basket.billing } = basketOf(sent)
      const basket = { ...order.basket, customer, billing, ...(stops.length > 0 && { stops }) }
      return save({
        ...order,
        basket,
        quote: stops.length > 0 ? quoteOf(seller, basket, books.surcharge) : order.quote,
      })
    }
    case 'cancel': {
      const order = find(at(message, 'order_id'))
      if (order.status === 'COMPLETE') throw new Declined('50001', 'the order is complete')
      return save({ ...order, status: 'CANCELLED' })
    }
    case 'rating': {
      const [rating] = listOf(at(message, 'ratings'))
      if (at(rating, 'rating_category') === 'Order')
        books.save({ ...find(at(rating, 'id')), rating: at(rating, 'value') })
      return { feedback_form: { form: { url: 'https://sandbox.invalid/feedback' }, required: false } }
    }
    case 'support': {
      const ref_id = at(message, 'support', 'ref_id') ?? transaction
      return { support: { ref_id, phone: '+910000000000', email: 'support@sandbox.invalid' } }
    }
  }
}
