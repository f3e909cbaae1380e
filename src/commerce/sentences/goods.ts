import {
  afterLeadIn,
  ask,
  intent,
  isBare,
  isConditional,
  isInquiry,
  isNegated,
  type JsonObject,
  numberOf,
  type OpenQuestion,
  phrases,
  type Reading,
  Sentence,
  type Situation,
  wordsOf,
} from '../../seam.ts'
import { clausesOf, partOf } from './clauses.ts'
import { needsExactDelivery } from './delivery.ts'
import { type Request, requestAt, type Verb } from './request.ts'
import { barePlace, routeOf } from './route.ts'
import { FOOD, FOOD_AND_DRINK, headOf, isA, isCoffee, isFood, isProduct, type Thing } from './things.ts'
import { MEALS, NOT_SOLD, OTHER_BUSINESS } from './vocabulary.ts'
import { isRestaurant, type Wish, wishOf } from './wish.ts'

const NOT_A_THING = phrases('it, this, that, my, no, nothing, to, status, you, out, up, rid, how, what, if, using')
/** After "order", these point to a shop whatever the thing is. */
const SHOPPING = phrases(`online, amazon, flipkart, walmart, shipping, some more, order more, me more, for more, new,
  replacement, pack of, packs of, packet of, case of, pair of, set of, tube of, roll of, rolls of, bag of, refill`)
/** After "want" or "get", it takes one of these. */
const FROM_SHOP =
  phrases(`ordered online, on amazon, from amazon, off amazon, off of amazon, at amazon, through amazon, from walmart, from target,
  from the store, me some more, shipped to, sent to my house, delivered to, and buy it,
  and order it, to be ordered, ordered for me`)
const RUN_OUT = phrases(`out of, low on, do not have, dont have, no more, used up, used all, used all of, used the last,
  used the last of, lacking, need more, need some more, ran out`)
const LACK = [...RUN_OUT, ...phrases('need')]
const TAKEAWAY = phrases('takeaway, takeout, food delivery, food delivered')
/** With one of these in it, what follows "I want" is a clause and not the name of a thing. */
const CLAUSE_WORDS = phrases('the, that, is, are, was, were, like, update, status, directions, swap, sub, replace')
const NO_WISH: Wish = { things: [], seller: '', location: '' }
const COORDINATES_AND_CODE = /^(-?[\d.]+, ?-?[\d.]+)[ ,]+(\d{6})$/
/** A request is looked for in this many clauses, since reading each goes through the rest of the sentence. */
const MAX_REQUESTS = 4

const given = (values: Record<string, string | number | undefined>): JsonObject =>
  Object.fromEntries(Object.entries(values).flatMap(([key, value]) => (value ? [[key, value]] : [])))

/** `needed` names what the search must have besides a thing: a `location`, on a network that asks for one. */
function search(
  domain: string,
  { things, seller, location }: Wish,
  needed: string[],
  earlier: JsonObject = {},
): Reading {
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
  const missing = needed.filter((name) => !parameters[name])
  if (parameters.dish || parameters.restaurant || parameters.product)
    return missing.length === 0 ? intent(draft) : ask('Where should it be delivered? Name the area.', missing, draft)
  return domain === 'food'
    ? ask('What would you like to eat, or from which restaurant?', ['dish', ...missing], draft)
    : ask('What do you want to buy?', ['product', ...missing], draft)
}

const neededIn = (situation?: Situation) => (situation && needsExactDelivery(situation) ? ['location'] : [])

const isHungry = (sentence: Sentence) =>
  sentence.has(phrases('hungry, starving, something to eat')) && !isNegated(sentence)

