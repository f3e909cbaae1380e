import { POLITE, phrases, type Sentence } from '../../seam.ts'
import { countAt, isRestaurant, type Thing } from './things.ts'

export const ARTICLES = phrases(
  'me, us, a, an, the, some, new, cheapest, of, x, more, another, any, your, also, just, please, my usual, up',
)
const NOTHING = phrases(
  'something to eat, something, a few things, few things, things, anything, everything, stuff, online, ones, it, them',
)
const SELLER = phrases('from, on amazon, on flipkart')
const PLACE = phrases(
  'near, in, to, at, around, delivered to, deliver to, deliver it to, deliver them to, for delivery to',
)
export const MARKS = [...SELLER, ...PLACE]
/** A colour follows "in" as often as a place does, and "2 in 1" is neither. */
const NO_PLACE = phrases(
  'black, white, red, blue, green, pink, size, stock, 1, one, eat, drink, go, it, a, buy, purchase, read',
)
const TRAILING = [
  ...POLITE,
  ...phrases(`and, but, not, instead, today, tonight, for lunch, for dinner, for breakfast, online, delivered, ordered, purchased, bought, to be, this morning,
    to go, for here, here, too, as well, for delivery, for pickup, added, made, then, to drink, left, again, as, to buy, to purchase,
    shipped, sent, and stuff`),
]

export const marksIn = (part: Sentence, from = 0) => part.all(MARKS, from).filter(({ to }) => !part.at(NO_PLACE, to))

/** The thing, the seller and the place in words such as "two dosas from Tiffin House". */
export function readPiece(piece: Sentence): Thing & { seller: string; location: string } {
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
