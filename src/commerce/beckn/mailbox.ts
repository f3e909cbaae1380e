import { currentVersion, type Env, Failure, Outbox, openStorage, type StoredFormat, versionIn } from '../../seam.ts'
import type { Action, Callback, Order } from './model.ts'
import { isSamePrice, mergeOrder, priceChanged } from './order.ts'
import { signalOrder } from './order-signal.ts'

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
  latest?: string
  hasConfirmed?: boolean
  /** Counts `select` requests. A callback to a request from an earlier attempt is stale. */
  attempt?: number
}

/**
 * A request to the network. `answer` is the number of the callback that answered it. `isClosed` is set once the wait
 * for that has timed out or the request was refused.
 */
type SentRequest = {
  action: Action
  seller?: string
  deadline: number
  attempt: number
  answer?: number
  isClosed?: boolean
  isRefused?: boolean
}

export type Request = { message: string; action: Action; seller?: string; order?: Order; waitMs: number }

/**
 * A stored callback, numbered in order of arrival. `callback.order` is the whole order after merging it in. `isNews`
 * marks an unsolicited or late callback about the current order, which the run must be told of.
 */
export type StoredCallback = { number: number; callback: Callback; isNews: boolean }
export type Refusal = 'unknown_transaction' | 'wrong_seller' | 'too_many'

const callbackKey = (number: number) => `callback/${String(number).padStart(6, '0')}`

/**
 * Throws unless the order can be confirmed at the price that the buyer saw. It runs in the mailbox, so that no callback
 * can change the order between the check and the decision to send.
 */
function checkConfirm(current: Order | undefined, seen: Order | undefined) {
  if (!current)
    throw new Failure('out_of_order', 'this transaction has had no quote of its own. Send init first', {
      details: { unsent: true },
    })
  if (current.id !== null) throw new Failure('outcome_unknown', 'the seller has already placed this order')
  if (!isSamePrice(current.price, seen?.price ?? null)) throw priceChanged(current)
}

/**
 * Whether the order's state shows that an open confirm or cancel has succeeded. Some sellers answer under a new
 * `message_id` or with another action, so the callback itself cannot be matched.
 */
const settles = ({ action, answer, isClosed }: SentRequest, order: Order | undefined) =>
  answer === undefined &&
  !isClosed &&
  ((action === 'confirm' && Boolean(order?.id)) || (action === 'cancel' && order?.status === 'CANCELLED'))

/** One Beckn transaction's requests and callbacks. A callback finds it by its `transaction_id` alone. */
export class Mailbox {
  readonly #storage: DurableObjectStorage
  readonly #waiters = new Set<() => void>()

  /** The digests of the callbacks that the run has yet to be told of, in one queue. */
  readonly #outbox: Outbox<{ run: string }>

