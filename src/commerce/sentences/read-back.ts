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
  type Sentence,
  type Situation,
} from '../../seam.ts'
import { isNo, isSureYes } from './assent.ts'
import { cartOf, linesIn } from './basket.ts'
import { isGoods } from './delivery.ts'
import { describe } from './offers.ts'

// A reading that is in doubt is put to the user as a question, and kept as that question's draft until a yes comes.

const READ_BACK = 'read_back'
const CANCEL_IT = [...POLITE, ...phrases('cancel, it, that')]
const CHANGES = ['search', 'select', 'init', 'update', 'rating']

/** `before` is the question that this one interrupts, so that the details given so far are not lost. */
export function readBack(question: string, reading: Reading, before?: OpenQuestion): Reading {
  const transaction = 'draft' in reading ? reading.draft?.transaction : undefined
  const parameters = { reading, ...(before?.draft.operation === 'init' && { before }) }
  const draft = { domain: '', operation: READ_BACK, parameters, ...(transaction && { transaction }) }
  return ask(question, ['confirmation'], draft)
}

/** The situation for a sentence that is neither a yes nor a no: the question that was interrupted is open again. */
export function resumed(situation: Situation): Situation {
  const { operation, parameters } = situation.asked?.draft ?? {}
  const before = operation === READ_BACK && (parameters?.before as OpenQuestion | undefined)
  return before ? { ...situation, asked: before } : situation
}

export function answerReadBack(sentence: Sentence, { asked }: Situation): Reading | undefined {
  if (asked?.draft.operation !== READ_BACK) return undefined
  const { reading, before } = asked.draft.parameters as { reading: Reading; before?: OpenQuestion }
  const isCancel = reading.type === 'intent' && reading.draft.operation === 'cancel'
  const insists =
    isCancel &&
    sentence.words.includes('cancel') &&
    !sentence.text.includes('?') &&
    sentence.skip(CANCEL_IT, afterLeadIn(sentence)) === sentence.length
  if (insists || isSureYes(sentence)) return reading
  if (sentence.length > 3 || !isNo(sentence)) return undefined
  return before?.question
    ? ask(before.question, before.missing, before.draft)
    : ask('All right, nothing has changed. What would you like to do?', ['intent'])
}

const inWords = (value: Json): string =>
  (Array.isArray(value) || isObject(value) ? Object.values(value).map(inWords).join(', ') : String(value)).slice(0, 200)

export function questionAbout({ operation, parameters, transaction }: Draft, { open }: Situation): string {
  const details = Object.entries(parameters)
    .map(([name, value]) => `${name} ${inWords(value)}`)
    .join(', ')
  if (operation === 'cancel') return 'Shall I cancel your order?'
  if (operation === 'rating') return `Shall I give your order ${parameters.value} out of 5?`
  if (operation === 'search') {
    const { origin, destination, dish, product, restaurant } = parameters
    const count = Number(parameters.quantity) > 1 ? `${parameters.quantity} × ` : ''
    const what =
      origin && destination
        ? `a ride from ${inWords(origin)} to ${inWords(destination)}`
        : `${count}${inWords(dish ?? product ?? restaurant ?? details)}`
    return `Shall I start a new search for ${what}?`
  }
  if (operation !== 'select') return `Shall I put these details on your order: ${details}?`
  const target = open.find((one) => one.transaction === transaction)
  const lines = linesIn(parameters.items ?? [parameters]).map(({ offer_id, quantity }) => {
    const offer = target?.offers.find(({ id }) => id === offer_id)
    return `${quantity > 1 ? `${quantity} × ` : ''}${offer ? describe(offer) : offer_id}`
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
