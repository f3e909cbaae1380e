import { derivedUuid, type Env, Failure, type Json } from '../../seam.ts'
import { mailboxOf, wireId } from './address.ts'
import { feeOf, feeToAccept, isSameFee, notCancelled, stillHolds } from './cancel.ts'
import type { Owner } from './mailbox.ts'
import type { StoredCallback } from './mailbox-callbacks.ts'
import type {
  Action,
  BecknRequest,
  Callback,
  CancelPreview,
  Domain,
  Line,
  Network,
  Offer,
  Order,
  Query,
  SellerError,
} from './model.ts'
import { cheapest, MAX_OFFERS } from './offers.ts'
import { isSamePrice, orderChanged, priceChanged } from './order.ts'

export type Exchange = {
  domain: Domain
  transaction: string
  /** Sending with the same key again is the same request: a `confirm` is then awaited, and not sent twice. */
  key?: string
  signal?: AbortSignal
  /** Set if no buyer will see the answer. A fee that it names then does not count as told. */
  isUnattended?: boolean
}

/** `problems` names each seller whose answer could not be used, or not all of it. */
export type SearchResult = { offers: Offer[]; problems: { seller: string; message: string }[]; sandbox: boolean }
/** A higher `revision` is a newer state of the order, both here and in `news`. */
export type OrderResult = {
  order: Order
  revision: number
  info: Json
  error: SellerError | null
  sandbox: boolean
  /** What could not be read, and how a placed order departs from what was chosen. */
  problems?: string[]
}
type WireRequest = Exclude<BecknRequest, { action: 'search' }>
/** A select takes either `lines`, or one `offer` and its `quantity`. */
export type OrderRequest = WireRequest | { action: 'select'; offer: Offer; quantity: number; query: Query }

type Answer = OrderResult & { preview?: CancelPreview }

const MAX_PROBLEMS = 50

/** A buyer app's side of the ten actions. Each resolves with its callback, or throws a `Failure`. */
export class BecknClient {
  readonly #env: Env
  readonly #owner: Owner

  constructor(env: Env, owner: Owner) {
    this.#env = env
    this.#owner = owner
  }

  /** Gathers sellers' offers until the search window closes, cheapest first. `onOffers` hears of each seller's at once. */
  async search(query: Query, exchange: Exchange, onOffers?: (offers: Offer[]) => void): Promise<SearchResult> {
    const { network, mailbox, message, lost } = await this.#send({ action: 'search', query }, exchange)
    const problems: SearchResult['problems'] = []
    let offers: Offer[] = []
    for (let [next] = await mailbox.gather(message, 0); next; [next] = await mailbox.gather(message, next.number)) {
      exchange.signal?.throwIfAborted()
      const { seller, error, offers: made = [], problems: unread } = next.callback
      problems.push(
        ...[...unread, ...(error ? [`${error.code}: ${error.message}`] : [])].map((text) => ({
          seller,
          message: text,
        })),
      )
      if (made.length > 0) onOffers?.(made)
      const all = [...new Map([...offers, ...made].map((offer) => [offer.id, offer])).values()]
      offers = cheapest(
        all.sort((a, b) => a.id.localeCompare(b.id)),
        query,
      )
      if (all.length > MAX_OFFERS) problems.push({ seller, message: `only the ${MAX_OFFERS} cheapest offers are kept` })
    }
    const details = { problems: problems.slice(0, MAX_PROBLEMS) }
    if (offers.length === 0 && problems[0]) {
      throw new Failure(
        'unusable_catalog',
        `sellers answered, but with nothing that could be used. ${problems[0].seller}: ${problems[0].message}`,
        { details },
      )
    }
    if (offers.length === 0 && lost)
      throw new Failure('network_error', `the search may not have reached the gateway: ${lost.message}`, {
        retryable: true,
      })
    return { offers, ...details, sandbox: network.sandbox }
  }

  /**
   * `outcome_unknown` means that a `confirm` may have been taken: never send another, but ask for the status or watch
   * `news`. A cancel resolves only if the order is cancelled. After `cancellation_fee`, another cancel accepts the fee.
   */
  request(request: OrderRequest, exchange: Exchange): Promise<OrderResult> {
    const key = exchange.key ?? crypto.randomUUID()
    if (request.action === 'cancel') return this.#cancel(request, { ...exchange, key })
    if (request.action !== 'select') return this.#ask(request, exchange)
    const lines: [Line, ...Line[]] = 'lines' in request ? request.lines : [request]
    const ownId = derivedUuid(`${wireId(this.#owner.tenant, exchange.transaction)}/order/${key}`)
    return this.#ask({ action: 'select', lines, query: request.query, ownId }, exchange)
  }

