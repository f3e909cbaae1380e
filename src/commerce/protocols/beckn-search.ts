import type { Handler, Json } from '../../seam.ts'
import { stringifyJson } from '../../seam.ts'
import type { Domain, Offer, Query } from '../beckn/model.ts'
import { type Geocoded, placeOf } from '../beckn/places.ts'
import { exchangeFor } from './exchange.ts'

type Parameters = Pick<Query, 'product' | 'dish' | 'restaurant'> & {
  origin?: Json
  destination?: Json
  location?: Json
}

const shown = ({ id, provider, name, price, price_range }: Offer) => ({
  id,
  provider,
  name,
  price,
  ...(price_range && { price_range }),
})

const becknSearch: Handler<{ domain: Domain; parameters: Parameters; places: Geocoded[] }> = async (
  { domain, parameters, places },
  context,
) => {
  const { product, dish, restaurant } = parameters
  const [origin, destination, location] = (['origin', 'destination', 'location'] as const).map((key) =>
    placeOf(key, parameters[key], places),
  )
  const query = { origin, destination, location, product, dish, restaurant }
  const [client, exchange] = exchangeFor(domain, context)
  const found = await client.search(query, exchange, (offers) =>
    context.stream(offers.map((offer) => `${stringifyJson(shown(offer))}\n`).join('')),
  )
  return { ...found, query: JSON.parse(stringifyJson(query)), offers: found.offers.map(shown), catalog: found.offers }
}

export default becknSearch
