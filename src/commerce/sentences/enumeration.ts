import { POLITE, phrases, type Sentence, type Span } from '../../seam.ts'
import { cut, followsFullStop, followsPause, partOf } from './clauses.ts'
import { DOSES, isBareCount, isCounted, isNextThing, recountIn } from './counts.ts'
import { ARTICLES, MARKS, marksIn, readPiece } from './piece.ts'
import { requestAt } from './request.ts'
import { isStray } from './stray.ts'
import { countAt, isFood, isProduct, QUALITIES, SERVING, SIZES } from './things.ts'
import { COMPOUNDS } from './vocabulary.ts'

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
  'with, without, extra, no, not, less, using, for, shot of, bit, pinch, dash, splash, little, pump, size, under, below',
)
const TOPPINGS = phrases('with, without, using, no')

/** What a part of a list is about. After "with" or "from", an "and" may go on with the toppings or the shop's name. */
type Topic = 'name' | 'detail' | 'place' | 'talk'
type Piece = Span & { corrects: boolean; recount?: number }
/** What a part does in a list. A `retraction`, such as "no, wait", makes a correction of the part after it. */
type Role = { is: 'filler' | 'retraction' | 'detail' | 'talk' } | { is: 'thing' | 'recount' | 'place'; piece: Piece }

const lacksNoun = (part: Sentence) =>
  part.has(SERVING) && part.skip(SERVING, countAt(part, part.skip(ARTICLES)).end) === part.length

function partsOf(sentence: Sentence, from: number): Span[] {
  const inNames = new Set(sentence.all(COMPOUNDS).flatMap((name) => [name.from + 1, name.to - 2]))
  const startsAt = (index: number) =>
    followsPause(sentence, index) ||
    sentence.at(TURNS, index) !== undefined ||
    isNextThing(sentence, index) ||
    (sentence.at(AND, index) !== undefined && !inNames.has(index))
  const parts = cut({ from, to: sentence.length }, startsAt)
  // In "a large, spicy pizza" the first thing runs on past the comma.
  const named = Math.max(
    0,
    parts.findIndex((span) => !lacksNoun(partOf(sentence, span))),
  )
  return parts.slice(named).map((span, index) => (index === 0 ? { ...span, from } : span))
}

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
  if (part.skip(QUALITIES, from) === part.length || part.at(SIZES, from + 1) === part.length) return undefined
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

/** A piece's words are counted from the start of the part. */
function roleOf(part: Sentence, topic: Topic, isRetracted: boolean): Role {
  const joined = part.skip(JOINING)
  const start = part.skip(CORRECTING, joined)
  const corrects = start > joined
  if (part.skip(POLITE, start) === part.length) return { is: corrects ? 'retraction' : 'filler' }
  if (part.words[joined] === 'not' && isBareCount(part, joined + 1)) return { is: 'filler' }
  const recount = recountIn(part, start)
  if (recount) return { is: 'recount', piece: { ...recount, corrects: true } }
  if (part.at(MARKS, joined)) return { is: 'place', piece: { from: joined, to: part.length, corrects: isRetracted } }
  if (topic !== 'place' && isStray(part, start)) return { is: 'filler' }
  // "No onions" and "make it spicy" correct nothing, unlike "no, a burger" and "make it three".
  const from = thingIn(part, start, corrects ? 'talk' : isRetracted ? 'name' : topic)
  if (from !== undefined) return { is: 'thing', piece: { from, to: part.length, corrects: corrects || isRetracted } }
  return { is: topic === 'talk' || part.at(ASIDE, joined) ? 'talk' : 'detail' }
}

function topicAfter(part: Sentence, role: Role['is'], before: Topic): Topic {
  if (role === 'talk' || role === 'place') return role
  if (role === 'retraction' || role === 'recount') return before
  if (marksIn(part).length > 0) return 'place'
  const topic = role === 'thing' ? 'name' : before
  return topic === 'name' && part.has(TOPPINGS) ? 'detail' : topic
}

/** Cuts a list into one piece for each thing, with its details, and leaves out the talk in between. */
export function piecesOf(sentence: Sentence, start: number): Piece[] {
  const [first = { from: start, to: start }, ...rest] = partsOf(sentence, start)
  let last: Piece = { ...first, corrects: false }
  const pieces = [last]
  let topic = topicAfter(partOf(sentence, first), 'thing', 'name')
  let isRetracted = false
  for (const span of rest) {
    if (followsFullStop(sentence, span.from)) topic = 'talk'
    const part = partOf(sentence, span)
    const role = roleOf(part, topic, isRetracted)
    if (role.is === 'filler') continue
    if (role.is === 'detail') last.to = span.to
    if ('piece' in role) {
      last = { ...role.piece, from: span.from + role.piece.from, to: span.from + role.piece.to }
      pieces.push(last)
    }
    isRetracted = role.is === 'retraction'
    topic = topicAfter(part, role.is, topic)
  }
  return pieces
}
