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
  type Sentence,
} from '../../seam.ts'
import { clausesOf, partOf } from './clauses.ts'
import { addressIn, barePlace, isForLater, LATER, MARKS, routeOf, VERBS } from './route.ts'
import { OTHER_BUSINESS, VEHICLES } from './vocabulary.ts'

const SEEKING =
  phrases(`book, booking, get, getting, call, calling, need, needing, want, find, finding, order, ordering,
  hail, reserve, arrange, catch, grab, like, love, prefer, look, looking, search, searching, send, take, help, request,
  hailing, requesting, organize, organise, provide, secure, scheduling, set me up, require, schedule, set up, contact, hire, bring, show, give me, fetch, obtain, use, have a, have an`)
/** What may follow a vehicle. "Auto parts" and "taxi drivers" are no ride. */
const AFTER_VEHICLE = [
  ...POLITE,
  ...VEHICLES,
  ...LATER,
  ...phrases(`to, from, for, there, here, and, or, that, which, at, in, on, with, home, over, back, too, also, as, then,
    going, heading, headed, towards, i, im, we, it, available, driver, service, pool, share, set up, xl, today, this, near, nearby, out`),
]
/** "A cab" and "an Uber" can be little else, so there it is enough that none of these follows. */
const PLAIN_VEHICLES = phrases('cab, taxi, uber')
const ABOUT_VEHICLE = phrases('fare, fares, number, app, account, receipt, licence, license, stock, eats, stand')
const OFFERING = phrases('is there, are there, is it possible, how about, what about, do you think')
const TRAVEL = phrases(`take me, take us, drive me, drop me, pick me up, get me to, get me from, go from, get from,
  travel from, a lift, a car from, a car to, me a car, want to go to, wanna go to, need to go to, like to go to, need to get to`)
/** With these, talk of going somewhere is not about a cab. */
const OTHER_WAYS = phrases(`flight, flights, fly, flying, plane, airline, train, trains, bus, walk, walking, ticket,
  tickets, directions, direction, route, traffic, rent, rental, visa, how long, how far, distance, time, exchange, vacation, bed, sleep`)
/** Before one of these, such a word is part of a place, as in "the bus stand". */
const PLACE_KINDS = phrases(
  'station, stand, stop, terminal, terminus, depot, counter, office, club, road, street, square',
)
const NOT_NEW = phrases('change, update, was, took')
const OWNED = ['my', 'our', 'the', 'this', 'that', 'your', 'to']

const QUESTIONS: Record<string, string> = {
  origin: 'Where should the ride start?',
  destination: 'Where do you want to go?',
  'origin,destination': 'Where from, and where to?',
}

const draftOf = (parameters: JsonObject) => ({ domain: 'mobility', operation: 'search', parameters })

function ride(parameters: JsonObject, sentence: Sentence): Reading {
  const missing = ['origin', 'destination'].filter((key) => !parameters[key])
  const question = QUESTIONS[missing.join()]
  if (!isForLater(sentence)) return question ? ask(question, missing, draftOf(parameters)) : intent(draftOf(parameters))
  const onlyNow = 'A ride can only be booked for now. If that suits,'
  return question
    ? ask(`${onlyNow} ${question.toLowerCase()}`, missing, draftOf(parameters))
    : ask(`${onlyNow} where from and where to?`, ['origin', 'destination'], draftOf({}))
}

function asksForVehicle(clause: Sentence, hasPlace: boolean): boolean {
  const [start, seeking] = [clause.skip(phrases('a, an'), afterLeadIn(clause)), clause.find(SEEKING)]
  const isBooking = clause.has(phrases('book, reserve'))
  const cue = clause.all(VEHICLES).find(({ from, to }) => {
    const isNew = isBooking || !OWNED.includes(clause.words[from - 1] ?? '')
    const isPlain = clause.at(PLAIN_VEHICLES, from) && !clause.at(ABOUT_VEHICLE, to)
    const isWhole = isBooking || isPlain || to === clause.length || clause.at(AFTER_VEHICLE, to)
    return isNew && isWhole
  })
  if (!cue || isNegated(clause, cue.from) || (clause.find(phrases('buy, purchase'))?.from ?? cue.from) < cue.from)
    return false
  if (isInquiry(clause)) return clause.has(OFFERING)
  if (seeking && seeking.from < cue.from) return true
  return start >= cue.from && (hasPlace || clause.skip(POLITE, cue.to) === clause.length)
}

/** Whether the sentence speaks of a train, a flight or other business, other than in the name of a place. */
export const isOtherTravel = (sentence: Sentence): boolean =>
  [OTHER_WAYS, OTHER_BUSINESS].some((list) => sentence.all(list).some(({ to }) => !sentence.at(PLACE_KINDS, to)))

export function readRide(sentence: Sentence): Reading | undefined {
  if (!sentence.has(VEHICLES) && (!sentence.has(TRAVEL) || isOtherTravel(sentence))) return undefined
  const clauses = clausesOf(sentence).map((span) => partOf(sentence, span))
  const route = routeOf(sentence)
  const hasPlace = Object.keys(route).length > 0
  const mentions = (clause: Sentence) => {
    const cue = clause.find(VEHICLES) ?? clause.find(TRAVEL)
    return cue !== undefined && !isNegated(clause, cue.from)
  }
  const asksToTravel = (clause: Sentence) =>
    clause.has(TRAVEL) && mentions(clause) && !isInquiry(clause) && (hasPlace || clause.has(phrases('a car, a lift')))
  const isAsked =
    (route.origin && route.destination && !sentence.has(NOT_NEW) && clauses.some(mentions)) ||
    clauses.some((clause) => asksForVehicle(clause, hasPlace) || asksToTravel(clause))
  if (!isAsked) return undefined
  const address = hasPlace ? '' : addressIn(sentence)
  return ride({ ...route, ...(address && { destination: address }) }, sentence)
}

export function completeRide(sentence: Sentence, { draft, missing }: OpenQuestion): Reading | undefined {
  const route = routeOf(sentence)
  const hasPlace = Object.keys(route).length > 0
  if (!isBare(sentence) && (!hasPlace || isInquiry(sentence))) return undefined
  // "MG Road to the airport" has no "from".
  const before = partOf(sentence, { from: 0, to: sentence.find(MARKS)?.from ?? sentence.length })
  const isPlain = isBare(before) && !isRequest(before)
  if (route.destination && !route.origin && missing.includes('origin') && isPlain) {
    const origin = before.has([...VERBS, ...VEHICLES, ...phrases('going, heading, headed')]) ? '' : barePlace(before)
    if (origin) route.origin = origin
  }
  const [only, ...others] = missing
  const place = hasPlace || others.length > 0 ? '' : (isPlain && barePlace(before)) || addressIn(sentence)
  return ride({ ...draft.parameters, ...route, ...(only && place && { [only]: place }) }, sentence)
}
