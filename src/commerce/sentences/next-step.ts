import { ask, draftFor, type JsonObject, type OngoingTransaction, type Reading, type Situation } from '../../seam.ts'
import { applyEdits } from './apply-edits.ts'
import { customerOf, type Line, linesIn, offersOf, selecting } from './basket.ts'
import type { Edit } from './edits.ts'

const AS_IT_WAS = 'Your order is as it was. What would you like to do?'

/** Has the cart put back as it was if the store refuses the change. */
export const restoring = (cart: Line[], reading: Reading): Reading =>
  reading.type === 'intent' ? { ...reading, next: { ...reading.next, restore: cart } } : reading

/** Puts the cart back after a search for more items, with the edits that needed them. */
function afterSearch(cart: Line[], edits: Edit[], target: OngoingTransaction, situation: Situation): Reading {
  const inCart = offersOf(cart, target)
  if (inCart.length < cart.length)
    return ask('The store no longer offers all that was in your order. What would you like instead?', ['offer_id'])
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
    const refusal = ask(`That could not be done: ${error}. ${AS_IT_WAS}`, ['intent'])
    return next.restore && isEmpty ? selecting(target, linesIn(next.restore), situation, refusal) : undefined
  }
  if (next.edits) return isEmpty ? afterSearch(linesIn(next.cart), next.edits as Edit[], target, situation) : undefined
  const question = (next.question ?? undefined) as Reading | undefined
  if (!next.requote || target.stage !== 'selected') return question
  return {
    type: 'intent',
    draft: draftFor(target, 'init', customerOf(target)),
    ...(question && { next: { question } }),
  }
}
