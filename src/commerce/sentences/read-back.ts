import {
  afterLeadIn,
  ask,
  type Draft,
  isObject,
  type Json,
  type OpenQuestion,
  POLITE,
  phrases,
  type Reading,
  Sentence,
  type Situation,
} from '../../seam.ts'
import { isNo, isSureYes } from './assent.ts'
import { cartOf, linesIn, wishesIn } from './basket.ts'
import { isGoods } from './delivery.ts'
import { describe } from './offers.ts'

// A reading that is in doubt is put to the user as a question, and kept as that question's draft until a yes comes.

type Question = Extract<Reading, { type: 'question' }>

const READ_BACK = 'read_back'
const CANCEL_IT = [...POLITE, ...phrases('cancel, it, that')]
const NO = phrases('no, nope, nah')
const CHANGES = ['search', 'select', 'init', 'update', 'rating']

/** `before` is the question that this one interrupts, so that the details given so far are not lost. */
export function readBack(question: string, reading: Reading, before?: OpenQuestion, isAsked = false): Reading {
  const transaction = 'draft' in reading ? reading.draft?.transaction : undefined
  const parameters = { reading, isAsked, ...(before?.draft.operation === 'init' && { before }) }
  const draft = { domain: '', operation: READ_BACK, parameters, ...(transaction && { transaction }) }
  return ask(question, ['confirmation'], draft)
}

/** Saves the user a turn: an answer to the `next` question counts as the yes. */
export function readBackAndAsk(question: string, next: Question, before?: OpenQuestion): Reading {
  const both = `${question} If so, ${next.question.replace(/^./, (first) => first.toLowerCase())}`
  return readBack(both, next, before, true)
}

/** The question that was asked along with a read-back. */
export function askedAlong({ asked }: Situation): OpenQuestion | undefined {
  const { operation, parameters } = asked?.draft ?? {}
  return operation === READ_BACK && parameters?.isAsked ? (parameters.reading as OpenQuestion) : undefined
}

/** The situation for a sentence that is neither a yes nor a no: the question that was interrupted is open again. */
export function resumed(situation: Situation): Situation {
  const { operation, parameters } = situation.asked?.draft ?? {}
  const before = operation === READ_BACK && (parameters?.before as OpenQuestion | undefined)
  return before ? { ...situation, asked: before } : situation
}

export const isReadingBack = ({ asked }: Situation): boolean => asked?.draft.operation === READ_BACK

export function answerReadBack(sentence: Sentence, { asked }: Situation): Reading | undefined {
  if (asked?.draft.operation !== READ_BACK) return undefined
  const { reading } = asked.draft.parameters as { reading: Reading }
  const isCancel = reading.type === 'intent' && reading.draft.operation === 'cancel'
  const insists =
    isCancel &&
    sentence.words.includes('cancel') &&
    !sentence.text.includes('?') &&
    sentence.skip(CANCEL_IT, afterLeadIn(sentence)) === sentence.length
  if (insists || isSureYes(sentence)) return reading
  // A longer no may hold a correction, so the other rules come first.
  return sentence.length <= 3 && isNo(sentence) ? declined(asked) : undefined
}

/** "No, leave it as it is", once no other rule has found a correction in it. */
export const declineReadBack = (sentence: Sentence, situation: Situation): Reading | undefined =>
  isReadingBack(situation) && sentence.at(NO, 0) && isNo(sentence) ? declined(situation.asked) : undefined

/** The "Mira" of "no, Mira", said to a name or an address that was read back. */
export function correctionIn(sentence: Sentence, situation: Situation): Sentence | undefined {
  if (!isReadingBack(situation) || !sentence.at(NO, 0)) return undefined
  // Without the comma, "no problem" and "no. 5" are no corrections.
  if (!/^\p{L}+,/u.test(sentence.text) && sentence.words[1] !== 'my') return undefined
  const rest = new Sentence(sentence.text.replace(/^\p{L}+,?\s*/u, ''))
  return isNo(rest) ? undefined : rest
}

function declined(asked: OpenQuestion | undefined): Reading {
  const before = asked?.draft.parameters.before as OpenQuestion | undefined
  return before?.question
    ? ask(before.question, before.missing, before.draft)
    : ask('All right, nothing has changed. What would you like to do?', ['intent'])
}

const inWords = (value: Json): string =>
  (Array.isArray(value) || isObject(value) ? Object.values(value).map(inWords).join(', ') : String(value)).slice(0, 200)

const counted = (quantity: number, name: string) => (quantity > 1 ? `${quantity} × ${name}` : name)

export function questionAbout({ operation, parameters, transaction }: Draft, { open }: Situation): string {
  const details = Object.entries(parameters)
    .map(([name, value]) => `${name} ${inWords(value)}`)
    .join(', ')
  if (operation === 'cancel') return 'Shall I cancel your order?'
  if (operation === 'rating') return `Shall I give your order ${parameters.value} out of 5?`
  if (operation === 'search') {
    const { origin, destination, dish, product, restaurant, quantity = 1 } = parameters
    const wishes = wishesIn(parameters.items ?? [{ name: dish ?? product ?? restaurant ?? details, quantity }])
    const seller = restaurant && dish ? ` from ${inWords(restaurant)}` : ''
    const what =
      origin && destination
        ? `a ride from ${inWords(origin)} to ${inWords(destination)}`
        : wishes.map(({ name, quantity }) => counted(quantity, inWords(name))).join(' and ') + seller
    return `Shall I start a new search for ${what}?`
  }
  if (operation !== 'select') return `Shall I put these details on your order: ${details}?`
  const target = open.find((one) => one.transaction === transaction)
  const lines = linesIn(parameters.items ?? [parameters]).map(({ offer_id, quantity }) => {
    const offer = target?.offers.find(({ id }) => id === offer_id)
    return counted(quantity, offer ? describe(offer) : offer_id)
  })
  const opening = target && cartOf(target).length > 0 ? 'Shall I change your order to' : 'Do you mean'
  return `${opening} ${lines.join(' and ')}?`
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
