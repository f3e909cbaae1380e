import type { Json, JsonObject } from '../../seam.ts'
import type { Action, BecknRequest, Callback, Delivery, Envelope, Order, SellerError } from './model.ts'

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

export type Content = Pick<Callback, 'error' | 'problems' | 'offers' | 'order' | 'hasUnreadQuote' | 'info'>

/** One version of the wire format. It is pure, and its readers never throw. */
export interface Dialect {
  /** `path` goes after the receiver's URL. There is no `seller` in a search. */
  write(
    envelope: Envelope,
    seller: { id: string; url: string } | undefined,
    nowMs: number,
  ): { path: string; body: Json }
  /** The order as a request describes it, to lay a callback over: sellers need not repeat what they were told. */
  asked(request: BecknRequest): Order | undefined
  /** Undefined if the body is neither an ACK nor a NACK. */
  readAnswer(body: Json | undefined): Delivery | undefined
  writeAnswer(refusal?: SellerError): JsonObject
  readHeading(body: Json): Heading
  readContent(action: Action, body: Json, seller: string): Content
}
