import {
  ask,
  type Draft,
  draftFor,
  intent,
  isInquiry,
  isNegated,
  numberOf,
  type OpenQuestion,
  phrases,
  type Reading,
  type Sentence,
  type Situation,
  transactionsMeant,
} from '../../seam.ts'
import { transactionTaking } from './vocabulary.ts'

const RATING = phrases('rating, star, stars, out of 5, out of five')
const LOOKUPS = {
  support: phrases(
    'support, need help, get help, help with, customer care, customer service, helpline, complain, complaint, contact the',
  ),
  status:
    phrases(`status, any update, any updates, any news, has it arrived, has it shipped, is it confirmed, is it ready,
    order confirmed, booking confirmed, did it go through, been delivered, been shipped, been cancelled, hows my, how is my`),
  track: phrases(`track, tracking, eta, where is my, wheres my, where is it, where is the driver, where is the cab,
    where is the order, how far, when will it, when will my`),
}

function rating(sentence: Sentence, draft: Draft): Reading {
  const scale = sentence.find(phrases('out of'))
  const numbers = sentence.words.flatMap((word, index) => {
    const isScale = index === scale?.to || sentence.gapBefore(index).includes('/')
    return numberOf(word) === undefined || (isScale && numberOf(word) === 5) ? [] : [numberOf(word) ?? 0]
  })
  const [value = 0, ...others] = numbers
  return value >= 1 && value <= 5 && others.length === 0
    ? intent({ ...draft, parameters: { value } })
    : ask('How many stars, as a whole number from 1 to 5?', ['value'], draft)
}

export function completeRating(sentence: Sentence, { draft }: OpenQuestion): Reading | undefined {
  const hasNumber = sentence.words.some((word) => numberOf(word) !== undefined)
  return hasNumber && !isNegated(sentence) && !isInquiry(sentence) ? rating(sentence, draft) : undefined
}

/** Reads a request for an order's status, tracking or support, or a rating of it. */
export function readFollowUp(sentence: Sentence, situation: Situation): Reading | undefined {
  const { open } = transactionsMeant(sentence, situation)
  // "The rate" is a price.
  const rate = sentence.find(phrases('rate'))
  const isRating =
    sentence.has(RATING) ||
    (rate !== undefined && !['the', 'that', 'this', 'your', 'a'].includes(sentence.words[rate.from - 1] ?? ''))
  const rated = isRating && !isInquiry(sentence) && !isNegated(sentence) ? transactionTaking('rating', open) : undefined
  if (rated && rated.stage !== 'offered') return rating(sentence, draftFor(rated, 'rating'))
  for (const [operation, cues] of Object.entries(LOOKUPS)) {
    const [cue, target] = [sentence.find(cues), transactionTaking(operation, open)]
    if (cue && target && !isNegated(sentence, cue.from)) return intent(draftFor(target, operation))
  }
  return undefined
}
