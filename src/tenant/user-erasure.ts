import { Failure } from '../base/failure.ts'
import type { ConversationUpdate } from '../conversation/listing.ts'
import type { ConversationService } from '../conversation/service.ts'
import { sha256 } from '../platform/hash.ts'
import type { Destination } from '../platform/outbox.ts'
import type { Remote } from '../platform/rpc.ts'
import type { ConversationList } from './conversation-list.ts'

/** The steps of erasing a user, in order. Runs write memories until they end, so those are erased again at the end. */
export const ERASURE_STEPS = ['account', 'memories', 'conversations', 'late memories'] as const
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
  /** By user, the last conversation that this pass over theirs has tried. */
  readonly #reached = new Map<string, string>()

  constructor({ kv }: DurableObjectStorage, list: ConversationList) {
    this.#kv = kv
    this.#list = list
  }

  begin(user: string): void {
    this.#kv.put(`erased/${sha256(user)}`, Date.now())
  }

  /** The users in this update who were erased after they had begun to use the conversation. */
  missedIn({ users }: ConversationUpdate): string[] {
    return users.flatMap(({ user, since }) => (since <= this.erasedAt(user) ? user : []))
  }

  destination(targets: ErasureTargets): Destination<ErasureStep> {
    return {
      maxDelayMs: 60_000,
      describe: (step) => ({ what: 'the erasure of a user', step }),
      send: async ([step], user) => {
        if (step !== 'conversations') return targets[step === 'account' ? step : 'memories'](user).then(() => 1)
        const at = this.erasedAt(user)
        await scheduler.wait(targets.isListComplete() ? Math.max(0, at + LIST_LAG_MS - Date.now()) : LIST_LAG_MS)
        const isComplete = targets.isListComplete()
        const ids = this.#list.holding(user, at, this.#reached.get(user) ?? '', AT_ONCE)
        const erased = ids.map((id) =>
          targets
            .conversation(id)
            .eraseUser(user)
            .then(() => this.#list.forget(id, user)),
        )
        // One that is still compensating holds up no other, and is left for the next pass.
        await Promise.allSettled(erased)
        const last = ids.at(-1)
        if (last !== undefined) this.#reached.set(user, last)
        else this.#reached.delete(user)
        if (last !== undefined || !isComplete) return 0
        if (this.#list.holding(user, at, '', 1).length === 0) return 1
        throw new Failure('conversation_busy', "one of the user's conversations cannot be erased yet")
      },
    }
  }

  /** When the user's last erasure began, or 0. */
  erasedAt(user: string): number {
    return this.#kv.get<number>(`erased/${sha256(user)}`) ?? 0
  }
}
