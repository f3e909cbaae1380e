import {
  afterLeadIn,
  ask,
  intent,
  isBare,
  isInquiry,
  isNegated,
  type JsonObject,
  numberOf,
  type OpenQuestion,
  phrases,
  type Reading,
  Sentence,
} from '../../seam.ts'
import { clausesOf, partOf } from './clauses.ts'
import { type Request, requestAt, type Verb } from './request.ts'
import { DISHES, DRINKS, MEALS, NOT_SOLD, OTHER_BUSINESS, PRODUCTS, RESTAURANTS } from './vocabulary.ts'
import { type Thing, type Wish, wishOf } from './wish.ts'

const NOT_A_THING = phrases('it, this, that, my, no, nothing, to, status, you, your, out, rid, how, what, if, in order')
const SHOPPING = phrases('online, amazon, flipkart, walmart, some more, order more, me more, for more')
const RUN_OUT = phrases(
  'out of, low on, do not have, dont have, no more, used up, used the last, lacking, need more, finished',
)
const AFTER_HEAD = phrases('with, without, for, using, made, on, about, that, which, but')
const SERVING = phrases(
  'decaf, double, single, triple, shot, shots, large, medium, small, iced, hot, drink, drinks, combo',
)
const FOOD = [...DISHES, ...MEALS]
const FOOD_AND_DRINK = [...FOOD, ...DRINKS]
/** A request is looked for in this many clauses, since reading each goes through the rest of the sentence. */
const MAX_REQUESTS = 4

const given = (values: Record<string, string | number | undefined>): JsonObject =>
  Object.fromEntries(Object.entries(values).flatMap(([key, value]) => (value ? [[key, value]] : [])))

function search(domain: string, { things, seller, location }: Wish, earlier: JsonObject = {}): Reading {
  if (things.some(({ quantity }) => quantity === 0))
    return ask('How many do you want? Say it again with a number from 1 up.', ['quantity'])
  const named = things.filter(({ name }) => {
    const words = new Sentence(name)
    return words.skip(domain === 'food' ? MEALS : []) < words.length
  })
  const names = named.map(({ name }) => name).join(', ')
  const found = domain === 'food' ? { dish: names, restaurant: seller } : { product: names }
  const parameters = { ...earlier, ...given({ ...found, location }) }
  if (named.length > 1) parameters.items = named.map(({ name, quantity = 1 }) => ({ name, quantity }))
  else Object.assign(parameters, given({ quantity: (named[0] ?? things[0])?.quantity }))
  const draft = { domain, operation: 'search', parameters }
  if (parameters.dish || parameters.restaurant || parameters.product) return intent(draft)
  return domain === 'food'
    ? ask('What would you like to eat, or from which restaurant?', ['dish'], draft)
    : ask('What do you want to buy?', ['product'], draft)
}

/** Whether a thing is of a kind. Its last word decides: a "pizza cutter" is no dish. */
function isA(kind: string[][], { name }: Thing): boolean {
  const named = new Sentence(name)
  const whole = { from: 0, to: named.find(AFTER_HEAD, 1)?.from ?? named.length }
  const head = { from: 0, to: named.skipBack(SERVING, whole) }
  return named.skipBack(kind, head) < head.to
}

/** A model's number may follow a product, as in "iPhone 15 Pro". */
function isProduct(thing: Thing): boolean {
  const named = new Sentence(thing.name)
  const isModel = named
    .all(PRODUCTS)
    .some(({ to }) => /\d|^(pro|air|max|mini|plus|case|cover|stand)$/.test(named.words[to] ?? ''))
  return (isModel || isA(PRODUCTS, thing)) && !named.has(phrases('my, number, support, help'))
}

function domainOf({ things, seller }: Wish, verb: Verb, sentence: Sentence): string | undefined {
  const [first = { name: '' }] = things
  if (isA(NOT_SOLD, first)) return undefined
  const isForPet = sentence.has(phrases('dog food, cat food, pet food, baby food'))
  const isEaten =
    verb === 'buy'
      ? things.every((thing) => isA(FOOD, thing))
      : (verb === 'want' ? [first] : things).some((thing) => isA(FOOD_AND_DRINK, thing))
  const isFromKitchen = new Sentence(seller).has(RESTAURANTS)
  if (verb === 'eat' || isFromKitchen || (isEaten && !isForPet)) return 'food'
  if (verb === 'buy' || isProduct(first)) return 'retail'
  const isOrdered = verb === 'order' || sentence.has(phrases('ordered online, on amazon, from amazon'))
  return isOrdered && (sentence.has(SHOPPING) || sentence.has(RUN_OUT) || things.some(isProduct)) ? 'retail' : undefined
}

