import { quote } from '../../seam.ts'
import { isOtherAddress } from './echo-address.ts'
import type { Echo, EchoedPlace, Order, Place } from './model.ts'
import { metresBetween } from './places.ts'
import type { CommonRef } from './ref.ts'

// Compares what a seller repeats with what the buyer chose. Leaving something out, or respelling it, is no change.

/** Sellers round coordinates, and move a stop to the nearest road. */
const SAME_PLACE_METRES = 200

type Item = { id: string; name: string | null; quantity: number }

function chosenItems({ items, ref }: Order): Item[] {
  const { item_ids = [] }: CommonRef = ref
  return item_ids.map((id, index) => ({ id, name: items[index]?.name ?? null, quantity: items[index]?.quantity ?? 1 }))
}

/** The items that the seller lists, filled in from those chosen. An entry with no id is the chosen item at its position. */
function echoedItems(chosen: Item[], { items }: Echo): Item[] {
  const listed = new Map<string, { name?: string; quantity?: number }>()
  for (const [index, { id: given, name, quantity }] of items.entries()) {
    const id = given ?? (chosen.find((item) => item.name === name) ?? chosen[index])?.id ?? name ?? 'unnamed'
    const before = listed.get(id)
    const sum = quantity === undefined ? before?.quantity : quantity + (before?.quantity ?? 0)
    listed.set(id, { name: before?.name ?? name, quantity: sum })
  }
  if (listed.size === 0) return chosen
  const known = new Map(chosen.map((item) => [item.id, item]))
  return [...listed].map(([id, { name, quantity }]) => ({
    id,
    name: name ?? known.get(id)?.name ?? null,
    quantity: quantity ?? known.get(id)?.quantity ?? 1,
  }))
}

const label = ({ id, name }: Item) => (name && name !== id ? `${quote(name)} (${id})` : quote(id))

function itemChanges(chosen: Item[], echoed: Item[]): string[] {
  const added = echoed.filter(({ id, quantity }) => quantity > 0 && !chosen.some((item) => item.id === id))
  return [
    ...added.map((item) => `it has ${label(item)}, which was not chosen`),
    ...chosen.flatMap((item) => {
      const quantity = echoed.find(({ id }) => id === item.id)?.quantity
      if (quantity === undefined) return `it lacks ${label(item)}`
      return quantity === item.quantity ? [] : `it has ${quantity} of ${label(item)}, and not ${item.quantity}`
    }),
  ]
}

const hasMoved = (gps: string | undefined, echoed: EchoedPlace | undefined) =>
  (metresBetween(gps, echoed?.gps) ?? 0) > SAME_PLACE_METRES

/** The parts of the order's places that the seller gives differently. */
function movedPlaces({ ref }: Order, { origin, destination: end }: Echo) {
  const asked: CommonRef = ref
  const isRide = asked.origin !== undefined
  const isOtherArea = !isRide && asked.area_code && end?.area_code && asked.area_code !== end.area_code
  return {
    origin: hasMoved(asked.origin, origin) ? origin?.gps : undefined,
    destination: hasMoved(asked.destination, end) ? end?.gps : undefined,
    area_code: isOtherArea ? end?.area_code : undefined,
    address: !isRide && isOtherAddress(asked.address, end?.address) ? end?.address : undefined,
  }
}

const PLACE_NAMES = { origin: 'start', destination: 'destination', area_code: 'area code', address: 'address' } as const

/** Says how the seller's version of an order differs from the buyer's. Undefined if it does not. */
export function changeIn(order: Order, echo: Echo): string | undefined {
  const asked: CommonRef = order.ref
  const chosen = chosenItems(order)
  const moved = movedPlaces(order, echo)
  const isOtherStore = echo.provider && asked.provider_id && echo.provider !== asked.provider_id
  const changes = [
    ...(isOtherStore ? [`it is from the provider ${quote(echo.provider ?? '')}, which was not chosen`] : []),
    ...itemChanges(chosen, echoedItems(chosen, echo)),
    ...(echo.conflict ? [echo.conflict] : []),
    ...(Object.keys(PLACE_NAMES) as (keyof typeof PLACE_NAMES)[]).flatMap((key) =>
      moved[key] ? `its ${PLACE_NAMES[key]} is ${moved[key]}, and not ${asked[key]}` : [],
    ),
  ]
  return changes.slice(0, 5).join('; ') || undefined
}

/** A placed order as the seller says it is, since that is what the buyer will get. */
export function asEchoed(order: Order, echo: Echo): Order {
  const items = echoedItems(chosenItems(order), echo)
  const moved = movedPlaces(order, echo)
  const { route, delivery } = order
  const at = <Known>(gps: string | undefined, known: Known): Place | Known => (gps ? { gps } : known)
  const location = at(moved.destination, delivery?.location)
  const ref: CommonRef = {
    item_ids: items.map(({ id }) => id),
    counts: Object.fromEntries(items.map(({ id, quantity }) => [id, quantity])),
    ...Object.fromEntries(Object.entries(moved).filter(([, value]) => value)),
  }
  return {
    ...order,
    items: items.map(({ name, quantity }) => ({ name, quantity })),
    ...(route && {
      route: { origin: at(moved.origin, route.origin), destination: at(moved.destination, route.destination) },
    }),
    ...(delivery && {
      delivery: {
        ...delivery,
        ...(location && { location: { ...location, ...(moved.area_code && { area_code: moved.area_code }) } }),
        ...(moved.address && { address: moved.address }),
      },
    }),
    ref: { ...order.ref, ...ref },
  }
}
