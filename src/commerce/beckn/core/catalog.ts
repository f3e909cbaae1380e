import { isObject, type Json } from '../../../seam.ts'
import type { Content } from '../dialect.ts'
import { at, idOf, listOf, textOf } from '../lenient.ts'
import type { Query } from '../model.ts'
import { type CatalogRules, readOffers } from '../offers.ts'
import { writeRef } from './ref.ts'

const KEYS_OF_AN_EMPTY_CATALOG = ['descriptor', 'providers', 'fulfillments', 'payments', 'exp', 'ttl', 'tags']

const RULES: CatalogRules = {
  hasRanges: true,
  refOf: (item) =>
    writeRef({
      location_id: idOf(listOf(at(item, 'location_ids'))[0]),
      fulfillment_id: idOf(listOf(at(item, 'fulfillment_ids'))[0]),
    }),
}

export function readCatalog(message: Json | undefined, seller: string, hasError: boolean, query?: Query): Content {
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

  const stores = providers.map((provider) => {
    const items = at(provider, 'items')
    return { provider, items: items && typeof items === 'object' ? listOf(items) : undefined }
  })
  return readOffers(stores, seller, RULES, query)
}
