import { Failure, stringifyJson } from '../../seam.ts'
import type { Action, Money, Order } from './model.ts'

const plain = (decimal: string) =>
  (decimal.includes('.') ? decimal.replace(/\.?0*$/, '') : decimal).replace(/^0+(?=\d)/, '')

/** Compared as decimals, so that "81" is "81.00" and no rounding hides a difference. */
export const isSamePrice = (a: Money | null, b: Money | null): boolean =>
  a !== null && b !== null && a.currency === b.currency && plain(a.value) === plain(b.value)

export const moneyText = ({ value, currency }: Money): string => `${value} ${currency}`

/** Splits an order into what callers see and the `ref` that only the dialect needs. */
export const present = ({ ref, ...order }: Order) => ({ order, ref })

export function priceChanged(order: Order): Failure {
  const message = order.price
    ? `the price is now ${moneyText(order.price)}. Nothing was ordered: confirm again to accept it`
    : 'the seller has sent a new price that cannot be read. Nothing was ordered: send init again for a quote'
  return new Failure('price_changed', message, { details: present(order) })
}

export const orderChanged = (change: string): Failure =>
  new Failure(
    'order_changed',
    `the seller's order is not the one that was chosen: ${change}. Nothing was ordered: ask for a new quote`,
    { details: { unsent: true } },
  )

/** An order as a caller gives it back. */
export type ShownOrder = Partial<Order> & Pick<Order, 'items'>

/** Which order it is, who sells what, and where it goes. */
function essenceOf({ id, seller, provider, items, route, delivery }: ShownOrder): string {
  const places = [route?.origin, route?.destination, delivery?.location].map((place) => place?.gps)
  const lines = items.map(({ name, quantity }) => [name, quantity])
  return stringifyJson([id, seller, provider, lines, places, delivery?.address])
}

/** Throws if the order is no longer the one that the buyer saw, as when another device has changed or placed it. */
export function checkShown(shown: ShownOrder, order: Order): void {
  if (essenceOf(shown) === essenceOf(order)) return
  const message = 'the order has changed since it was shown. Nothing was sent to the seller'
  throw new Failure('order_changed', message, { details: { unsent: true } })
}

export const hasEnded = ({ status }: Order): boolean => status === 'COMPLETE' || status === 'CANCELLED'

/**
 * An order as it stands after a callback that may hold only part of it. Nothing undoes an ending or changes an id, but
 * the final price may come after the ending. Items and places are left as they were: see `asEchoed`.
 */
export function mergeOrder(known: Order | undefined, told: Order, action?: Action): Order {
  if (!known) return told
  if (known.id !== null && told.id !== null && told.id !== known.id) return known
  const isOverruled = hasEnded(known) && told.status !== known.status
  if (isOverruled && (action !== 'update' || hasEnded(told))) return known
  return {
    ...known,
    id: known.id ?? told.id,
    status: isOverruled || told.status === 'DRAFT' ? known.status : told.status,
    progress: isOverruled ? known.progress : (told.progress ?? known.progress),
    provider: told.provider ?? known.provider,
    price: told.price ?? known.price,
    breakup: told.price ? told.breakup : known.breakup,
    details: { ...known.details, ...told.details },
    ref: { ...known.ref, ...told.ref },
  }
}
