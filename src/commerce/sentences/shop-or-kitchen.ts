import { afterLeadIn, isConditional, isNegated, POLITE, phrases, Sentence, wordsOf } from '../../seam.ts'
import { clausesOf, isCapitalised, partOf } from './clauses.ts'
import { isCounted } from './counts.ts'
import type { Request } from './request.ts'
import { FOOD, headOf, isA, isCoffee, isFood, isProduct, isRestaurant, isWare, type Thing } from './things.ts'
import {
  COOKING,
  combined,
  DISHES,
  MEALS,
  NAMED_PRODUCTS,
  NOT_SOLD,
  OTHER_BUSINESS,
  PACKS,
  PRODUCTS,
  SHOPS,
} from './vocabulary.ts'
import { BRANDS } from './wares.ts'
import { type Wish, wishOf } from './wish.ts'

/** After "order", these point to a shop whatever the thing is. */
const SHOPPING = [
  ...SHOPS,
  ...PACKS,
  ...phrases('online, shipping, some more, need more, order more, me more, for more, new, replacement, set of, refill'),
]
const ANY_SHOP = [...SHOPS, ...phrases('the store, the supermarket, the grocery store, the pharmacy')]
const AT_SHOP = combined(phrases('from, on, off, off of, at, through, go to'), ANY_SHOP)
/** After "want" or "get", it takes one of these. */
const FROM_SHOP = [
  ...AT_SHOP,
  ...combined(phrases('me a, get a, need a, want a'), PACKS),
  ...phrases(`ordered online, me some more, shipped to, sent to my house, sent to me, delivered to, and buy it,
  and order it, to be ordered, ordered for me, ordered please`),
]
export const RUN_OUT =
  phrases(`out of, low on, do not have, dont have, no more, used up, used all, used all of, used the last,
  used the last of, lacking, ran out, run out, finished the, finished my, finished the last of, have no, short on,
  finished all, ate all, ate the last, drank all, drank the last`)
const SPOILING = 'broke, is broken, are broken, wore out'
/** These follow what is lacking. */
const GONE = [
  ...combined(phrases('is, are'), [[], ...phrases('almost, nearly, all')], phrases('gone, empty, used up, finished')),
  ...combined(phrases('is, are'), phrases('running low, running out')),
  ...phrases('ran out, has run out, have run out', SPOILING),
]
const MORE = phrases('more, some more, me more, me some more, us more, us some more')
const STOCKING = [...MORE, ...phrases('a new, me a new, some new, me some new, another, a replacement, me some, some')]
const BOUGHT = phrases('ordered, purchased, bought, delivered')
const SPOILED = phrases(SPOILING)
const REPLACEMENT = combined([[], ['me']], phrases('a new one, new ones, another one'))
/** With more words than this after "want", a sentence may be about anything. */
const SHORT_WISH = 7
const SOME = phrases('some, me some, us some')
const LACK = [
  ...RUN_OUT,
  ...phrases('need, needs, need more, need some more, broke my, lost my, theres no, there is no, there are no'),
]
/** With one of these in it, what follows "I want" is a clause and not the name of a thing. */
export const CLAUSE_WORDS = phrases(
  'the, that, is, are, was, were, like, update, status, directions, swap, sub, replace',
)

const NOT_GOODS = phrases('ticket, tickets, insurance')
/** After one of those, these make a thing of it, as in "ticket holder". */
const KEEPERS = phrases('holder, holders, wallet, folder, case, album, printer')

/** With one of these, even a familiar thing is only to be noted down or cooked. */
const ERRANDS = phrases('list, remind, reminder, recipe, recipes, calories, reservation')

export const isHungry = (sentence: Sentence) =>
  sentence.has(phrases('hungry, starving, something to eat')) && !isNegated(sentence)

/** "Get more" alone may be about anything, but not beside "we're out of soap". */
export const asksForRefill = (sentence: Sentence, { from }: Request) =>
  (sentence.has(RUN_OUT) || sentence.has(SPOILED)) &&
  (sentence.at(MORE, from) !== undefined ||
    sentence.at(REPLACEMENT, from) !== undefined ||
    sentence.skip(POLITE, sentence.at(SOME, from) ?? 0) === sentence.length)

const FAMILIAR = [...NAMED_PRODUCTS, ...FOOD]

/** "A laptop for email" and "a book of jokes" ask for a familiar thing, whatever is said of it. "A review of the book" does not. */
function isPlainlyGoods({ name }: Thing, { from }: Request, sentence: Sentence): boolean {
  const start = sentence.skip(phrases('me, us'), from)
  const head = headOf(name)
  const of = head.find(phrases('of'))?.from ?? head.length
  const beforeOf = { name: head.slice(0, of) }
  const isTitle = isCapitalised(head, 0) && isCapitalised(head, of + 2) && isA(FAMILIAR, { name })
  return isCounted(sentence, start) && (isA(FAMILIAR, beforeOf) || isTitle) && !sentence.has(ERRANDS)
}

