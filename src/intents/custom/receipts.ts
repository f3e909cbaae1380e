import type { IdempotencyKey } from '../../conversation/idempotency.ts'
import type { ConversationService } from '../../conversation/service.ts'
import type { Remote } from '../../platform/rpc.ts'
import type { Answer } from './result.ts'

/** If it still has no `answer` at its `deadline`, the first request is taken to have died. */
export type CallReceipt = { transaction: string; deadline: number; answer?: Answer }

const SCOPE = 'orchestrator'
const FIRST_POLL_MS = 25
const MAX_POLL_MS = 2_000

/** The one call of a custom orchestrator that is made for an `Idempotency-Key`. */
export class KeyedCall {
  readonly #conversation: Remote<ConversationService>
  readonly #key: IdempotencyKey

  constructor(conversation: Remote<ConversationService>, key: IdempotencyKey) {
    this.#conversation = conversation
    this.#key = key
  }

  async find(): Promise<CallReceipt | null> {
    return (await this.#conversation.findKey(this.#key, SCOPE)) as CallReceipt | null
  }

  /** Null for the one request that may make the call. The others get its receipt. */
  async claim(receipt: CallReceipt): Promise<CallReceipt | null> {
    return (await this.#conversation.claimKey(this.#key, SCOPE, receipt)) as CallReceipt | null
  }

  settle(receipt: CallReceipt): Promise<void> {
    return this.#conversation.settleKey(this.#key, SCOPE, receipt)
  }

  /** Waits for the first request's answer. Undefined if that request was cut off. */
  async answer(earlier: CallReceipt): Promise<Answer | undefined> {
    let receipt: CallReceipt | null = earlier
    for (let delayMs = FIRST_POLL_MS; receipt && !receipt.answer && Date.now() < receipt.deadline; delayMs *= 2) {
      await scheduler.wait(Math.min(delayMs, MAX_POLL_MS))
      receipt = await this.find()
    }
    return receipt?.answer
  }
}
