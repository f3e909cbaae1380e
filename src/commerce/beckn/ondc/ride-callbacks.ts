import type { Json, JsonObject } from '../../../seam.ts'
import { toldOf } from '../core/order.ts'
import type { Content } from '../dialect.ts'
import { anyOf, at, defined, idOf, listOf, textOf } from '../lenient.ts'
import type { Action, Query } from '../model.ts'
import { type CatalogRules, readOffers } from '../offers.ts'
import { codeOf } from '../status.ts'
import type { Told } from '../told.ts'
import { itemsOf } from './domain.ts'
import { catalogTerms, paymentAmong, readTerms } from './ride-terms.ts'

// A ride's callbacks are shaped as in core 1.1. Only what later requests repeat of them differs.

function fulfillmentOf(item: Json | undefined, fulfillments: Json[]): Json | undefined {
  const ids = new Set(listOf(at(item, 'fulfillment_ids')).map(idOf))
  return fulfillments.find((fulfillment) => ids.has(idOf(at(fulfillment, 'id'))))
}

function vehicleOf(fulfillment: Json | undefined) {
  const [category, variant] = ['category', 'variant'].map((key) => idOf(at(fulfillment, 'vehicle', key)))
  return category ? defined({ category, variant }) : undefined
}

const RULES: CatalogRules = {
  hasRanges: true,
  refOf: (item, provider) =>
    defined({
      fulfillment_id: idOf(listOf(at(item, 'fulfillment_ids'))[0]),
      vehicle: vehicleOf(fulfillmentOf(item, listOf(at(provider, 'fulfillments')))),
      catalog_terms: anyOf(catalogTerms(paymentAmong(at(provider, 'payments')))),
    }),
}

export function readRideCatalog(catalog: JsonObject, seller: string, query?: Query): Content {
  if (catalog.providers === undefined && catalog['bpp/providers'] !== undefined)
    return { offers: [], problems: ['the catalog is not in TRV10 2.0: it has bpp/providers'] }
  const stores = listOf(catalog.providers).map((provider) => ({ provider, items: itemsOf(provider) }))
  return readOffers(stores, seller, RULES, query)
}

export function toldOfRide(action: Action, order: JsonObject): Told {
  const all = listOf(order.fulfillments ?? order.fulfillment)
  const chosen = fulfillmentOf(listOf(order.items)[0], all) ?? all[0]
  const fulfillments = chosen === undefined ? [] : [chosen, ...all.filter((other) => other !== chosen)]
  const payment = paymentAmong(order.payments ?? order.payment)
  const agreed = defined({
    id: idOf(at(payment, 'id')),
    type: codeOf(textOf(at(payment, 'type'))),
    terms: readTerms(payment),
  })
  return {
    ...toldOf({ ...order, fulfillments }),
    ref: defined({
      fulfillment_id: idOf(at(chosen, 'id')),
      vehicle: vehicleOf(chosen),
      payment: action === 'init' ? agreed : undefined,
    }),
  }
}
