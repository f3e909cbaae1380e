import { ask, draftFor, type JsonObject, type OngoingTransaction, type Reading, type Situation } from '../../seam.ts'
import { applyEdits } from './apply-edits.ts'
import { customerOf, type Line, linesIn, offersOf, selecting } from './basket.ts'
import type { Edit } from './edits.ts'
import { totalOf } from './guidance.ts'
import { readBack } from './read-back.ts'

const AS_IT_WAS = 'Your order is as it was. What would you like to do?'
const PREFACE = /^the seller answered \w+ with an error: /

/** Has the cart put back as it was if the store refuses the change. */
export const restoring = (cart: Line[], reading: Reading): Reading =>
  reading.type === 'intent' ? { ...reading, next: { ...reading.next, restore: cart } } : reading

/** A search clears the cart, so the question keeps it, and a yes tries again. */
function offerRetry(next: JsonObject, target: OngoingTransaction, fault: string): Reading {
  const again: Reading = { type: 'intent', draft: draftFor(target, 'search', next.search as JsonObject), next }
  return readBack(`${fault}, so your order is empty for now. Shall I try again?`, again)
}

/** The cart was quoted afresh before this question, and its price may have changed. */
function withTotal(question: Reading | undefined, target: OngoingTransaction): Reading | undefined {
  const total = totalOf(target)
  if (question?.type !== 'question' || !total) return question
  return { ...question, question: `${question.question} (The total so far is ${total}.)` }
}

/** Puts the cart back after a search for more items, with the edits that needed them. */
function afterSearch(next: JsonObject, target: OngoingTransaction, situation: Situation): Reading {
  const [cart, edits] = [linesIn(next.cart), next.edits as Edit[]]
  const inCart = offersOf(cart, target)
  if (inCart.length < cart.length) return offerRetry(next, target, 'The store did not offer all your items this time')
  const outcome = applyEdits(edits, cart, target)
  if (outcome && 'lines' in outcome) return restoring(cart, selecting(target, outcome.lines, situation))
  if (outcome && 'question' in outcome) return selecting(target, cart, situation, outcome.question)
  const item = outcome?.unknown.terms.join(' ') ?? 'such item'
  const lacking = `${inCart[0]?.provider} has no ${item}, and an order comes from one store. ${AS_IT_WAS}`
  return selecting(target, cart, situation, ask(lacking, ['intent']))
}

/** The steps after a change: the cart again after a search or a refusal, a new quote, and a question that had to wait. */
export function readNext(
  next: JsonObject,
  target: OngoingTransaction,
  situation: Situation,
  error?: string,
): Reading | undefined {
  const isEmpty = target.stage === 'offered'
  if (error !== undefined) {
    if (next.edits && isEmpty && target.offers.length === 0) return offerRetry(next, target, 'The search failed')
    const refusal = ask(`That could not be done: ${error.replace(PREFACE, '')}. ${AS_IT_WAS}`, ['intent'])
    return next.restore && isEmpty ? selecting(target, linesIn(next.restore), situation, refusal) : undefined
  }
  if (next.edits) return isEmpty ? afterSearch(next, target, situation) : undefined
  const question = (next.question ?? undefined) as Reading | undefined
  if (!next.requote || target.stage !== 'selected') return withTotal(question, target)
  return {
    type: 'intent',
    draft: draftFor(target, 'init', customerOf(target)),
    ...(question && { next: { question } }),
  }
}
