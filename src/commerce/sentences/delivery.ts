import type { Env, Situation } from '../../seam.ts'

const EXACT_DELIVERY = 'exact_delivery'

export const deliveryFlags = (env: Env): string[] => (env.BECKN_NETWORK === 'ondc' ? [EXACT_DELIVERY] : [])

/** Whether the network, as ONDC does, needs a place before it searches for goods, and an address in four parts. */
export const needsExactDelivery = ({ flags = [] }: Situation): boolean => flags.includes(EXACT_DELIVERY)
