import { waitUntil } from 'cloudflare:workers'
import { runError } from '../../base/failure.ts'
import { derivedUuid } from '../../platform/hash.ts'
import { settingsOf } from '../../platform/settings.ts'
import { conversationOf, ownedByAnotherConversation } from '../home.ts'
import type { Intent, IntentCall } from '../orchestrator.ts'
import type { SettledIntent } from './interface.ts'
import { type Custom, invoke } from './invoke.ts'
import { type CallReceipt, KeyedCall } from './receipts.ts'
import { type Answer, failedWith } from './result.ts'
import { Transactions } from './transactions.ts'

// Time for a call that used all of its timeout to store its answer.
const GRACE_MS = 10_000

const CUT_OFF = runError(
  'outcome_unknown',
  'the first request with this Idempotency-Key was cut off, and may have taken effect. It will not be run again',
)

/** Serves an intent with a custom orchestrator: settles its ids, and calls it at most once for an `Idempotency-Key`. */
export function hostIntent(custom: Custom, intent: Intent, call: IntentCall): Promise<Answer> {
  const answer = serve(custom, intent, call)
  // A caller that hangs up is the one most likely to repeat its request, and will want this answer.
  waitUntil(answer.catch(() => undefined))
  return answer
}

async function serve(custom: Custom, intent: Intent, call: IntentCall): Promise<Answer> {
  const { conversations, idempotencyKey } = call
  const { domain, context } = intent
  const timeoutMs = settingsOf(call.env).orchestratorTimeoutMs
  const named = context.transaction_id
  const fresh = idempotencyKey ? derivedUuid(`${context.conversation_id}/${idempotencyKey.key}`) : crypto.randomUUID()
  const conversation = context.conversation_id ?? (await conversationOf(conversations, named)) ?? named ?? fresh
  const transactions = new Transactions(conversations, conversation)
  const settle = (transaction: string): SettledIntent => ({
    ...intent,
    context: { ...context, conversation_id: conversation, transaction_id: transaction },
  })

  const keyed = idempotencyKey && new KeyedCall(conversations.at(conversation), idempotencyKey)
  const repeat = async (first: CallReceipt) =>
    (await keyed?.answer(first)) ?? failedWith(CUT_OFF, settle(first.transaction))
  const earlier = await keyed?.find()
  if (earlier) return repeat(earlier)

  const namesConversation = context.conversation_id !== undefined
  if (named !== undefined && namesConversation && (await transactions.isInAnotherConversation(named)))
    throw ownedByAnotherConversation(named)
  const transaction = named ?? (namesConversation ? await transactions.latest(domain, fresh) : fresh)
  await transactions.adopt(transaction, domain)

  const receipt = { transaction, deadline: Date.now() + timeoutMs + GRACE_MS }
  const rival = await keyed?.claim(receipt)
  if (rival) return repeat(rival)

  const answer = await invoke(custom, settle(transaction), call)
  const begun = answer.transaction_id
  if (begun !== transaction && !(await transactions.isInAnotherConversation(begun)))
    await transactions.adopt(begun, domain)
  await keyed?.settle({ ...receipt, answer })
  return answer
}
