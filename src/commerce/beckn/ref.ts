import type { Address } from './model.ts'

/**
 * The part of an order's `ref` that every dialect shares. The buyer's choices are written by `askedOrder`, and a dialect
 * only reads them: a seller's echo must not change what is confirmed. A dialect adds members of its own beside these.
 */
export type CommonRef = {
  /** A dialect may repeat this one, since a quote from another provider is refused before it is merged. */
  provider_id?: string
  /** The lines of the cart, in the order of `Order.items`. */
  item_ids?: string[]
  /** Quantities, by item id. */
  counts?: Record<string, number>
  /** Where a ride starts, as `latitude,longitude`. */
  origin?: string
  /** Where a ride ends, or where goods go. */
  destination?: string
  /** The postal code of `destination`. */
  area_code?: string
  name?: string
  phone?: string
  email?: string
  address?: string
  /** `address` in parts, if it was given so. Null once text has replaced it. */
  address_parts?: Address | null
  /** A UUID for a network on which the buyer names the order. It is the same from one select until the next. */
  own_id?: string
  /** An order id that the seller gave before the confirm. It is used only to ask whether the order was placed. */
  early_id?: string
}
