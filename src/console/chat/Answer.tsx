import { isObject, type Json } from '../../base/json.ts'
import { parseJson, stringifyJson } from '../../base/json-text.ts'
import { Bubble } from './Bubble.tsx'
import { inWords, offersShape, orderShape, priceText } from './goods.ts'
import type { OldExchange } from './old-chats.ts'

/** An answer that has no summary is stored as its state, perhaps with its error or its results as JSON. */
const FAILED = /^\w+_failed: (.*)$/s
const WITH_RESULTS = /^(\w+): ([{[].*)$|^(\w+_(?:completed|pending))$/s

function wordsFor(state: string, results: Json): string | undefined {
  if (state.endsWith('_pending')) return 'There was no answer yet.'
  if (!isObject(results)) return undefined
  if (typeof results.question === 'string') return results.question
  const offers = offersShape.safeParse(results.offers).data
  if (offers?.length === 0) return 'No seller made an offer. Try other words or places.'
  if (offers) return `Found ${offers.length} ${offers.length === 1 ? 'offer' : 'offers'}.`
  const order = orderShape.safeParse(results.order).data
  if (order) return `${inWords(state)}${order.price ? `, for ${priceText(order.price)}` : ''}.`
  return state === 'cancel_completed' && results.order === null ? 'Cancelled.' : undefined
}

function Results({ state, results, text }: { state: string; results: Json; text?: string }) {
  const words = wordsFor(state, results)
  const rest = results === null ? text : stringifyJson(results, null, 2)
  return (
    <>
      <Bubble from="workflow" text={words ?? `${inWords(state)}.`} />
      {!words && rest && (
        <details className="reasoning" open={results !== null}>
          <summary>Results</summary>
          <pre className="chat-json">{rest}</pre>
        </details>
      )}
    </>
  )
}

const Failed = ({ message }: { message: string }) => <p className="chat-failure">{message}</p>

/** Null for long results, which are stored cut short. */
function parsed(text: string): Json {
  try {
    return parseJson(text)
  } catch {
    return null
  }
}

/** The answer to a sentence or a button, from its message. */
export function Answer({ text }: { text: string }) {
  const [, failure] = FAILED.exec(text) ?? []
  if (failure) return <Failed message={failure} />
  const [, named, results = '', state = named] = WITH_RESULTS.exec(text) ?? []
  return state ? (
    <Results state={state} results={parsed(results)} text={results} />
  ) : (
    <Bubble from="workflow" text={text} />
  )
}

export function OldAnswer({ exchange: { result, failure } }: { exchange: OldExchange }) {
  const problem = failure ?? result?.error
  return result && !problem ? (
    <Results state={result.state} results={result.results} />
  ) : (
    <Failed message={problem?.message ?? 'No answer came.'} />
  )
}
