import type { Money, Order, Place } from './model.ts'
import { moneyText } from './order.ts'

const OPENINGS = { DRAFT: 'Quote', ACTIVE: 'Ordered', COMPLETE: 'Completed', CANCELLED: 'Cancelled' }

const placeText = ({ name, gps }: Place) => name ?? gps

function whereOf({ route, delivery: { address, location } = {} }: Order): string {
  if (route) return `, going from ${placeText(route.origin)} to ${placeText(route.destination)}`
  const to = address ?? (location && placeText(location))
  // The seller is also given the coordinates of the place that was searched in, which the address may not name.
  const area =
    location?.name && !to?.toLowerCase().includes(location.name.toLowerCase()) ? ` (in ${location.name})` : ''
  return to ? `, delivered to ${to}${area}` : ''
}

/** The items, the route or address, and the total, in one sentence. `before` is a price that no longer holds. */
export function summaryOf(order: Order, before?: Money): string {
  const { status, progress, provider, route, price } = order
  const lines = order.items.map(({ name, quantity }) =>
    route && quantity === 1 ? (name ?? 'a ride') : `${quantity} × ${name ?? 'an unnamed item'}`,
  )
  const items = new Intl.ListFormat('en-GB').format(lines)
  const total = price ? `${moneyText(price)} in all` : 'a total that could not be read'
  const change = before ? ` (it was ${moneyText(before)})` : ''
  const stage = status === 'ACTIVE' && progress ? ` (${progress.toLowerCase().replace(/[_-]+/g, ' ')})` : ''
  return `${OPENINGS[status]}${stage}: ${items}${provider ? ` from ${provider}` : ''}${whereOf(order)}, for ${total}${change}.`
}
