import {
  ask,
  draftFor,
  intent,
  isObject,
  type JsonObject,
  type OngoingTransaction,
  POLITE,
  phrases,
  type Reading,
  Sentence,
  type Situation,
} from '../../seam.ts'
import { questionAbout, readBack } from './read-back.ts'
import { MARKS, routeOf } from './route.ts'
import { VEHICLES } from './vocabulary.ts'

const CORRECTING = phrases('instead, rather, actually, sorry, i meant, i mean')
const MOVING = phrases('go, going, head, take, drive, drop, pick, pickup, start, leave')
/** All that may stand around the place, which keeps out "send it to Ravi instead". */
const AROUND_PLACE = [
  ...[MARKS, CORRECTING, MOVING, POLITE, VEHICLES].flat(),
  ...phrases(`no, oh, ok, okay, wait, lets, i, id, im, we, me, us, can, could, would, you, want, need, like, up, off, a,
    the, book, get`),
].sort((a, b) => b.length - a.length)

/** Before a ride is booked, another origin or destination needs a new search, which keeps the other end. */
export function rerouted(target: OngoingTransaction, change: JsonObject): Reading | undefined {
  const booking = target.state?.booking
  const { origin, destination } = { ...(isObject(booking) && isObject(booking.query) ? booking.query : {}), ...change }
  return origin && destination ? intent(draftFor(target, 'search', { origin, destination })) : undefined
}

/** Reads a correction to one end of the ride in hand, such as "pick me up from Domlur instead". */
export function readReroute(said: Sentence, situation: Situation): Reading | undefined {
  const { open, asked, guided } = situation
  const [target] = open
  if (target?.domain !== 'mobility' || asked?.draft.operation === 'search') return undefined
  if (!said.has(CORRECTING) || !said.has(MOVING)) return undefined
  const sentence = new Sentence(said.slice(0, said.find(phrases('instead of, rather than'))?.from))
  const route = routeOf(sentence)
  const [place, ...others] = Object.values(route)
  if (!place || others.length > 0) return undefined
  const around = new Sentence(sentence.text.replace(place, ' '))
  if (around.skip(AROUND_PLACE) < around.length) return undefined
  const isPlaced = target.stage === 'placed'
  if (isPlaced && !guided) return undefined
  if (isPlaced && route.origin)
    return ask('The pick-up of a booked ride cannot be changed. To book another, first say "cancel the ride".', [
      'intent',
    ])
  const operation = isPlaced ? 'update' : 'search'
  if (!target.accepts.includes(operation)) return undefined
  const reading = isPlaced ? intent(draftFor(target, operation, route)) : rerouted(target, route)
  // "I'd rather go to sleep" and "sorry, I need to go to the bathroom" have the same form as a correction.
  const isNamed = /^[\p{Lu}\d]/u.test(String(place))
  const isSure =
    !isPlaced && (said.words.includes('instead') || (isNamed && (!guided || said.words.includes('rather'))))
  return isSure || reading?.type !== 'intent' ? reading : readBack(questionAbout(reading.draft, situation), reading)
}
