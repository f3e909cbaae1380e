import * as z from 'zod'
import type { SentenceReader } from '../../seam.ts'
import { assentOf } from './assent.ts'
import { clarifyChoice, readChoice } from './choice.ts'
import { completeContact, readContact } from './contact.ts'
import { deliveryFlags } from './delivery.ts'
import { followOrder } from './follow-order.ts'
import { completeRating, readFollowUp } from './follow-up.ts'
import { askKindOfGoods, completeGoods, readGoods } from './goods.ts'
import { guide, proposalFor } from './guidance.ts'
import { completeRide, readRide } from './ride.ts'
import { NOUNS } from './vocabulary.ts'

const STARTERS = [
  { domain: 'mobility', operation: 'search', example: 'book a cab from MG Road to the airport' },
  { domain: 'retail', operation: 'search', example: 'buy an iPhone 15' },
  { domain: 'food', operation: 'search', example: 'order a pizza from Dominos' },
]

/** The stages at which an order must not be confirmed, as it has no quote, or cancelled, as it is over. */
const NOT_AT = { confirm: ['new', 'offered', 'selected', 'abandoned'], cancel: ['closed', 'abandoned'] }

const text = z.string().min(1)
const contact = { name: text, phone: text, email: text.optional(), address: text.optional() }

const PARAMETERS: Record<string, z.ZodType> = {
  select: z.strictObject({ offer_id: text, quantity: z.int().min(1).optional() }),
  init: z.strictObject(contact),
  update: z.strictObject({ ...contact, destination: text }).partial(),
  rating: z.strictObject({ value: z.int().min(1).max(5) }),
}

/** Reads sentences about rides, goods and meals, from the search to the rating. */
const orderSentences: SentenceReader = {
  starters: STARTERS,
  operations: ['search', 'select', 'init', 'update', 'rating'],
  nouns: NOUNS,
  parameters: PARAMETERS,
  read: (sentence, situation) =>
    readChoice(sentence, situation) ??
    readRide(sentence) ??
    readGoods(sentence) ??
    readContact(sentence, situation) ??
    readFollowUp(sentence, situation),
  readAnswer(sentence, asked) {
    const { domain, operation, transaction } = asked.draft
    if (transaction !== undefined) {
      if (operation === 'init') return completeContact(sentence, asked)
      return operation === 'rating' ? completeRating(sentence, asked) : undefined
    }
    // A draft has no domain while it is unclear whether a shop or a kitchen is meant.
    const isSearch = domain === '' || STARTERS.some((own) => own.domain === domain && own.operation === operation)
    if (!isSearch) return undefined
    return domain === 'mobility' ? completeRide(sentence, asked) : completeGoods(sentence, asked)
  },
  clarify: (sentence, situation) => clarifyChoice(sentence, situation) ?? askKindOfGoods(sentence),
  flags: deliveryFlags,
  assent: assentOf,
  proposal: proposalFor,
  guide,
  mayCommit: (operation, { stage }) => !NOT_AT[operation].includes(stage ?? ''),
  objectTo: ({ operation, parameters }, { offers }) =>
    operation === 'select' && offers.length > 0 && !offers.some(({ id }) => id === parameters.offer_id)
      ? 'it chose an offer that was not made'
      : undefined,
  follow: followOrder,
}

export default orderSentences
