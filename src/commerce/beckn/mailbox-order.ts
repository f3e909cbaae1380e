import { updatedOrder } from './asked.ts'
import type { ToldFee } from './cancel.ts'
import type { Request, SentRequest } from './mailbox-request.ts'
import type { Action, Callback, Order } from './model.ts'
import { applyCallback, checkConfirm, type Hold, type Outcome } from './order-state.ts'

/** The callbacks that may change an order even if no request waits for them. */
export const ORDER_ACTIONS: Action[] = ['init', 'confirm', 'status', 'update', 'cancel']

/** A mailbox's one order, with what holds up its confirm and the fee that the buyer has been told of. */
export class StoredOrder {
  readonly #kv: SyncKvStorage

  constructor(kv: SyncKvStorage) {
    this.#kv = kv
  }

  get current(): Order | undefined {
    return this.#kv.get<Order>('order')
  }

  get fee(): ToldFee | undefined {
    return this.#kv.get<ToldFee>('fee')
  }

  noteFee(fee: ToldFee): void {
    this.#kv.put('fee', fee)
  }

  /** Throws unless the order can be confirmed as the buyer saw it. */
  checkConfirm(seen: Order | undefined): void {
    checkConfirm(this.current, seen, this.#hold, Date.now())
  }

  /** Takes the buyer's choices from a request. `isNew` is false if it is being sent again. */
  noteRequest({ action, order }: Request, isNew: boolean): void {
    if (!order) return
    const { current } = this
    if (!current || (action === 'select' && isNew)) {
      this.#kv.put('order', order)
      this.#kv.delete('hold')
      this.#kv.delete('fee')
    } else if (action === 'init' && isNew && current.id === null)
      this.#kv.put('order', { ...order, price: current.price, breakup: current.breakup })
  }

  /** `answered` is the request that the callback is the first answer to. */
  merge(callback: Callback, hasConfirmed: boolean, answered: SentRequest | undefined): Outcome {
    const { current } = this
    const { action, order, error } = callback
    if (!current || !order) return ORDER_ACTIONS.includes(action) || action === 'select' ? {} : { order: current }
    const known = answered?.changes && !error ? updatedOrder(current, answered.changes) : current
    const hold = answered?.action === 'init' ? {} : this.#hold
    const outcome = applyCallback(known, callback, { hasConfirmed, hold, nowMs: Date.now() })
    if (outcome.order) this.#kv.put('order', outcome.order)
    if (outcome.hold) this.#kv.put('hold', outcome.hold)
    return outcome
  }

  get #hold(): Hold {
    return this.#kv.get<Hold>('hold') ?? {}
  }
}
