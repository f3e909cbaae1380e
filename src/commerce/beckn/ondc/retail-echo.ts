import { isObject, type Json, type JsonObject, quote } from '../../../seam.ts'
import { addressOf, at, countOf, idOf, listOf, moneyOf, textOf } from '../lenient.ts'
import type { Echo, EchoedPlace } from '../model.ts'
import { codeOf } from '../status.ts'
import { ONDC } from './retail-tags.ts'

/** By item id. An item may be listed with no quantity. */
type Counts = Map<string | undefined, number | undefined>

function add(counts: Counts, id: string | undefined, count: number | undefined) {
  counts.set(id, count === undefined ? counts.get(id) : count + (counts.get(id) ?? 0))
}

/** Sellers reorder and retitle the lines of a quote, so they are matched by id. */
function quotedCounts(order: JsonObject, isQuote: boolean): Counts {
  const counts: Counts = new Map()
  for (const line of listOf(at(order, 'quote', 'breakup'))) {
    const [id, count] = [idOf(at(line, `${ONDC}item_id`)), countOf(at(line, `${ONDC}item_quantity`, 'count'))]
    const isItem = codeOf(textOf(at(line, `${ONDC}title_type`))) === 'ITEM'
    // Some sellers write 0 in a placed order's line that they still charge for.
    const isSlip = !isQuote && count === 0 && Number(moneyOf(at(line, 'price'))?.value) > 0
    if (isItem && id && (isQuote || count !== undefined) && !isSlip) add(counts, id, count)
  }
  return counts
}

/**
 * What an order repeats of the buyer's choices. A quantity may be in the item, in its line of the quote, or in both.
 * Until the order is placed the line's is taken, since that is what would be paid for. After that the lower one is,
 * since a seller who cancels part of an order often reduces only one of them.
 */
export function echoOf(order: JsonObject, items: Json[], fulfillments: Json[], isQuote: boolean): Echo {
  const listed: Counts = new Map()
  for (const item of items) add(listed, idOf(at(item, 'id')), countOf(at(item, 'quantity', 'count')))
  const quoted = quotedCounts(order, isQuote)
  const quantityOf = (id: string | undefined) => {
    const [inItem, inLine] = [listed.get(id), quoted.get(id)]
    return isQuote || inItem === undefined || inLine === undefined ? (inLine ?? inItem) : Math.min(inItem, inLine)
  }
  return {
    provider: idOf(at(order, 'provider', 'id')),
    items: [...new Set([...listed.keys(), ...quoted.keys()])].map((id) => ({ id, quantity: quantityOf(id) })),
    conflict: isQuote ? conflictOf(listed, quoted) : undefined,
    destination: placeOf(fulfillments.map((fulfillment) => at(fulfillment, 'end', 'location')).find(isObject)),
  }
}

function conflictOf(listed: Counts, quoted: Counts): string | undefined {
  for (const [id, inItem] of listed) {
    const inLine = quoted.get(id)
    if (id && quoted.size > 0 && !quoted.has(id)) return `it lists ${quote(id)}, but does not quote for it`
    if (id && inItem !== undefined && inLine !== undefined && inItem !== inLine)
      return `it lists ${inItem} of ${quote(id)}, but quotes for ${inLine}`
  }
  return undefined
}

function placeOf(location: Json | undefined): EchoedPlace {
  const part = (name: string) => at(location, 'address', name) ?? null
  const parts = Object.fromEntries(['building', 'locality', 'city', 'state'].map((name) => [name, part(name)]))
  return { gps: textOf(at(location, 'gps')), area_code: textOf(part('area_code')), address: addressOf(parts) }
}
