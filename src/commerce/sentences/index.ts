import * as z from 'zod'
import type { OpenQuestion, Reading, Sentence, SentenceReader, Situation } from '../../seam.ts'
import { assentOf, isAgreement } from './assent.ts'
import { linesIn } from './basket.ts'
import { completeCart, readCart } from './cart.ts'
import { clarifyChoice, readChoice } from './choice.ts'
import { checkOut, completeContact, goOnWithDetails, readContact } from './contact.ts'
import { deliveryFlags, withPlace } from './delivery.ts'
import { unlessInDoubt } from './doubt.ts'
import { followOrder } from './follow-order.ts'
import { completeRating, readFollowUp, readRating } from './follow-up.ts'
import { askKindOfGoods, completeGoods, readGoods } from './goods.ts'
import { adviceFor, guide, proposalFor } from './guidance.ts'
import { readNext } from './next-step.ts'
import { answerReadBack, correctionIn, declineReadBack, isReadingBack, resumed, review } from './read-back.ts'
import { readReroute } from './reroute.ts'
import { completeRide, readRide } from './ride.ts'
import { NOUNS } from './vocabulary.ts'

const STARTERS = [
  { domain: 'mobility', operation: 'search', example: 'book a cab from MG Road to the airport' },
  { domain: 'retail', operation: 'search', example: 'buy an iPhone 15' },
  { domain: 'food', operation: 'search', example: 'order a pizza from Dominos' },
]

/** The stages at which an order must not be confirmed, as it has no quote, or cancelled, as it is over. */
const NOT_AT = { confirm: ['new', 'offered', 'selected', 'abandoned'], cancel: ['closed', 'abandoned'] }

const NOT_ORDERED = 'Nothing has been ordered yet.'

const text = z.string().min(1)
const line = z.strictObject({ offer_id: text, quantity: z.int().min(1).optional() })
const contact = { name: text, phone: text, email: text.optional(), address: text.optional() }

const PARAMETERS: Record<string, z.ZodType> = {
  select: z.union([line, z.strictObject({ items: z.array(line).min(1).max(20) })]),
  init: z.strictObject(contact),
  update: z.strictObject({ ...contact, destination: text }).partial(),
  rating: z.strictObject({ value: z.int().min(1).max(5) }),
}

const read = (sentence: Sentence, situation: Situation) =>
  readChoice(sentence, situation) ??
  readRating(sentence, situation) ??
  readReroute(sentence, situation) ??
  readRide(sentence) ??
  readGoods(sentence, situation) ??
  readContact(sentence, situation) ??
  readFollowUp(sentence, situation)

function readAnswer(sentence: Sentence, asked: OpenQuestion, situation: Situation): Reading | undefined {
  const { domain, operation, transaction } = asked.draft
  if (transaction !== undefined) {
    if (operation === 'init') return completeContact(sentence, asked, situation)
    return operation === 'rating' ? completeRating(sentence, asked) : undefined
  }
  // A draft has no domain while it is unclear whether a shop or a kitchen is meant.
  if (operation !== 'search' || (domain !== '' && !STARTERS.some((own) => own.domain === domain))) return undefined
  return domain === 'mobility' ? completeRide(sentence, asked) : completeGoods(sentence, asked)
}

function correctDetails(sentence: Sentence, situation: Situation): Reading | undefined {
  const [correction, before] = [correctionIn(sentence, situation), resumed(situation)]
  if (!correction || before.asked?.draft.operation !== 'init') return undefined
  const isOfItems = readCart(sentence, situation) ?? readChoice(correction, before)
  return isOfItems ? undefined : completeContact(correction, before.asked, before)
}

/** Reads sentences about rides, goods and meals, from the search to the rating. */
const orderSentences: SentenceReader = {
  starters: STARTERS,
  operations: ['search', 'select', 'init', 'update', 'rating'],
  nouns: NOUNS,
  parameters: PARAMETERS,
  readFirst: (sentence, situation) =>
    correctDetails(sentence, situation) ??
    goOnWithDetails(sentence, situation) ??
    answerReadBack(sentence, situation) ??
    completeCart(sentence, situation) ??
    unlessInDoubt(readCart(sentence, situation), sentence, resumed(situation)),
  read(sentence, situation) {
    // Here "great" is an unclear answer to the question, and does not mean to go on.
    if (isReadingBack(situation) && isAgreement(sentence)) return undefined
    return unlessInDoubt(read(sentence, resumed(situation)), sentence, resumed(situation))
  },
  readAnswer: (sentence, asked, situation) =>
    readAnswer(sentence, resumed(situation).asked ?? asked, resumed(situation)),
  checkCancel: unlessInDoubt,
  readEarly({ operation, transaction }, situation) {
    const target = situation.open.find((open) => open.transaction === transaction)
    if (operation !== 'confirm' || !target) return undefined
    return target.stage === 'selected'
      ? checkOut(target, situation)
      : adviceFor(target, target.stage === 'offered' ? NOT_ORDERED : '')
  },
  readNext,
  review: (byModel, byRules, situation) => review(withPlace(byModel, situation), byRules, situation),
  clarify: (sentence, situation) =>
    declineReadBack(sentence, situation) ?? clarifyChoice(sentence, situation) ?? askKindOfGoods(sentence, situation),
  flags: deliveryFlags,
  assent: assentOf,
  proposal: proposalFor,
  guide,
  mayCommit: (operation, { stage }) => !NOT_AT[operation].includes(stage ?? ''),
  objectTo: ({ operation, parameters }, { offers }) =>
    operation === 'select' &&
    offers.length > 0 &&
    linesIn(parameters.items ?? [parameters]).some(({ offer_id }) => !offers.some(({ id }) => id === offer_id))
      ? 'it chose an offer that was not made'
      : undefined,
  follow: followOrder,
}

export default orderSentences
