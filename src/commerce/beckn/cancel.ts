import { Failure } from '../../seam.ts'
import type { CancelPreview, Money, Order } from './model.ts'
import { isSamePrice, moneyText, present } from './order.ts'

/** A fee for cancelling that the buyer has been told of, in answer to the cancel with that `key`. Null could not be read. */
export type ToldFee = { fee: Money | null; key: string; progress: string | null; at: number }

const FEE_HOLDS_MS = 300_000

/** What cancelling would cost. Undefined if it is free, and null if the seller's figure could not be read. */
export function feeOf({ fee, total }: CancelPreview, fare: Money | null): Money | null | undefined {
  const amount = fee !== undefined ? fee : total && isSamePrice(total, fare) ? undefined : total
  return amount && Number(amount.value) === 0 ? undefined : amount
}

/** Whether a fee can be accepted without asking the seller again. It may rise with time, or as the driver comes. */
export const stillHolds = (told: ToldFee, order: Order, nowMs: number): boolean =>
  nowMs - told.at < FEE_HOLDS_MS && told.progress === order.progress

export const isSameFee = (a: Money | null, b: Money | null): boolean => a === b || isSamePrice(a, b)

export function feeToAccept(order: Order, revision: number, fee: Money | null): Failure {
  const cost = fee ? moneyText(fee) : 'a fee that could not be read'
  const shown = { ...order, details: { ...order.details, cancellation_quote: fee } }
  return new Failure(
    'cancellation_fee',
    `cancelling would cost ${cost}. The order stands: cancel again to accept that`,
    {
      details: { ...present(shown), revision },
    },
  )
}

/** The seller answered a cancel, but the order is not cancelled. */
export function notCancelled(order: Order, revision: number): Failure {
  const message =
    order.status === 'COMPLETE'
      ? 'the order was already complete, so it could not be cancelled'
      : `the seller has not cancelled the order yet${order.progress ? ` (${order.progress})` : ''}. Ask for the status later`
  return new Failure('not_cancelled', message, { details: { ...present(order), revision } })
}
