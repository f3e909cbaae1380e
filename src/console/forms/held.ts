import { useState } from 'react'

/**
 * Keeps a changing list still. An item stays where it first appeared, as it was then, even once it has left `items`.
 * New ones join at the end, while there is `room`. `keepOnly` lets go of the items that fail its test.
 */
export function useHeld<T>(items: T[], keyOf: (item: T) => string, room = Number.POSITIVE_INFINITY) {
  const [held, setHeld] = useState<T[]>([])
  const known = new Set(held.map(keyOf))
  const joining = items.filter((item) => !known.has(keyOf(item))).slice(0, Math.max(0, room - held.length))
  if (joining.length > 0) setHeld([...held, ...joining])
  return { held, keepOnly: (isKept: (item: T) => boolean) => setHeld(held.filter(isKept)) }
}
