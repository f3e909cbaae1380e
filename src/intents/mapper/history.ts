import { clip } from '../../agent/history.ts'
import { messageOf } from '../../base/failure.ts'
import { isObject, toText } from '../../base/json.ts'
import type { IntentCall } from '../orchestrator.ts'
import type { IntentResponse } from './query.ts'

const RESULTS_BYTES = 4_000

function inWords({ state, results, error }: IntentResponse): string {
  if (state === 'needs_clarification' && isObject(results)) return toText(results.question ?? '')
  if (isObject(error)) return `${state}: ${toText(error.message ?? '')}`
  if (isObject(results) && typeof results.summary === 'string') return clip(results.summary, RESULTS_BYTES)
  return results === null ? state : `${state}: ${clip(toText(results), RESULTS_BYTES)}`
}

/** Never throws: the intent has taken effect, and its caller must hear that. */
export async function recordSentence(
  sentence: string,
  response: IntentResponse,
  { conversations, idempotencyKey }: IntentCall,
): Promise<void> {
  const { conversation_id, run_id } = response
  if (conversation_id === undefined) return
  // Apart from the key under which the sentence's reading is kept.
  const key = idempotencyKey && { ...idempotencyKey, key: `said/${idempotencyKey.key}` }
  await conversations
    .at(conversation_id)
    .recordSentence(sentence, { text: inWords(response), state: response.state }, run_id ?? '', key)
    .catch((thrown) => console.warn({ message: 'a sentence did not join the messages', error: messageOf(thrown) }))
}