function domainOf({ things, seller }: Wish, verb: Verb, sentence: Sentence): string | undefined {
  const [first = { name: '' }] = things
  if (isHungry(sentence)) return 'food'
  if (isA(NOT_SOLD, first) || sentence.has(phrases('ticket, tickets, insurance'))) return undefined
  if (verb === 'eat' && isConditional(sentence)) return undefined
  if (verb === 'want' && (sentence.has(OTHER_BUSINESS) || headOf(first.name).has(CLAUSE_WORDS))) return undefined
  const isEaten =
    verb === 'buy'
      ? isCoffee(first) || things.every((thing) => isA(FOOD, thing))
      : (verb === 'want' && first.name.includes(' ') ? [first] : things).some(isFood)
  const isForPet = sentence.has(phrases('dog food, cat food, pet food, baby food'))
  const isFromKitchen = isRestaurant(seller) && !new Sentence(first.name).has(CLAUSE_WORDS)
  if (verb === 'eat' || isFromKitchen || (isEaten && !isForPet)) return 'food'
  if (verb === 'buy' || isProduct(first)) return 'retail'
  if (verb === 'want')
    return first.name &&
      (sentence.has(FROM_SHOP) || ['ordered', 'purchased', 'bought', 'delivered'].includes(sentence.words.at(-1) ?? ''))
      ? 'retail'
      : undefined
  // Supplies are ordered as "some" or in a bare plural, and a dish as "a" or by number.
  const isSupply = !seller && !first.quantity && (sentence.has(phrases('some')) || /\p{L}[^s]s$/u.test(first.name))
  const isShopping = sentence.has(SHOPPING) || sentence.has(RUN_OUT) || things.some(isProduct)
  return isShopping || (isSupply && first.name && !sentence.has(MEALS)) ? 'retail' : undefined
}

/** What "some more" stands for in "I'm out of soap, so order some more". */
function lackedIn(sentence: Sentence): Thing[] {
  const lack = sentence.all(LACK).find(({ to }) => !sentence.at(phrases('to, you'), to))
  const clause = lack && clausesOf(sentence).find(({ to }) => to > lack.to)
  if (!lack || !clause) return []
  const rest = partOf(sentence, { from: sentence.skip(phrases('my, our'), lack.to), to: clause.to })
  const end = rest.find(phrases('order, buy, can, could, will, would, please, get'))?.from ?? rest.length
  return wishOf(partOf(rest, { from: 0, to: end }), 0).things
}

/** A tenant with a workflow for the domain `tea` means that one by "I want some tea". */
function hasOwnWorkflow({ things: [first] }: Wish, situation?: Situation): boolean {
  const singular = (word = '') => word.replace(/s$/, '')
  const head = singular(headOf(first?.name ?? '').words.at(-1))
  const names = (domain: string) => domain !== 'food' && wordsOf(domain).map(singular).includes(head)
  return situation?.starters.some(({ domain }) => names(domain)) ?? false
}

function readRequest(sentence: Sentence, { verb, from }: Request, situation?: Situation): Reading | undefined {
  const needed = neededIn(situation)
  const lacked = verb === 'want' ? [] : lackedIn(sentence)
  if (sentence.at(NOT_A_THING, from) && !(sentence.words[from] === 'it' && lacked[0]?.name)) return undefined
  // Rondo keeps no shopping list, so it asks what is on it.
  if (sentence.has(phrases('list')) && sentence.has(phrases('my, our, the')))
    return verb === 'want' ? undefined : search('retail', NO_WISH, needed)
  const wish = wishOf(sentence, from)
  if (!wish.things[0]?.name) wish.things = [...lacked, ...wish.things]
  const domain = verb !== 'buy' && hasOwnWorkflow(wish, situation) ? undefined : domainOf(wish, verb, sentence)
  return domain ? search(domain, wish, needed) : undefined
}

