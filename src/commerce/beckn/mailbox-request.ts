import type { Action, Callback, Changes, Domain, Order, Query, Recalled } from './model.ts'

/** A request that is about to be sent. */
export type Request = {
  /** Its Beckn `message_id`. */
  message: string
  action: Action
  seller?: string
  order?: Order
  waitMs: number
  /** How long a search waits instead, while it has no offer. */
  firstOfferMs?: number
  domain?: Domain
  query?: Query
  /** What an update asks for. */
  changes?: Changes
  signature?: string
}

/** A request as the mailbox keeps it. */
export type SentRequest = Partial<Recalled> & {
  action: Action
  seller?: string
  deadline: number
  /** A search's deadline once it has an offer. */
  windowEnd?: number
  hasOffer?: boolean
  attempt: number
  changes?: Changes
  /** The number of the callback that answered it. */
  answer?: number
  /** Set once the wait for an answer has timed out, or the request was refused. */
  isClosed?: boolean
  isRefused?: boolean
}

export const isOpen = ({ answer, isClosed }: SentRequest): boolean => answer === undefined && !isClosed

/**
 * Whether a callback tells what a request was waiting to hear. Some sellers answer under a new `message_id` or with
 * another action, so the callback itself cannot be matched. `wasPlaced` is how the order stood before it.
 */
export function settles(request: SentRequest, { action, order, preview, info }: Callback, wasPlaced: boolean): boolean {
  switch (request.action) {
    case 'confirm':
      return Boolean(order?.id)
    case 'cancel':
      return order?.status === 'CANCELLED' || (action === 'cancel' && preview !== undefined)
    case 'status':
      return Boolean(order?.id) && (action === 'status' || !wasPlaced)
    case 'track':
      return action === 'track' && info !== undefined
    default:
      return false
  }
}