/** Whether the words ask for something that nobody delivers, or are a task for another kind of assistant. */
function isNoGoods(first: Thing, { verb }: Request, sentence: Sentence): boolean {
  if (isA(NOT_SOLD, first) && !isA(PRODUCTS, first)) return true
  if (sentence.all(NOT_GOODS).some(({ to }) => !sentence.at(KEEPERS, to))) return true
  if (verb === 'eat') return isConditional(sentence)
  // A "recipe book" is a thing, unlike a "recipe for soup".
  const isOtherBusiness = sentence.all(OTHER_BUSINESS).some(({ to }) => !sentence.at(NAMED_PRODUCTS, to))
  return verb === 'want' && (isOtherBusiness || headOf(first.name).has(CLAUSE_WORDS))
}

/** After "want" or "get", a thing that is no familiar product needs a sign of shopping. */
function isWantedFromShop(first: Thing, request: Request, sentence: Sentence): boolean {
  const isAskedByNumber = isCounted(sentence, sentence.skip(phrases('me'), request.from))
  const isBranded = isAskedByNumber
    ? new Sentence(first.name).at(BRANDS, 0) !== undefined
    : isA(BRANDS, first) && !sentence.find(phrases('to'), request.from)
  const isStocked = isWare(first) && sentence.at(STOCKING, request.from) !== undefined
  const isShort = sentence.length - request.from <= SHORT_WISH
  const isToBeBought = sentence.at(BOUGHT, sentence.length - 1) !== undefined
  return (
    ((isStocked || isBranded) && isShort) || isToBeBought || sentence.has(FROM_SHOP) || asksForRefill(sentence, request)
  )
}

/** After "order", supplies are said with "some" or in a bare plural, and a dish with "a" or a number. */
function isOrderedFromShop(first: Thing, seller: string, sentence: Sentence): boolean {
  if (sentence.has(SHOPPING) || sentence.has(RUN_OUT)) return true
  const name = new Sentence(first.name)
  if (!first.name || sentence.has(MEALS) || name.has(COOKING)) return false
  if (isWare(first) && !seller) return true
  const isSupply = sentence.has(phrases('some')) || /\p{L}[^s]s$/u.test(first.name)
  return isSupply && !seller && !first.quantity && !name.has(DISHES)
}

/** Whether a wish is for a kitchen (`food`) or a shop (`retail`), if the sentence tells. */
export function domainOf({ things, seller }: Wish, request: Request, sentence: Sentence): string | undefined {
  const { verb } = request
  const [first = { name: '' }] = things
  if (isHungry(sentence)) return 'food'
  if (isNoGoods(first, request, sentence) && !isPlainlyGoods(first, request, sentence)) return undefined
  // After "want", a long first name may be any kind of talk, and then the things after it prove nothing.
  const telling = verb === 'want' && wordsOf(first.name).length > 2 ? [first] : things
  const isEaten = verb === 'buy' ? isCoffee(first) || things.every((thing) => isA(FOOD, thing)) : telling.some(isFood)
  const isForPet = sentence.has(phrases('dog food, cat food, pet food, baby food'))
  const isFromShop = new Sentence(seller).has(SHOPS)
  const isFromKitchen = isRestaurant(seller) && !new Sentence(first.name).has(CLAUSE_WORDS)
  if (verb === 'eat' || isFromKitchen || (isEaten && !isForPet && !isFromShop)) return 'food'
  if (verb === 'buy' || telling.some(isProduct)) return 'retail'
  if (verb === 'want') return first.name && isWantedFromShop(first, request, sentence) ? 'retail' : undefined
  return isOrderedFromShop(first, seller, sentence) ? 'retail' : undefined
}

/** What "some more" stands for in "I'm out of soap, so order some more". */
export function lackedIn(sentence: Sentence): Thing[] {
  const gone = sentence.all(GONE).find(({ to }) => !sentence.at(phrases('of, my'), to))
  const owner = sentence.at(phrases('my, our, the'), afterLeadIn(sentence))
  const isOwnClause = gone && !partOf(sentence, { from: 0, to: gone.from }).has(phrases('i, we, you, it, ive, im'))
  if (gone && gone.from > 0 && (owner || isOwnClause))
    return wishOf(partOf(sentence, { from: owner ?? 0, to: gone.from }), 0).things
  const lack = sentence.all(LACK).find(({ to }) => !sentence.at(phrases('to, you, so, and'), to))
  const clause = lack && clausesOf(sentence).find(({ to }) => to > lack.to)
  if (!lack || !clause) return []
  const rest = partOf(sentence, { from: sentence.skip(phrases('of, my, our, the'), lack.to), to: clause.to })
  const end = rest.find(phrases('order, buy, can, could, will, would, please, get, need, want'))?.from ?? rest.length
  return wishOf(partOf(rest, { from: 0, to: end }), 0).things
}
