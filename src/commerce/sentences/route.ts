import { afterLeadIn, numberOf, POLITE, phrases, type Sentence, type Span } from '../../seam.ts'
import { clausesOf, followsFullStop, followsPause, isCapitalised, partOf } from './clauses.ts'
import { VEHICLES } from './vocabulary.ts'

export type Route = { origin?: string; destination?: string }

const ORIGINS = `from, starting at, pick me up at, pick me up from, pickup at, pickup from, pick up at, pick us up at,
  im at, i am at, we are at, pickup is, pickup address is`
const DESTINATIONS = `to, towards, drop me at, drop me off at, drop me to, drop at, drop off at, drop us at, drop us off at,
  dropped off at, destination is, destination will be, destination of, address is, arrive at, be at, go at, to visit,
  visiting, to reach, to is, go is, going is, which is at, located at, headed for, heading for`
const FROM = phrases(ORIGINS)
export const MARKS = phrases(ORIGINS, DESTINATIONS)

/** "To" is followed by a verb after the first of these, and before the second. */
const BEFORE_VERB = phrases('want, wants, need, needs, like, have, wish, trying, able, love, prefer, willing, hoping')
export const VERBS = phrases(`go, get, book, take, travel, reach, ride, be, order, hail, call, find, pick, catch, head,
  drop, buy, arrive, come, meet, see, make, share, have, need, do, use, help, bring, drive, reserve, know, eat, leave,
  accommodate, fit, carry, grab, arrange, attend, schedule, request, pay, watch, check`)

export const LATER = phrases(`tomorrow, tonight, next week, oclock, in an hour, half an hour, hours, minutes, later,
  this evening, this afternoon, in the morning, in the evening, on monday, on tuesday, on wednesday, on thursday,
  on friday, on saturday, on sunday`)
const CLOCK_TIME = /\b\d{1,2}[ap]m\b|\b\d{1,2}:\d\d/i

/** "6am", "6:30", "six pm", or a closing "at 6". */
function isTime(sentence: Sentence, index: number): boolean {
  const [before, word, after = ''] = [-1, 0, 1].map((offset) => sentence.words[index + offset])
  if (CLOCK_TIME.test(`${word}${sentence.gapBefore(index + 1)}${after}`.split(' ')[0] ?? '')) return true
  const isNumber = word === 'thirty' || numberOf(word) !== undefined
  return isNumber && (['am', 'pm'].includes(after) || (before === 'at' && after === ''))
}

export const isForLater = (sentence: Sentence): boolean =>
  sentence.has(LATER) || sentence.words.some((_, index) => isTime(sentence, index))

/** Words of talk, with which the name of a place is over. */
const TALK = [
  ...LATER,
  ...phrases(`i, im, id, ill, ive, we, were, wed, it, its, is, are, was, would, will be, should, can, could, you, there,
    theres, that, thats, which, if, but, because, so, since, please, thanks, thank you, need, want, shared, sharing, share,
    book a, book an, book me, book it, and get, and take, and make, and have, and call, and book, as soon, as well,
    for a, for an, for my, for our, for me, for us, for just, for only, with my, with a, with me, near me, my name`),
]
/** The first words of a tail that is no part of the place, as in "for two people" and "by cab". */
const TAIL_STARTS = [
  ...POLITE,
  ...VEHICLES,
  ...phrases(
    'and, or, in, on, by, for, with, at, via, using, instead, going, go, heading, today, too, then, also, just',
  ),
]
const TAIL = [
  ...TAIL_STARTS,
  ...phrases(`a, an, the, my, of, me, us, only, person, persons, people, passenger, passengers, rider, riders, seat, seats,
    adults, group, party, pool, luxury, regular, normal, car, vehicle, trip, type, half, thirty, am, yes, ok, okay, sure`),
]
const LOOKALIKES = phrases('it park, it hub, it city')
const NO_PLACE =
  phrases(`here, there, somewhere, me, us, you, my location, my place, my current location, my destination,
  this place, this location, this address, place, location, destination, address, restaurant, appointment, event`)

/** After a comma, these are no part of a place either. */
const ASIDES = phrases('and, no, not, sorry, actually')
const RETRACTING = phrases('no, no wait, sorry, actually, i mean')

function endOfName(sentence: Sentence, { from, to }: Span): number {
  for (let index = from; index < to; index++) {
    if (index > from && followsFullStop(sentence, index)) return index
    // "Just For You Cafe" and "Phase I" are names, although their words are talk elsewhere.
    const isInName =
      isCapitalised(sentence, index) &&
      !followsPause(sentence, index) &&
      !/\.\s/.test(sentence.gapBefore(index)) &&
      (index + 1 === to ? index > from : isCapitalised(sentence, index + 1))
    const isNumbered = sentence.words[index] === 'no' && /^\d/.test(sentence.words[index + 1] ?? '')
    if (index > from && sentence.at(ASIDES, index) && followsPause(sentence, index) && !isNumbered) return index
    if (sentence.at(LOOKALIKES, index)) continue
    if ((sentence.at(TALK, index) !== undefined && !isInName) || isTime(sentence, index)) return index
  }
  return to
}

