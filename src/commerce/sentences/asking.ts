import { afterLeadIn, isInquiry, isNegated, POLITE, phrases, type Sentence } from '../../seam.ts'
import { clausesOf, partOf } from './clauses.ts'
import { isCounted } from './counts.ts'
import { AN_ORDER, type Request, requestAt } from './request.ts'
import { RUN_OUT } from './shop-or-kitchen.ts'
import { combined, OTHER_BUSINESS, SHOPS } from './vocabulary.ts'

const RECIPIENTS = combined(
  phrases('my, our'),
  phrases(
    'mom, mum, mother, dad, father, wife, husband, son, daughter, kid, kids, sister, brother, friend, baby, dog, cat',
  ),
)
const REFILLING = phrases('order it, order them, buy it, buy them, reorder, need more, get more, get some')
const CARTS = combined(phrases('to, in, into'), phrases('my, the'), [[], ['online'], ...SHOPS], phrases('cart, basket'))
const ANYTHING = phrases('something, some things, some stuff, a few things, everything')
const BLANK = [
  ...combined(phrases('order, order me'), ANYTHING),
  ...combined(AN_ORDER, phrases('for'), ANYTHING),
  ...phrases('make a purchase, make an online purchase, do some shopping, go shopping'),
  ...AN_ORDER,
]

/** In "buy my mother a scarf", the thing comes after the person. */
function pastRecipient(sentence: Sentence, request: Request): Request {
  const from = sentence.at(RECIPIENTS, request.from)
  return from !== undefined && isCounted(sentence, from) ? { ...request, from } : request
}

/** Dictated as "out of soap need more", a request has nothing before it to mark a new clause. */
function refillIn(sentence: Sentence): number[] {
  const lack = sentence.find(RUN_OUT)
  const refill = lack && sentence.find(REFILLING, lack.to)
  if (!lack || !refill || isInquiry(sentence)) return []
  return isNegated(partOf(sentence, { from: lack.to, to: sentence.length })) ? [] : [refill.from]
}

/** The requests that a sentence's clauses make, in order. */
export function requestsIn(sentence: Sentence): Request[] {
  // What comes after "remind me" or "translate" is not asked of a seller.
  const other = sentence.find(OTHER_BUSINESS)?.from ?? sentence.length
  const clauses = [...clausesOf(sentence), ...refillIn(sentence).map((from) => ({ from, to: sentence.length }))]
  return clauses
    .flatMap(({ from, to }) => (from <= other && requestAt(sentence, from, to)) || [])
    .map((request) => pastRecipient(sentence, request))
}

/** The "two bulbs" of "add two bulbs to my cart". */
export function forCartIn(sentence: Sentence): Sentence | undefined {
  const from = sentence.at(phrases('add, put'), afterLeadIn(sentence))
  const cart = sentence.find(CARTS)
  return from !== undefined && cart ? partOf(sentence, { from, to: cart.from }) : undefined
}

/** "I'd like to place an order", with nothing named. */
export function isBlankOrder(sentence: Sentence): boolean {
  const end = sentence.at(BLANK, afterLeadIn(sentence))
  return end !== undefined && sentence.skip(POLITE, end) === sentence.length
}
