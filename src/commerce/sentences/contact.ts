import {
  afterLeadIn,
  ask,
  type Draft,
  draftFor,
  intent,
  isBare,
  isConditional,
  isInquiry,
  isNegated,
  isRequest,
  type JsonObject,
  type OpenQuestion,
  POLITE,
  phrases,
  type Reading,
  Sentence,
  type Situation,
  trimPunctuation,
  withoutCourtesies,
} from '../../seam.ts'
import { transactionTaking } from './vocabulary.ts'

const LABELS = {
  name: phrases('name, names'),
  phone: phrases(
    'phone number, mobile number, contact number, phone, mobile, number, call me on, call me at, reach me at, reach me on',
  ),
  email: phrases('email address, email, e mail'),
  address: phrases('delivery address, address, deliver to, deliver it to, ship to, ship it to, send it to, i live at'),
  destination: phrases('destination, drop off, dropoff, drop location'),
}
const SELF = phrases('i am, im, this is, its for, its, book for, book it for, for')
const ANY_LABEL = Object.values(LABELS)
  .flat()
  .sort((a, b) => b.length - a.length)
const LINKS = phrases('is, to, as, should be, the')
const TRAILING = [...POLITE, ...phrases('and, my, the, with, at, on, here, instead, change, update, confirm, then')]
const CHANGE = phrases('change, update, correct, new, set, switch')
const NO_NAME = phrases(
  'i, me, my, you, it, its, is, are, the, of, to, use, call, order, status, details, sorry, with, that, hold, wait, moment, second, lot, thanks',
)
const MAX_NAME_WORDS = 5

// Stands where a phone number or an e-mail address was cut out, and ends the detail before it.
const CUT = '\0'

function cutOut(text: string): { rest: string; found: JsonObject } {
  const found: JsonObject = {}
  const rest = text
    .replace(/[^\s,;:<>()]+/g, (piece) => {
      const email = trimPunctuation(piece)
      if (email.indexOf('@') < 1 || email.lastIndexOf('.') < email.indexOf('@')) return piece
      found.email ??= email
      return CUT
    })
    .replace(/[+(]?\d[\d ()-]*/g, (run) => {
      const digits = run.replace(/\D/g, '')
      if (found.phone || digits.length < 8 || digits.length > 15) return run
      found.phone = run.startsWith('+') ? `+${digits}` : digits
      return CUT
    })
  return { rest, found }
}

function nameIn(text: string): string | undefined {
  const said = new Sentence(text.split(/[,;\n]/)[0] ?? '')
  const name = said.slice(0, said.skipBack(TRAILING, { from: 0, to: said.find(phrases('and'))?.from ?? said.length }))
  const words = new Sentence(name)
  const isName = name && !/\d/.test(name) && words.length <= MAX_NAME_WORDS && !words.has(NO_NAME)
  return isName && isBare(said) && !isRequest(said) ? name : undefined
}

function detailsOf(text: string, isAsked: boolean): JsonObject {
  const { rest, found } = cutOut(text)
  const isContact = isAsked || found.phone !== undefined
  for (const [place, piece] of rest.split(CUT).entries()) {
    const part = new Sentence(piece)
    // "Number" is a label only before a phone number, and otherwise part of an address.
    const isStray = (from: number, to: number) =>
      part.at(LABELS.phone, from) === to && part.skip(LINKS, to) < part.length
    const marks = part.all(ANY_LABEL).filter(({ from, to }) => !isStray(from, to))
    const upTo = (from: number, to = part.length) => part.slice(from, part.skipBack(TRAILING, { from, to }))
    for (const [index, { from, to }] of marks.entries()) {
      const key = (['name', 'address', 'destination'] as const).find((label) => part.at(LABELS[label], from) === to)
      const value = upTo(part.skip(LINKS, to), marks[index + 1]?.from)
      const detail = key === 'name' ? nameIn(value) : value
      if (key && detail) found[key] ??= detail
    }
    const start = part.skip(phrases('and'), afterLeadIn(part))
    const introduced = part.at(SELF, start)
    const loose = upTo(introduced ?? start, marks[0]?.from)
    const name = nameIn(loose)
    // "I'm Asha" gives a name, and "I'm late" does not.
    const isIntroduction = introduced !== undefined && /^\p{Lu}/u.test(loose)
    const isLabelled = new Sentence(rest).has(LABELS.name)
    if (name && !found.name && !isLabelled && (isContact || isIntroduction)) found.name = name
    else if (place > 0 && found.phone && /\d/.test(loose)) found.address ??= loose
  }
  return found
}

const QUESTIONS: Record<string, string> = {
  name: 'What name should the order be under?',
  phone: 'What is your phone number?',
  'name,phone': 'What are your name and phone number?',
}

function init(draft: Draft): Reading {
  const { destination: _, ...parameters } = draft.parameters
  const missing = ['name', 'phone'].filter((key) => !parameters[key])
  return missing.length === 0 ? intent({ ...draft, parameters }) : ask(QUESTIONS[missing.join()] ?? '', missing, draft)
}

/** Details make an `init` before the order is placed, and an `update` after. */
export function readContact(sentence: Sentence, { open, previous }: Situation): Reading | undefined {
  const label = sentence.find(ANY_LABEL)
  if (isInquiry(sentence) || isNegated(sentence, label?.from ?? sentence.length)) return undefined
  const details = detailsOf(sentence.text, false)
  const isChange = sentence.has(CHANGE)
  const isEmpty = Object.keys(details).length === 0
  const placed = transactionTaking('update', open)
  const canUpdate = placed?.accepts.includes('update') && (placed === open[0] || !open[0]?.accepts.includes('init'))
  if (placed && canUpdate && label && (isChange || (placed === open[0] && !isEmpty))) {
    if (!isEmpty && isChange && !isConditional(sentence)) return intent(draftFor(placed, 'update', details))
    return ask('What should change? Say, for example, "change my phone number to 9876543210".', ['details'])
  }
  const target = open.find(
    ({ stage, operations }) => operations.includes('init') && stage !== 'placed' && stage !== 'closed',
  )
  const isCheckout = sentence.slice(afterLeadIn(sentence)).toLowerCase().replace(' ', '') === 'checkout'
  if (!target || details.destination || (isEmpty && !isCheckout)) return undefined
  // A correction, or an address that the seller asked for, need not repeat the rest.
  const earlier =
    previous?.operation === 'init' && previous.transaction === target.transaction ? previous.parameters : {}
  return init(draftFor(target, 'init', { ...earlier, ...details }))
}

export function completeContact(sentence: Sentence, { draft, missing }: OpenQuestion): Reading | undefined {
  if (!isBare(sentence)) return undefined
  const details = detailsOf(sentence.text, missing.includes('name'))
  if (missing.join() === 'address') details.address ??= withoutCourtesies(sentence)
  return init({ ...draft, parameters: { ...draft.parameters, ...details } })
}