  constructor(storage: DurableObjectStorage, env: Env) {
    this.#storage = storage
    openStorage(storage, FORMAT)
    this.#outbox = new Outbox<{ run: string }>(storage.kv, {
      run: {
        maxDelayMs: 60_000,
        describe: () => ({ what: 'a Beckn callback for a run', run: this.#meta?.run }),
        send: async ([digest]) => {
          const [{ tenant = '', run } = {}, stored] = [this.#meta, this.#withDigest(digest)]
          if (run && stored)
            await signalOrder(env, { tenant, run, key: digest, revision: stored.number, callback: stored.callback })
          return 1
        },
      },
    })
  }

  /**
   * Notes a request before it is sent, since its callback can come before its ACK does. If it was noted before,
   * `mayHaveGone` says that the seller may have it, and `isAnswered` that it certainly does.
   */
  open(
    owner: Owner,
    { message, action, seller, order, waitMs }: Request,
  ): { mayHaveGone: boolean; isAnswered: boolean } {
    const { kv } = this.#storage
    const meta = this.#meta ?? { ...owner, format: currentVersion(FORMAT), callbacks: 0 }
    if (meta.tenant !== owner.tenant)
      throw new Failure('transaction_taken', 'this transaction_id is in use on the network. Use a new one')
    const before = kv.get<SentRequest>(`request/${message}`)
    const mayHaveGone = this.mayHaveSent(message)
    const current = kv.get<Order>('order')
    if (action === 'confirm' && !mayHaveGone) checkConfirm(current, order)
    if (order && (!current || (action === 'select' && !before))) kv.put('order', order)
    else if (order && action === 'init' && !before) kv.put('order', { ...current, ref: order.ref })
    const isNewAttempt = action === 'select' && !before
    const attempt = (meta.attempt ?? 0) + Number(isNewAttempt)
    const hasConfirmed = (meta.hasConfirmed && !isNewAttempt) || action === 'confirm' || Boolean(order?.id)
    kv.put('meta', { ...meta, ...owner, seller, latest: message, hasConfirmed, attempt } satisfies Meta)
    kv.put(`request/${message}`, {
      action,
      seller,
      attempt,
      deadline: Date.now() + waitMs,
      answer: before?.answer,
    } satisfies SentRequest)
    this.#setAlarm()
    return { mayHaveGone, isAnswered: before?.answer !== undefined }
  }

  mayHaveSent(message: string): boolean {
    const sent = this.#storage.kv.get<SentRequest>(`request/${message}`)
    return sent !== undefined && !sent.isRefused
  }

  /**
   * Records that a request was refused, so no callback will come. Returns false, and changes nothing, if one already
   * has.
   */
  refused(message: string): boolean {
    if (this.#storage.kv.get<SentRequest>(`request/${message}`)?.answer !== undefined) return false
    this.#updateRequest(message, { isClosed: true, isRefused: true })
    return true
  }

  /**
   * Waits for the callback to a request. Null if it does not come in time; a later one is then signalled to the run.
   */
  async answer(message: string): Promise<StoredCallback | null> {
    return (
      (await this.#until(message, ({ answer }) =>
        answer === undefined ? undefined : this.#storage.kv.get<StoredCallback>(callbackKey(answer)),
      )) ?? null
    )
  }

  /** Waits for a search's callbacks after number `after`. Empty once its time is up. */
  async gather(message: string, after: number): Promise<StoredCallback[]> {
    const found = await this.#until(message, () => {
      const next = this.#callbacksAfter(after).find(
        ({ callback }) => callback.message === message && callback.action === 'search',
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
    if (!stored?.isNews || !this.#meta?.run) return null
    this.#outbox.add('run', 'news', digest)
    this.#setAlarm()
    await this.#outbox.idle('run')
    await this.#deliver()
    return null
  }

  async erase(tenant: string): Promise<void> {
    if (this.#meta?.tenant !== tenant) return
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
    const { action, message, seller } = callback
    const sent = kv.get<SentRequest>(`request/${message}`)
    const request = sent?.action === action ? sent : undefined
    if (action === 'search' && (!request || request.isClosed)) return undefined
    if (action !== 'search' && seller !== (request?.seller ?? meta.seller)) return 'wrong_seller'
    // The cap must never keep out the answer to a request.
    const isAwaited = action !== 'search' && request !== undefined && request.answer === undefined
    if (meta.callbacks >= MAX_CALLBACKS && !isAwaited) return 'too_many'

    const isQuote = action === 'select' || action === 'init'
    const isEarlier = sent !== undefined && sent.attempt !== meta.attempt
    const isStale = seller !== meta.seller || isEarlier || (isQuote && request !== undefined && message !== meta.latest)
    if (isStale && action === 'confirm' && callback.order?.id)
      console.warn({ message: 'a seller placed an order that had been given up', seller, order: callback.order.id })
    const isNews = ORDER_ACTIONS.includes(action) && !isStale && (!isAwaited || request?.isClosed === true)
    const counts = !isStale && (isAwaited || isNews) && !(isQuote && callback.error)
    const number = meta.callbacks + 1
    const stored: StoredCallback = {
      number,
      isNews,
      callback: { ...callback, order: counts ? this.#mergeIntoOrder(callback, meta) : undefined },
    }
    kv.put('meta', { ...meta, callbacks: number })
    kv.put(`digest/${digest}`, number)
    kv.put(callbackKey(number), stored)
    if (isAwaited) this.#updateRequest(message, { answer: number })
    const latest = kv.get<SentRequest>(`request/${meta.latest}`)
    if (isNews && latest && settles(latest, stored.callback.order))
      this.#updateRequest(meta.latest ?? '', { answer: number })
    for (const wake of this.#waiters) wake()
    return stored
  }

  get #meta() {
    return this.#storage.kv.get<Meta>('meta')
  }

  #mergeIntoOrder({ order, action, hasUnreadQuote }: Callback, { hasConfirmed }: Meta): Order | undefined {
    const known = this.#storage.kv.get<Order>('order')
    if (!order) return ORDER_ACTIONS.includes(action) || action === 'select' ? undefined : known
    if (action === 'init' && known?.id) return undefined
    // Only our confirm places an order, whatever the seller says, and only one that was placed can end.
    const isPlaced = hasConfirmed && (known?.id ?? order.id) !== null
    const merged = mergeOrder(known, isPlaced ? order : { ...order, id: null, status: 'DRAFT' })
    const result = hasUnreadQuote && merged !== known ? { ...merged, price: null, breakup: [] } : merged
    this.#storage.kv.put('order', result)
    return result
  }

  #callbacksAfter(after: number) {
    return Iterator.from(
      this.#storage.kv.list<StoredCallback>({ prefix: 'callback/', startAfter: callbackKey(after) }),
    ).map(([, stored]) => stored)
  }

  #updateRequest(message: string, fields: Partial<SentRequest>) {
    const sent = this.#storage.kv.get<SentRequest>(`request/${message}`)
    if (sent) this.#storage.kv.put(`request/${message}`, { ...sent, ...fields })
  }

  async #until<T>(message: string, find: (sent: SentRequest) => T | undefined): Promise<T | undefined> {
    for (;;) {
      const sent = this.#storage.kv.get<SentRequest>(`request/${message}`)
      const found = sent && find(sent)
      if (!sent || found !== undefined) return found
      if (Date.now() >= sent.deadline) {
        this.#updateRequest(message, { isClosed: true })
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
