import { isObject, type Json, sha256, stringifyJson } from '../../../seam.ts'
import type { Content } from '../dialect.ts'
import { at, idOf, listOf, moneyOf, textOf } from '../lenient.ts'
import type { Money, Offer } from '../model.ts'
import { writeRef } from './ref.ts'

const MAX_OFFERS = 200
const MAX_PROBLEMS = 10
const KEYS_OF_AN_EMPTY_CATALOG = ['descriptor', 'providers', 'fulfillments', 'payments', 'exp', 'ttl', 'tags']

type Listing = { provider: Json; providerId: string; item: Json; itemId: string; price: Money }

export function readCatalog(message: Json | undefined, seller: string, hasError: boolean): Content {
  const catalog = at(message, 'catalog')
  if (!isObject(catalog)) return { offers: [], problems: hasError ? [] : ['it has no core 1.1 message.catalog'] }
  const providers = listOf(catalog.providers)
  if (providers.length === 0) {
    const foreign = Object.keys(catalog).filter((key) => !KEYS_OF_AN_EMPTY_CATALOG.includes(key))
    const keys = textOf(foreign.slice(0, 5).join(', '))
    if (keys) return { offers: [], problems: [`the catalog is not in core 1.1: it has ${keys}, and no providers`] }
    const isEmpty = typeof (catalog.providers ?? null) === 'object'
    return { offers: [], problems: isEmpty ? [] : ["the catalog's providers are not a list"] }
  }

  const problems: string[] = []
  let faults = 0
  const listings = listingsOf(providers, (problem) => faults++ < MAX_PROBLEMS && problems.push(problem))
  if (faults > MAX_PROBLEMS) problems.push(`${faults - MAX_PROBLEMS} more entries could not be read`)
  listings.sort(({ price: a }, { price: b }) =>
    a.currency === b.currency ? Number(a.value) - Number(b.value) : a.currency < b.currency ? -1 : 1,
  )
  const distinct = new Map<string, Listing>()
  for (const listing of listings) {
    const key = stringifyJson([seller, listing.providerId, listing.itemId])
    if (!distinct.has(key)) distinct.set(key, listing)
  }
  if (distinct.size > MAX_OFFERS) problems.push(`only the ${MAX_OFFERS} cheapest of ${distinct.size} offers are kept`)
  const offers = [...distinct].slice(0, MAX_OFFERS).map(([key, listing]) => offerOf(key, listing, seller))
  return { offers, problems }
}

const nameOf = (entry: Json) => textOf(at(entry, 'descriptor', 'name')) ?? textOf(at(entry, 'id')) ?? 'unnamed'

function listingsOf(providers: Json[], complain: (problem: string) => void): Listing[] {
  const listings: Listing[] = []
  for (const provider of providers) {
    const providerId = idOf(at(provider, 'id'))
    const items = at(provider, 'items')
    if (!providerId || !items || typeof items !== 'object') {
      complain(`the provider "${nameOf(provider)}" has no ${providerId ? 'list of items' : 'usable id'}`)
      continue
    }
    for (const item of listOf(items)) {
      const itemId = idOf(at(item, 'id'))
      const price = moneyOf(at(item, 'price'))
      if (itemId && price) listings.push({ provider, providerId, item, itemId, price })
      else complain(`the item "${nameOf(item)}" has no ${itemId ? 'readable price' : 'usable id'}`)
    }
  }
  return listings
}

function offerOf(key: string, { provider, providerId, item, itemId, price }: Listing, seller: string): Offer {
  const description = textOf(at(item, 'descriptor', 'short_desc'), 200)
  return {
    id: sha256(key).slice(0, 16),
    provider: nameOf(provider),
    name: nameOf(item),
    ...(description && { description }),
    price,
    seller,
    ref: writeRef({
      provider_id: providerId,
      item_ids: [itemId],
      location_id: idOf(listOf(at(item, 'location_ids'))[0]),
      fulfillment_id: idOf(listOf(at(item, 'fulfillment_ids'))[0]),
    }),
  }
}
