import { useEffect, useState } from 'react'
import type { JsonObject } from '../../client/index.ts'
import type { BookingState } from './booking-state.ts'
import { priceText } from './goods.ts'

export type Act = (words: string, operation: string, parameters?: JsonObject) => void

interface Props {
  booking: BookingState
  isQuoted: boolean
  /** Whether the cart has changes that the quote does not cover. */
  isOutdated: boolean
  act: Act
}

/** How long a quote is on screen before it can be confirmed, so that a click meant for what was there misses it. */
const READING_MS = 800

function Confirm({ booking: { order, asShown }, isOutdated, act }: Props) {
  const [isReady, setReady] = useState(false)
  useEffect(() => {
    const timer = setTimeout(() => setReady(true), READING_MS)
    return () => clearTimeout(timer)
  }, [])
  const price = order?.price
  const words = `Confirm order${price ? ` for ${priceText(price)}` : ''}`
  return (
    // The intent carries the price on screen, so that the user cannot confirm a different one.
    <button
      type="button"
      className="primary"
      disabled={!isReady || isOutdated}
      onClick={() => act(words, 'confirm', { ...asShown, ...(price && { price }) })}
    >
      {words}
    </button>
  )
}

/** Its key must change with the booking's `terms` and whenever the card moves, so that it starts afresh. */
export function OrderActions(props: Props) {
  const { booking, isQuoted, act } = props
  const { accepts, order, asShown } = booking
  const [isCancelling, setCancelling] = useState(false)
  return (
    <>
      <div className="form-actions">
        {isQuoted && <Confirm {...props} />}
        {accepts.has('status') && (
          <button type="button" onClick={() => act("What's the status?", 'status')}>
            Check status
          </button>
        )}
        {accepts.has('cancel') && order && (
          <button
            type="button"
            className="order-cancel"
            onClick={() => (order.id ? setCancelling(!isCancelling) : act('Give up', 'cancel', asShown))}
          >
            {isCancelling ? 'Keep the order' : order.id ? 'Cancel order' : 'Give up'}
          </button>
        )}
      </div>
      {isCancelling && (
        <div className="form-actions">
          <button
            type="button"
            className="danger"
            onClick={() => {
              setCancelling(false)
              act('Cancel the order', 'cancel', asShown)
            }}
          >
            Yes, cancel it
          </button>
        </div>
      )}
    </>
  )
}
