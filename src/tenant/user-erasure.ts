import type { ConversationUpdate } from '../conversation/listing.ts'
import type { ConversationService } from '../conversation/service.ts'
import { sha256 } from '../platform/hash.ts'
import type { Destination } from '../platform/outbox.ts'
import type { Remote } from '../platform/rpc.ts'
import type { ConversationList } from './conversation-list.ts'

/** The steps of erasing a user, in order. Tokens go first and memories last, since runs write those until they end. */
export const ERASURE_STEPS = ['account', 'conversations', 'memories'] as const
export type ErasureStep = (typeof ERASURE_STEPS)[number]

export interface ErasureTargets {
  conversation(id: string): Remote<ConversationService>
  account(user: string): Promise<void>
  memories(user: string): Promise<void>
  /** Whether the list of conversations holds those of format 1. */
  isListComplete(): boolean
}

const AT_ONCE = 10
// Longer than a conversation takes to tell the list that it exists.
const LIST_LAG_MS = 500

/**
 * Erases users. Each has a queue of steps in the tenant's outbox, so an erasure finishes through a crash. Its time is kept
 * under a hash of the user's id, so that a conversation whose update reaches the list late is erased too.
 */
export class UserErasure {
  readonly #kv: SyncKvStorage
  readonly #list: ConversationList

  constructor({ kv }: DurableObjectStorage, list: ConversationList) {
    this.#kv = kv
    this.#list = list
  }

  begin(user: string): void {
    this.#kv.put(`erased/${sha256(user)}`, Date.now())
  }

  /** The users in this update who were erased after they had begun to use the conversation. */
  missedIn({ users }: ConversationUpdate): string[] {
    return users.flatMap(({ user, since }) => (since <= this.#erasedAt(user) ? user : []))
  }

  destination(targets: ErasureTargets): Destination<ErasureStep> {
    return {
      maxDelayMs: 60_000,
      describe: (step) => ({ what: 'the erasure of a user', step }),
      send: async ([step], user) => {
        if (step !== 'conversations') return targets[step](user).then(() => 1)
        const at = this.#erasedAt(user)
        await scheduler.wait(targets.isListComplete() ? Math.max(0, at + LIST_LAG_MS - Date.now()) : LIST_LAG_MS)
        const isComplete = targets.isListComplete()
        const ids = this.#list.holding(user, at, '', AT_ONCE)
        const erased = ids.map((id) =>
          targets
            .conversation(id)
            .eraseUser(user)
            .then(() => this.#list.forget(id, user)),
        )
        // All of them, so that one which is still compensating holds up no other of this batch.
        await Promise.allSettled(erased)
        await Promise.all(erased)
        return isComplete && ids.length === 0 ? 1 : 0
      },
    }
  }

  #erasedAt(user: string): number {
    return this.#kv.get<number>(`erased/${sha256(user)}`) ?? 0
  }
}
