import type { Json } from '../../../seam.ts'
import { at, listOf } from '../lenient.ts'
import type { BecknRequest, Order } from '../model.ts'

/** The requests that rides and goods write differently. */
export type OwnRequest =
  Extract<BecknRequest, { action: 'search' | 'select' | 'init' | 'cancel' }> | { action: 'confirm'; order: Order }

/** A provider's items, or undefined if it has no list of them. */
export function itemsOf(provider: Json): Json[] | undefined {
  const items = at(provider, 'items')
  return items && typeof items === 'object' ? listOf(items) : undefined
}
