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

/** The requests that a mailbox has noted, by `message_id`, and the waits for their answers. */
export class RequestLog {
  readonly #kv: SyncKvStorage
  readonly #waiters = new Set<() => void>()

  constructor(kv: SyncKvStorage) {
    this.#kv = kv
  }

  get(messageId: string | undefined): SentRequest | undefined {
    return this.#kv.get<SentRequest>(`request/${messageId}`)
  }

  /** A request that is sent again gets a new deadline, and keeps any answer. */
  note(request: Request, attempt: number): void {
    const { message, action, seller, domain, query, changes, waitMs, firstOfferMs = 0, signature } = request
    const before = this.get(message)
    this.#kv.put(`request/${message}`, {
      action,
      seller,
      attempt,
      deadline: Date.now() + Math.max(waitMs, before?.hasOffer ? 0 : firstOfferMs),
      windowEnd: Date.now() + waitMs,
      hasOffer: before?.hasOffer,
      answer: before?.answer,
      domain,
      query,
      changes,
      signatures: [...(before?.signatures ?? []), ...(signature ? [signature] : [])],
    } satisfies SentRequest)
  }

  update(messageId: string, fields: Partial<SentRequest>): void {
    const sent = this.get(messageId)
    if (sent) this.#kv.put(`request/${messageId}`, { ...sent, ...fields })
  }

  /** Tries `find` now and after each `wake`. At the request's deadline, closes it and gives undefined. */
  async until<T>(messageId: string, find: (sent: SentRequest) => T | undefined): Promise<T | undefined> {
    for (;;) {
      const sent = this.get(messageId)
      const found = sent && find(sent)
      if (!sent || found !== undefined) return found
      if (Date.now() >= sent.deadline) {
        this.update(messageId, { isClosed: true })
        return undefined
      }
      const { promise, resolve } = Promise.withResolvers<void>()
      const timer = setTimeout(resolve, sent.deadline - Date.now())
      this.#waiters.add(resolve)
      await promise
      this.#waiters.delete(resolve)
      clearTimeout(timer)
    }
  }

  wake(): void {
    for (const wake of this.#waiters) wake()
  }
}
