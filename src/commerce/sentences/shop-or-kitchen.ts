import { afterLeadIn, isConditional, isNegated, phrases, Sentence, wordsOf } from '../../seam.ts'
import { clausesOf, partOf } from './clauses.ts'
import type { Request } from './request.ts'
import { FOOD, headOf, isA, isCoffee, isFood, isProduct, type Thing } from './things.ts'
import { combined, MEALS, NAMED_PRODUCTS, NOT_SOLD, OTHER_BUSINESS, PACKS, SHOPS } from './vocabulary.ts'
import { isRestaurant, type Wish, wishOf } from './wish.ts'

/** After "order", these point to a shop whatever the thing is. */
const SHOPPING = [
  ...SHOPS,
  ...PACKS,
  ...phrases('online, shipping, some more, need more, order more, me more, for more, new, replacement, set of, refill'),
]
const ANY_SHOP = [...SHOPS, ...phrases('the store, the supermarket, the grocery store, the pharmacy')]
const AT_SHOP = combined(phrases('from, on, off, off of, at, through'), ANY_SHOP)
/** After "want" or "get", it takes one of these. */
const FROM_SHOP = [
  ...AT_SHOP,
  ...combined(phrases('me a, get a, need a, want a'), PACKS),
  ...phrases(`ordered online, me some more, shipped to, sent to my house, delivered to, and buy it,
  and order it, to be ordered, ordered for me, ordered please`),
]
const RUN_OUT = phrases(`out of, low on, do not have, dont have, no more, used up, used all, used all of, used the last,
  used the last of, lacking, ran out, run out, finished the, finished my, have no`)
/** These follow what is lacking. */
const GONE = phrases(
  'ran out, has run out, have run out, is gone, are gone, is almost gone, are almost gone, is empty, is running low',
)
const MORE = phrases('more, some more, me more, me some more, us more, us some more')
const LACK = [...RUN_OUT, ...phrases('need, need more, need some more')]
/** With one of these in it, what follows "I want" is a clause and not the name of a thing. */
export const CLAUSE_WORDS = phrases(
  'the, that, is, are, was, were, like, update, status, directions, swap, sub, replace',
)

const NOT_GOODS = phrases('ticket, tickets, insurance')
/** After one of those, these make a thing of it, as in "ticket holder". */
const KEEPERS = phrases('holder, holders, wallet, folder, case, album, printer')

export const isHungry = (sentence: Sentence) =>
  sentence.has(phrases('hungry, starving, something to eat')) && !isNegated(sentence)

/** "Get more" alone may be about anything, but not beside "we're out of soap". */
export const asksForRefill = (sentence: Sentence, { from }: Request) =>
  sentence.at(MORE, from) !== undefined && sentence.has(RUN_OUT)

/** Whether a wish is for a kitchen (`food`) or a shop (`retail`), if the sentence tells. */
export function domainOf({ things, seller }: Wish, request: Request, sentence: Sentence): string | undefined {
  const { verb } = request

  const [first = { name: '' }] = things
  if (isHungry(sentence)) return 'food'
  if (isA(NOT_SOLD, first) || sentence.all(NOT_GOODS).some(({ to }) => !sentence.at(KEEPERS, to))) return undefined
  if (verb === 'eat' && isConditional(sentence)) return undefined
  // A "recipe book" is a thing, unlike a "recipe for soup".
  const isOtherBusiness = sentence.all(OTHER_BUSINESS).some(({ to }) => !sentence.at(NAMED_PRODUCTS, to))
  if (verb === 'want' && (isOtherBusiness || headOf(first.name).has(CLAUSE_WORDS))) return undefined
  // After "want", a long first name may be any kind of talk, and then the things after it prove nothing.
  const telling = verb === 'want' && wordsOf(first.name).length > 2 ? [first] : things
  const isEaten = verb === 'buy' ? isCoffee(first) || things.every((thing) => isA(FOOD, thing)) : telling.some(isFood)
  const isForPet = sentence.has(phrases('dog food, cat food, pet food, baby food'))
  const isFromShop = new Sentence(seller).has(SHOPS)
  const isFromKitchen = isRestaurant(seller) && !new Sentence(first.name).has(CLAUSE_WORDS)
  if (verb === 'eat' || isFromKitchen || (isEaten && !isForPet && !isFromShop)) return 'food'
  if (verb === 'buy' || telling.some(isProduct)) return 'retail'
  if (verb === 'want')
    return first.name &&
      (sentence.has(FROM_SHOP) ||
        asksForRefill(sentence, request) ||
        ['ordered', 'purchased', 'bought', 'delivered'].includes(sentence.words.at(-1) ?? ''))
      ? 'retail'
      : undefined
  // Supplies are ordered as "some" or in a bare plural, and a dish as "a" or by number.
  const isSupply = !seller && !first.quantity && (sentence.has(phrases('some')) || /\p{L}[^s]s$/u.test(first.name))
  const isShopping = sentence.has(SHOPPING) || sentence.has(RUN_OUT)
  return isShopping || (isSupply && first.name && !sentence.has(MEALS)) ? 'retail' : undefined
}

/** What "some more" stands for in "I'm out of soap, so order some more". */
export function lackedIn(sentence: Sentence): Thing[] {
  const gone = sentence.all(GONE).find(({ to }) => sentence.words[to] !== 'of')
  const owner = sentence.at(phrases('my, our, the'), afterLeadIn(sentence))
  if (gone && owner) return wishOf(partOf(sentence, { from: owner, to: gone.from }), 0).things
  const lack = sentence.all(LACK).find(({ to }) => !sentence.at(phrases('to, you, so, and'), to))
  const clause = lack && clausesOf(sentence).find(({ to }) => to > lack.to)
  if (!lack || !clause) return []
  const rest = partOf(sentence, { from: sentence.skip(phrases('of, my, our'), lack.to), to: clause.to })
  const end = rest.find(phrases('order, buy, can, could, will, would, please, get'))?.from ?? rest.length
  return wishOf(partOf(rest, { from: 0, to: end }), 0).things
}
