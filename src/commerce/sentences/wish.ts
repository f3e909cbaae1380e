import { POLITE, phrases, Sentence, type Span } from '../../seam.ts'
import { cut, followsFullStop, followsPause, partOf } from './clauses.ts'
import { DOSES, isBareCount, isCounted, isNextThing, recountIn } from './counts.ts'
import { requestAt } from './request.ts'
import { countAt, headOf, isFood, isProduct, SERVING, SIZES, type Thing } from './things.ts'
import { COMPOUNDS, RESTAURANTS } from './vocabulary.ts'

export type Wish = { things: Thing[]; seller: string; location: string }

const ARTICLES = phrases(
  'me, us, a, an, the, some, new, cheapest, of, x, more, another, any, your, also, just, please, my usual, up',
)
const NOTHING = phrases('something to eat, something, anything, everything, stuff, online, ones, it, them')
const SELLER = phrases('from, on amazon, on flipkart')
const PLACE = phrases(
  'near, in, to, at, around, delivered to, deliver to, deliver it to, deliver them to, for delivery to',
)
const MARKS = [...SELLER, ...PLACE]
/** A colour follows "in" as often as a place does, and "2 in 1" is neither. */
const NO_PLACE = phrases(
  'black, white, red, blue, green, pink, size, stock, 1, one, eat, drink, go, it, a, buy, purchase, read',
)
const TRAILING = [
  ...POLITE,
  ...phrases(`and, but, not, instead, today, tonight, for lunch, for dinner, for breakfast, online, delivered, ordered, purchased, bought, to be, this morning,
    to go, for here, here, too, as well, for delivery, for pickup, added, made, then, to drink, left, again, as, to buy, to purchase`),
]
const AND = phrases('and, plus, along with, as well as')
const JOINING = [...AND, ...phrases('also, then, but, please, add, maybe, lets, can you add, could you add')]
const BESIDES = phrases('also, too, as well, can you add, could you add')
const CORRECTIONS =
  'sorry, actually, i mean, i meant, make it, make that, make those, make them, scratch that, or rather'
const CORRECTING = phrases(CORRECTIONS, 'no, wait, oh, oops, rather, change that to, change it to, on second thought')
/** These begin a new part even where no comma does. A plain "no" does not, because of "Chanel No 5". */
const TURNS = phrases(CORRECTIONS, 'no make, no wait, no sorry, no actually, since, because, so, i, im, if, lets')
/** Words with which a list is over and talk begins. */
const TALK = phrases(`i, im, id, ill, ive, we, you, it, its, is, are, that, thats, thatll, this, so, since, because, if,
  can, could, would, will, should, make, use, put, my, thanks, thank you, the other, other, them, both, how, what, buy, order`)
const ASIDE = [...TALK, ...phrases('one, the order')]
/** These describe the thing before them, and are not one more thing. */
const DETAIL = phrases(
  'with, without, extra, no, not, less, using, for, shot of, bit, pinch, dash, splash, little, pump, size',
)
const VARIANTS = [...SERVING, ...phrases('one')]

/** What a part of a list is about. After "with" or "from", an "and" may go on with the toppings or the shop's name. */
type Topic = 'name' | 'detail' | 'place' | 'talk'
type Piece = Span & { corrects: boolean; recount?: number }

function partsOf(sentence: Sentence, from: number): Span[] {
  const inNames = new Set(sentence.all(COMPOUNDS).flatMap((name) => [name.from + 1, name.to - 2]))
  const startsAt = (index: number) =>
    followsPause(sentence, index) ||
    sentence.at(TURNS, index) !== undefined ||
    isNextThing(sentence, index) ||
    (sentence.at(AND, index) !== undefined && !inNames.has(index))
  return cut({ from, to: sentence.length }, startsAt)
}

const marksIn = (part: Sentence, from = 0) => part.all(MARKS, from).filter(({ to }) => !part.at(NO_PLACE, to))

/** Where a thing begins in a part, if the part names one more, or a quantity. */
function thingIn(part: Sentence, start: number, topic: Topic): number | undefined {
  const request = requestAt(part, start)
  const from = request?.from ?? start
  const { end } = countAt(part, part.skip(ARTICLES, from))
  const isExtraDish =
    end > start && part.words[end] === 'extra' && isFood({ name: part.slice(end) }) && !part.has(DOSES)
  if (
    (part.at(DETAIL, end) && !isExtraDish) ||
    (part.at(TALK, end) && !isBareCount(part, from)) ||
    part.at(MARKS, from)
  )
    return undefined
  if (part.skip(SERVING, from) === part.length || part.at(SIZES, from + 1) === part.length) return undefined
  const { name } = readPiece(partOf(part, { from, to: part.length }))
  const isKnown = isFood({ name }) || isProduct({ name })
  // "12 MG Road" may follow a place after a comma.
  if (topic === 'place' && from === 0 && /^\d/.test(part.text) && !isKnown) return undefined
  if (isCounted(part, part.skip(phrases('me, us, just, also'), from))) return from
  const before = part.words[from - 1] ?? ''
  const isOrdered = request?.verb === 'buy' || before === 'order'
  const isAdded =
    part.has(BESIDES) && (request || before === 'add' || (isKnown && topic !== 'detail' && before !== 'no'))
  if (name && (isOrdered || isAdded)) return from
  const mayBeThing = request || part.words[start - 1] === 'add' || (topic === 'place' && start > 0)
  return name && (mayBeThing ? isKnown : topic === 'name') ? from : undefined
}

