import { Failure } from '../../seam.ts'
import type { Money, Order } from './model.ts'

const plain = (decimal: string) =>
  (decimal.includes('.') ? decimal.replace(/\.?0*$/, '') : decimal).replace(/^0+(?=\d)/, '')

/** Compared as decimals, so that "81" is "81.00" and no rounding hides a difference. */
export const isSamePrice = (a: Money | null, b: Money | null): boolean =>
  a !== null && b !== null && a.currency === b.currency && plain(a.value) === plain(b.value)

/** Splits an order into what callers see and the `ref` that only the dialect needs. */
export const present = ({ ref, ...order }: Order) => ({ order, ref })

export function priceChanged(order: Order): Failure {
  const message = order.price
    ? `the price is now ${order.price.value} ${order.price.currency}. Nothing was ordered: confirm again to accept it`
    : 'the seller has sent a new price that cannot be read. Nothing was ordered: send init again for a quote'
  return new Failure('price_changed', message, { details: present(order) })
}

const hasEnded = ({ status }: Order) => status === 'COMPLETE' || status === 'CANCELLED'

/** An order as it stands after a callback that may hold only part of it. Nothing undoes an ending or changes an id. */
export function mergeOrder(known: Order | undefined, told: Order): Order {
  if (!known) return told
  if (hasEnded(known) || (known.id !== null && told.id !== null && told.id !== known.id)) return known
  return {
    id: known.id ?? told.id,
    status: told.status === 'DRAFT' ? known.status : told.status,
    progress: told.progress ?? known.progress,
    provider: told.provider ?? known.provider,
    items: told.items.some(({ name }) => name !== null) || known.items.length === 0 ? told.items : known.items,
    price: told.price ?? known.price,
    breakup: told.price ? told.breakup : known.breakup,
    details: { ...known.details, ...told.details },
    seller: known.seller,
    ref: { ...known.ref, ...told.ref },
  }
}
