import { phrases, type Sentence } from '../../seam.ts'
import { partOf } from './clauses.ts'
import { isBareCount } from './counts.ts'
import { piecesOf } from './enumeration.ts'
import { readPiece } from './piece.ts'
import { headOf, SERVING, type Thing } from './things.ts'

export type Wish = { things: Thing[]; seller: string; location: string }

const VARIANTS = [...SERVING, ...phrases('one')]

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
