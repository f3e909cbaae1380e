import {
  afterLeadIn,
  type Draft,
  numberOf,
  type OngoingTransaction,
  POLITE,
  phrases,
  type Reading,
  type Sentence,
  type Situation,
  transactionsMeant,
} from '../../seam.ts'
import { partOf } from './clauses.ts'
import { questionAbout, readBack } from './read-back.ts'
import { isOtherTravel } from './ride.ts'
import { isClause } from './small-talk.ts'
import { VEHICLES } from './vocabulary.ts'

// Words that could be about something else change nothing for a guided user until a yes has come.

type Doubt = (
  sentence: Sentence,
  situation: Situation,
  target: OngoingTransaction | undefined,
  domain: string,
) => boolean

const REQUESTING = phrases('can you, could you, would you, will you, can i, could i, may i, can we, could we, please')
const SEARCHING = phrases('order, buy, book, take me, get me, search for')
const WONDERING = phrases('can i, could i, may i')
const ORDER = phrases('order, booking, delivery, driver, rider, seller, store')
const STARS = phrases('star, stars, out of, it')
const ONLY_RATING = [
  ...POLITE,
  ...STARS,
  ...phrases(`i, id, ill, we, will, would, want to, like to, give, rate, rating, a, of, them, you, was, good, great, bad, so, very, much,
    1, 2, 3, 4, 5, one, two, three, four, five`),
]
const POINTING = phrases('this, that')
const CHOOSING = phrases('take, choose, select, pick, go with, go for, prefer, option, offer, number')
const CHANGING =
  phrases(`make, change, add, remove, drop, increase, reduce, more, less, fewer, another, instead, actually,
  sorry, meant, said, not, quantity`)
/** With only these around it, a number could count anything: tickets, nights, guests. */
const AROUND_NUMBER = [
  ...POLITE,
  ...phrases(
    'i, ill, id, we, will, would, like, want, need, get me, get, have, give me, just, only, the, for, of them, of those',
  ),
]
const SHORT = 4

/** "Remove the biryani?" wonders, and "could you remove the biryani?" asks for it. */
export const isWondering = (sentence: Sentence): boolean =>
  /\?[\s!?]*$/.test(sentence.text.slice(-20)) && !sentence.has(REQUESTING) && !/[.!] /.test(sentence.text)

const namesOrder = (sentence: Sentence, situation: Situation) =>
  sentence.has(ORDER) || transactionsMeant(sentence, situation).named

/** Whether the sentence gives a number, and does not say of what. It is `alone` in "3" and "the 2nd, please". */
function looseNumber(sentence: Sentence): 'alone' | 'among words' | undefined {
  const start = afterLeadIn(sentence)
  const index = sentence.skip(AROUND_NUMBER, start)
  const word = sentence.words[index] ?? ''
  const isNumber = numberOf(word) !== undefined || /^\d+(st|nd|rd|th)$/.test(word)
  if (!isNumber || sentence.skip(AROUND_NUMBER, index + 1) < sentence.length) return undefined
  if (sentence.has(CHOOSING) || sentence.has(CHANGING)) return undefined
  const isAlone = sentence.skip(phrases('the'), start) === index && !sentence.has(phrases('just, for me, for us, of'))
  return isAlone ? 'alone' : 'among words'
}

/** "Buy a laptop", but not "can I buy a laptop" or "order a new card, mine has expired". */
function isPlainCommand(sentence: Sentence): boolean {
  const afterVerb = sentence.at(SEARCHING, afterLeadIn(sentence))
  if (afterVerb === undefined || sentence.has(WONDERING)) return false
  const from = sentence.skip(phrases('me, us'), afterVerb)
  return !isClause(partOf(sentence, { from, to: sentence.skipBack(POLITE, { from, to: sentence.length }) }))
}

const DOUBTS: Record<string, Doubt> = {
  search(sentence, { open }, target, domain) {
    if (target) return looseNumber(sentence) !== undefined
    const isSwap = sentence.words[sentence.skipBack(POLITE, { from: 0, to: sentence.length }) - 1] === 'instead'
    // A new search clears what was chosen in its domain, and otherwise draws the talk away from the order in hand.
    if (!isSwap && open.some((one) => one.domain === domain && ['selected', 'quoted'].includes(one.stage ?? '')))
      return true
    const isChosen = open.some(({ stage }) => ['selected', 'quoted', 'placed'].includes(stage ?? ''))
    const isChoosing = open[0]?.stage === 'offered' && open[0].offers.length > 0
    if (!isChosen && (!isChoosing || sentence.length <= SHORT)) return false
    if (sentence.has(VEHICLES)) return isOtherTravel(sentence)
    return !isPlainCommand(sentence) && !isSwap
  },
  select(sentence, { asked }, target) {
    const number = looseNumber(sentence)
    const isAskedFor = target?.stage === 'offered' || asked?.draft.operation === 'select'
    return number === 'among words' || (number === 'alone' && !isAskedFor)
  },
  // Any other word may name a book or a film.
  rating: (sentence, situation) =>
    !namesOrder(sentence, situation) &&
    (sentence.has(POINTING) || !sentence.has(STARS) || sentence.skip(ONLY_RATING) < sentence.length),
  cancel: (sentence, situation, target) =>
    ['placed', 'unsure'].includes(target?.stage ?? '') && !namesOrder(sentence, situation),
}

function isInDoubt({ domain, operation, transaction }: Draft, sentence: Sentence, situation: Situation): boolean {
  const target = situation.open.find((one) => one.transaction === transaction)
  const isChange = target !== undefined && ['search', 'select', 'init', 'update', 'rating'].includes(operation)
  return (isChange && isWondering(sentence)) || (DOUBTS[operation]?.(sentence, situation, target, domain) ?? false)
}

/** The reading, or for a guided user the question whether it was meant. */
export function unlessInDoubt(
  reading: Reading | undefined,
  sentence: Sentence,
  situation: Situation,
): Reading | undefined {
  if (!situation.guided || reading?.type !== 'intent' || !isInDoubt(reading.draft, sentence, situation)) return reading
  return readBack(questionAbout(reading.draft, situation), reading, situation.asked)
}
