import type { Json, JsonObject } from '../../seam.ts'
import type { Action, BecknRequest, Callback, Delivery, Envelope, Order, Recalled, SellerError } from './model.ts'

/** A callback's own account of its action, sender and ids. It is verified before the content is read. */
export type Heading = {
  /** Undefined unless it names one of the ten callbacks. */
  action?: Action
  transaction?: string
  message?: string
  buyer?: string
  seller?: string
  sellerUrl?: string
}

/** `readOffers` and `readTold` make this, by the rules that hold on every network. */
export type Content = Omit<Callback, 'action' | 'transaction' | 'message' | 'seller'>

/** One version of the wire format. It is pure, and its readers never throw. */
export interface Dialect {
  /** `path` goes after the receiver's URL. There is no `seller` in a search. */
  write(
    envelope: Envelope,
    seller: { id: string; url: string } | undefined,
    nowMs: number,
  ): { path: string; body: Json }
  /** The order as a request describes it, to lay a callback over: sellers need not repeat what they were told. See `askedOrder`. */
  asked(request: BecknRequest): Order | undefined
  /** Undefined if the body is neither an ACK nor a NACK. */
  readAnswer(body: Json | undefined): Delivery | undefined
  writeAnswer(refusal?: SellerError): JsonObject
  readHeading(body: Json): Heading
  /** For on_search, `recalled` has the query, by which a whole store's catalog is cut down before it is stored. */
  readContent(action: Action, body: Json, seller: string, recalled?: Recalled): Content
}