/** Joins the parts into one piece for each thing, and leaves out the talk in between. */
function piecesOf(sentence: Sentence, start: number): Piece[] {
  const pieces: Piece[] = []
  let topic = 'name' as Topic
  let [isRetracted, isUnfinished] = [false, false]
  for (const span of partsOf(sentence, start)) {
    const part = partOf(sentence, span)
    const last = pieces.at(-1)
    const joined = part.skip(JOINING)
    const next = part.skip(CORRECTING, joined)
    if (last && part.skip(POLITE, next) === part.length) {
      isRetracted ||= next > joined
      continue
    }
    if (last && part.words[joined] === 'not' && isBareCount(part, joined + 1)) continue
    const recount = last && recountIn(part, next)
    if (recount) {
      pieces.push({ ...recount, from: span.from + recount.from, to: span.from + recount.to, corrects: true })
      continue
    }
    if (last && followsFullStop(sentence, span.from)) topic = 'talk'
    // "No onions" and "make it spicy" correct nothing, unlike "no, a burger" and "make it three".
    const from = last ? thingIn(part, next, next > joined ? 'talk' : isRetracted ? 'name' : topic) : 0
    const isPlace = part.at(MARKS, joined) !== undefined
    if (last && isUnfinished) last.to = span.to
    else if (from !== undefined) {
      pieces.push({ from: span.from + from, to: span.to, corrects: isRetracted || next > joined })
      topic = 'name'
    } else if (isPlace) pieces.push({ from: span.from + joined, to: span.to, corrects: isRetracted })
    else if (last && topic !== 'talk' && !part.at(ASIDE, joined)) last.to = span.to
    else topic = 'talk'
    if (isPlace || (topic !== 'talk' && marksIn(part).length > 0)) topic = 'place'
    else if (topic === 'name' && part.has(phrases('with, without, using, no'))) topic = 'detail'
    isRetracted = false
    // In "a large, spicy pizza" the thing is still to come.
    isUnfinished =
      pieces.length === 1 &&
      from === 0 &&
      part.has(SERVING) &&
      part.skip(SERVING, countAt(part, part.skip(ARTICLES)).end) === part.length
  }
  return pieces
}

export const isRestaurant = (name: string): boolean =>
  new Sentence(name).has(RESTAURANTS) && !/^(the|my) kitchen/i.test(name)

function readPiece(piece: Sentence): Thing & Omit<Wish, 'things'> {
  const { quantity, end } = countAt(piece, piece.skip(ARTICLES))
  const from = piece.skip(NOTHING, piece.skip(ARTICLES, end))
  const marks = marksIn(piece, from)
  const part = (first: number, to = piece.length) =>
    piece.slice(first, piece.skipBack(TRAILING, { from: first, to })).replace(/^[&+] | [&+]$/g, '')
  // Commas are what separates things in a search.
  const read = { name: part(from, marks[0]?.from).replaceAll(',', ''), quantity, seller: '', location: '' }
  for (const [index, mark] of marks.entries()) {
    const value = part(mark.to, marks[index + 1]?.from)
    const isSeller = piece.at(SELLER, mark.from) ?? (piece.words[mark.to - 1] !== 'to' && isRestaurant(value))
    if (!['me', 'by'].includes(value.toLowerCase()) && piece.words[mark.from - 1] !== 'not')
      read[isSeller ? 'seller' : 'location'] ||= value
  }
  return read
}

const stemOf = (name: string) => headOf(name).words.join(' ').replace(/e?s?$/, '')
const kindOf = (name: string) => stemOf(name).split(' ').at(-1)

/** The things, the seller and the place that a sentence names from word `start` on. */
export function wishOf(sentence: Sentence, start: number): Wish {
  const wish: Wish = { things: [], seller: '', location: '' }
  const sellers = new Set<string>()
  const byKind = new Map<string | undefined, Thing>()
  for (const { corrects, recount, ...span } of piecesOf(sentence, start)) {
    const piece = partOf(sentence, span)
    const { name: said, quantity = recount, seller, location } = readPiece(piece)
    if (seller && corrects) sellers.clear()
    if (seller) sellers.add(seller)
    if (location && (corrects || !wish.location)) wish.location = location
    const words = headOf(said)
    const last = wish.things.at(-1)
    const name = last && words.skip(VARIANTS) === words.length ? '' : said
    const same = name ? (byKind.get(stemOf(name)) ?? byKind.get(kindOf(name))) : last
    if (recount !== undefined && !same) continue
    let thing: Thing = { name, quantity }
    if (last && quantity !== undefined && isBareCount(piece))
      last.quantity = quantity + (piece.has(phrases('more')) ? (last.quantity ?? 1) : 0)
    // "Three dosas" corrects the number of the masala dosas, and leaves their name.
    else if (corrects && same)
      thing = Object.assign(same, name && words.length > 1 && { name }, { quantity: quantity ?? same.quantity })
    else if (corrects && last) thing = Object.assign(last, thing)
    else if (name && same?.name === name)
      thing = Object.assign(same, { quantity: (same.quantity ?? 1) + (quantity ?? 1) })
    else if (name || !last) wish.things.push(thing)
    if (name) byKind.set(kindOf(name), thing).set(stemOf(name), thing)
  }
  // With two sellers named, the search asks all, so that the offers show both.
  return { ...wish, seller: sellers.size === 1 ? [...sellers].join() : '' }
}
