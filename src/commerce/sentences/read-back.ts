import {
  afterLeadIn,
  ask,
  type Draft,
  isObject,
  type Json,
  phrases,
  type Reading,
  type Sentence,
  type Situation,
} from '../../seam.ts'
import { isNo, isSureYes } from './assent.ts'
import { linesIn } from './basket.ts'
import { isGoods } from './delivery.ts'
import { describe } from './offers.ts'
import { VEHICLES } from './vocabulary.ts'

// A reading that is in doubt is put to the user as a question, and kept as that question's draft until a yes comes.

const READ_BACK = 'read_back'
const SEARCHING = phrases('order, buy, book, take me, get me, search for')
const WONDERING = phrases('can i, could i, may i')
const SHORT = 6
const CHANGES = ['search', 'select', 'init', 'update', 'rating']

export function readBack(question: string, reading: Reading): Reading {
  const transaction = 'draft' in reading ? reading.draft?.transaction : undefined
  const draft = { domain: '', operation: READ_BACK, parameters: { reading }, ...(transaction && { transaction }) }
  return ask(question, ['confirmation'], draft)
}

export function answerReadBack(sentence: Sentence, { asked }: Situation): Reading | undefined {
  if (asked?.draft.operation !== READ_BACK) return undefined
  if (isSureYes(sentence)) return asked.draft.parameters.reading as Reading
  return sentence.length <= 3 && isNo(sentence)
    ? ask('All right, nothing has changed. What would you like to do?', ['intent'])
    : undefined
}

const inWords = (value: Json): string =>
  (Array.isArray(value) || isObject(value) ? Object.values(value).map(inWords).join(', ') : String(value)).slice(0, 200)

function questionAbout({ operation, parameters, transaction }: Draft, { open }: Situation): string {
  const details = Object.entries(parameters)
    .map(([name, value]) => `${name} ${inWords(value)}`)
    .join(', ')
  if (operation === 'rating') return `Shall I give your order ${parameters.value} out of 5?`
  if (operation === 'search') {
    const { origin, destination, dish, product, restaurant } = parameters
    const what =
      origin && destination
        ? `a ride from ${inWords(origin)} to ${inWords(destination)}`
        : inWords(dish ?? product ?? restaurant ?? details)
    return `Shall I start a new search for ${what}?`
  }
  if (operation !== 'select') return `Shall I put these details on your order: ${details}?`
  const offers = open.find((one) => one.transaction === transaction)?.offers ?? []
  const lines = linesIn(parameters.items ?? [parameters]).map(({ offer_id, quantity }) => {
    const offer = offers.find(({ id }) => id === offer_id)
    return `${quantity > 1 ? `${quantity} × ` : ''}${offer ? describe(offer) : offer_id}`
  })
  return `Do you mean ${lines.join(' and ')}?`
}

/** Beside an order in hand, a search that is only hinted at is read back, as it could take that order's place. */
export function checkSearch(
  reading: Reading | undefined,
  sentence: Sentence,
  situation: Situation,
): Reading | undefined {
  if (!situation.guided || reading?.type !== 'intent' || reading.draft.operation !== 'search') return reading
  if (!situation.open.some(({ stage }) => ['selected', 'quoted', 'placed'].includes(stage ?? ''))) return reading
  const isCommand = sentence.at(SEARCHING, afterLeadIn(sentence)) !== undefined && !sentence.has(WONDERING)
  const isOutright =
    isCommand || sentence.has(VEHICLES) || sentence.length <= SHORT || sentence.words.at(-1) === 'instead'
  return isOutright ? reading : readBack(questionAbout(reading.draft, situation), reading)
}

/**
 * A model may answer anything, so by itself it changes no order. The rules' reading is used if they have one, and
 * otherwise the model's is read back. Other workflows are held to this only for a guided user.
 */
export function review(byModel: Reading, byRules: Reading, situation: Situation): Reading {
  const { open, guided } = situation
  const orders = open.filter((one) => guided || one.domain === 'mobility' || isGoods(one))
  const isRead =
    byRules.type === 'intent' || (byRules.type === 'question' && (byRules.draft ?? byRules.proposal) !== undefined)
  const draft = 'draft' in byModel ? byModel.draft : undefined
  if (orders.length === 0) return byModel
  // "Which offer do you want?" is all that the rules have to say when they cannot tell, and there a model may help.
  const isUnsure =
    byRules.type === 'question' &&
    byRules.draft?.operation === 'select' &&
    byModel.type === 'intent' &&
    draft?.operation === 'select'
  if (isRead && !isUnsure) return byRules
  const isChange =
    draft &&
    CHANGES.includes(draft.operation) &&
    (draft.transaction === undefined || orders.some(({ transaction }) => transaction === draft.transaction))
  if (!isChange) return byModel
  if (byModel.type === 'intent') return readBack(questionAbout(draft, situation), byModel)
  // The draft of a model's question is dropped, as the next sentence would complete details that nobody gave.
  return byModel.type === 'question' ? ask(byModel.question, byModel.missing) : byModel
}
