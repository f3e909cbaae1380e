import {
  afterLeadIn,
  ask,
  type Draft,
  draftFor,
  intent,
  isConditional,
  isInquiry,
  isNegated,
  type JsonObject,
  type OngoingTransaction,
  type OpenQuestion,
  POLITE,
  phrases,
  type Reading,
  Sentence,
  type Situation,
  wordsOf,
} from '../../seam.ts'
import { isAgreement, isNo } from './assent.ts'
import { customerOf } from './basket.ts'
import { isGoods, isWholeAddress, needsExactDelivery } from './delivery.ts'
import { ANY_LABEL, CHANGE, type Details, detailsOf } from './details.ts'
import { adviceFor, areaOf } from './guidance.ts'
import { askedAlong, readBack, readBackAndAsk, resumed } from './read-back.ts'
import { rerouted } from './reroute.ts'
import { isSurelyName } from './small-talk.ts'
import { transactionTaking } from './vocabulary.ts'

const CHECKOUT = phrases('checkout, check out, to checkout')
const FINISHED = phrases(
  'thats all, that is all, thatll be all, that will be all, nothing else, done, im done, continue',
)
const ORDER = phrases('order, booking, ride, delivery')

/** "No. 5" opens an address. */
const HOUSE_NUMBER = /^no\.? ?\d/i

const QUESTIONS: Record<string, string> = {
  name: 'What name should the order be under?',
  phone: 'What is your phone number?',
  address: 'What address should it be delivered to?',
  'name,phone': 'What are your name and phone number?',
  'name,address': 'What are your name and delivery address?',
  'phone,address': 'What are your phone number and delivery address?',
  'name,phone,address': 'What are your name, phone number and delivery address?',
}
const FOUR_PARTS = 'Give the building, area, city and state, as in "12 Rose Villa, Indiranagar, Bengaluru, Karnataka".'

function init(draft: Draft, situation: Situation): Reading {
  const { destination: _, ...parameters } = draft.parameters
  const missing = ['name', 'phone'].filter((key) => !parameters[key])
  if (isGoods(draft) && !isWholeAddress(parameters.address, situation)) missing.push('address')
  if (missing.length === 0) return intent({ ...draft, parameters })
  const hint = missing.includes('address') && needsExactDelivery(situation) ? ` ${FOUR_PARTS}` : ''
  return ask(`${QUESTIONS[missing.join()]}${hint}`, missing, draft)
}

/** Goes on to the quote with the details given so far, or asks for those that are missing. */
export function checkOut(target: OngoingTransaction, situation: Situation, details: JsonObject = {}): Reading {
  // A correction, or an address that the seller asked for, need not repeat the rest.
  const [said, pending] = [situation.previous, situation.asked?.draft].map((draft) =>
    draft?.operation === 'init' && draft.transaction === target.transaction ? draft.parameters : {},
  )
  return init(draftFor(target, 'init', { ...said, ...customerOf(target), ...pending, ...details }), situation)
}

/** A guided user is asked before a doubtful name or address is taken. */
function checked(
  reading: Reading,
  { found: { name, address, phone }, isSure }: Details,
  { guided, open, asked }: Situation,
): Reading {
  if (!guided) return reading
  const draft = 'draft' in reading ? reading.draft : undefined
  const target = open.find(({ transaction }) => transaction === draft?.transaction)
  const area = target && draft?.operation === 'init' ? areaOf(target) : ''
  const isElsewhere = address && area && !new Sentence(String(address)).has([wordsOf(area)])
  if (isElsewhere && !(reading.type === 'question' && reading.missing.includes('address')))
    return readBack(
      `The seller will be sent to ${area}. For another area, start the order again. Is "${address}" in ${area}?`,
      reading,
      asked,
    )
  const known = asked?.draft.operation === 'init' ? asked.draft.parameters.name : undefined
  const isRenaming = name && known && name !== known && !phone && !address
  if (isSure && !isRenaming) return reading
  const doubts = [name && `put the order under the name "${name}"`, address && `have it delivered to "${address}"`]
  const question = `Shall I ${doubts.filter(Boolean).join(' and ')}?`
  return reading.type === 'question' ? readBackAndAsk(question, reading, asked) : readBack(question, reading, asked)
}