/** "Pizza from Dominos" and "two lattes, please" need no verb. */
function menuItemOf(sentence: Sentence, situation?: Situation): Wish | undefined {
  const start = afterLeadIn(sentence)
  if (isNegated(sentence, start + 3) || isInquiry(sentence) || sentence.has(OTHER_BUSINESS)) return undefined
  const isCounted = numberOf(sentence.words[start]) !== undefined || sentence.at(phrases('a, an'), start) !== undefined
  const wish = wishOf(sentence, start)
  const [first = { name: '' }] = wish.things
  // In the middle of an order, a dish with no seller is more likely an answer, or a change to the cart.
  const isOpening = situation && !situation.asked && !situation.open.some(({ accepts }) => accepts.includes('select'))
  const isAsked = wish.seller ? isCounted || sentence.at(FOOD_AND_DRINK, start) : isCounted && isOpening
  return isAsked && isFood(first) && !new Sentence(first.name).has(CLAUSE_WORDS) ? wish : undefined
}

/** A search for something to buy or to eat. The situation tells whether the network needs a place for it. */
export function readGoods(sentence: Sentence, situation?: Situation): Reading | undefined {
  // What comes after "remind me" or "translate" is not asked of a seller.
  const other = sentence.find(OTHER_BUSINESS)?.from ?? sentence.length
  const requests = clausesOf(sentence).flatMap(({ from, to }) => (from <= other && requestAt(sentence, from, to)) || [])
  for (const request of requests.slice(0, MAX_REQUESTS)) {
    const reading = readRequest(sentence, request, situation)
    if (reading) return reading
  }
  const wantsTakeaway =
    situation?.open.length === 0 &&
    sentence.has(TAKEAWAY) &&
    sentence.has(phrases('order, call, get, find')) &&
    !isNegated(sentence) &&
    !sentence.has(phrases('my, when, how long'))
  const isVague = wantsTakeaway || (isHungry(sentence) && requests.length === 0)
  const wish = menuItemOf(sentence, situation) ?? (isVague ? NO_WISH : undefined)
  return wish && !hasOwnWorkflow(wish, situation) ? search('food', wish, neededIn(situation)) : undefined
}

/** "Order" goes with kitchens and shops alike, so an unknown item needs a question. */
export function askKindOfGoods(sentence: Sentence, situation?: Situation): Reading | undefined {
  const { verb, from = 0 } = requestAt(sentence, 0) ?? {}
  if (verb !== 'order' || sentence.at(phrases('it, this, that, to, status, confirmed'), from)) return undefined
  const draft = { domain: '', operation: 'search', parameters: { wish: sentence.slice(from) } }
  return ask('Is that food from a restaurant, or a product from a shop?', ['domain', ...neededIn(situation)], draft)
}

function locationIn(sentence: Sentence): JsonObject {
  const { destination, origin } = routeOf(sentence)
  const place = destination ?? origin ?? barePlace(sentence)
  const [, gps, area_code] = COORDINATES_AND_CODE.exec(place) ?? []
  return gps && area_code ? { location: { gps, area_code } } : given({ location: place })
}

export function completeGoods(sentence: Sentence, { draft, missing }: OpenQuestion): Reading | undefined {
  if (!isBare(sentence)) return undefined
  const needed = missing.filter((name) => name === 'location')
  if (missing[0] === 'location')
    return readGoods(sentence)
      ? undefined
      : search(draft.domain, NO_WISH, needed, { ...draft.parameters, ...locationIn(sentence) })
  if (draft.domain === '') {
    const isFood = sentence.has([...MEALS, ...phrases('restaurant, eat')])
    if (isFood === sentence.has(phrases('product, shop, store, retail'))) return undefined
    return search(isFood ? 'food' : 'retail', wishOf(new Sentence(String(draft.parameters.wish)), 0), needed)
  }
  const from = requestAt(sentence, 0)?.from ?? afterLeadIn(sentence)
  if (sentence.at(phrases('my name, my phone number, my number'), from)) return undefined
  const wish = wishOf(sentence, from)
  const name = wish.things[0]?.name ?? ''
  const isSeller = draft.domain === 'food' && !wish.seller && isRestaurant(name)
  return search(draft.domain, isSeller ? { ...wish, things: [], seller: name } : wish, needed, draft.parameters)
}