/** What "some more" stands for in "I'm out of soap, so order some more". */
function lackedIn(sentence: Sentence): Thing[] {
  const lack = sentence.find(RUN_OUT)
  const clause = lack && clausesOf(sentence).find(({ to }) => to > lack.to)
  if (!lack || !clause) return []
  const rest = partOf(sentence, { from: sentence.skip(phrases('my, our'), lack.to), to: clause.to })
  const end = rest.find(phrases('order, buy, can, could, will, would, please, get'))?.from ?? rest.length
  return wishOf(partOf(rest, { from: 0, to: end }), 0).things
}

function readRequest(sentence: Sentence, { verb, from }: Request): Reading | undefined {
  if (sentence.at(NOT_A_THING, from)) return undefined
  const wish = wishOf(sentence, from)
  if (!wish.things[0]?.name && verb !== 'want') wish.things = [...lackedIn(sentence), ...wish.things]
  // Rondo keeps no list of the caller's.
  if (sentence.has(phrases('list'))) return verb === 'buy' || verb === 'order' ? search('retail', NO_WISH) : undefined
  if (verb === 'want' && sentence.has(OTHER_BUSINESS)) return undefined
  const domain = isHungry(sentence) ? 'food' : domainOf(wish, verb, sentence)
  return domain ? search(domain, wish) : undefined
}

const NO_WISH: Wish = { things: [], seller: '', location: '' }

const isHungry = (sentence: Sentence) =>
  sentence.has(phrases('hungry, starving, something to eat')) && !isNegated(sentence)

/** "Pizza from Dominos" and "two lattes, please" need no verb. */
function readMenuItem(sentence: Sentence): Reading | undefined {
  const start = afterLeadIn(sentence)
  if (isNegated(sentence) || isInquiry(sentence) || sentence.has(OTHER_BUSINESS)) return undefined
  const isCounted = numberOf(sentence.words[start]) !== undefined || sentence.at(phrases('a, an'), start) !== undefined
  const wish = wishOf(sentence, start)
  const [first = { name: '' }] = wish.things
  const isAsked = wish.seller
    ? isCounted || sentence.at(FOOD_AND_DRINK, start)
    : isCounted && sentence.has(phrases('please, to go'))
  return isAsked && isA(FOOD_AND_DRINK, first) ? search('food', wish) : undefined
}

/** A search for something to buy or to eat. */
export function readGoods(sentence: Sentence): Reading | undefined {
  // What comes after "remind me" or "translate" is not asked of a seller.
  const other = sentence.find(OTHER_BUSINESS)?.from ?? sentence.length
  const requests = clausesOf(sentence).flatMap(({ from, to }) => (from <= other && requestAt(sentence, from, to)) || [])
  for (const request of requests.slice(0, MAX_REQUESTS)) {
    const reading = readRequest(sentence, request)
    if (reading) return reading
  }
  return readMenuItem(sentence) ?? (isHungry(sentence) && requests.length === 0 ? search('food', NO_WISH) : undefined)
}

/** "Order" goes with kitchens and shops alike, so an unknown item needs a question. */
export function askKindOfGoods(sentence: Sentence): Reading | undefined {
  const { verb, from = 0 } = requestAt(sentence, 0) ?? {}
  if (verb !== 'order' || sentence.at(phrases('it, this, that, to, status, confirmed'), from)) return undefined
  const draft = { domain: '', operation: 'search', parameters: { wish: sentence.slice(from) } }
  return ask('Is that food from a restaurant, or a product from a shop?', ['domain'], draft)
}

export function completeGoods(sentence: Sentence, { draft }: OpenQuestion): Reading | undefined {
  if (!isBare(sentence)) return undefined
  if (draft.domain === '') {
    const isFood = sentence.has([...MEALS, ...phrases('restaurant, eat')])
    if (isFood === sentence.has(phrases('product, shop, store, retail'))) return undefined
    return search(isFood ? 'food' : 'retail', wishOf(new Sentence(String(draft.parameters.wish)), 0))
  }
  const wish = wishOf(sentence, requestAt(sentence, 0)?.from ?? afterLeadIn(sentence))
  const name = wish.things[0]?.name ?? ''
  const isRestaurant = draft.domain === 'food' && !wish.seller && new Sentence(name).has(RESTAURANTS)
  return search(draft.domain, isRestaurant ? { ...wish, things: [], seller: name } : wish, draft.parameters)
}
