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
import { questionAbout, readBack } from './read-back.ts'
import { isOtherTravel } from './ride.ts'
import { VEHICLES } from './vocabulary.ts'

// Words that could be about something else change nothing for a guided user until a yes has come.

type Doubt = (sentence: Sentence, situation: Situation, target: OngoingTransaction | undefined) => boolean

const REQUESTING = phrases('can you, could you, would you, will you, can i, could i, may i, can we, could we, please')
const SEARCHING = phrases('order, buy, book, take me, get me, search for')
const WONDERING = phrases('can i, could i, may i')
const ORDER = phrases('order, booking, delivery, driver, rider, seller, store')
const STARS = phrases('star, stars, out of, it')
const POINTING = phrases('this, that')
const CHOOSING = phrases('take, choose, select, pick, go with, go for, prefer, option, offer, number')
const CHANGING =
  phrases(`make, change, add, remove, drop, increase, reduce, more, less, fewer, another, instead, actually,
  sorry, meant, said, not, quantity`)
/** With only these around it, a number could count anything: tickets, nights, guests. */
const AROUND_NUMBER = [
  ...POLITE,
  ...phrases(
    'i, ill, id, we, will, would, like, want, need, get, have, give me, just, only, the, for, of them, of those',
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

const DOUBTS: Record<string, Doubt> = {
  // A new search could take the place of the order in hand.
  search(sentence, { open }, target) {
    if (target) return looseNumber(sentence) !== undefined
    const isChosen = open.some(({ stage }) => ['selected', 'quoted', 'placed'].includes(stage ?? ''))
    const isChoosing = open[0]?.stage === 'offered' && open[0].offers.length > 0
    if (!isChosen && (!isChoosing || sentence.length <= SHORT)) return false
    if (sentence.has(VEHICLES)) return isOtherTravel(sentence)
    const isCommand = sentence.at(SEARCHING, afterLeadIn(sentence)) !== undefined && !sentence.has(WONDERING)
    return !isCommand && sentence.words.at(-1) !== 'instead'
  },
  select(sentence, { asked }, target) {
    const number = looseNumber(sentence)
    const isAskedFor = target?.stage === 'offered' || asked?.draft.operation === 'select'
    return number === 'among words' || (number === 'alone' && !isAskedFor)
  },
  rating: (sentence, situation) => !namesOrder(sentence, situation) && (sentence.has(POINTING) || !sentence.has(STARS)),
  cancel: (sentence, situation, target) =>
    ['placed', 'unsure'].includes(target?.stage ?? '') && !namesOrder(sentence, situation),
}

function isInDoubt({ operation, transaction }: Draft, sentence: Sentence, situation: Situation): boolean {
  const target = situation.open.find((one) => one.transaction === transaction)
  const isChange = target !== undefined && ['search', 'select', 'init', 'update', 'rating'].includes(operation)
  return (isChange && isWondering(sentence)) || (DOUBTS[operation]?.(sentence, situation, target) ?? false)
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
