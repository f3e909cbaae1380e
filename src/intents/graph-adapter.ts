import { Failure } from '../base/failure.ts'
import { quote, suggest } from '../base/issue.ts'
import type { StartRequest } from '../conversation/starting.ts'
import { derivedUuid } from '../platform/hash.ts'
import { isListed } from '../platform/principal.ts'
import { conversationOf, ownedByAnotherConversation } from './home.ts'
import type { Intent, IntentCall, IntentResult } from './orchestrator.ts'
import { stateAfter } from './state.ts'

/** Starts the workflow whose `intents` match, and hands a transaction's later intents to its run as signals. */
export class GraphOrchestrator {
  readonly #context: IntentCall

  constructor(context: IntentCall) {
    this.#context = context
  }

  async execute(intent: Intent): Promise<IntentResult> {
    const { conversations, idempotencyKey, waitMs } = this.#context
    const { domain, operation, parameters, context } = intent
    const transaction =
      context.transaction_id ??
      (idempotencyKey ? derivedUuid(`${context.conversation_id}/${idempotencyKey.key}`) : crypto.randomUUID())
    const id = context.conversation_id ?? (await conversationOf(conversations, context.transaction_id)) ?? transaction
    const conversation = conversations.at(id)
    const later = { transaction: context.transaction_id, domain, operation, parameters }

    const isFollowUp =
      context.transaction_id !== undefined || context.conversation_id !== undefined || idempotencyKey !== undefined
    let answer = isFollowUp ? await conversation.intent(later, undefined, idempotencyKey, waitMs) : null
    if (!answer) {
      await this.#checkHome(context)
      const fresh = await this.#prepare(intent, transaction, id)
      if (id !== transaction) await conversations.at(transaction).point(transaction, id)
      answer = await conversation.intent(later, fresh, idempotencyKey, waitMs).catch(async (thrown) => {
        // After any other error the run may have started, and then needs its pointer.
        if (thrown instanceof Failure) await this.#dropPointer(transaction, id)
        throw thrown
      })
      // A run that began to listen meanwhile took the intent, so none was started.
      if (answer?.transaction_id !== transaction) await this.#dropPointer(transaction, id)
    }
    if (!answer) throw new Error('an intent with a workflow to start went unanswered')
    return { ...answer, state: answer.state ?? stateAfter(operation, answer.status), conversation_id: id }
  }

  /** A transaction's id leads to one conversation. Starting it in a second would take the id from the first. */
  async #checkHome({ transaction_id: transaction, conversation_id: conversation }: Intent['context']): Promise<void> {
    if (transaction === undefined || conversation === undefined) return
    const { conversations } = this.#context
    const home = (await conversationOf(conversations, transaction)) ?? transaction
    if (home === conversation || !(await conversations.at(home).locate(transaction))) return
    throw ownedByAnotherConversation(transaction)
  }

  /** Keeps the pointer if an earlier run of the conversation has this transaction's id. */
  async #dropPointer(transaction: string, conversation: string): Promise<void> {
    const { conversations } = this.#context
    if (conversation === transaction || (await conversations.at(conversation).locate(transaction))) return
    await conversations.at(transaction).unpoint(transaction, conversation)
  }

  async #prepare(intent: Intent, transaction: string, conversation: string, fresh = false): Promise<StartRequest> {
    const { catalog, conversations, principal, labels } = this.#context
    const { domain, operation, parameters, context } = intent
    const workflows = Object.values((await catalog.names(fresh)).workflows)
    const matches = workflows.filter(({ intents }) =>
      intents?.some((taken) => taken.domain === domain && taken.operation === operation),
    )
    const match = matches.find(({ bundled }) => !bundled) ?? matches[0]
    if (match) {
      const request = await conversations.prepare(
        { workflow: match.name, input: parameters, user_id: context.user_id, labels },
        'parameters',
      )
      return { ...request, intent: { transaction, domain, operation } }
    }
    if (!fresh) return this.#prepare(intent, transaction, conversation, true)

    if (context.transaction_id !== undefined) {
      if (!(await conversations.at(conversation).locate(transaction)))
        throw new Failure('transaction_not_found', `no transaction ${quote(transaction)}`)
      throw new Failure('transaction_ended', `the transaction has ended, and ${domain}/${operation} starts no new one`)
    }
    const known = workflows
      .filter(({ name }) => isListed(principal, 'workflows', name))
      .flatMap(({ intents = [] }) => intents.map((taken) => `${taken.domain}/${taken.operation}`))
    throw new Failure(
      'unknown_intent',
      `no workflow starts with ${domain}/${operation}, and no open transaction waits for it. ${suggest(`${domain}/${operation}`, known)}`,
    )
  }
}
