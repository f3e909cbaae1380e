import type { JsonObject } from '../src/base/json.ts'
import { at, parseJson } from '../src/commerce/beckn/lenient.ts'
import type { Registry } from './registry.ts'
import { GATEWAY } from './sellers.ts'

type Letter = { seller: string; action: string; context: JsonObject; content: JsonObject; tries: number; dueAt: number }

const MAX_TRIES = 200
const TIMEOUT_MS = 10_000

/** Callbacks that the buyer has yet to acknowledge. They outlive a restart of either side. */
export class Outbox {
  readonly #kv: SyncKvStorage
  readonly #registry: Registry

  constructor(kv: SyncKvStorage, registry: Registry) {
    this.#kv = kv
    this.#registry = registry
  }

  add(seller: string, action: string, asked: JsonObject, content: JsonObject, timestamp: string) {
    const number = (this.#kv.get<number>('letters') ?? 0) + 1
    const context = { ...asked, action: `on_${action}`, bpp_id: seller, timestamp }
    const letter: Letter = { seller, action, context, content, tries: 0, dueAt: Date.now() }
    this.#kv.put('letters', number)
    const key = String(number).padStart(10, '0')
    this.#kv.put(`letter/${key}`, letter)
    this.#kv.put(`callback/${key}`, this.#bodyOf(letter))
  }

  /** All but those to the `held` actions, oldest first. */
  waiting(held: string[]) {
    return [...this.#kv.list<Letter>({ prefix: 'letter/' })].filter(([, { action }]) => !held.includes(action))
  }

  /** Transactions go side by side, and each one's callbacks in order. */
  async sendDue(held: string[]) {
    const due = this.waiting(held).filter(([, { dueAt }]) => dueAt <= Date.now())
    const lanes = Map.groupBy(due, ([, { seller, context }]) => `${seller}/${context.transaction_id}`)
    await Promise.all(
      [...lanes.values()].map(async (lane) => {
        for (const [key, letter] of lane) {
          const tries = letter.tries + 1
          const isSettled = await this.#send(letter).catch(() => false)
          if (isSettled || tries === MAX_TRIES) this.#kv.delete(key)
          else this.#kv.put(key, { ...letter, tries, dueAt: Date.now() + Math.min(100 * tries, 5000) })
        }
      }),
    )
  }

  #bodyOf({ seller, context, content }: Letter) {
    return { context: { ...context, bpp_uri: this.#registry.urlOf(seller) }, ...content }
  }

  async #send(letter: Letter) {
    const { seller, action, context } = letter
    const registry = this.#registry
    const body = Buffer.from(JSON.stringify(this.#bodyOf(letter)))
    const headers = new Headers({
      'content-type': 'application/json',
      authorization: await registry.sign(seller, body),
    })
    if (action === 'search') headers.set('x-gateway-authorization', await registry.sign(GATEWAY, body))
    const url = `${registry.buyer(String(context.bap_id))?.url}/on_${action}`
    const signal = AbortSignal.timeout(TIMEOUT_MS)
    const response = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal })
    const status = at(parseJson(await response.bytes()), 'message', 'ack', 'status')
    // A 401 may only mean that the buyer has not yet seen the sandbox's new address.
    return status === 'ACK' || (status === 'NACK' && response.status < 500 && response.status !== 401)
  }
}
