import type { CommonRef } from '../ref.ts'
import type { Terms } from './ride-terms.ts'

// What later requests need. A callback that tells of one member leaves the others as they were.

export type RideRef = CommonRef & {
  fulfillment_id?: string
  vehicle?: { category: string; variant?: string }
  /** The settlement terms in the seller's catalog. */
  catalog_terms?: Record<string, string>
  /** The payment in on_init. */
  payment?: { id?: string; type?: string; terms: Terms }
}

export type RetailRef = CommonRef & {
  /** In an offer: where its item is stocked, and the fulfillment that the catalog names for it. */
  location_id?: string
  fulfillment_id?: string
  /** The `location_id` of each line of the cart, by item id. */
  locations?: Record<string, string>
  /** The fulfillments in on_select that deliver the cart, each with its items. The first takes any other item. */
  deliveries?: { id: string; tracking: boolean; item_ids: string[] }[]
  /** When on_select came. It dates the billing details, which must be the same in init and confirm. */
  selected_at?: string
  /** The latest quote as JSON text, for the confirm to repeat. Null if it was too long to keep. */
  quote?: string | null
  /** The `bpp_terms` in on_init. */
  seller_terms?: Record<string, string>
  /** The id of on_init's payment, whose terms are otherwise the buyer app's to write. */
  payment_id?: string
}
