import { ask, type Env, isObject, type Json, type Reading, type Situation } from '../../seam.ts'
import { addressParts } from '../beckn/asked.ts'

const EXACT_DELIVERY = 'exact_delivery'

export const deliveryFlags = (env: Env): string[] => (env.BECKN_NETWORK === 'ondc' ? [EXACT_DELIVERY] : [])

/** Whether the network, as ONDC does, needs a place before it searches for goods, and an address in four parts. */
export const needsExactDelivery = ({ flags = [] }: Situation): boolean => flags.includes(EXACT_DELIVERY)

export const isGoods = ({ domain }: { domain: string }): boolean => domain === 'food' || domain === 'retail'

export function isWholeAddress(address: Json | undefined, situation: Situation): boolean {
  if (!address || isObject(address) || !needsExactDelivery(situation)) return Boolean(address)
  try {
    return Boolean(addressParts({ address: String(address) }))
  } catch {
    return false
  }
}

/** Holds back a search for goods that lacks the place which the network needs. */
export function withPlace(reading: Reading, situation: Situation): Reading {
  if (reading.type !== 'intent' || !needsExactDelivery(situation)) return reading
  const { draft } = reading
  if (!isGoods(draft) || draft.operation !== 'search' || draft.parameters.location) return reading
  return ask('Where should it be delivered? Name the area.', ['location'], draft)
}
