import { afterLeadIn, isInquiry, isNegated, POLITE, phrases, type Sentence } from '../../seam.ts'
import { clausesOf, partOf } from './clauses.ts'
import { isCounted } from './counts.ts'
import { AN_ORDER, type Request, requestAt } from './request.ts'
import { RUN_OUT } from './shop-or-kitchen.ts'
import { isProduct, isWare } from './things.ts'
import { combined, OTHER_BUSINESS, SHOPS } from './vocabulary.ts'

/** A request is looked for in this many clauses, since reading each goes through the rest of the sentence. */
const MAX_REQUESTS = 4
const RECIPIENTS = combined(
  phrases('my, our'),
  phrases(
    'mom, mum, mother, dad, father, wife, husband, son, daughter, kid, kids, sister, brother, friend, baby, dog, cat',
  ),
)
const REFILLING = [
  ...AN_ORDER,
  ...combined(phrases('order, buy'), phrases('it, them, some, more')),
  ...phrases('reorder, need more, want more, would like more, get more, get some'),
]
const POINTING = phrases('my, our, my favorite, my favourite, this, that')
const CARTS = combined(phrases('to, in, into'), phrases('my, the'), [[], ['online'], ...SHOPS], phrases('cart, basket'))
const ANYTHING = phrases('something, some things, some stuff, a few things, everything')
const BLANK = [
  ...combined(phrases('order, order me'), ANYTHING),
  ...combined(AN_ORDER, phrases('for'), ANYTHING),
  ...phrases('make a purchase, make an online purchase, do some shopping, go shopping'),
  ...AN_ORDER,
]

/** The thing comes after the person in "buy my mother a scarf", and after the pointing word in "order that lamp". */
function atThing(sentence: Sentence, request: Request, hasOrder: boolean): Request {
  const afterPerson = sentence.at(RECIPIENTS, request.from)
  if (afterPerson !== undefined && isCounted(sentence, afterPerson)) return { ...request, from: afterPerson }
  // Beside an order, "buy that lamp" speaks of the order.
  const from = hasOrder || request.verb === 'want' ? undefined : sentence.at(POINTING, request.from)
  if (from === undefined) return request
  const thing = { name: sentence.slice(from) }
  return isProduct(thing) || isWare(thing) ? { ...request, from } : request
}

/** "Out of soap need more" and "I have no soap, so place an order" ask for what is lacking, and name nothing else. */
function refillIn(sentence: Sentence): Request[] {
  const lack = sentence.find(RUN_OUT)
  if (!lack || !sentence.find(REFILLING, lack.to) || isInquiry(sentence) || sentence.has(OTHER_BUSINESS)) return []
  const rest = partOf(sentence, { from: lack.to, to: sentence.length })
  return isNegated(rest) || rest.has(phrases('how, where, what')) ? [] : [{ verb: 'order', from: sentence.length }]
}

/** The requests that a sentence's clauses make, in order. */
export function requestsIn(sentence: Sentence, hasOrder: boolean): Request[] {
  // What comes after "remind me" or "translate" is not asked of a seller.
  const other = sentence.find(OTHER_BUSINESS)?.from ?? sentence.length
  const requests = clausesOf(sentence).flatMap(({ from, to }) => (from <= other && requestAt(sentence, from, to)) || [])
  return [
    ...requests.slice(0, MAX_REQUESTS).map((request) => atThing(sentence, request, hasOrder)),
    ...refillIn(sentence),
  ]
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
