import type { Json, JsonObject } from '../src/base/json.ts'
import type { Action, Domain } from '../src/commerce/beckn/model.ts'
import type { Seller } from './sellers.ts'
import type { Books, Placed } from './shop.ts'

/** A request to one seller. `now` is the time that its callback will bear. */
export type Asked = { action: Action; context: JsonObject; message: Json | undefined; now: string }

/** One network's way of speaking. The stock, the prices and the life of an order are the same on all. */
export type Mode = {
  domains: Record<Domain, string>
  /** The last stage completes an order. */
  stages: Record<Domain, string[]>
  /** Why the request gets a NACK, if it does. */
  objection?(seller: Seller, asked: Asked, books: Books): string | undefined
  /** The callback's message, or undefined if the seller has nothing to say. Throws `Declined` for an error. */
  reply(seller: Seller, asked: Asked, books: Books): JsonObject | undefined
  /** What the buyer is told, unasked, when an order has moved on. */
  news(seller: Seller, order: Placed): { action: Action; message: JsonObject }
}
