import {
  currentVersion,
  type Env,
  Failure,
  isSameOrEarlierRun,
  Outbox,
  openStorage,
  type StoredFormat,
  versionIn,
} from '../../seam.ts'
import { updatedOrder } from './asked.ts'
import type { ToldFee } from './cancel.ts'
import { isOpen, type Request, type SentRequest, settles } from './mailbox-request.ts'
import type { Action, Callback, Order, Recalled } from './model.ts'
import { signalOrder } from './order-signal.ts'
import { applyCallback, checkConfirm, type Hold, type Outcome } from './order-state.ts'

const FORMAT: StoredFormat = { subject: 'this transaction', version: versionIn('meta'), migrations: [] }
const KEPT_MS = 30 * 86_400_000
const MAX_CALLBACKS = 2_000
const ORDER_ACTIONS: Action[] = ['init', 'confirm', 'status', 'update', 'cancel']

/** Who a transaction belongs to. `run` gets a signal for each callback that is unsolicited or late. */
export type Owner = { tenant: string; run?: string }

type Meta = Owner & {
  format: number
  callbacks: number
  seller?: string
  /** The `message_id` of the latest request. */
  latest?: string
  hasConfirmed?: boolean
  /** Counts `select` requests. A callback to a request from an earlier attempt is stale. */
  attempt?: number
}

/**
 * A stored callback, numbered in order of arrival. `callback.order` is the whole order after merging it in. `isNews`
 * marks an unsolicited or late callback about the current order, which `run` must be told of: the run that owned
 * the transaction when the callback arrived. `change` says how the seller departed from what the buyer chose.
 */
export type StoredCallback = { number: number; callback: Callback; isNews: boolean; run?: string; change?: string }
export type Refusal = 'unknown_transaction' | 'wrong_seller' | 'too_many'

const callbackKey = (number: number) => `callback/${String(number).padStart(6, '0')}`

/** One Beckn transaction's requests and callbacks. A callback finds it by its `transaction_id` alone. */
export class Mailbox {
  readonly #storage: DurableObjectStorage
  readonly #waiters = new Set<() => void>()

  /** The digests of the callbacks that runs have yet to be told of. Each queue is named after its run. */
  readonly #outbox: Outbox<{ run: string }>

