import type { ConversationUpdate, Page, UserUsage } from '../conversation/listing.ts'
import type { Outbox } from '../platform/outbox.ts'
import type { ConversationFilter, ConversationList, ConversationListing } from './conversation-list.ts'
import type { Usage } from './usage.ts'
import { ERASURE_STEPS, type ErasureStep, type UserErasure } from './user-erasure.ts'

const EXPORT_PAGE = 100

type Parts = {
  list: ConversationList
  erasure: UserErasure
  usage: Usage
  outbox: Pick<Outbox<{ erasure: ErasureStep }>, 'add' | 'clear' | 'pending'>
  setAlarm(): void
}

/** What a tenant knows of its users: their conversations, and the work of erasing them. */
export class TenantUsers {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  record(update: ConversationUpdate): void {
    const { list, erasure, outbox, setAlarm } = this.#parts
    list.record(update)
    for (const user of erasure.missedIn(update)) {
      for (const step of ['conversations', 'late memories'] as const) outbox.add('erasure', user, step)
      setAlarm()
    }
  }

  forgetConversation(id: string): void {
    this.#parts.list.forget(id)
  }

  conversations(filter: ConversationFilter): Page<ConversationListing> {
    return this.#parts.list.list(filter)
  }

  usageOf(user: string): UserUsage {
    return this.#parts.list.usageOf(user)
  }

  /** The next few conversations that hold something of the user's. */
  holding(user: string, after: string): string[] {
    return this.#parts.list.holding(user, Number.MAX_SAFE_INTEGER, after, EXPORT_PAGE)
  }

  erase(user: string): void {
    const { erasure, usage, outbox, setAlarm } = this.#parts
    erasure.begin(user)
    usage.forgetUser(user)
    // Anew, since the steps that are left of an earlier erasure would keep these from being added in their order.
    outbox.clear('erasure', user)
    for (const step of ERASURE_STEPS) outbox.add('erasure', user, step)
    setAlarm()
  }

  isErasing(user: string): boolean {
    return this.#parts.outbox.pending('erasure', user).length > 0
  }
}
