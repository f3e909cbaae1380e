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
import type { ToldFee } from './cancel.ts'
import { CallbackLog, type StoredCallback } from './mailbox-callbacks.ts'
import { ORDER_ACTIONS, StoredOrder } from './mailbox-order.ts'
import { isOpen, type Request, RequestLog, settles } from './mailbox-request.ts'
import type { Callback, Recalled } from './model.ts'
import { signalOrder } from './order-signal.ts'

const FORMAT: StoredFormat = { subject: 'this transaction', version: versionIn('meta'), migrations: [] }
const KEPT_MS = 30 * 86_400_000
const MAX_CALLBACKS = 2_000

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

export type Refusal = 'unknown_transaction' | 'wrong_seller' | 'too_many'

/** One Beckn transaction's requests and callbacks. A callback finds it by its `transaction_id` alone. */
export class Mailbox {
  readonly #storage: DurableObjectStorage
  readonly #requests: RequestLog
  readonly #callbacks: CallbackLog
  readonly #order: StoredOrder

  /** The digests of the callbacks that runs have yet to be told of. Each queue is named after its run. */
  readonly #outbox: Outbox<{ run: string }>

  constructor(storage: DurableObjectStorage, env: Env) {
    this.#storage = storage
    openStorage(storage, FORMAT)
    this.#requests = new RequestLog(storage.kv)
    this.#callbacks = new CallbackLog(storage.kv)
    this.#order = new StoredOrder(storage.kv)
    this.#outbox = new Outbox<{ run: string }>(storage.kv, {
      run: {
        maxDelayMs: 60_000,
        describe: (_, run) => ({ what: 'a Beckn callback for a run', run }),
        send: async ([digest], run) => {
          const [tenant, stored] = [this.#meta?.tenant, this.#callbacks.withDigest(digest)]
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
    const { message: messageId, action, seller, order } = request
    const { kv } = this.#storage
    const meta = this.#meta ?? { ...owner, format: currentVersion(FORMAT), callbacks: 0 }
    if (meta.tenant !== owner.tenant)
      throw new Failure('transaction_taken', 'this transaction_id is in use on the network. Use a new one')
    const before = this.#requests.get(messageId)
    const mayHaveBeenSent = this.mayHaveSent(messageId)
    if (action === 'confirm' && !mayHaveBeenSent) this.#order.checkConfirm(order)
    if (action === 'select' && !before && owner.run !== undefined && this.#wasPlacedAfterAll(meta, owner.run))
      throw new Failure('out_of_order', 'the seller has placed the order after all. Ask for its status, or cancel it')
    this.#order.noteRequest(request, !before)
    const isNewAttempt = action === 'select' && !before
    const attempt = (meta.attempt ?? 0) + Number(isNewAttempt)
    const hasConfirmed = (meta.hasConfirmed && !isNewAttempt) || action === 'confirm' || Boolean(order?.id)
    kv.put('meta', { ...meta, ...owner, seller, latest: messageId, hasConfirmed, attempt } satisfies Meta)
    this.#requests.note(request, attempt)
    this.#setAlarm()
    return { mayHaveGone: mayHaveBeenSent, isAnswered: before?.answer !== undefined }
  }

  recall(messageId: string): Recalled | undefined {
    const sent = this.#requests.get(messageId)
    return sent && { domain: sent.domain, query: sent.query, signatures: sent.signatures ?? [] }
  }

  toldFee(): ToldFee | undefined {
    return this.#order.fee
  }

  noteFee(fee: ToldFee): void {
    if (this.#meta) this.#order.noteFee(fee)
  }

  mayHaveSent(messageId: string): boolean {
    const sent = this.#requests.get(messageId)
    return sent !== undefined && !sent.isRefused
  }

  /**
   * Records that a request was refused, so no callback will come. If its callback has already arrived, changes
   * nothing and returns false.
   */
  refused(messageId: string): boolean {
    if (this.#requests.get(messageId)?.answer !== undefined) return false
    this.#requests.update(messageId, { isClosed: true, isRefused: true })
    return true
  }

  /**
   * Waits for the callback to a request. Null if it does not come in time; a later one is then signalled to the run.
   */
  async answer(messageId: string): Promise<StoredCallback | null> {
    return (await this.#requests.until(messageId, ({ answer }) => this.#callbacks.get(answer))) ?? null
  }

  /** Waits for a search's callbacks after number `after`. Empty once its time is up. */
  async gather(messageId: string, after: number): Promise<StoredCallback[]> {
    const found = await this.#requests.until(messageId, () => {
      const next = this.#callbacks
        .after(after)
        .find(({ callback }) => callback.message === messageId && callback.action === 'search')
      return next && [next]
    })
    return found ?? []
  }

  /** The unsolicited and late callbacks after number `after`. */
  news(tenant: string, after: number): StoredCallback[] {
    if (this.#meta?.tenant !== tenant) return []
    const news = this.#callbacks.after(after).filter(({ isNews }) => isNews)
    return [...news.take(100)]
  }

  /**
   * Stores a verified callback, once, and signals the run if it is unsolicited or late. If the run cannot be reached
   * now, the outbox tries again. `digest` covers the sender and the bytes, and so the action and the ids.
   */
  async file(callback: Callback, digest: string): Promise<Refusal | null> {
    const stored = this.#callbacks.withDigest(digest) ?? this.#store(callback, digest)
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

  /** Whether the seller declined this run's last request, a confirm, and then placed the order. A `select` would lose it. */
  #wasPlacedAfterAll(meta: Meta, run: string): boolean {
    const latest = this.#requests.get(meta.latest)
    if (meta.run !== run || latest?.action !== 'confirm' || this.#order.current?.status !== 'ACTIVE') return false
    return !this.#callbacks.get(latest.answer)?.callback.order?.id
  }

  async #deliver() {
    for (let sent = this.#outbox.send(); sent.length > 0; sent = this.#outbox.send()) await Promise.all(sent)
    this.#setAlarm()
  }

  /** A transaction is kept for thirty days after its last request. */
  get #expiresAt(): number {
    return (this.#requests.get(this.#meta?.latest)?.deadline ?? 0) + KEPT_MS
  }

  #setAlarm() {
    if (this.#meta) this.#storage.setAlarm(Math.max(Date.now() + 1, Math.min(this.#expiresAt, this.#outbox.dueAt)))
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
    const sent = this.#requests.get(messageId)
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
    const latest = this.#requests.get(meta.latest)
    const updatesOrder = !isStale && (isAwaited || isNews || action === 'track') && !(isQuote && callback.error)
    const wasPlaced = Boolean(this.#order.current?.id)
    const answered = isAwaited ? request : undefined
    const { order, change } = updatesOrder ? this.#order.merge(callback, Boolean(meta.hasConfirmed), answered) : {}
    const number = meta.callbacks + 1
    const stored: StoredCallback = {
      number,
      isNews,
      ...(isNews && meta.run && { run: meta.run }),
      ...(change && { change }),
      callback: { ...callback, echo: undefined, order },
    }
    kv.put('meta', { ...meta, callbacks: number })
    this.#callbacks.add(stored, digest)
    if (isAwaited) this.#requests.update(messageId, { answer: number })
    if (!isStale && latest && isOpen(latest) && settles(latest, stored.callback, wasPlaced))
      this.#requests.update(meta.latest ?? '', { answer: number })
    if (request && callback.offers?.length)
      this.#requests.update(messageId, { hasOffer: true, deadline: request.windowEnd ?? request.deadline })
    this.#requests.wake()
    return stored
  }

  get #meta() {
    return this.#storage.kv.get<Meta>('meta')
  }
}
