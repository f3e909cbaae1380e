import { DurableObject } from 'cloudflare:workers'
import { isObject, type Json } from '../src/base/json.ts'
import { at, parseJson } from '../src/commerce/beckn/lenient.ts'
import { ACTIONS } from '../src/commerce/beckn/model.ts'
import { core } from './core.ts'
import type { Asked } from './mode.ts'
import { lookUp, ondc } from './ondc/index.ts'
import { Outbox } from './outbox.ts'
import { findPlaces } from './places.ts'
import { type Buyer, matching, Registry } from './registry.ts'
import { SELLERS, type Seller } from './sellers.ts'
import { type Books, type Dealings, Declined, type Line, type Placed } from './shop.ts'

type Env = { NETWORK: DurableObjectNamespace; STAGE_SECONDS: string; MODE: string }

/** For tests: the actions whose callbacks are kept back, and rupees to add to every quote. */
type Controls = { hold: string[]; surcharge: number }

const isLoopback = (url: string) => ['127.0.0.1', 'localhost', '[::1]'].includes(URL.parse(url)?.hostname ?? '')

const nack = (status: number, code: string, message: string) =>
  Response.json({ message: { ack: { status: 'NACK' } }, error: { code, message } }, { status })

const dealingsKey = (seller: Seller, { context }: Asked) => `dealings/${seller.id}/${context.transaction_id}`

/** The whole network in one object: registry, gateway and sellers. */
export class SandboxNetwork extends DurableObject<Env> {
  readonly #kv = this.ctx.storage.kv
  readonly #mode = this.env.MODE === 'ondc' ? ondc : core
  readonly #registry = new Registry(this.#kv)
  readonly #outbox = new Outbox(this.#kv, this.#registry)

