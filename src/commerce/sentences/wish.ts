import { numberOf, POLITE, phrases, Sentence, type Span } from '../../seam.ts'
import { followsFullStop, followsPause, partOf } from './clauses.ts'
import { requestAt } from './request.ts'
import { COMPOUNDS, RESTAURANTS } from './vocabulary.ts'

export type Thing = { name: string; quantity?: number }
export type Wish = { things: Thing[]; seller: string; location: string }

const ARTICLES = phrases('me, us, a, an, the, some, new, cheapest, of, x, more, another, any, also, just, please')
const NOTHING = phrases('something to eat, something, anything, everything, stuff, online')
const SIZES = phrases('inch, kg, kilo, kilos, g, gb, tb, litre, litres, liter, liters, l, ml, w, percent, in 1, in one')
const AMOUNTS: [string[][], number][] = [
  [phrases('half a dozen, half dozen'), 6],
  [phrases('dozen'), 12],
  [phrases('couple of, couple'), 2],
]
const SELLER = phrases('from')
const MARKS = phrases(`from, near, in, to, at, around, delivered to, deliver to, deliver it to, deliver them to,
  for delivery to, send it to, on amazon, on flipkart`)
/** A colour follows "in" as often as a place does, and "2 in 1" is neither. */
const NO_PLACE = phrases('black, white, red, blue, green, pink, size, stock, 1, one, eat, drink, go, it, a')
const TRAILING = [
  ...POLITE,
  ...phrases(`and, instead, today, tonight, for lunch, for dinner, for breakfast, online, delivered, ordered, purchased,
    to go, for here, here, too, as well, for delivery, for pickup, added, made, then, to drink`),
]
const AND = phrases('and, plus, along with, as well as')
const CORRECTING =
  phrases(`no, sorry, actually, wait, oh, oops, rather, i mean, i meant, make it, make that, make those,
  make them, change that to, change it to, on second thought, scratch that`)
/** Words with which a list is over and talk begins. */
const TALK =
  phrases(`i, im, id, ill, ive, we, you, it, its, is, are, that, thats, thatll, this, but, so, since, because, if,
  can, could, would, will, should, make, use, put, my, thanks, thank you, the other, other, both, how, what`)
/** These describe the thing before them, and are not one more thing. */
const DETAIL = phrases(
  `with, without, extra, no, not, less, using, shot, shots, bit, pinch, dash, splash, little, pump, pumps`,
)
const VARIANTS = phrases(
  'decaf, decaffeinated, regular, iced, hot, cold, large, medium, small, spicy, mild, plain, one',
)

/** The number with which a thing begins. "65 inch TV", "5 kg rice" and "2% milk" begin with none. */
function countAt(sentence: Sentence, from: number): { quantity?: number; end: number } {
  for (const [list, quantity] of AMOUNTS) {
    const end = sentence.at(list, from)
    if (end !== undefined) return { quantity, end }
  }
  const quantity = numberOf(sentence.words[from]?.replace(/^(\d+)x$/, '$1'))
  const isApart = from + 1 >= sentence.length || /^[,.]?\s+$/.test(sentence.gapBefore(from + 1))
  if (quantity === undefined || !isApart || sentence.at(SIZES, from + 1)) return { end: from }
  return sentence.words[from + 1] === 'dozen' ? { quantity: quantity * 12, end: from + 2 } : { quantity, end: from + 1 }
}

const startsThing = (sentence: Sentence, index: number) => {
  const from = sentence.skip(ARTICLES, index)
  const isCounted = countAt(sentence, from).quantity !== undefined && from + 1 < sentence.length
  return (isCounted || sentence.at(phrases('a, an, some, another'), index)) && !sentence.at(DETAIL, from)
}

type Piece = Span & { corrects: boolean }

