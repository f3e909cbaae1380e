import {
  draftFor,
  intent,
  isNegated,
  phrases,
  type Reading,
  type Sentence,
  type Situation,
  transactionsMeant,
} from '../../seam.ts'
import { transactionTaking, VEHICLES } from './vocabulary.ts'

/** Cues that need no mention of the order. */
const OUTRIGHT = {
  status:
    phrases(`status, any update, any updates, any news, has it arrived, has it shipped, is it confirmed, is it ready,
    order confirmed, booking confirmed, did it go through, been delivered, been shipped, been cancelled, hows my, how is my`),
  track: phrases(`track, tracking, eta, where is my, wheres my, where is it, where is the driver, where is the cab,
    where is the order, how far, when will it, when will my`),
}
const ORDER = phrases(`order, orders, ordered, package, packages, parcel, parcels, delivery, deliveries, shipment,
  purchase, purchased, bought, booking, driver, courier, rider, my food, my cab, my taxi, my ride, my stuff, my item, my items`)
/** Cues that count only beside a mention of the order. */
const ABOUT_ORDER = {
  track: phrases(`where, wheres, locate, location, find my, trace, tracked, how long, how soon, how much longer, when,
    whens, what time, what day, on its way, on the way, en route, in transit, whereabouts`),
  status: phrases(`arrive, arrived, arriving, arrival, shipped, ship, dispatched, delivered, coming,
    come, yet, ready, late, delayed, progress, here, whats up, update me, update on, updates, check, look up, happened, happening, going on,
    expect, expected, due, been sent, processed, still waiting, out for delivery, info, information`),
}
/** "Where can I order a pizza" is about no order that exists. */
const NEW_ORDER = phrases(
  'to order, i order, you order, to purchase, i purchase, order a, order an, order some, order me, order new, order more, in order',
)
const CHANGING = phrases('change, cancel, rate, add, remove')

function operationOf(sentence: Sentence): string | undefined {
  const asked = (cues: typeof OUTRIGHT) =>
    Object.entries(cues).find(([, list]) => {
      const cue = sentence.find(list)
      return cue && !isNegated(sentence, cue.from)
    })?.[0]
  const isAboutOrder = sentence.all(ORDER).length > sentence.all(NEW_ORDER).length && !sentence.has(CHANGING)
  return asked(OUTRIGHT) ?? (isAboutOrder ? asked(ABOUT_ORDER) : undefined)
}

/** Reads a question about how an order stands, or where it is. */
export function readStatus(sentence: Sentence, situation: Situation): Reading | undefined {
  const operation = operationOf(sentence)
  if (!operation) return undefined
  const { open } = transactionsMeant(sentence, situation)
  // People call a meal a package too, and buy coffee from a shop. Only a ride is never mistaken for either.
  const delivered = sentence.has(VEHICLES)
    ? []
    : situation.open.filter(({ domain }) => ['food', 'retail'].includes(domain))
  const target = transactionTaking(operation, open.length > 0 ? open : delivered)
  return target && intent(draftFor(target, operation))
}
