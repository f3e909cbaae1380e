import {
  afterLeadIn,
  ask,
  type Draft,
  draftFor,
  intent,
  isInquiry,
  isNegated,
  numberOf,
  type OpenQuestion,
  POLITE,
  phrases,
  type Reading,
  Sentence,
  type Situation,
  transactionsMeant,
} from '../../seam.ts'
import { adviceFor } from './guidance.ts'
import { readStatus } from './status.ts'
import { NOUNS, transactionTaking } from './vocabulary.ts'

const RATING = phrases('rating, star, stars, out of 5, out of five')
const SUPPORT = phrases(
  'support, need help, get help, help with, customer care, customer service, helpline, complain, complaint, contact the',
)
/** Help with tracking is the tracking itself. */
const HELPING = phrases('help')
const TRACKING = phrases('track, tracking, status')
/** All that the clause with a rating may hold, besides numbers and what the order is called. */
const AROUND_RATING = [
  ...RATING,
  ...POLITE,
  ...phrases(`rate, give, giving, leave, gets, deserves, i, id, ill, would, will, like, want, to, it, its, that, thats, this, was, is,
    him, her, them, you, my, the, a, an, of, for, as, with, out, full, solid, say, order, booking, driver, rider, delivery,
    seller, store, service, experience, great, good, bad, terrible, excellent`),
]

function isAboutOrder(clause: Sentence): boolean {
  const known = [...AROUND_RATING, ...Object.values(NOUNS).flat()]
  let index = clause.skip(known, afterLeadIn(clause))
  while (numberOf(clause.words[index]) !== undefined) index = clause.skip(known, index + 1)
  return index === clause.length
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
  return hasNumber && isAboutOrder(sentence) ? rating(sentence, draft) : undefined
}

function mentionsRating(clause: Sentence): boolean {
  // "The rate" is a price.
  const rate = clause.find(phrases('rate'))
  return (
    clause.has(RATING) ||
    (rate !== undefined && !['the', 'that', 'this', 'your', 'a'].includes(clause.words[rate.from - 1] ?? ''))
  )
}

export function readRating(sentence: Sentence, situation: Situation): Reading | undefined {
  if (!sentence.has(RATING) && !sentence.words.includes('rate')) return undefined
  const { open } = transactionsMeant(sentence, situation)
  const clause = sentence.text
    .split(/[,;!]|\.\s|\s(?:because|and)\s/)
    .map((text) => new Sentence(text))
    .find((part) => mentionsRating(part) && isAboutOrder(part))
  const rated = clause && !isInquiry(sentence) && !isNegated(sentence) ? transactionTaking('rating', open) : undefined
  if (!clause || !rated || rated.stage === 'offered') return undefined
  if (situation.guided && ['selected', 'quoted'].includes(rated.stage ?? ''))
    return situation.asked ? undefined : adviceFor(rated, 'An order can be rated once it is placed.')
  return rating(clause, draftFor(rated, 'rating'))
}

/** Reads a request for an order's status, tracking or support. */
export function readFollowUp(sentence: Sentence, situation: Situation): Reading | undefined {
  const cue = sentence.find(SUPPORT)
  const target = cue && transactionTaking('support', transactionsMeant(sentence, situation).open)
  const status = readStatus(sentence, situation)
  if (status && sentence.has(HELPING) && sentence.has(TRACKING)) return status
  return cue && target && !isNegated(sentence, cue.from) ? intent(draftFor(target, 'support')) : status
}
