import { isObject, type Json } from '../../base/json.ts'
import type { Offer } from './reading.ts'

const MAX_OFFERS = 500
const MAX_NAME_LENGTH = 200

function nameOf(value: Json | undefined): string {
  if (isObject(value)) return nameOf(value.name)
  return typeof value === 'string' ? value.slice(0, MAX_NAME_LENGTH) : ''
}

/** The `offers` of a state or a result. Any workflow may have written them, so only an `id` is counted on. */
export function offersIn(holder: Json): Offer[] {
  const offers = isObject(holder) && Array.isArray(holder.offers) ? holder.offers : []
  return offers.slice(0, MAX_OFFERS).flatMap((offer) => {
    if (!isObject(offer) || typeof offer.id !== 'string') return []
    const { value, currency } = isObject(offer.price) ? offer.price : { value: offer.price, currency: '' }
    const price = Number.parseFloat(String(value))
    return {
      id: offer.id,
      name: nameOf(offer.name) || nameOf(offer.id),
      provider: nameOf(offer.provider),
      price: Number.isFinite(price) ? price : null,
      currency: nameOf(currency),
    }
  })
}
