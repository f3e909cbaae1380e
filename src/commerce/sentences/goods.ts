import {
  afterLeadIn,
  ask,
  intent,
  isBare,
  isNegated,
  type JsonObject,
  numberOf,
  type OpenQuestion,
  POLITE,
  phrases,
  type Reading,
  Sentence,
} from '../../seam.ts'
import { DISHES, DRINKS, MEALS, PRODUCTS, RESTAURANTS } from './vocabulary.ts'

const BUY = phrases('buy, purchase, shop for, shop, im looking to buy, i am looking to buy')
const ORDER = phrases('order, deliver')
const EAT = phrases('eat, im craving, i am craving, i feel like eating')
const WANT = phrases(`i want, i need, id like, i would like, we want, we need, need, want, get, find, show, bring, have,
  search for, search, look for, looking for, im looking for, i am looking for`)
const ARTICLES = phrases('me, us, a, an, the, some, new, cheapest, of, x')
const NOTHING = phrases('something to eat, something, anything, stuff, online')
const SELLER = phrases('from')
const PLACE = phrases('near, in, to, at, around, delivered to, deliver to, deliver it to, for delivery to')
const TRAILING = [...POLITE, ...phrases('and, instead, today, for lunch, for dinner, for breakfast, online, delivered')]

type Wish = { item: string; seller: string; location: string; quantity?: number }

function wishOf(sentence: Sentence, start: number): Wish {
  let from = sentence.skip(ARTICLES, start)
  // "65 inch TV" and "5 kg rice" are sizes.
  const isSize = sentence.at(phrases('inch, kg, g, gb, tb, litre, liter, l, ml, w'), from + 1) !== undefined
  const quantity = !isSize && sentence.gapBefore(from + 1) === ' ' ? numberOf(sentence.words[from]) : undefined
  if (quantity !== undefined) from = sentence.skip(ARTICLES, from + 1)
  // A colour follows "in" as often as a place does, and "2 in 1" is neither.
  const isPlace = (to: number) =>
    !sentence.at(phrases('black, white, red, blue, green, pink, size, stock, 1, one, eat'), to)
  const marks = sentence.all([...SELLER, ...PLACE], from).filter(({ to }) => isPlace(to))
  const part = (first: number, to = sentence.length) =>
    sentence.slice(first, sentence.skipBack(TRAILING, { from: first, to }))
  const wish: Wish = { item: part(sentence.skip(NOTHING, from), marks[0]?.from), seller: '', location: '', quantity }
  for (const [index, mark] of marks.entries()) {
    const value = part(mark.to, marks[index + 1]?.from)
    const isSeller = sentence.at(SELLER, mark.from) !== undefined || new Sentence(value).has(RESTAURANTS)
    if (value.toLowerCase() !== 'me') wish[isSeller ? 'seller' : 'location'] ||= value
  }
  return wish
}

const given = (values: Record<string, string | number | undefined>): JsonObject =>
  Object.fromEntries(Object.entries(values).flatMap(([key, value]) => (value ? [[key, value]] : [])))

function search(domain: string, { item, seller, location, quantity }: Wish, earlier: JsonObject = {}): Reading {
  const named = new Sentence(item)
  const dish = named.skip(MEALS) === named.length ? '' : item
  const found = domain === 'food' ? { dish, restaurant: seller } : { product: item }
  const parameters = { ...earlier, ...given({ ...found, location, quantity }) }
  const draft = { domain, operation: 'search', parameters }
  if (quantity === 0) return ask('How many do you want? Say it again with a number from 1 up.', ['quantity'])
  if (parameters.dish || parameters.restaurant || parameters.product) return intent(draft)
  return domain === 'food'
    ? ask('What would you like to eat, or from which restaurant?', ['dish'], draft)
    : ask('What do you want to buy?', ['product'], draft)
}

function domainOf({ item, seller }: Wish, isBought: boolean): string | undefined {
  const named = new Sentence(item)
  // The last word decides the kind of item: a "pizza cutter" is retail, not food.
  const head = { from: 0, to: named.find(phrases('with, without, for'))?.from ?? named.length }
  const isDish = named.skipBack([...DISHES, ...MEALS, ...(isBought ? [] : DRINKS)], head) < head.to
  if (isDish || new Sentence(seller).has(RESTAURANTS)) return 'food'
  if (isBought) return 'retail'
  return named.has(PRODUCTS) && !named.has(phrases('my, number, support, help')) ? 'retail' : undefined
}

/** A search for something to buy or to eat. */
export function readGoods(sentence: Sentence): Reading | undefined {
  const start = afterLeadIn(sentence)
  const [bought, eaten] = [sentence.at(BUY, start), sentence.at(EAT, start)]
  const verb = bought ?? eaten ?? sentence.at(ORDER, start) ?? sentence.at(WANT, start)
  const isHungry = sentence.has(phrases('hungry, something to eat')) && !isNegated(sentence)
  // "Pizza from Dominos" needs no verb.
  const isMenuItem = sentence.at(DISHES, sentence.skip(ARTICLES, start)) !== undefined && sentence.has(SELLER)
  if (verb === undefined && isMenuItem && !isNegated(sentence)) return search('food', wishOf(sentence, start))
  if (verb === undefined) return isHungry ? search('food', { item: '', seller: '', location: '' }) : undefined
  if (sentence.at(phrases('it, this, that, my, no, nothing, to, status'), verb)) return undefined
  const wish = wishOf(sentence, verb)
  const domain = eaten !== undefined || isHungry ? 'food' : domainOf(wish, bought !== undefined)
  return domain ? search(domain, wish) : undefined
}

/** "Order" goes with kitchens and shops alike, so an unknown item needs a question. */
export function askKindOfGoods(sentence: Sentence): Reading | undefined {
  const verb = sentence.at(phrases('order'), afterLeadIn(sentence))
  if (verb === undefined || sentence.at(phrases('it, this, that, status, confirmed'), verb)) return undefined
  const draft = { domain: '', operation: 'search', parameters: { wish: sentence.slice(verb) } }
  return ask('Is that food from a restaurant, or a product from a shop?', ['domain'], draft)
}

export function completeGoods(sentence: Sentence, { draft }: OpenQuestion): Reading | undefined {
  if (!isBare(sentence)) return undefined
  if (draft.domain === '') {
    const isFood = sentence.has([...MEALS, ...phrases('restaurant, eat')])
    if (isFood === sentence.has(phrases('product, shop, store, retail'))) return undefined
    return search(isFood ? 'food' : 'retail', wishOf(new Sentence(String(draft.parameters.wish)), 0))
  }
  const wish = wishOf(sentence, sentence.skip([...BUY, ...ORDER, ...WANT], afterLeadIn(sentence)))
  const isRestaurant = draft.domain === 'food' && !wish.seller && new Sentence(wish.item).has(RESTAURANTS)
  return search(draft.domain, isRestaurant ? { ...wish, item: '', seller: wish.item } : wish, draft.parameters)
}