  constructor(state: DurableObjectState, env: Env) {
    super(state, env)
    state.blockConcurrencyWhile(() => this.#registry.makeMissingKeys())
  }

  override async fetch(request: Request) {
    const response = await this.#route(request, await request.bytes())
    if (request.method === 'POST' && !request.url.endsWith('/lookup')) this.#setAlarm()
    return response
  }

  override async alarm() {
    for (const [key, dueAt] of this.#list<number>('due/')) if (dueAt <= Date.now()) this.#advance(key.slice(4))
    await this.#outbox.sendDue(this.#controls.hold)
    this.#setAlarm()
  }

  async #route(request: Request, bytes: Uint8Array): Promise<Response> {
    const { pathname, origin } = new URL(request.url)
    const body = parseJson(bytes)
    const values = (prefix: string) => this.#list(prefix).map(([, value]) => value)
    switch (`${request.method} ${pathname}`) {
      case 'POST /registry/lookup':
        if (this.#mode === ondc) return nack(404, '30000', 'look-ups go to /v2.0/lookup')
        return Response.json(matching(this.#registry.records(core.domains), body))
      case 'POST /registry/v2.0/lookup': {
        const objection = await this.#registry.objection(request.headers.get('authorization'), bytes)
        if (objection) return nack(401, '30016', `the signature was refused: ${objection}`)
        const found = lookUp(this.#registry.records(this.#mode.domains), body)
        return typeof found === 'string' ? nack(400, '30000', found) : Response.json(found)
      }
      case 'POST /registry/subscribe':
        if (!isLoopback(String(at(body, 'url')))) return nack(400, '30000', "a buyer's url must be on this machine")
        this.#registry.subscribe(body as Buyer, origin)
        return Response.json({ status: 'SUBSCRIBED' })
      case 'GET /orders':
        return Response.json(values('order/'))
      case 'GET /requests':
        return Response.json(values('request/'))
      case 'GET /callbacks':
        return Response.json(values('callback/'))
      case 'POST /controls':
        this.#kv.put('controls', { ...this.#controls, ...(isObject(body) && body) })
        return Response.json(this.#controls)
      case 'POST /advance':
        return Response.json(this.#advance(String(at(body, 'order_id'))) ?? null)
    }
    const [, seller, action] = /^\/(?:gateway|sellers\/([^/]+))\/(\w+)$/.exec(pathname) ?? []
    return this.#take(seller, action, request.headers, bytes, body)
  }

  async #take(id: string | undefined, name: string | undefined, headers: Headers, bytes: Uint8Array, body?: Json) {
    const action = ACTIONS.find((known) => known === name)
    const context = at(body, 'context')
    if (!action || (!id && action !== 'search')) return nack(404, '40001', 'no such action')
    if (!isObject(context) || context.action !== action || !context.transaction_id || !context.message_id)
      return nack(400, '30000', 'context needs this action, a transaction_id and a message_id')
    const objection = await this.#registry.objection(headers.get('authorization'), bytes, String(context.bap_id))
    if (objection) return nack(401, '30016', `the signature was refused: ${objection}`)
    const sellers = SELLERS.filter(
      (seller) => this.#mode.domains[seller.domain] === context.domain && seller.id === (id ?? seller.id),
    )
    if (sellers.length === 0 || context.bpp_id !== id) return nack(400, '30000', 'no such seller in this domain')

    // A callback is dated after its request, even within the same millisecond.
    const now = new Date(Math.max(Date.now(), Date.parse(String(context.timestamp)) + 1 || 0)).toISOString()
    const asked = { action, context, message: at(body, 'message'), now }
    for (const seller of sellers) {
      const fault = this.#mode.objection?.(seller, asked, this.#books(dealingsKey(seller, asked)))
      if (fault) return nack(400, '30000', fault)
    }
    const number = (this.#kv.get<number>('requests') ?? 0) + 1
    const { transaction_id: transaction, message_id } = context
    this.#kv.put('requests', number)
    this.#kv.put(`request/${String(number).padStart(10, '0')}`, { action, transaction, message_id, seller: id, body })
    for (const seller of sellers) this.#serve(seller, asked)
    return Response.json({ message: { ack: { status: 'ACK' } } })
  }

  #serve(seller: Seller, asked: Asked) {
    const { action, context, message, now } = asked
    const key = dealingsKey(seller, asked)
    const books = this.#books(key)
    try {
      const reply = this.#mode.reply(seller, asked, books)
      // A new selection needs a new init.
      const kept = { ...books.earlier, ...(action === 'select' && { init: undefined }) }
      this.#kv.put(key, { ...kept, [action]: { context, message, reply } })
      if (reply) this.#outbox.add(seller.id, action, context, { message: reply }, now)
    } catch (thrown) {
      if (!(thrown instanceof Declined)) throw thrown
      const error = { type: 'DOMAIN-ERROR', code: thrown.code, message: thrown.message }
      this.#outbox.add(seller.id, action, context, { error }, now)
    }
  }

  /** Moves an order on one stage and tells the buyer, unasked. */
  #advance(id: string) {
    const order = this.#find(id)
    const seller = SELLERS.find((known) => known.id === order?.seller)
    this.#kv.delete(`due/${id}`)
    if (!seller || order?.status !== 'ACTIVE') return order
    const [stage, now] = [order.stage + 1, new Date().toISOString()]
    const status = stage === this.#mode.stages[seller.domain].length - 1 ? 'COMPLETE' : 'ACTIVE'
    const next = this.#save({ ...order, stage, status, times: [...(order.times ?? []), now] })
    const { action, message } = this.#mode.news(seller, next)
    this.#outbox.add(seller.id, action, { ...order.context, message_id: crypto.randomUUID() }, { message }, now)
    return next
  }

  #books(key: string): Books {
    return {
      surcharge: this.#controls.surcharge,
      earlier: this.#kv.get<Dealings>(key) ?? {},
      find: (id) => this.#find(id),
      save: (order) => this.#save(order),
    }
  }

  #find(id: string): Placed | undefined {
    const order = this.#kv.get<Placed & { basket: Line }>(`order/${id}`)
    // An earlier version kept an order's one line in the basket itself.
    if (order) order.basket.lines ??= [{ item: order.basket.item, count: order.basket.count }]
    return order
  }

  #save(order: Placed) {
    const [due, stageMs] = [`due/${order.id}`, Number(this.env.STAGE_SECONDS) * 1000]
    this.#kv.put(`order/${order.id}`, order)
    if (order.status !== 'ACTIVE') this.#kv.delete(due)
    else if (stageMs > 0 && !this.#kv.get(due)) this.#kv.put(due, Date.now() + stageMs)
    return order
  }

  get #controls(): Controls {
    return this.#kv.get<Controls>('controls') ?? { hold: [], surcharge: 0 }
  }

  #list<T>(prefix: string) {
    return [...this.#kv.list<T>({ prefix })]
  }

  #setAlarm() {
    const letters = this.#outbox.waiting(this.#controls.hold).map(([, { dueAt }]) => dueAt)
    const next = Math.min(...letters, ...this.#list<number>('due/').map(([, dueAt]) => dueAt))
    // An alarm set for the present moment can stall.
    if (Number.isFinite(next)) this.ctx.storage.setAlarm(Math.max(next, Date.now() + 2))
  }
}

export default {
  async fetch(request, env) {
    const { pathname, searchParams } = new URL(request.url)
    // Nothing here needs a key, so other machines and web pages are kept out.
    if (!isLoopback(request.url) || request.headers.has('origin')) return nack(403, '30000', 'the sandbox is local')
    if (pathname === '/geocode') return Response.json({ places: findPlaces(searchParams.get('name') ?? '') })
    // Each mode keeps its own orders, which the other could not put into words.
    return env.NETWORK.getByName(env.MODE === 'ondc' ? 'ondc' : 'network').fetch(request)
  },
} satisfies ExportedHandler<Env>
