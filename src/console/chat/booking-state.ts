import { canonical, isObject, type JsonObject } from '../../base/json.ts'
import type { Run } from '../../client/index.ts'
import { cartShape, offersShape, orderShape } from './goods.ts'

export type BookingState = ReturnType<typeof bookingOf>

/** What a transaction's run shows, and which intents it is waiting for. */
export function bookingOf({ state, waiting }: Run) {
  const accepts = new Set(waiting.flatMap(({ signals = [] }) => signals))
  const order = orderShape.safeParse(state.order).data
  return {
    accepts,
    order,
    /** Sent with a confirm or a cancel, so that the server refuses either if the order has changed by then. */
    asShown: (order && { shown: state.order ?? null }) as JsonObject | undefined,
    offers: (accepts.has('select') && offersShape.safeParse(state.offers).data) || [],
    cart: (accepts.has('select') && order && !order.route && cartShape.safeParse(state.cart).data) || [],
    customer: isObject(state.customer) ? (state.customer as JsonObject) : undefined,
    isSandbox: isObject(state.booking) && state.booking.sandbox === true,
    /** All that a button's meaning depends on. */
    terms: canonical([[...accepts], state.order ?? null, state.offers ?? null, state.customer ?? null]),
  }
}