/** Cuts a list at each comma and "and" that begins another thing, and leaves out the talk in between. */
function piecesOf(sentence: Sentence, start: number): Piece[] {
  const pieces: Piece[] = []
  let open: Piece | undefined = { from: start, to: start, corrects: false }
  // After "with" or "from", an "and" may well go on with the toppings, the shop's name or the address.
  let within: 'name' | 'detail' | 'place' = 'name'
  pieces.push(open)
  for (let index = start; index < sentence.length; ) {
    const isPause = index > start && followsPause(sentence, index)
    const joined = sentence.skip(AND, index)
    const next = sentence.skip(CORRECTING, joined)
    const isJoint = isPause || joined > index
    const request = isJoint ? requestAt(sentence, next, next + 8) : undefined
    const from = request?.from ?? next
    const isCounted = countAt(sentence, from).quantity !== undefined
    const corrects = next > joined && (isCounted || (isJoint && Boolean(startsThing(sentence, from))))
    const isTalk =
      sentence.at(TALK, joined) !== undefined && (isJoint || sentence.at(phrases('since, because, so, i'), index))
    const isListed =
      open &&
      within === 'name' &&
      !isTalk &&
      !followsFullStop(sentence, index) &&
      !sentence.at(DETAIL, sentence.skip(ARTICLES, joined))
    const isNew = within === 'place' && joined === index && !request ? false : startsThing(sentence, from)
    if (corrects || (isJoint && (isNew || isListed))) {
      open = { from: corrects || isNew ? from : joined, to: from, corrects }
      pieces.push(open)
      within = 'name'
      index = open.from
    } else if (sentence.at(MARKS, joined) && isJoint && !open) {
      open = { from: joined, to: joined, corrects: false }
      pieces.push(open)
      index = joined
    } else if (isTalk || (index > start && followsFullStop(sentence, index) && !sentence.at(MARKS, index))) {
      open = undefined
      index = Math.max(index, next - 1)
    }
    if (sentence.at(MARKS, index) && !sentence.at(NO_PLACE, index + 1)) within = 'place'
    else if (
      within === 'name' &&
      sentence.at(
        DETAIL.filter(([word]) => word !== 'shot'),
        index,
      )
    )
      within = 'detail'
    index = sentence.at(COMPOUNDS, index) ?? index + 1
    if (open) open.to = Math.min(index, sentence.length)
  }
  return pieces
}

function readPiece(piece: Sentence): Thing & Omit<Wish, 'things'> {
  const { quantity, end } = countAt(piece, piece.at(phrases('half'), 0) ? 0 : piece.skip(ARTICLES))
  const from = piece.skip(NOTHING, piece.skip(ARTICLES, end))
  const marks = piece.all(MARKS, from).filter(({ to }) => !piece.at(NO_PLACE, to))
  const part = (first: number, to = piece.length) => piece.slice(first, piece.skipBack(TRAILING, { from: first, to }))
  // Commas are what separates things in a search.
  const read = { name: part(from, marks[0]?.from).replaceAll(',', ''), quantity, seller: '', location: '' }
  for (const [index, mark] of marks.entries()) {
    const value = part(mark.to, marks[index + 1]?.from)
    const isSeller = piece.at(SELLER, mark.from) !== undefined || new Sentence(value).has(RESTAURANTS)
    if (!['me', 'by'].includes(value.toLowerCase())) read[isSeller ? 'seller' : 'location'] ||= value
  }
  return read
}

const kindOf = (name: string) => new Sentence(name).words.at(-1)?.replace(/e?s?$/, '')

/** The things, the seller and the place that a sentence names from word `start` on. */
export function wishOf(sentence: Sentence, start: number): Wish {
  const wish: Wish = { things: [], seller: '', location: '' }
  const byKind = new Map<string | undefined, Thing>()
  let last: Thing | undefined
  for (const piece of piecesOf(sentence, start)) {
    const { name, quantity, seller, location } = readPiece(partOf(sentence, piece))
    wish.seller ||= seller
    wish.location ||= location
    const named = new Sentence(name)
    const isDetail = named.skip(VARIANTS) === named.length || named.at([...DETAIL, ...TALK], 0) !== undefined
    const same = piece.corrects && name ? byKind.get(kindOf(name)) : undefined
    if (same) same.quantity = quantity ?? same.quantity
    else if (piece.corrects && last) Object.assign(last, { name: name || last.name, quantity })
    else if (!last || !isDetail) {
      last = { name, quantity }
      wish.things.push(last)
    }
    if (last) byKind.set(kindOf(last.name), last)
  }
  return wish
}
