import { Failure } from '../base/failure.ts'
import { quote } from '../base/issue.ts'
import type { Conversations } from '../conversation/client.ts'

/** The conversation that a transaction's id points to, if it is not the one named after the transaction. */
export async function conversationOf(
  conversations: Conversations,
  transaction: string | undefined,
): Promise<string | undefined> {
  const pointer = transaction === undefined ? null : await conversations.at(transaction).locate(transaction)
  return pointer && 'conversation' in pointer ? pointer.conversation : undefined
}

export const ownedByAnotherConversation = (transaction: string): Failure =>
  new Failure(
    'unexpected_intent',
    `the transaction ${quote(transaction)} belongs to another conversation. Leave out conversation_id, or use a new transaction_id`,
  )