  constructor(storage: DurableObjectStorage, env: Env) {
    this.#storage = storage
    openStorage(storage, FORMAT)
    this.#outbox = new Outbox<{ run: string }>(storage.kv, {
      run: {
        maxDelayMs: 60_000,
        describe: (_, run) => ({ what: 'a Beckn callback for a run', run }),
        send: async ([digest], run) => {
          const [tenant, stored] = [this.#meta?.tenant, this.#withDigest(digest)]
          if (tenant !== undefined && stored)
            await signalOrder(env, { tenant, run, key: digest, revision: stored.number, callback: stored.callback })
          return 1
        },
      },
    })
  }

  /**
   * Notes a request before it is sent, since its callback can come before its ACK does. If it was noted before,
   * `mayHaveGone` says that it may already have been sent to the seller, and `isAnswered` that it certainly was.
   */
  open(owner: Owner, request: Request): { mayHaveGone: boolean; isAnswered: boolean } {
    const { message: messageId, action, seller, order, waitMs, firstOfferMs = 0, signature } = request
    const { kv } = this.#storage
    const meta = this.#meta ?? { ...owner, format: currentVersion(FORMAT), callbacks: 0 }
    if (meta.tenant !== owner.tenant)
      throw new Failure('transaction_taken', 'this transaction_id is in use on the network. Use a new one')
    const before = kv.get<SentRequest>(`request/${messageId}`)
    const mayHaveBeenSent = this.mayHaveSent(messageId)
    const current = kv.get<Order>('order')
    if (action === 'confirm' && !mayHaveBeenSent) checkConfirm(current, order, this.#hold, Date.now())
    if (order && (!current || (action === 'select' && !before))) {
      kv.put('order', order)
      kv.delete('hold')
      kv.delete('fee')
    } else if (order && action === 'init' && !before && current?.id === null)
      kv.put('order', { ...order, price: current.price, breakup: current.breakup })
    const isNewAttempt = action === 'select' && !before
    const attempt = (meta.attempt ?? 0) + Number(isNewAttempt)
    const hasConfirmed = (meta.hasConfirmed && !isNewAttempt) || action === 'confirm' || Boolean(order?.id)
    kv.put('meta', { ...meta, ...owner, seller, latest: messageId, hasConfirmed, attempt } satisfies Meta)
    kv.put(`request/${messageId}`, {
      action,
      seller,
      attempt,
      deadline: Date.now() + Math.max(waitMs, before?.hasOffer ? 0 : firstOfferMs),
      windowEnd: Date.now() + waitMs,
      hasOffer: before?.hasOffer,
      answer: before?.answer,
      domain: request.domain,
      query: request.query,
      changes: request.changes,
      signatures: [...(before?.signatures ?? []), ...(signature ? [signature] : [])],
    } satisfies SentRequest)
    this.#setAlarm()
    return { mayHaveGone: mayHaveBeenSent, isAnswered: before?.answer !== undefined }
  }

  recall(messageId: string): Recalled | undefined {
    const sent = this.#storage.kv.get<SentRequest>(`request/${messageId}`)
    return sent && { domain: sent.domain, query: sent.query, signatures: sent.signatures ?? [] }
  }

  toldFee(): ToldFee | undefined {
    return this.#storage.kv.get<ToldFee>('fee')
  }

  noteFee(fee: ToldFee): void {
    if (this.#meta) this.#storage.kv.put('fee', fee)
  }

  mayHaveSent(messageId: string): boolean {
    const sent = this.#storage.kv.get<SentRequest>(`request/${messageId}`)
    return sent !== undefined && !sent.isRefused
  }

  /**
   * Records that a request was refused, so no callback will come. If its callback has already arrived, changes
   * nothing and returns false.
   */
  refused(messageId: string): boolean {
    if (this.#storage.kv.get<SentRequest>(`request/${messageId}`)?.answer !== undefined) return false
    this.#updateRequest(messageId, { isClosed: true, isRefused: true })
    return true
  }

  /**
   * Waits for the callback to a request. Null if it does not come in time; a later one is then signalled to the run.
   */
  async answer(messageId: string): Promise<StoredCallback | null> {
    return (
      (await this.#until(messageId, ({ answer }) =>
        answer === undefined ? undefined : this.#storage.kv.get<StoredCallback>(callbackKey(answer)),
      )) ?? null
    )
  }

  /** Waits for a search's callbacks after number `after`. Empty once its time is up. */
  async gather(messageId: string, after: number): Promise<StoredCallback[]> {
    const found = await this.#until(messageId, () => {
      const next = this.#callbacksAfter(after).find(
        ({ callback }) => callback.message === messageId && callback.action === 'search',
      )
      return next && [next]
    })
    return found ?? []
  }

  /** The unsolicited and late callbacks after number `after`. */
  news(tenant: string, after: number): StoredCallback[] {
    return this.#meta?.tenant === tenant
      ? [
          ...this.#callbacksAfter(after)
            .filter(({ isNews }) => isNews)
            .take(100),
        ]
      : []
  }

  /**
   * Stores a verified callback, once, and signals the run if it is unsolicited or late. If the run cannot be reached
   * now, the outbox tries again. `digest` covers the sender and the bytes, and so the action and the ids.
   */
  async file(callback: Callback, digest: string): Promise<Refusal | null> {
    const stored = this.#withDigest(digest) ?? this.#store(callback, digest)
    if (typeof stored === 'string') return stored
    const run = stored?.run ?? this.#meta?.run
    if (!stored?.isNews || !run) return null
    this.#outbox.add('run', run, digest)
    this.#setAlarm()
    await this.#outbox.idle('run')
    await this.#deliver()
    return null
  }

  /**
   * With `run`, erases only if the mailbox belongs to that run, or to an earlier run of the same conversation, from
   * which `run` took the transaction over. Any other owner has reused the transaction's id, and keeps the mailbox.
   */
  async erase(tenant: string, run?: string): Promise<void> {
    const meta = this.#meta
    if (meta?.tenant !== tenant) return
    if (run !== undefined && !(meta.run && isSameOrEarlierRun(meta.run, run))) return
    this.#outbox.abandon()
    await this.#storage.deleteAll()
  }

  onAlarm(): Promise<void> {
    const meta = this.#meta
    return meta && this.#expiresAt <= Date.now() ? this.erase(meta.tenant) : this.#deliver()
  }

  async #deliver() {
    for (let sent = this.#outbox.send(); sent.length > 0; sent = this.#outbox.send()) await Promise.all(sent)
    this.#setAlarm()
  }

  /** A transaction is kept for thirty days after its last request. */
  get #expiresAt(): number {
    return (this.#storage.kv.get<SentRequest>(`request/${this.#meta?.latest}`)?.deadline ?? 0) + KEPT_MS
  }

  #setAlarm() {
    if (this.#meta) this.#storage.setAlarm(Math.max(Date.now() + 1, Math.min(this.#expiresAt, this.#outbox.dueAt)))
  }

  #withDigest(digest: string): StoredCallback | undefined {
    const number = this.#storage.kv.get<number>(`digest/${digest}`)
    return number === undefined ? undefined : this.#storage.kv.get<StoredCallback>(callbackKey(number))
  }

  /**
   * Stores a new callback and merges it into the order. Drops a catalog that no search waits for, and returns
   * undefined.
   */
  #store(callback: Callback, digest: string): StoredCallback | Refusal | undefined {
    const { kv } = this.#storage
    const meta = this.#meta
    if (!meta) return 'unknown_transaction'
    const { action, message: messageId, seller } = callback
    const sent = kv.get<SentRequest>(`request/${messageId}`)
    const request = sent?.action === action ? sent : undefined
    if (action === 'search' && (!request || request.isClosed)) return undefined
    if (action !== 'search' && seller !== (request?.seller ?? meta.seller)) return 'wrong_seller'
    // The cap must never keep out the answer to a request.
    const isAwaited = action !== 'search' && request !== undefined && request.answer === undefined
    if (meta.callbacks >= MAX_CALLBACKS && !isAwaited) return 'too_many'

    const isQuote = action === 'select' || action === 'init'
    const isEarlier = sent !== undefined && sent.attempt !== meta.attempt
    const isStale =
      seller !== meta.seller || isEarlier || (isQuote && request !== undefined && messageId !== meta.latest)
    if (isStale && action === 'confirm' && callback.order?.id)
      console.warn({ message: 'a seller placed an order that had been given up', seller, order: callback.order.id })
    const isNews = ORDER_ACTIONS.includes(action) && !isStale && (!isAwaited || request?.isClosed === true)
    const latest = kv.get<SentRequest>(`request/${meta.latest}`)
    const updatesOrder = !isStale && (isAwaited || isNews || action === 'track') && !(isQuote && callback.error)
    const wasPlaced = Boolean(kv.get<Order>('order')?.id)
    const { order, change } = updatesOrder ? this.#mergeIntoOrder(callback, meta, isAwaited ? request : undefined) : {}
    const number = meta.callbacks + 1
    const stored: StoredCallback = {
      number,
      isNews,
      ...(isNews && meta.run && { run: meta.run }),
      ...(change && { change }),
      callback: { ...callback, echo: undefined, order },
    }
    kv.put('meta', { ...meta, callbacks: number })
    kv.put(`digest/${digest}`, number)
    kv.put(callbackKey(number), stored)
    if (isAwaited) this.#updateRequest(messageId, { answer: number })
    if (!isStale && latest && isOpen(latest) && settles(latest, stored.callback, wasPlaced))
      this.#updateRequest(meta.latest ?? '', { answer: number })
    if (request && callback.offers?.length)
      this.#updateRequest(messageId, { hasOffer: true, deadline: request.windowEnd ?? request.deadline })
    for (const wake of this.#waiters) wake()
    return stored
  }

  get #meta() {
    return this.#storage.kv.get<Meta>('meta')
  }

  get #hold(): Hold {
    return this.#storage.kv.get<Hold>('hold') ?? {}
  }

  /** `answered` is the request that the callback is the first answer to. */
  #mergeIntoOrder(callback: Callback, { hasConfirmed = false }: Meta, answered: SentRequest | undefined): Outcome {
    const { kv } = this.#storage
    const stored = kv.get<Order>('order')
    const { action, order, error } = callback
    if (!stored || !order) return ORDER_ACTIONS.includes(action) || action === 'select' ? {} : { order: stored }
    const known = answered?.changes && !error ? updatedOrder(stored, answered.changes) : stored
    const hold = answered?.action === 'init' ? {} : this.#hold
    const outcome = applyCallback(known, callback, { hasConfirmed, hold, nowMs: Date.now() })
    if (outcome.order) kv.put('order', outcome.order)
    if (outcome.hold) kv.put('hold', outcome.hold)
    return outcome
  }

  #callbacksAfter(after: number) {
    return Iterator.from(
      this.#storage.kv.list<StoredCallback>({ prefix: 'callback/', startAfter: callbackKey(after) }),
    ).map(([, stored]) => stored)
  }

  #updateRequest(messageId: string, fields: Partial<SentRequest>) {
    const sent = this.#storage.kv.get<SentRequest>(`request/${messageId}`)
    if (sent) this.#storage.kv.put(`request/${messageId}`, { ...sent, ...fields })
  }

  async #until<T>(messageId: string, find: (sent: SentRequest) => T | undefined): Promise<T | undefined> {
    for (;;) {
      const sent = this.#storage.kv.get<SentRequest>(`request/${messageId}`)
      const found = sent && find(sent)
      if (!sent || found !== undefined) return found
      if (Date.now() >= sent.deadline) {
        this.#updateRequest(messageId, { isClosed: true })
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
}
