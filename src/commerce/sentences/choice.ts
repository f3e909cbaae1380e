import {
  afterLeadIn,
  draftFor,
  isConditional,
  isInquiry,
  isNegated,
  type JsonObject,
  numberOf,
  type Offer,
  type OngoingTransaction,
  POLITE,
  phrases,
  type Reading,
  Sentence,
  type Situation,
  transactionsMeant,
  trimPunctuation,
  wordsOf,
} from '../../seam.ts'
import { basketOf, cartOf, linesIn, requoted, selecting, wishesIn, wishesOf } from './basket.ts'
import { ANY_OFFER, named, which } from './offers.ts'

const CHOOSING = phrases('take, choose, select, pick, go with, go for, prefer, option, offer, one, ill have')
const SEEKING = phrases('book, order, buy, want, need, find, get, like')
const FILLER = [
  ...CHOOSING,
  ...SEEKING,
  ...POLITE,
  ...phrases('i, ill, id, we, will, would, have, give, me, the, a, an, that, from, by, of, for, number, instead, rs'),
]
const CHEAPEST = phrases(
  'cheapest, cheaper, least expensive, lowest price, lowest priced, lowest fare, lowest, best price',
)
const DEAREST = phrases('most expensive, priciest, costliest, dearest, highest price')
const ORDINALS = 'first second third fourth fifth sixth seventh eighth ninth tenth'.split(' ')

/** The position in the list of offers that a sentence names: from 1, or -1 for the last. */
function ordinalAt({ words }: Sentence, index: number): number | undefined {
  const word = words[index] ?? ''
  if (word === 'last') return -1
  // "Give me a second" asks for time.
  if (word === 'second' && ['a', 'one'].includes(words[index - 1] ?? '')) return undefined
  if (ORDINALS.includes(word)) return ORDINALS.indexOf(word) + 1
  if (/^\d{1,3}(st|nd|rd|th)$/.test(word)) return Number.parseInt(word, 10)
  return ['option', 'number', 'offer'].includes(words[index - 1] ?? '') ? numberOf(word) : undefined
}

type Wanted = { terms: string[]; position?: number; order?: 1 | -1; quantity?: number }

function wantedOf(sentence: Sentence): Wanted {
  const wanted: Wanted = { terms: [] }
  for (let index = afterLeadIn(sentence); index < sentence.length; ) {
    const [cheap, dear] = [sentence.at(CHEAPEST, index), sentence.at(DEAREST, index)]
    const position = wanted.position === undefined ? ordinalAt(sentence, index) : undefined
    const next = cheap ?? dear ?? (position === undefined ? sentence.at(FILLER, index) : index + 1)
    const count = numberOf(sentence.words[index])
    if (cheap ?? dear) wanted.order = cheap ? 1 : -1
    else if (position !== undefined) wanted.position = position
    else if (count && sentence.words[index + 1] === 'of') wanted.quantity = count
    else if (next === undefined) wanted.terms.push(sentence.words[index] ?? '')
    index = next ?? index + 1
  }
  if (wanted.order || wanted.position) wanted.terms = wanted.terms.filter((term) => !ANY_OFFER.includes(term))
  return wanted
}

function choose(wanted: Wanted, offers: Offer[]): { offers: Offer[]; quantity?: number } {
  const { terms, position, order, quantity } = wanted
  const [count, rest] = [numberOf(terms[0]), terms.slice(1)]
  const isRanked = position !== undefined || order !== undefined
  if (count && rest.length === 0 && !isRanked && count <= offers.length)
    return choose({ ...wanted, terms: [], position: count }, offers)
  let fitting = named(terms, offers, !isRanked)
  if (fitting.length === 0 && count && (rest.length > 0 || isRanked) && !quantity)
    return choose({ ...wanted, terms: rest, quantity: count }, offers)
  if (order) {
    const priced = fitting.filter(({ price }) => price !== null)
    if (new Set(priced.map(({ currency }) => currency)).size !== 1) return { offers: fitting, quantity }
    fitting = priced.toSorted((a, b) => order * ((a.price ?? 0) - (b.price ?? 0)))
  }
  if (!isRanked) return { offers: fitting, quantity }
  const offer = position === -1 ? fitting.at(-1) : fitting[(position ?? 1) - 1]
  return { offers: offer ? [offer] : [], quantity }
}

