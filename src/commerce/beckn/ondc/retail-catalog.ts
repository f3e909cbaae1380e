import type { Json, JsonObject } from '../../../seam.ts'
import type { Content } from '../dialect.ts'
import { at, countOf, defined, idOf, listOf, textOf } from '../lenient.ts'
import type { Query } from '../model.ts'
import { type CatalogRules, matcherFor, nameOf, readOffers } from '../offers.ts'
import { itemsOf } from './domain.ts'
import { ONDC, readTag } from './retail-tags.ts'

const RULES: CatalogRules = {
  // `maximum_value` is the list price.
  hasRanges: false,
  refOf: (item, provider) =>
    defined({
      location_id:
        idOf(at(item, 'location_id')) ??
        idOf(listOf(at(item, 'location_ids'))[0]) ??
        idOf(at(listOf(at(provider, 'locations'))[0], 'id')),
      fulfillment_id: idOf(at(item, 'fulfillment_id')),
    }),
}

const isDisabled = (entry: Json) => textOf(at(entry, 'time', 'label'))?.toLowerCase() === 'disable'
const isFalse = (value: Json | undefined) => value === false || textOf(value)?.toLowerCase() === 'false'

/** Whether an item can be ordered by itself, with no choices to make, and paid for on delivery. */
const isForSale = (item: Json) =>
  !isDisabled(item) &&
  countOf(at(item, 'quantity', 'available', 'count')) !== 0 &&
  !isFalse(at(item, `${ONDC}available_on_cod`)) &&
  readTag(item, 'type')?.type?.toLowerCase() !== 'customization' &&
  !readTag(item, 'custom_group')

// So that "Dominos" finds "Domino's".
const withoutApostrophes = (text: string) => text.replace(/['’]/g, '')

/** Sellers usually send the whole store whatever was asked, so the search is applied here. */
export function readRetailCatalog(catalog: JsonObject, seller: string, query?: Query): Content {
  if (catalog['bpp/providers'] === undefined && catalog.providers !== undefined)
    return { offers: [], problems: ['the catalog is not in ONDC retail 1.2: it has no bpp/providers'] }
  const isWanted = matcherFor(query)
  const isWantedStore = matcherFor({ product: withoutApostrophes(query?.restaurant ?? '') })
  const stores = listOf(catalog['bpp/providers'])
    .filter((provider) => !isDisabled(provider) && isWantedStore(withoutApostrophes(nameOf(provider))))
    .map((provider) => ({
      provider,
      // A store that has nothing to offer may leave its list out.
      items: (itemsOf(provider) ?? []).filter((item) => isWanted(nameOf(item)) && isForSale(item)),
    }))
  return readOffers(stores, seller, RULES, query)
}