/** Details make an `init` before the order is placed, and an `update` after. */
export function readContact(sentence: Sentence, situation: Situation): Reading | undefined {
  const { open, guided } = situation
  const label = sentence.find(ANY_LABEL)
  const isCorrection =
    sentence.words[0] === 'no' &&
    label !== undefined &&
    sentence.gapBefore(1).includes(',') &&
    !isNegated(new Sentence(sentence.slice(1, label.from)))
  if (isInquiry(sentence) || (isNegated(sentence, label?.from ?? sentence.length) && !isCorrection)) return undefined
  const details = detailsOf(sentence.text)
  const { found } = details
  const isChange = sentence.has(CHANGE)
  const isEmpty = Object.keys(found).length === 0
  // "Change my name to Sam" is also how people tell an assistant what to call them.
  const isNameAlone = Object.keys(found).join() === 'name' && !sentence.has(ORDER)
  if (isNameAlone && (isChange || open[0]?.stage === 'quoted')) details.isSure = false
  const placed = transactionTaking('update', open)
  const canUpdate = placed?.accepts.includes('update') && (placed === open[0] || !open[0]?.accepts.includes('init'))
  if (placed && canUpdate && label && (isChange || (placed === open[0] && !isEmpty))) {
    if (!isEmpty && isChange && !isConditional(sentence))
      return checked(intent(draftFor(placed, 'update', found)), details, situation)
    return ask('What should change? Say, for example, "change my phone number to 9876543210".', ['details'])
  }
  const target = open.find(
    ({ stage, operations }) => operations.includes('init') && stage !== 'placed' && stage !== 'closed',
  )
  const says = (list: typeof CHECKOUT) =>
    sentence.skip(POLITE, sentence.at(list, afterLeadIn(sentence)) ?? -1) === sentence.length
  const goesOn =
    guided && target === open[0] && target?.stage === 'selected' && (isAgreement(sentence) || says(FINISHED))
  if (guided && target && target === open[0] && found.destination && isChange && !isConditional(sentence))
    return rerouted(target, { destination: found.destination })
  if (!target || found.destination || (isEmpty && !says(CHECKOUT) && !goesOn)) return undefined
  if (guided && !target.accepts.includes('init')) return adviceFor(target, 'I need your choice before your details.')
  return checked(checkOut(target, situation, found), details, situation)
}

export function completeContact(
  sentence: Sentence,
  { draft, missing }: OpenQuestion,
  situation: Situation,
): Reading | undefined {
  const isRefusal = isNegated(sentence, afterLeadIn(sentence) + 2) && !HOUSE_NUMBER.test(sentence.text)
  if (sentence.text.includes('?') || isInquiry(sentence) || isRefusal) return undefined
  const details = detailsOf(sentence.text, missing)
  if (Object.keys(details.found).length === 0) return undefined
  if (sentence.has(CHANGE) && Object.keys(details.found).join() === 'name') details.isSure = false
  return checked(
    init({ ...draft, parameters: { ...draft.parameters, ...details.found } }, situation),
    details,
    situation,
  )
}

/** "9876543210", said to "Shall I put the order under the name Meera? If so, what is your phone number?" */
export function goOnWithDetails(sentence: Sentence, situation: Situation): Reading | undefined {
  const along = askedAlong(situation)
  if (!along || sentence.text.includes('?') || isInquiry(sentence)) return undefined
  const [opening = '', ...rest] = sentence.text.split(',')
  const text = isAgreement(new Sentence(opening)) ? rest.join(',').trim() : sentence.text
  const { found, isSure } = detailsOf(text, along.missing)
  const isRefusal = isNo(new Sentence(text)) && !(HOUSE_NUMBER.test(text) && found.address && !found.phone)
  const asName = detailsOf(text, ['name'])
  const isOnlyName = asName.isSure && Object.keys(asName.found).join() === 'name'
  if (isRefusal || isOnlyName || !along.missing.some((name) => name in found)) return undefined
  const parameters = { ...along.draft.parameters, ...found }
  const isRenamed = found.name !== undefined && found.name !== along.draft.parameters.name
  const isPlain = isSure && (!isRenamed || isSurelyName(new Sentence(String(found.name))))
  // An answer that is itself in doubt is no yes, so both are read back.
  const details = { found: isPlain ? found : parameters, isSure: isPlain }
  return checked(init({ ...along.draft, parameters }, situation), details, resumed(situation))
}
