import type { ReactNode } from 'react'
import { isObject } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'
import type { IntentResult } from '../../client/index.ts'
import { Bubble } from './Bubble.tsx'
import type { Exchange } from './exchanges.ts'
import { inWords, offersShape, orderShape, priceText } from './goods.ts'

function wordsFor({ state, status, results }: IntentResult): string {
  const found = isObject(results) ? results : {}
  if (typeof found.question === 'string') return found.question
  if (status === 'pending') return 'There is no answer yet.'
  const offers = offersShape.safeParse(found.offers).data
  if (offers)
    return offers.length === 0
      ? 'No seller made an offer. Try other words or places.'
      : `Found ${offers.length} ${offers.length === 1 ? 'offer' : 'offers'}.`
  const order = orderShape.safeParse(found.order).data
  const price = order?.price ? priceText(order.price) : 'not quoted'
  if (state === 'cancel_completed' && (!order || order.status === 'CANCELLED')) return 'Cancelled.'
  if (!order) return `${inWords(state)}.`
  if (state === 'selection_completed') return `The price is ${price}. Who is it for?`
  if (state === 'initialization_completed')
    return `The final price ${found.price_changed ? 'has changed to' : 'is'} ${price}. Nothing is ordered until you confirm.`
  if (state === 'confirmation_completed') return `Ordered, for ${price}.`
  return `${inWords(order.progress ?? order.status)}.`
}

const SHOWN_ELSEWHERE = ['question', 'missing', 'offers', 'order', 'query', 'problems', 'sandbox', 'price_changed']

function restOf({ results }: IntentResult): string | undefined {
  if (!isObject(results)) return results === null ? undefined : stringifyJson(results, null, 2)
  const isKnown = 'sandbox' in results || 'question' in results
  const rest = Object.entries(results).filter(([name]) => !isKnown || !SHOWN_ELSEWHERE.includes(name))
  return rest.length > 0 ? stringifyJson(Object.fromEntries(rest), null, 2) : undefined
}

export function ExchangeView({
  exchange,
  onResend,
  children,
}: {
  exchange: Exchange
  onResend(): void
  children: ReactNode
}) {
  const { said, result, failure } = exchange
  const problem = failure?.message ?? result?.error?.message
  const rest = result && restOf(result)
  const isUnanswered = failure ? !failure.isFinal : result?.status === 'pending' && !!result.run_id
  return (
    <>
      <Bubble from="user" text={said} />
      {!result && !failure && <p className="chat-note">Asking…</p>}
      {problem ? (
        <p className="chat-failure">{problem}</p>
      ) : (
        result && <Bubble from="assistant" text={wordsFor(result)} />
      )}
      {rest && <pre className="chat-json">{rest}</pre>}
      {isUnanswered && (
        <button type="button" onClick={onResend}>
          Ask again
        </button>
      )}
      {children}
    </>
  )
}
