import {
  afterLeadIn,
  ask,
  intent,
  isBare,
  isInquiry,
  isNegated,
  isRequest,
  type JsonObject,
  type OpenQuestion,
  POLITE,
  phrases,
  type Reading,
  Sentence,
  type Span,
  withoutCourtesies,
} from '../../seam.ts'
import { VEHICLES } from './vocabulary.ts'

const FROM = phrases(
  'from, starting at, pick me up at, pick me up from, pickup at, pickup from, pick up at, im at, i am at',
)
const TO = phrases('to, towards, drop me at, drop me off at, drop me to, drop at, drop off at, destination is')
const VERBS = phrases(
  'go, get, book, take, travel, reach, ride, be, order, hail, call, find, pick, catch, head, drop, buy',
)
const TRAVEL = phrases(
  'take me, drive me, drop me, pick me up, get me to, get me from, go from, get from, travel from, a lift, a car from, a car to, want to go to, need to get to',
)
const TRAILING = [
  ...phrases('and, instead, by, in, going, go, heading, i want, i need, to go, to get, today'),
  ...['2', '3', '4', '5', '6', 'two', 'three', 'four', 'five', 'six'].flatMap((count) =>
    phrases(`for ${count}, for ${count} people, for ${count} passengers`),
  ),
  ...POLITE,
  ...VEHICLES,
  // An article goes only with its vehicle, so that "Terminal A" stays whole.
  ...['a', 'an', 'the'].flatMap((article) => VEHICLES.map((vehicle) => [article, ...vehicle])),
].sort((a, b) => b.length - a.length)
const UNKNOWN = ['here', 'there', 'my location', 'my place', 'somewhere']
const LATER = phrases('tomorrow, tonight, next week, oclock, in an hour, minutes')
const OWNED = ['my', 'our', 'the', 'this', 'that']

const QUESTIONS: Record<string, string> = {
  origin: 'Where should the ride start?',
  destination: 'Where do you want to go?',
  'origin,destination': 'Where from, and where to?',
}

function placesOf(sentence: Sentence): JsonObject {
  const isInfinitive = ({ from, to }: Span) => sentence.words[from] === 'to' && sentence.at(VERBS, to) !== undefined
  const marks = sentence.all([...FROM, ...TO].sort((a, b) => b.length - a.length))
  const places = marks.flatMap((mark, index) => {
    const from = sentence.at(phrases('the'), mark.to) ?? mark.to
    const place = sentence.slice(
      from,
      sentence.skipBack(TRAILING, { from, to: marks[index + 1]?.from ?? sentence.length }),
    )
    if (!place || isInfinitive(mark) || UNKNOWN.includes(place.toLowerCase())) return []
    return [[sentence.at(FROM, mark.from) === mark.to ? 'origin' : 'destination', place] as const]
  })
  // If two destinations are named, the caller is asked which one is meant.
  return Object.fromEntries(places.filter(([key]) => places.filter(([other]) => other === key).length === 1))
}

const isForLater = (sentence: Sentence) =>
  sentence.has(LATER) || /\b\d{1,2} ?[ap]m\b|\b\d{1,2}:\d\d/i.test(sentence.text)

function ride(parameters: JsonObject, sentence: Sentence): Reading {
  if (isForLater(sentence))
    return ask(
      'A ride can only be booked for now. If that suits, where from and where to?',
      ['origin', 'destination'],
      draftOf({}),
    )
  const missing = ['origin', 'destination'].filter((key) => !parameters[key])
  return missing.length === 0
    ? intent(draftOf(parameters))
    : ask(QUESTIONS[missing.join()] ?? '', missing, draftOf(parameters))
}

const draftOf = (parameters: JsonObject) => ({ domain: 'mobility', operation: 'search', parameters })

export function readRide(sentence: Sentence): Reading | undefined {
  const cue = sentence.find(VEHICLES) ?? sentence.find(TRAVEL)
  if (!cue || isNegated(sentence, cue.from)) return undefined
  const places = placesOf(sentence)
  if (places.origin && places.destination && !sentence.has(phrases('change, update, was, took')))
    return ride(places, sentence)
  // "My ride" is one that exists, and "auto parts" are no ride.
  const isExisting = OWNED.includes(sentence.words[cue.from - 1] ?? '') && !sentence.has(phrases('book'))
  if (isExisting || isInquiry(sentence) || sentence.has(phrases('buy, purchase'))) return undefined
  const isAlone = sentence.skip(phrases('a, an'), afterLeadIn(sentence)) >= cue.from
  const isWhole = Object.keys(places).length > 0 || sentence.skip(POLITE, cue.to) === sentence.length
  return (isRequest(sentence) && (isWhole || isForLater(sentence) || sentence.has(phrases('book')))) ||
    (isAlone && isWhole)
    ? ride(places, sentence)
    : undefined
}

export function completeRide(sentence: Sentence, { draft, missing }: OpenQuestion): Reading | undefined {
  if (!isBare(sentence)) return undefined
  const places = placesOf(sentence)
  // "MG Road to the airport" has no "from".
  const before = new Sentence(sentence.slice(0, sentence.find(TO)?.from ?? 0))
  if (
    places.destination &&
    !places.origin &&
    missing.includes('origin') &&
    isBare(before) &&
    !isRequest(before) &&
    !before.has([...VERBS, ...VEHICLES, ...TRAILING.filter(([word]) => word === 'going')])
  )
    places.origin = withoutCourtesies(before)
  const [only, ...others] = missing
  const isPlace = Object.keys(places).length === 0 && !isRequest(sentence) && !sentence.has([...FROM, ...TO])
  if (isPlace && only && others.length === 0 && !UNKNOWN.includes(withoutCourtesies(sentence).toLowerCase()))
    places[only] = withoutCourtesies(sentence)
  return ride({ ...draft.parameters, ...places }, sentence)
}
