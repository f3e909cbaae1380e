import { isObject } from '../../base/json.ts'
import type { FileInfo, IntentResult, JsonObject } from '../../client/index.ts'
import { api } from '../api.ts'

/** What a button on a booking's card asks for. */
export type Step = { domain: string; transaction: string; operation: string; parameters: JsonObject }

/** A message for the assistant, a sentence for a booking, or a button with its words. */
export type Said = { text: string } & ({ to: 'assistant'; files: FileInfo[] } | { to: 'booking'; step?: Step })

const WAIT_S = 60
const SAID_LENGTH = 2_000
/** After a confirm has failed with one of these, its quote no longer holds. */
const QUOTE_ENDINGS = ['seller_error', 'quote_expired', 'order_changed']

const needsQuote = ({ state, error }: IntentResult, isButton: boolean) =>
  state === 'confirm_failed' ? QUOTE_ENDINGS.includes(error?.code ?? '') : isButton && state === 'selection_completed'

/** The step that asks for a new quote, which orders nothing. */
const requote = (domain: string, transaction: string, customer: JsonObject): Said => ({
  to: 'booking',
  text: 'Get the final price',
  step: { domain, transaction, operation: 'init', parameters: customer },
})

/** Sends what was said, and gives what is to be sent after it: a request for a new quote, if the order has lost its own. */
export async function deliver(conversation: string, said: Said, idempotencyKey: string): Promise<Said | undefined> {
  const { text } = said
  if (said.to === 'assistant') {
    await api.conversations.send(conversation, { text, files: said.files.map(({ id }) => id) }, { idempotencyKey })
    return undefined
  }
  const { step } = said
  const context = { conversation_id: conversation, transaction_id: step?.transaction, guided: true }
  const intent = step
    ? { domain: step.domain, operation: step.operation, parameters: step.parameters, said: text.slice(0, SAID_LENGTH) }
    : { query: text }
  const result = await api.intents.send({ ...intent, context }, { idempotencyKey, wait: WAIT_S })
  const domain = (step ?? result.intent)?.domain
  if (!domain || !result.run_id || !result.transaction_id || !needsQuote(result, step !== undefined)) return undefined
  const { customer } = (await api.runs.get(result.run_id, { wait: 1 })).state
  return isObject(customer) ? requote(domain, result.transaction_id, customer) : undefined
}
