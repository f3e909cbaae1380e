import { stemmer } from 'stemmer'
import {
  ask,
  draftFor,
  type JsonObject,
  type Offer,
  type OngoingTransaction,
  type Reading,
  wordsOf,
} from '../../seam.ts'

export const ANY_OFFER = ['cab', 'taxi', 'ride', 'item', 'product', 'dish', 'seller']
const LISTED = 10

export const stems = (text: string): string[] => wordsOf(text).map(stemmer)

/** The offers whose name, store and price explain all the words. */
export function named(terms: string[], offers: Offer[], exactly: boolean): Offer[] {
  const said = terms.map(stemmer)
  const fitting = offers.filter(({ name, provider, price }) => {
    const known = stems(`${name} ${provider} ${price ?? ''}`)
    return said.every((term, index) => known.includes(term) || (index > 0 && ANY_OFFER.includes(term)))
  })
  // "iPhone 15" means that one, although its words are all in "iPhone 15 Pro" too.
  const whole = fitting.filter(({ name }) => stems(name).every((word) => said.includes(word)))
  return exactly && whole.length > 0 ? whole : fitting
}

export function describe({ name, provider, price, currency }: Offer): string {
  return `${name}${provider && ` from ${provider}`}${price === null ? '' : `, ${price} ${currency}`.trimEnd()}`
}

/** Asks which offer is meant. `kept` is what the answer must not lose, such as the quantity. */
export function which(open: OngoingTransaction, among: Offer[], kept: JsonObject = {}): Reading {
  const lines = among.slice(0, LISTED).map((offer) => `${open.offers.indexOf(offer) + 1}. ${describe(offer)}`)
  const parameters = { among: among.map(({ id }) => id), ...kept }
  return ask(`Which offer do you want? ${lines.join('; ')}`, ['offer_id'], draftFor(open, 'select', parameters))
}
