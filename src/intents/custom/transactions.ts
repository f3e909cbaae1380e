import type { Conversations } from '../../conversation/client.ts'
import { CUSTOM_TRANSACTIONS } from '../../conversation/storage/keys.ts'
import { conversationOf } from '../home.ts'
import { storageOf } from './storage.ts'

const PREFIX = 'custom/'
const memberKey = (transaction: string) => CUSTOM_TRANSACTIONS + transaction

/** Which transactions belong to a conversation. A custom orchestrator has no runs that would tell. */
export class Transactions {
  readonly #conversations: Conversations
  readonly #id: string

  constructor(conversations: Conversations, conversation: string) {
    this.#conversations = conversations
    this.#id = conversation
  }

  /** Whether another conversation has this transaction. It is asked, since its pointer would outlive its deletion. */
  async isInAnotherConversation(transaction: string): Promise<boolean> {
    const home = (await conversationOf(this.#conversations, transaction)) ?? transaction
    if (home === this.#id) return false
    const other = this.#conversations.at(home)
    return Boolean((await other.getValue(memberKey(transaction))) ?? (await other.locate(transaction)))
  }

  /** The domain's latest transaction. If there is none, `fresh` becomes it. */
  async latest(domain: string, fresh: string): Promise<string> {
    const key = latestKey(domain)
    return (await this.#values.get<string>(key)) ?? this.#values.update<string>(key, (current) => current ?? fresh)
  }

  /** Makes a transaction's id lead here. One that is new to the conversation becomes its domain's latest. */
  async adopt(transaction: string, domain: string): Promise<void> {
    const conversation = this.#conversations.at(this.#id)
    if (await conversation.getValue(memberKey(transaction))) return
    if (transaction !== this.#id) await this.#conversations.at(transaction).point(transaction, this.#id)
    await this.#values.put(latestKey(domain), transaction)
    // Last, so that after a crash the next intent does the rest again.
    await conversation.putValue(memberKey(transaction), true)
  }

  get #values() {
    return storageOf(this.#conversations.at(this.#id), PREFIX)
  }
}

const latestKey = (domain: string) => `latest/${domain.toWellFormed()}`
