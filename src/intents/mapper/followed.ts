import type { ConversationService } from '../../conversation/service.ts'
import type { Remote } from '../../platform/rpc.ts'
import type { Intent, IntentResult } from '../orchestrator.ts'
import { firstAnswer } from './readers.ts'
import type { OngoingTransaction, SentenceReader } from './reading.ts'

// A custom orchestrator has no run to look into, so readers follow its latest transaction by the results that it gives.

const KEY = 'mapper/trail'

/** The transaction being followed, if there is one and `only` does not name another. */
export async function followedIn(
  conversation: Remote<ConversationService>,
  only: string | undefined,
): Promise<OngoingTransaction[]> {
  const open = (await conversation.getValue(KEY)) as OngoingTransaction | null
  return open && (only ?? open.transaction) === open.transaction ? [open] : []
}

export async function followResult(
  conversation: Remote<ConversationService>,
  readers: SentenceReader[],
  intent: Intent,
  result: IntentResult,
): Promise<void> {
  if (!readers.some(({ follow }) => follow)) return
  const [before] = await followedIn(conversation, result.transaction_id)
  const after = firstAnswer(readers, (reader) => reader.follow?.(intent, result, before))
  // Even a step that failed may have changed the terms.
  const latest = after ?? before
  if (latest) await conversation.putValue(KEY, { ...latest, revision: (before?.revision ?? 0) + 1 })
}