  /** What the seller has sent unasked or too late, oldest first. Pass the last `number` to get only what is new. */
  news(transaction: string, after = 0): Promise<StoredCallback[]> {
    const { tenant } = this.#owner
    return mailboxOf(this.#env, wireId(tenant, transaction)).news(tenant, after)
  }

  async #cancel(request: Extract<WireRequest, { action: 'cancel' }>, exchange: Exchange & { key: string }) {
    const { key, transaction, isUnattended } = exchange
    const mailbox = mailboxOf(this.#env, wireId(this.#owner.tenant, transaction))
    const noted = await mailbox.toldFee()
    // A cancel that is sent again after a crash must not accept the fee that it found itself.
    const told = noted?.key === key ? undefined : noted
    const finish = () => this.#ask({ ...request, isFinal: true }, { ...exchange, key: `${key}/final` })
    const isAccepted = told && stillHolds(told, request.order, Date.now())
    let answer = await (isAccepted ? finish() : this.#ask(request, exchange))
    if (answer.preview && answer.order.status === 'ACTIVE') {
      const { order, revision } = answer
      const fee = feeOf(answer.preview, order.price)
      if (fee !== undefined && !(told && isSameFee(told.fee, fee))) {
        if (!isUnattended) await mailbox.noteFee({ fee, key, progress: order.progress, at: Date.now() })
        throw feeToAccept(order, revision, fee)
      }
      if (!isAccepted) answer = await finish()
    }
    if (answer.order.status !== 'CANCELLED') throw notCancelled(answer.order, answer.revision)
    return answer
  }

  async #ask(request: WireRequest, exchange: Exchange): Promise<Answer> {
    const { action } = request
    const { network, mailbox, message, lost } = await this.#send(request, exchange)
    const { callback, change, number: revision = 0 } = (await mailbox.answer(message)) ?? {}
    if (change && (action === 'select' || action === 'init')) throw orderChanged(change)
    const known = network.asked(request)
    const order = callback?.order ?? known
    if (callback && order && lackOf(action, callback) === undefined && (action === 'confirm' || !callback.error)) {
      const { info = null, error = null, preview } = callback
      const problems = [...callback.problems, ...(change ? [`the seller has changed the order: ${change}`] : [])]
      return { order, revision, info, error, sandbox: network.sandbox, problems, ...(preview && { preview }) }
    }
    if (action === 'confirm' && callback?.error && order && !isSamePrice(order.price, known?.price ?? null))
      throw priceChanged(order)
    throw failureOf(request, callback, lost)
  }

  async #send(request: BecknRequest, { domain, transaction: name, key, signal }: Exchange) {
    const { action } = request
    const network: Network = (await import('./network.ts')).networkOf(this.#env)
    const transaction = wireId(this.#owner.tenant, name)
    const message = key === undefined ? crypto.randomUUID() : derivedUuid(`${transaction}/${action}/${key}`)
    const mailbox = mailboxOf(this.#env, transaction)
    const send = await network.prepare({ domain, transaction, message, request }, signal).catch(async (thrown) => {
      // After a crash, the confirm may have gone out on the first try.
      if (action === 'confirm' && (await mailbox.mayHaveSent(message))) return undefined
      if (!(thrown instanceof Failure)) throw thrown
      throw new Failure(thrown.error.code, thrown.message, { ...thrown.error, details: { unsent: true } })
    })

    const order = network.asked(request)
    const seller = order?.seller
    const waitMs = action === 'search' ? network.searchWindowMs : network.timeoutMs
    const { mayHaveGone: mayHaveBeenSent, isAnswered } = await mailbox.open(this.#owner, {
      message,
      action,
      seller,
      order,
      waitMs,
      domain,
      query: request.action === 'search' ? request.query : undefined,
      firstOfferMs: action === 'search' ? network.firstOfferMs : undefined,
      changes: request.action === 'update' ? request.changes : undefined,
      signature: send?.signature,
    })
    // Beckn does not promise that a second confirm, even with the same ids, is recognised as the first.
    const delivery = isAnswered || (mayHaveBeenSent && action === 'confirm') ? undefined : await send?.()
    if (delivery?.status === 'refused' && (await mailbox.refused(message))) {
      const { code, message: said } = delivery.error
      throw new Failure('request_refused', `${action} was refused: ${said} (${code})`, {
        details: { seller_error: delivery.error },
      })
    }
    return { network, mailbox, message, lost: delivery?.status === 'lost' ? delivery.error : undefined }
  }
}

/** Names the part that a callback's action requires and the callback lacks, if there is one. */
function lackOf(action: Action, { order, info }: Callback): string | undefined {
  if (action === 'confirm' || (action === 'status' && order)) return order?.id ? undefined : "the order's id"
  if (action === 'select' || action === 'init') return order?.price ? undefined : 'a quote'
  return action === 'rating' || (action === 'track' || action === 'support' ? info : order) ? undefined : 'content'
}

function failureOf({ action }: OrderRequest, callback: Callback | undefined, lost: SellerError | undefined): Failure {
  if (callback?.error) {
    const { code, message } = callback.error
    return new Failure('seller_error', `the seller answered ${action} with an error: ${message} (${code})`, {
      details: { seller_error: callback.error },
    })
  }
  const cause = callback
    ? `on_${action} could not be used: ${callback.problems[0] ?? `it lacks ${lackOf(action, callback)}`}`
    : `on_${action} did not come in time${lost ? ` (${lost.message})` : ''}`
  if (action === 'confirm')
    return new Failure('outcome_unknown', `${cause}. The order may have been placed, so it will not be confirmed again`)
  return new Failure(callback ? 'unusable_answer' : 'timeout', cause, { retryable: !callback })
}
