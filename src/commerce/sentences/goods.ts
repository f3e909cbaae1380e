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
  POLITE,
  phrases,
  type Reading,
  Sentence,
  type Situation,
  wordsOf,
} from '../../seam.ts'
import { forCartIn, isBlankOrder, requestsIn } from './asking.ts'
import { partOf } from './clauses.ts'
import { needsExactDelivery } from './delivery.ts'
import { type Request, requestAt } from './request.ts'
import { barePlace, routeOf } from './route.ts'
import { asksForRefill, CLAUSE_WORDS, domainOf, isHungry, lackedIn } from './shop-or-kitchen.ts'
import { asksForWholeList, listIn, namesOnlyList } from './shopping-list.ts'
import { FOOD_AND_DRINK, headOf, isFood, isRestaurant } from './things.ts'
import { MEALS, OTHER_BUSINESS } from './vocabulary.ts'
import { type Wish, wishOf } from './wish.ts'

const NOT_A_THING = phrases('it, this, that, my, no, nothing, to, status, using, the price')
/** These go on with another verb, as in "find out", but after "buy" they may begin a title. */
const GOES_ON = phrases('you, out, up, rid, how, what, if')
const TAKEAWAY = phrases('takeaway, takeout, food delivery, food delivered')
const NO_WISH: Wish = { things: [], seller: '', location: '' }
const COORDINATES_AND_CODE = /^(-?[\d.]+, ?-?[\d.]+)[ ,]+(\d{6})$/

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

/** A tenant with a workflow for the domain `tea` means that one by "I want some tea". */
function hasOwnWorkflow({ things: [first] }: Wish, situation?: Situation): boolean {
  const singular = (word = '') => word.replace(/s$/, '')
  const head = singular(headOf(first?.name ?? '').words.at(-1))
  const names = (domain: string) => domain !== 'food' && wordsOf(domain).map(singular).includes(head)
  return situation?.starters.some(({ domain }) => names(domain)) ?? false
}

const askForList = (situation?: Situation): Reading =>
  ask('I keep no shopping list. What do you want to buy?', ['product', ...neededIn(situation)], {
    domain: 'retail',
    operation: 'search',
    parameters: {},
  })

function readRequest(sentence: Sentence, request: Request, situation?: Situation): Reading | undefined {
  const { verb, from } = request
  const list = listIn(sentence)
  if (list && list.to > from) {
    // "I need milk on my list" only adds to the list, unlike "I want a pizza from the list".
    const isChoice =
      sentence.at(phrases('a, an, the, me a, me an, me the'), from) && sentence.at(phrases('from the list'), list.from)
    if (verb === 'want' && !isChoice) return undefined
    if (namesOnlyList(sentence, from, list)) return verb === 'want' ? undefined : askForList(situation)
    return readRequest(partOf(sentence, { from: 0, to: list.from }), request, situation)
  }
  const needed = neededIn(situation)
  const lacked = verb === 'want' && !asksForRefill(sentence, request) ? [] : lackedIn(sentence)
  const isThing = sentence.at(phrases('my usual, up some'), from) || (sentence.words[from] === 'it' && lacked[0]?.name)
  if (!isThing && (sentence.at(NOT_A_THING, from) || (verb !== 'buy' && sentence.at(GOES_ON, from)))) return undefined
  const wish = wishOf(sentence, from)
  if (!wish.things[0]?.name && !isHungry(sentence)) wish.things = [...lacked, ...wish.things]
  const domain = verb !== 'buy' && hasOwnWorkflow(wish, situation) ? undefined : domainOf(wish, request, sentence)
  if (domain) return search(domain, wish, needed)
  // A program's "buy" is taken at its word, even for a ticket, unless that could disturb an order.
  const isLiteral = verb === 'buy' && situation?.open.length === 0 && !situation.guided
  return isLiteral ? search('retail', wish, needed) : undefined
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
  if (isAsked && isRestaurant(wish.seller) && sentence.at(FOOD_AND_DRINK, start + Number(isCounted))) return wish
  return isAsked && isFood(first) && !new Sentence(first.name).has(CLAUSE_WORDS) ? wish : undefined
}

/** A search for something to buy or to eat. The situation tells whether the network needs a place for it. */
export function readGoods(sentence: Sentence, situation?: Situation): Reading | undefined {
  const hasOrder = Boolean(situation?.open.length)
  const requests = requestsIn(sentence, hasOrder)
  for (const request of requests) {
    const reading = readRequest(sentence, request, situation)
    if (reading) return reading
  }
  if (asksForWholeList(sentence)) return askForList(situation)
  // With an order open, the cart is that order's.
  const forCart = hasOrder ? undefined : forCartIn(sentence)
  if (forCart) return readRequest(forCart, { verb: 'buy', from: 0 }, situation)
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
  const namesNothing = verb === 'order' && sentence.skip(POLITE, from) === sentence.length
  if (!situation?.open.length && (namesNothing || isBlankOrder(sentence)))
    return ask('What do you want to order?', ['product', ...neededIn(situation)], {
      domain: '',
      operation: 'search',
      parameters: {},
    })
  if (verb !== 'order' || namesNothing || sentence.at(phrases('it, this, that, to, status, confirmed'), from))
    return undefined
  return askKind(sentence.slice(from), neededIn(situation))
}

function askKind(wish: string, needed: string[]): Reading {
  const draft = { domain: '', operation: 'search', parameters: { wish } }
  return ask('Is that food from a restaurant, or a product from a shop?', ['domain', ...needed], draft)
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
  if (missing[0] === 'domain') {
    const isFood = sentence.has([...MEALS, ...phrases('restaurant, eat')])
    if (isFood === sentence.has(phrases('product, shop, store, retail'))) return undefined
    return search(isFood ? 'food' : 'retail', wishOf(new Sentence(String(draft.parameters.wish)), 0), needed)
  }
  const from = requestAt(sentence, 0)?.from ?? afterLeadIn(sentence)
  if (sentence.at(phrases('my name, my phone number, my number'), from)) return undefined
  const wish = wishOf(sentence, from)
  if (draft.domain === '') {
    const domain = domainOf(wish, { verb: 'order', from }, sentence)
    return domain ? search(domain, wish, needed) : askKind(sentence.slice(from), needed)
  }
  const name = wish.things[0]?.name ?? ''
  const isSeller = draft.domain === 'food' && !wish.seller && isRestaurant(name)
  return search(draft.domain, isSeller ? { ...wish, things: [], seller: name } : wish, needed, draft.parameters)
}