/** The offers that words such as "the second" or "masala dosa" may stand for. */
export function offersMeant(terms: string[], offers: Offer[]): Offer[] {
  const wanted = wantedOf(new Sentence(terms.join(' ')))
  return wanted.terms.length > 0 || wanted.order || wanted.position ? choose(wanted, offers).offers : []
}

const selectable = (open: OngoingTransaction[]) =>
  open.filter(({ offers, accepts }) => offers.length > 0 && accepts.includes('select'))

/** Reads a sentence as the choice of an offer, but only if the offers explain every word of it. */
export function readChoice(sentence: Sentence, situation: Situation): Reading | undefined {
  const { open, asked } = situation
  if (isNegated(sentence) || isInquiry(sentence) || isConditional(sentence)) return undefined
  const wanted = wantedOf(sentence)
  const isRanked = wanted.order !== undefined || wanted.position !== undefined
  // "Order a pizza" starts afresh, even with pizzas on offer.
  const isSearch = sentence.has(SEEKING) && sentence.has(phrases('a, an, some')) && !sentence.has(CHOOSING)
  if (isSearch || (wanted.terms.length === 0 && !isRanked)) return undefined
  const pieces = sentence.text.split(/\s/).map(trimPunctuation)
  const isPositional = wanted.terms.every((term) => numberOf(term) !== undefined)
  // A position such as "the second" refers to the current list of offers, never to an older one.
  const candidates = isPositional
    ? selectable(transactionsMeant(sentence, situation).open.slice(0, 1))
    : selectable(open)

  for (const target of candidates) {
    const earlier =
      asked?.draft.operation === 'select' && asked.draft.transaction === target.transaction
        ? asked.draft.parameters
        : {}
    const { among } = earlier
    // The question numbered the offers as the search did, so only a name or a price is confined to those it listed.
    const isConfined = Array.isArray(among) && wanted.position === undefined && numberOf(wanted.terms[0]) === undefined
    const listed = isConfined
      ? choose(
          wanted,
          target.offers.filter(({ id }) => among.includes(id)),
        )
      : undefined
    const chosen = listed?.offers.length ? listed : choose(wanted, target.offers)
    const byId = target.offers.filter(({ id }) => pieces.at(-1) === id && wanted.terms.length <= wordsOf(id).length)
    const [offer, ...others] = chosen.offers.length > 0 ? chosen.offers : byId
    const quantity = chosen.quantity ?? (typeof earlier.quantity === 'number' ? earlier.quantity : undefined)
    if (!offer) continue
    const wishes = earlier.wanted ? wishesIn(earlier.wanted) : wishesOf(target)
    if ((wishes.length > 1 || earlier.wanted) && !earlier.keep) {
      // "The cheapest" is then the cheapest basket, among the offers that the other words allow.
      const allowed = wanted.order && !wanted.position ? named(wanted.terms, target.offers, false) : [offer, ...others]
      return basketOf(target, wishes, situation, { allowed, order: wanted.order, quantity })
    }
    const kept: JsonObject = { ...(quantity && { quantity }), ...(earlier.keep && { keep: earlier.keep }) }
    if (others.length > 0) return which(target, [offer, ...others], kept)
    if (earlier.keep)
      return selecting(target, [...linesIn(earlier.keep), { offer_id: offer.id, quantity: quantity ?? 1 }], situation)
    // Another offer in place of the one in the cart is wanted as many times.
    const [only, ...more] = cartOf(target)
    const count = quantity ?? (only && more.length === 0 && only.quantity > 1 ? only.quantity : undefined)
    return requoted(
      draftFor(target, 'select', { offer_id: offer.id, ...(count && { quantity: count }) }),
      target,
      situation,
    )
  }
  return undefined
}

/** Asks which offer is meant, when a sentence mentions the offers but picks none. */
export function clarifyChoice(sentence: Sentence, { open }: Situation): Reading | undefined {
  const { order, position } = wantedOf(sentence)
  const isAssent = afterLeadIn(sentence) === sentence.length && open[0]?.stage === 'offered'
  const isNumber = sentence.length === 1 && numberOf(sentence.words[0]) !== undefined
  if (!order && position === undefined && !sentence.has(CHOOSING) && !isAssent && !isNumber) return undefined
  const [target] = selectable(open)
  return target && which(target, target.offers)
}
