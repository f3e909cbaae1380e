import { Failure } from '../../seam.ts'
import { asEchoed, changeIn } from './echo.ts'
import type { Callback, Order } from './model.ts'
import { hasEnded, isSamePrice, mergeOrder, orderChanged, priceChanged } from './order.ts'
import type { CommonRef } from './ref.ts'

// How a callback changes a transaction's order, and when that order may be confirmed.

/** What stands between a quote and its confirm. Each init starts it afresh. */
export type Hold = {
  /** How the seller's version of the order differs from the buyer's. */
  change?: string
  expiresAt?: number
}

/** `order` is undefined if the callback leaves it as it was. `change` is how the seller departed from it. */
export type Outcome = { order?: Order; change?: string; hold?: Hold }

/** An order counts as placed only if we have sent `confirm` and the seller has given it an id. */
function isPlacedBy({ action, error }: Callback, told: Order, known: Order): boolean {
  if (known.id !== null) return true
  if (told.id === null || action === 'init') return false
  // A seller who turns an order down may still repeat the id that it was asked about.
  const { own_id, early_id }: CommonRef = known.ref
  const isRepeated = told.id === own_id || (told.id === early_id && action !== 'confirm')
  return !(error && isRepeated && !hasEnded(told))
}

export function applyCallback(
  known: Order,
  callback: Callback,
  { hasConfirmed, hold, nowMs }: { hasConfirmed: boolean; hold: Hold; nowMs: number },
): Outcome {
  const { action, order: told, echo, hasUnreadQuote, quoteTtlMs } = callback
  if (!told || (action === 'init' && known.id !== null)) return {}
  if (callback.preview) return { order: known }
  const change = echo && changeIn(known, echo)
  // If the callback has a quote whose price could not be parsed, the earlier price no longer holds either.
  const priced = (order: Order) => (hasUnreadQuote ? { ...order, price: null, breakup: [] } : order)

  if (hasConfirmed && isPlacedBy(callback, told, known)) {
    const merged = mergeOrder(known, told, action)
    if (merged === known) return { order: known }
    return {
      order: priced(echo ? asEchoed(merged, echo) : merged),
      change: merged.status === 'CANCELLED' ? undefined : change,
    }
  }
  // Until then it is a draft of what the buyer chose, even if the seller calls it active, complete or cancelled.
  if (change) return { change, hold: { ...hold, change } }
  const order = priced(mergeOrder(known, { ...told, id: null, status: 'DRAFT' }))
  if (!told.price || action === 'select') return { order, hold }
  // At the same price, the confirm repeats the quote that the buyer already has, so a new one cannot extend its life.
  const latest = isSamePrice(known.price, told.price) ? (hold.expiresAt ?? Infinity) : Infinity
  const expiresAt = Math.min(latest, nowMs + (quoteTtlMs ?? Infinity))
  return { order, hold: { ...hold, expiresAt: expiresAt === Infinity ? undefined : expiresAt } }
}

/**
 * Throws unless the order can be confirmed as the buyer saw it. It runs in the mailbox, so that no callback can change
 * the order between the check and the decision to send.
 */
export function checkConfirm(current: Order | undefined, seen: Order | undefined, hold: Hold, nowMs: number): void {
  const unsent = { details: { unsent: true } }
  if (!current)
    throw new Failure('out_of_order', 'this transaction has had no quote of its own. Send init first', unsent)
  if (current.id !== null) throw new Failure('outcome_unknown', 'the seller has already placed this order')
  if (hold.change) throw orderChanged(hold.change)
  if (nowMs > (hold.expiresAt ?? Infinity))
    throw new Failure('quote_expired', 'the quote has expired. Nothing was ordered: send init for a new one', unsent)
  if (!isSamePrice(current.price, seen?.price ?? null)) throw priceChanged(current)
}
