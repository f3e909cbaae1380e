import { type Phrases, POLITE, phrases, type Sentence, type Span } from '../../seam.ts'
import { countAt, FOOD_AND_DRINK } from './things.ts'
import { COMPOUNDS, PRODUCTS } from './vocabulary.ts'

const INDEFINITE = phrases('a, an, some, another')
/** A number of these is an amount in a dish, and no number of dishes. */
export const DOSES = phrases('shot, shots, pump, pumps, scoop, scoops, piece, pieces')
const KNOWN = [...FOOD_AND_DRINK, ...PRODUCTS]
const COMPOUNDS_WITH_SIGN = COMPOUNDS.map((words) => words.filter((word) => word !== 'and'))
/** A greater number after a dish is more often a name or a size, as in "chicken 65". */
const MAX_BARE_COUNT = 20

export const isCounted = (sentence: Sentence, index: number) =>
  sentence.at(INDEFINITE, index) !== undefined || countAt(sentence, index).quantity !== undefined

/** "Three", "three of them" and "one more" give a number to the thing before them. */
export function isBareCount(part: Sentence, from = 0): boolean {
  const { quantity, end } = countAt(part, from)
  return (
    quantity !== undefined &&
    quantity <= MAX_BARE_COUNT &&
    part.skip([...POLITE, ...phrases('of them, more, instead')], end) === part.length
  )
}

/** Whether one more thing begins with no "and" before it: "dosa & idli", or "two dosas three idlis". */
export function isNextThing(sentence: Sentence, index: number): boolean {
  const follows = (list: Phrases) => [1, 2].some((size) => sentence.at(list, index - size) === index)
  if (/[&+]/.test(sentence.gapBefore(index)))
    return isCounted(sentence, index) || (follows(KNOWN) && !sentence.at(COMPOUNDS_WITH_SIGN, index - 1))
  const { quantity, end } = countAt(sentence, index)
  if (!quantity || quantity > MAX_BARE_COUNT || sentence.at(DOSES, end)) return false
  return follows(FOOD_AND_DRINK) && [end, end + 1].some((at) => sentence.at(FOOD_AND_DRINK, at))
}

/** "Make the dosas three" names the thing first, and then its new number. */
export function recountIn(part: Sentence, start: number): (Span & { recount: number }) | undefined {
  const from = part.at(phrases('make the, change the'), start)
  if (from === undefined) return undefined
  const last = part.skipBack([...POLITE, ...phrases('instead')], { from, to: part.length }) - 1
  const recount = countAt(part, last).quantity
  return recount !== undefined && last > from
    ? { from, to: part.skipBack(phrases('to'), { from, to: last }), recount }
    : undefined
}
