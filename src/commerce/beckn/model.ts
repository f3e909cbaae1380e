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

/** `gps` is `latitude,longitude`. */
export type Place = { gps: string; name?: string }

/** A ride has an origin and a destination, retail a product, and food a dish or a restaurant. Goods go to `location`. */
export type Query = {
  origin?: Place
  destination?: Place
  product?: string
  dish?: string
  restaurant?: string
  location?: Place
}

export type Customer = { name: string; phone: string; email?: string; address?: string }

export type Offer = {
  /** The same for the same seller, provider and item, and different for any other. */
  id: string
  /** The provider's name. */
  provider: string
  name: string
  description?: string
  price: Money
  /** The subscriber id of the platform that made the offer. */
  seller: string
  /** What the dialect needs in order to select it. */
  ref: JsonObject
}

export type Order = {
  /** Null until it is placed. */
  id: string | null
  status: 'DRAFT' | 'ACTIVE' | 'COMPLETE' | 'CANCELLED'
  /** The seller's own word for how far it has got, such as DRIVER_EN_ROUTE. */
  progress: string | null
  provider: string | null
  items: { name: string | null; quantity: number }[]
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
  | { action: 'select'; offer: Offer; quantity: number; query: Query }
  | { action: 'init'; order: Order; customer: Customer; query: Query }
  | { action: 'confirm' | 'status' | 'track' | 'support'; order: Order }
  | { action: 'update'; order: Order; changes: Partial<Customer> & { destination?: Place } }
  | { action: 'cancel'; order: Order; reason?: string; reason_id?: string }
  | { action: 'rating'; order: Order; value: number; category?: string }

export type SellerError = { code: string; message: string }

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
  readonly timeoutMs: number
  /**
   * Does all that can fail before anything is sent, such as finding the seller in the registry, and throws a `Failure`
   * if it does. The function that it returns signs and sends, and never throws.
   */
  prepare(envelope: Envelope, signal?: AbortSignal): Promise<() => Promise<Delivery>>
  /** The order as a request describes it. A seller's answer need not repeat what it was told. */
  asked(request: BecknRequest): Order | undefined
  /** Verifies a callback over its raw bytes and reads it. Returns the NACK to answer with if it is refused. */
  receive(action: Action, headers: Headers, bytes: Uint8Array): Promise<Callback | Response>
  /** An ACK, or with an error a NACK. */
  answer(refusal?: SellerError & { status: number }): Response
  /** Answers the registry's challenge. */
  subscribe(bytes: Uint8Array): Promise<Response>
}
