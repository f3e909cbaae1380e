import { type Json, type JsonObject, sha256, stringifyJson } from '../../seam.ts'
import type { Content } from './dialect.ts'
import { at, idOf, moneyOf, textOf } from './lenient.ts'
import type { Money, Offer, Query } from './model.ts'

export const MAX_OFFERS = 200
const MAX_PROBLEMS = 10

/** A provider of a catalog, with those of its items that are for sale. `items` is undefined if it has no list of them. */
export type Store = { provider: Json; items: Json[] | undefined }

/** How a dialect's catalog differs from another's. */
export type CatalogRules = {
  /** The dialect's own members of an offer's `ref`. `provider_id` and `item_ids` are added. */
  refOf(item: Json, provider: Json): JsonObject
  /** Whether `minimum_value` and `maximum_value` are a range for the price. */
  hasRanges: boolean
}

type Listing = { provider: Json; providerId: string; item: Json; itemId: string; name: string; price: Money }

const wordsOf = (text: string) =>
  text
    .toLowerCase()
    .replace(/['’]/g, '')
    .match(/\p{N}+|[\p{L}\p{M}]+/gu) ?? []

/** A word with its singulars and plurals, some of which may not be words. */
const formsOf = (word: string) => [
  ...['', 's', 'es'].map((ending) => word + ending),
  ...[/s$/, /es$/].map((ending) => word.replace(ending, '')),
  word.replace(/ies$/, 'y'),
  word.replace(/y$/, 'ies'),
]

/** One test of an item's name for each thing that a search names. The name must have every word of it. */
function testsFor({ product, dish }: Query = {}): ((name: string) => boolean)[] {
  const things = (product ?? dish ?? '').split(',').map((thing) => wordsOf(thing).map(formsOf))
  return things
    .filter((words) => words.length > 0)
    .map((words) => (name) => {
      const named: string[] = wordsOf(name)
      return words.every((forms) => forms.some((form) => named.includes(form)))
    })
}

/** Whether an item's name matches any of the things that a search names. All match a search that names none. */
export function matcherFor(query: Query | undefined): (name: string) => boolean {
  const tests = testsFor(query)
  return (name) => tests.length === 0 || tests.some((matches) => matches(name))
}

type Priced = { name: string; price: Money }

const byPrice = ({ price: a }: Priced, { price: b }: Priced) =>
  a.currency === b.currency ? Number(a.value) - Number(b.value) : a.currency < b.currency ? -1 : 1

/** The `MAX_OFFERS` cheapest, in order. Each thing that was asked for has its share, so a cheap one crowds out no other. */
export function cheapest<T extends Priced>(all: T[], query: Query | undefined): T[] {
  const sorted = all.toSorted(byPrice)
  const tests = testsFor(query)
  if (sorted.length <= MAX_OFFERS || tests.length < 2) return sorted.slice(0, MAX_OFFERS)
  const share = Math.floor(MAX_OFFERS / tests.length)
  const kept = new Set(tests.flatMap((matches) => sorted.filter(({ name }) => matches(name)).slice(0, share)))
  for (const entry of sorted) if (kept.size < MAX_OFFERS) kept.add(entry)
  return sorted.filter((entry) => kept.has(entry))
}

export const nameOf = (entry: Json): string =>
  textOf(at(entry, 'descriptor', 'name')) ?? textOf(at(entry, 'id')) ?? 'unnamed'

/** Makes offers of a catalog's items, and reports those that cannot be read. */
export function readOffers(stores: Store[], seller: string, rules: CatalogRules, query?: Query): Content {
  const problems: string[] = []
  let faults = 0
  const listings = listingsOf(stores, (problem) => faults++ < MAX_PROBLEMS && problems.push(problem))
  if (faults > MAX_PROBLEMS) problems.push(`${faults - MAX_PROBLEMS} more entries could not be read`)
  const keyOf = ({ providerId, itemId }: Listing) => stringifyJson([seller, providerId, itemId])
  const distinct = new Map<string, Listing>()
  for (const listing of listings.sort(byPrice)) {
    const key = keyOf(listing)
    if (!distinct.has(key)) distinct.set(key, listing)
  }
  if (distinct.size > MAX_OFFERS) problems.push(`only the ${MAX_OFFERS} cheapest of ${distinct.size} offers are kept`)
  const offers = cheapest([...distinct.values()], query).map((listing): Offer => {
    const { provider, providerId, item, itemId, name, price } = listing
    const description = textOf(at(item, 'descriptor', 'short_desc'), 200)
    const range = rules.hasRanges && rangeOf(at(item, 'price'))
    return {
      id: sha256(keyOf(listing)).slice(0, 16),
      provider: nameOf(provider),
      name,
      ...(description && { description }),
      price,
      ...(range && { price_range: range }),
      seller,
      ref: { ...rules.refOf(item, provider), provider_id: providerId, item_ids: [itemId] },
    }
  })
  return { offers, problems }
}

function rangeOf(price: Json | undefined): Offer['price_range'] {
  const [minimum, maximum] = ['minimum_value', 'maximum_value'].map(
    (key) => moneyOf({ currency: at(price, 'currency') ?? null, value: at(price, key) ?? null })?.value,
  )
  return minimum && maximum && Number(minimum) < Number(maximum) ? { minimum, maximum } : undefined
}

function listingsOf(stores: Store[], complain: (problem: string) => void): Listing[] {
  const listings: Listing[] = []
  for (const { provider, items } of stores) {
    const providerId = idOf(at(provider, 'id'))
    if (!providerId || !items) {
      complain(`the provider "${nameOf(provider)}" has no ${providerId ? 'list of items' : 'usable id'}`)
      continue
    }
    for (const item of items) {
      const [itemId, name, price] = [idOf(at(item, 'id')), nameOf(item), moneyOf(at(item, 'price'))]
      if (itemId && price) listings.push({ provider, providerId, item, itemId, name, price })
      else complain(`the item "${name}" has no ${itemId ? 'readable price' : 'usable id'}`)
    }
  }
  return listings
}
