import { Failure } from '../base/failure.ts'
import type { Conversations } from '../conversation/client.ts'
import { derivedUuid } from '../platform/hash.ts'
import { checkOwnUser, type TokenPrincipal } from '../platform/principal.ts'
import { settingsOf } from '../platform/settings.ts'
import { conversationOf } from './home.ts'
import type { Intent, IntentCall } from './orchestrator.ts'

/**
 * A transaction's id is shared by the whole tenant, and even by other networks. So a token's id stands for itself only if
 * it leads to the user's own conversation. Any other is swapped for one that only this user can arrive at.
 */
async function ownTransaction(conversations: Conversations, token: TokenPrincipal, id: string): Promise<string> {
  const home = (await conversationOf(conversations, id)) ?? id
  return (await conversations.at(home).ownsTransaction(id)) ? id : derivedUuid(`transaction/${token.salt}/${id}`)
}

/** The context that an intent has when a token sends it. Throws a `Failure` if a token may not send it. */
export async function contextFor(
  token: TokenPrincipal,
  context: Intent['context'],
  call: IntentCall,
): Promise<Intent['context']> {
  if (settingsOf(call.env).orchestrator !== 'graph')
    throw new Failure('forbidden', 'a token can start only its workflows, and this Worker has a custom orchestrator')
  checkOwnUser(token, context.user_id)
  const { transaction_id: id } = context
  return {
    ...context,
    user_id: token.user,
    ...(id !== undefined && { transaction_id: await ownTransaction(call.conversations, token, id) }),
  }
}