function startOfTail(sentence: Sentence, { from, to }: Span): number {
  let [start, index] = [to, to]
  while (index > from) {
    const isNumber = numberOf(sentence.words[index - 1]) !== undefined
    const length = isNumber ? 1 : [1, 2].find((size) => sentence.at(TAIL, index - size) === index)
    if (length === undefined) break
    index -= length
    const isAside = index === from || followsPause(sentence, index) || /\.\s/.test(sentence.gapBefore(index))
    // A number or a letter at the very end belongs to the address, as in "Floor, 2" and "Block A".
    const isDetail = isNumber && (index + 1 === start || /^\./.test(sentence.gapBefore(index + 1)))
    if (sentence.at(TAIL_STARTS, index) !== undefined || (isAside && !isDetail)) start = index
  }
  return Math.max(start, from)
}

/** The place with which a stretch of the sentence begins, or '' if it begins with none. */
export function placeIn(sentence: Sentence, span: Span): string {
  const start = sentence.skip(phrases('at'), span.from)
  const isTitle = isCapitalised(sentence, start) && isCapitalised(sentence, start + 1)
  const from = sentence.words[start] === 'the' && !isTitle ? start + 1 : start
  const end = endOfName(sentence, { from, to: span.to })
  // In "to Hebbal, no, Whitefield" the first place is taken back.
  const retracted = end < span.to ? sentence.at(RETRACTING, end) : undefined
  if (retracted !== undefined && (retracted > end + 1 || followsPause(sentence, retracted))) return ''
  const to = startOfTail(sentence, { from, to: end })
  const isCount = to === from + 1 && /^\p{L}|^\d$/u.test(sentence.words[from] ?? '') && numberOf(sentence.words[from])
  return isCount || sentence.at(NO_PLACE, from) === to ? '' : sentence.slice(from, to)
}

/** The place in an answer that has no "to", such as "Cubbon Park, please" or "Two seats. Cubbon Park". */
export function barePlace(sentence: Sentence): string {
  const from = sentence.skip(phrases('its, it is, in, near'), afterLeadIn(sentence))
  const [first, second] = clausesOf(sentence).filter(({ to }) => to > from)
  const isAside = first && second && partOf(sentence, first).has(phrases('seat, seats, person, people'))
  const after = (start: number) => placeIn(sentence, { from: start, to: sentence.length })
  return after(from) || (isAside ? after(second.from) : '')
}

function isInfinitive(sentence: Sentence, { from, to }: Span): boolean {
  if (to !== from + 1 || sentence.words[from] !== 'to') return false
  const isName = isCapitalised(sentence, to) && isCapitalised(sentence, to + 1)
  return !isName && (sentence.at(VERBS, to) ?? sentence.at(BEFORE_VERB, from - 1)) !== undefined
}

/** Of several candidates, the only one that is written as a name. If that leaves a doubt, the caller is asked. */
function theOne(places: string[], sentence: Sentence): string | undefined {
  const distinct = [...new Set(places)]
  const isChoice = sentence.has(phrases('or, no, then, instead, sorry'))
  const likely = distinct.length > 1 && !isChoice ? distinct.filter((place) => /^[\p{Lu}\d]/u.test(place)) : distinct
  return likely.length === 1 ? likely[0] : undefined
}

/** The places that words such as "from" and "to" mark. */
export function routeOf(sentence: Sentence): Route {
  const isRefused = clausesOf(sentence).flatMap((span) => {
    const clause = partOf(sentence, span)
    const negation = clause.find(phrases('not, dont, never, instead of, rather than'))?.from ?? clause.length
    return clause.words.map((_, index) => index > negation)
  })
  const marks = sentence.all(MARKS)
  const found = { origin: [] as string[], destination: [] as string[] }
  for (const [index, mark] of marks.entries()) {
    if (isRefused[mark.from] || isInfinitive(sentence, mark) || followsFullStop(sentence, mark.to)) continue
    const place = placeIn(sentence, { from: mark.to, to: marks[index + 1]?.from ?? sentence.length })
    if (place) found[sentence.at(FROM, mark.from) === mark.to ? 'origin' : 'destination'].push(place)
  }
  const [origin, destination] = [theOne(found.origin, sentence), theOne(found.destination, sentence)]
  return { ...(origin && { origin }), ...(destination && { destination }) }
}

/** A street address that no word marks, as in "a cab for 12 Brigade Road". */
export function addressIn(sentence: Sentence): string {
  const from = sentence.words.findIndex((word, index) => /^\d{2,}$/.test(word) && isCapitalised(sentence, index + 1))
  return from < 0 ? '' : placeIn(sentence, { from, to: sentence.find(MARKS, from)?.from ?? sentence.length })
}
