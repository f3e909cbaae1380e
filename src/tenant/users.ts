import type { ConversationUpdate, Page, UserUsage } from '../conversation/listing.ts'
import type { ConversationService } from '../conversation/service.ts'
import type { UserMemories } from '../memory/user-memory.ts'
import type { Env } from '../platform/env.ts'
import { Outbox } from '../platform/outbox.ts'
import { systemOf } from '../platform/principal.ts'
import { conversationPart, userPart } from '../platform/rpc.ts'
import { accountOf } from '../users/account.ts'
import { Backfill } from './backfill.ts'
import { type ConversationFilter, ConversationList, type ConversationListing } from './conversation-list.ts'
import type { RunList } from './run-list.ts'
import { ERASURE_STEPS, type ErasureStep, UserErasure } from './user-erasure.ts'

const EXPORT_PAGE = 100

/** What a tenant knows of its users: their conversations, and the work of erasing them. `onChange` sets the alarm. */
export class TenantUsers {
  readonly outbox: Outbox<{ backfill: 'all'; erasure: ErasureStep }>
  readonly #list: ConversationList
  readonly #backfill: Backfill
  readonly #erasure: UserErasure
  readonly #onChange: () => void

  constructor(storage: DurableObjectStorage, env: Env, tenant: string, runs: RunList, onChange: () => void) {
    this.#list = new ConversationList(storage)
    this.#backfill = new Backfill(storage, runs)
    this.#erasure = new UserErasure(storage, this.#list)
    this.#onChange = onChange
    const system = systemOf(tenant)
    const conversation = (id: string) => conversationPart<ConversationService>(env, system, id)
    this.outbox = new Outbox(storage.kv, {
      backfill: this.#backfill.destination(conversation, (update) => this.record(update)),
      erasure: this.#erasure.destination({
        conversation,
        account: (user) => accountOf(env, system, user).erase(),
        memories: (user) => userPart<UserMemories>(env, system, user).erase(),
        isListComplete: () => this.#backfill.isDone,
      }),
    })
  }

  /** Whether the lists hold the conversations of format 1. If not, this starts to fill them. */
  completeLists(): boolean {
    if (this.#backfill.isDone) return true
    if (this.outbox.pending('backfill', 'all').length === 0) this.outbox.add('backfill', 'all', 'all')
    this.#onChange()
    return false
  }

  record(update: ConversationUpdate): void {
    this.#list.record(update)
    for (const user of this.#erasure.missedIn(update)) {
      for (const step of ['conversations', 'late memories'] as const) this.outbox.add('erasure', user, step)
      this.#onChange()
    }
  }

  forgetConversation(id: string): void {
    this.#list.forget(id)
  }

  conversations(filter: ConversationFilter): Page<ConversationListing> {
    this.completeLists()
    return this.#list.list(filter)
  }

  usageOf(user: string): UserUsage {
    return this.#list.usageOf(user)
  }

  /** The next few conversations that hold something of the user's. */
  holding(user: string, after: string): string[] {
    return this.#list.holding(user, Number.MAX_SAFE_INTEGER, after, EXPORT_PAGE)
  }

  erase(user: string): void {
    this.completeLists()
    this.#erasure.begin(user)
    // Anew, since the steps that are left of an earlier erasure would keep these from being added in their order.
    this.outbox.clear('erasure', user)
    for (const step of ERASURE_STEPS) this.outbox.add('erasure', user, step)
    this.#onChange()
  }

  isErasing(user: string): boolean {
    return this.outbox.pending('erasure', user).length > 0
  }
}
