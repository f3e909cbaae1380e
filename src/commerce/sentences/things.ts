import { numberOf, type Phrases, POLITE, phrases, Sentence } from '../../seam.ts'
import { COFFEES, DISHES, DRINKS, MEALS, NAMED_PRODUCTS, PRODUCTS, RESTAURANTS } from './vocabulary.ts'
import { BRANDS, WARES } from './wares.ts'

export type Thing = { name: string; quantity?: number }

export const FOOD = [...DISHES, ...MEALS]
export const FOOD_AND_DRINK = [...FOOD, ...DRINKS]

const AFTER_HEAD = phrases(
  'with, without, for, using, made, on, about, that, which, but, by, no, extra, please, today, thats, it, under, and add, and please, and no, and also, also, size, like, in stock, below',
)
/** Words that say how a thing is to be served, and name nothing by themselves. */
export const SERVING = phrases(
  'regular, normal, cold, spicy, mild, plain',
  'decaf, decaff, decaffeinated, flavored, double, single, triple, shot, shots, large, medium, small, iced, hot, combo',
)
/** Words that describe a thing of any kind, and name none by themselves. */
export const QUALITIES = [
  ...SERVING,
  ...phrases(
    'black, white, red, blue, green, pink, yellow, grey, gray, brown, purple, cheap, big, fresh, wireless, xl',
  ),
]
const UTENSILS = phrases(
  'paint, machine, maker, pot, cup, cups, mug, mugs, glass, glasses, beans, pods, powder, mix, syrup',
)
const MODEL = /\d|^(pro|air|max|mini|plus|ultra)$/
const ACCESSORIES = phrases(
  'case, cover, stand, sleeve, holder, mount, strap, protector, adapter, pad, rack, lens, bar',
)
/** Before one of these, a product's word names a service or is a verb: "phone bill", "book a table". */
const SERVICES = phrases(
  'call, calls, bill, plan, service, repair, show, shows, channel, series, fee, fees, store, shop, club, a, an, me',
)
export const SIZES = phrases(
  'inch, kg, kilo, kilos, g, gb, tb, litre, litres, liter, liters, l, ml, w, percent, dollar, rupee, in 1, in one',
)
const AMOUNTS: [Phrases, number][] = [
  [phrases('half a dozen, half dozen'), 6],
  [phrases('dozen'), 12],
  [phrases('couple of, couple'), 2],
]

const AFTER_COUNT = [...POLITE, ...phrases('dozen, more, of, instead')]

/** Whether a number is part of the name of one thing, as in "a 12 pack" and "a two seater". */
export function describesOne(sentence: Sentence, index: number): boolean {
  const [before = '', word, next = ''] = [-1, 0, 1].map((offset) => sentence.words[index + offset])
  const isSingular = /[^s]$/.test(next) && !sentence.at(AFTER_COUNT, index + 1)
  return ['a', 'an'].includes(before) && (numberOf(word) ?? 0) > 1 && isSingular
}

/** The number with which a thing begins. "65 inch TV", "5 kg rice", "2% milk" and "a 12 pack" begin with none. */
export function countAt(sentence: Sentence, from: number): { quantity?: number; end: number } {
  for (const [list, quantity] of AMOUNTS) {
    const end = sentence.at(list, from)
    if (end !== undefined) return { quantity, end }
  }
  const quantity = numberOf(sentence.words[from]?.replace(/^(\d+)x$/, '$1'))
  const isApart = from + 1 >= sentence.length || sentence.gapBefore(from + 1).trim() === ''
  if (quantity === undefined || !isApart || sentence.at(SIZES, from + 1) || describesOne(sentence, from))
    return { end: from }
  return sentence.words[from + 1] === 'dozen' ? { quantity: quantity * 12, end: from + 2 } : { quantity, end: from + 1 }
}

/** A name without what follows its main word: "large latte" of "large latte with oat milk". */
export function headOf(name: string): Sentence {
  const named = new Sentence(name.replaceAll(' & ', ' and '))
  const to = named.find(AFTER_HEAD, 1)?.from ?? named.length
  // A colour may be the end of a name, as in "flat white".
  return new Sentence(named.slice(0, named.skipBack(named.has(FOOD_AND_DRINK) ? SERVING : QUALITIES, { from: 0, to })))
}

/** The main word decides the kind: a "pizza cutter" is no dish. */
export function isA(kind: Phrases, { name }: Thing): boolean {
  const head = headOf(name)
  return head.skipBack(kind, { from: 0, to: head.length }) < head.length
}

/** Doubled and swapped letters are the usual slips, so a long word is known by its start and the letters that it has. */
const lettersOf = (word = '') => `${word.slice(0, 2)} ${[...new Set(word.replace(/s$/, ''))].sort().join('')}`
const LONG_NAMES = new Set(
  FOOD_AND_DRINK.flatMap(([word = '', more]) => (!more && word.length > 8 ? [lettersOf(word)] : [])),
)

/** People describe a coffee in any order, as in "mocha double decaf", so its name counts wherever it stands. */
export function isCoffee({ name }: Thing): boolean {
  const head = headOf(name)
  return head.has(COFFEES) && !head.has(UTENSILS)
}

const CHOICE_OF_MILK = phrases('with oat milk, with almond milk, with soy milk, with whole milk, with skim milk')

/** An unknown or misspelt thing that comes with a choice of milk is a drink. */
const isMilkDrink = (thing: Thing) => new Sentence(thing.name).has(CHOICE_OF_MILK) && !isProduct(thing)

export const isFood = (thing: Thing): boolean =>
  isA(FOOD_AND_DRINK, thing) ||
  isMilkDrink(thing) ||
  isCoffee(thing) ||
  LONG_NAMES.has(lettersOf(headOf(thing.name).words.at(-1)))

/** Most products' words count only as the main word, or before a model or an accessory, as in "printer stand". */
export function isProduct({ name }: Thing): boolean {
  const head = headOf(name.replace(/(\p{L}{3})(\d)/gu, '$1 $2'))
  const isKnown = head
    .all(PRODUCTS)
    .some(({ to }) => to === head.length || head.at(ACCESSORIES, to) || MODEL.test(head.words[to] ?? ''))
  const whole = new Sentence(name)
  const end = whole.find(phrases('with, without, using, about, of, on, from'))?.from ?? whole.length
  const isNamed = whole.all(NAMED_PRODUCTS).some(({ to }) => to <= end && !whole.at(SERVICES, to))
  return (isKnown || isNamed) && !whole.has(phrases('my, number, support, help'))
}

/** A thing that shops sell, though its word alone is too common to show that somebody wants to buy. */
export const isWare = (thing: Thing): boolean => isA(WARES, thing) || headOf(thing.name).has(BRANDS)

export const isRestaurant = (name: string): boolean =>
  new Sentence(name).has(RESTAURANTS) && !/^(the|my) kitchen/i.test(name)
