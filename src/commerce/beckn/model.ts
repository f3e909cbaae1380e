import type { Json, JsonObject } from '../../seam.ts'

// Rondo's own view of a Beckn transaction. Only a dialect knows what any of this looks like on the wire.

export const DOMAINS = ['mobility', 'retail', 'food'] as const
export type Domain = (typeof DOMAINS)[number]

export const ACTIONS = [
  'search',
  'select',
  'init',
  'confirm',
  'status',
  'track',
  'update',
  'cancel',
  'rating',
  'support',
] as const
export type Action = (typeof ACTIONS)[number]

/** `value` is a decimal string, as the seller wrote it. */
export type Money = { value: string; currency: string }

/** `gps` is `latitude,longitude`, and `area_code` the postal code. */
export type Place = { gps: string; name?: string; area_code?: string }

/** A ride has an origin and a destination, retail a product, and food a dish or a restaurant. Goods go to `location`. */
export type Query = {
  origin?: Place
  destination?: Place
  product?: string
  dish?: string
  restaurant?: string
  location?: Place
}

export type Address = { building: string; locality: string; city: string; state: string }

/** `address_parts` is `address` in parts, for a network that needs them. Without it, the text is split at its commas. */
export type Customer = { name: string; phone: string; email?: string; address?: string; address_parts?: Address }

export type Changes = Partial<Customer> & { destination?: Place }

export type Offer = {
  /** The same for the same seller, provider and item, and different for any other. */
  id: string
  /** The provider's name. */
  provider: string
  name: string
  description?: string
  price: Money
  /** Given if the price is an estimate. In the currency of `price`. */
  price_range?: { minimum: string; maximum: string }
  /** The subscriber id of the platform that made the offer. */
  seller: string
  /** What the dialect needs in order to select it. */
  ref: JsonObject
}

/** One line of a cart. */
export type Line = { offer: Offer; quantity: number }

export type Order = {
  /** Null until it is placed. */
  id: string | null
  status: 'DRAFT' | 'ACTIVE' | 'COMPLETE' | 'CANCELLED'
  /** The seller's own word for how far it has got, such as DRIVER_EN_ROUTE. */
  progress: string | null
  provider: string | null
  items: { name: string | null; quantity: number }[]
  /** Where a ride starts and ends. */
  route?: { origin: Place; destination: Place }
  /** Where goods go, as far as the buyer has said. */
  delivery?: { address?: string; location?: Place }
  /** Null if the seller gave no quote. */
  price: Money | null
  breakup: { title: string; price: Money }[]
  /** Whatever else a buyer would want to see, such as the driver, the vehicle, a code to start the ride, or payment terms. */
  details: JsonObject
  seller: string
  /** What the dialect needs in order to refer to it. */
  ref: JsonObject
}

export type BecknRequest =
  | { action: 'search'; query: Query }
  /** The lines are from one store, and no offer is in two. `ownId` becomes `ref.own_id`. */
  | { action: 'select'; lines: [Line, ...Line[]]; query: Query; ownId?: string }
  | { action: 'init'; order: Order; customer: Customer; query: Query }
  /** A status may be asked of an order with no id, while its confirm is unanswered. See `statusTarget`. */
  | { action: 'confirm' | 'status' | 'track' | 'support'; order: Order }
  | { action: 'update'; order: Order; changes: Changes }
  /** `isFinal` marks the second step, CONFIRM_CANCEL, which follows only if the seller answered with a preview. */
  | { action: 'cancel'; order: Order; reason?: string; reason_id?: string; isFinal?: boolean }
  | { action: 'rating'; order: Order; value: number; category?: string }

export type SellerError = { code: string; message: string }

/** A place as a seller repeats it. */
export type EchoedPlace = { gps?: string; area_code?: string; address?: string }

/** What a callback repeats of the buyer's choices. Whatever it leaves out counts as unchanged. */
export type Echo = {
  /** The provider's id. */
  provider?: string
  /** Empty if it lists none. Quantities of the same id are added up. */
  items: { id?: string; name?: string; quantity?: number }[]
  /** How it contradicts itself about the items, if it does. One version or the other is then not what was chosen. */
  conflict?: string
  /** Compared only for a ride: goods start at the store. */
  origin?: EchoedPlace
  destination?: EchoedPlace
}

/**
 * What cancelling would cost. `fee` is the sum of the lines that say so. Without any, `total` is the quote's, which may
 * be the fee or the fare. Null could not be read, and with neither, cancelling is free.
 */
export type CancelPreview = { fee?: Money | null; total?: Money | null }

/** What a transaction's mailbox remembers of the request that a callback answers. */
export type Recalled = {
  domain?: Domain
  /** For a search, what it asked for. */
  query?: Query
  /** The signature value of each time that it was sent. A callback may sign one as its fourth line. */
  signatures: string[]
}

/** Undefined if no request of that transaction had that `message_id`. */
export type Recall = (transaction: string, message: string) => Promise<Recalled | undefined>

/** A verified callback. */
export type Callback = {
  action: Action
  transaction: string
  message: string
  seller: string
  error?: SellerError
  /** What could not be read, such as a catalog in another dialect or an item without a readable price. */
  problems: string[]
  offers?: Offer[]
  /** A callback may hold only part of the order. `mergeOrder` fills in the rest from what was known. */
  order?: Order
  /** The callback has a quote whose price could not be parsed. The price known before then no longer holds. */
  hasUnreadQuote?: boolean
  /** Checked against what the buyer chose, until the order is placed. From then on it says what the order holds. */
  echo?: Echo
  /** How long its quote holds, from its arrival. */
  quoteTtlMs?: number
  /** Given if it only previews a cancellation. */
  preview?: CancelPreview
  /** For track, rating and support: the tracking, feedback form or contact details. */
  info?: Json
}

export type Envelope = { domain: Domain; transaction: string; message: string; request: BecknRequest }

/** `refused` means that no callback will come. After `lost`, the request may or may not have arrived. */
export type Delivery = { status: 'acknowledged' } | { status: 'refused' | 'lost'; error: SellerError }

/** The network, as the rest of Rondo uses it. */
export interface Network {
  /** Whether this is the bundled sandbox. */
  readonly sandbox: boolean
  readonly searchWindowMs: number
  /** How long a search that has no offer when its window closes goes on waiting for the first, from its start. */
  readonly firstOfferMs?: number
  readonly timeoutMs: number
  /** Undefined if a catalog has the same limit as any other body. */
  readonly maxCatalogBytes?: number
  /**
   * Does all that can fail before anything is sent, such as finding the seller in the registry, and throws a `Failure`
   * if it does. The function that it returns sends, and never throws. Its `signature` is the request's signature value.
   */
  prepare(envelope: Envelope, signal?: AbortSignal): Promise<(() => Promise<Delivery>) & { signature?: string }>
  /** The order as a request describes it. A seller's answer need not repeat what it was told. */
  asked(request: BecknRequest): Order | undefined
  /** Verifies a callback over its raw bytes and reads it. Returns the NACK to answer with if it is refused. */
  receive(action: Action, headers: Headers, bytes: Uint8Array, recall?: Recall): Promise<Callback | Response>
  /** An ACK, or with an error a NACK. */
  answer(refusal?: SellerError & { status: number }): Response
  /** Answers the registry's challenge. */
  subscribe(bytes: Uint8Array): Promise<Response>
}
