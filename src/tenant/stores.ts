import type { ConversationService } from '../conversation/service.ts'
import type { UserMemories } from '../memory/user-memory.ts'
import type { Env } from '../platform/env.ts'
import { Outbox } from '../platform/outbox.ts'
import { systemOf } from '../platform/principal.ts'
import { conversationPart, userPart } from '../platform/rpc.ts'
import { settingsOf } from '../platform/settings.ts'
import { accountOf } from '../users/account.ts'
import { Backfill } from './backfill.ts'
import { batchDestination } from './batch-work.ts'
import { Batches } from './batches.ts'
import { ConversationList } from './conversation-list.ts'
import { Keyring } from './keyring.ts'
import type { Registry } from './registry.ts'
import { RequestList } from './request-list.ts'
import { RunList } from './run-list.ts'
import type { TenancyOf } from './tenancy.ts'
import { Usage } from './usage.ts'
import { type ErasureStep, UserErasure } from './user-erasure.ts'
import { TenantUsers } from './users.ts'

/** What a tenant's object does after a commit, by destination. */
export type TenantOutbox = Outbox<{ backfill: 'all'; erasure: ErasureStep; batch: 'all' }>

export type Stores = {
  registry: Registry
  keyring: Keyring
  runs: RunList
  usage: Usage
  requests: RequestList
  users: TenantUsers
  batches: Batches
  backfill: Backfill
  outbox: TenantOutbox
}

type Surroundings = { env: Env; tenant: string; tenancyOf: TenancyOf; registry: Registry; setAlarm(): void }

/** Opens all that a tenant's object holds. Set the alarm afterwards, since this may add to the outbox. */
export function openStores(
  storage: DurableObjectStorage,
  { env, tenant, tenancyOf, registry, setAlarm }: Surroundings,
): Stores {
  const system = systemOf(tenant)
  const conversation = (id: string) => conversationPart<ConversationService>(env, system, id)
  const conversations = new ConversationList(storage)
  const erasure = new UserErasure(storage, conversations)
  const usage: Usage = new Usage(storage, {
    erasedAt: (user) => erasure.erasedAt(user),
    isErasing: (user) => users.isErasing(user),
  })
  const runs = new RunList(storage, usage)
  const backfill = new Backfill(storage, runs)
  const batches = new Batches(storage, runs, (id) => {
    outbox.add('batch', id, 'all')
    setAlarm()
  })
  const outbox: TenantOutbox = new Outbox(storage.kv, {
    backfill: backfill.destination(conversation, (update) => users.record(update)),
    erasure: erasure.destination({
      conversation,
      account: (user) => accountOf(env, system, user).erase(),
      memories: (user) => userPart<UserMemories>(env, system, user).erase(),
      isListComplete: () => backfill.isDone,
    }),
    batch: batchDestination(batches, {
      repair: (run, repair, key) => tenancyOf(env, system).conversations.repair(run, repair, key),
      running: () => outbox.allPending('batch').length,
    }),
  })
  const users: TenantUsers = new TenantUsers({ list: conversations, erasure, usage, outbox, setAlarm })
  if (!backfill.isDone) outbox.add('backfill', 'all', 'all')
  const requests = new RequestList(storage, settingsOf(env).publicUrl)
  return { registry, keyring: new Keyring(storage), runs, usage, requests, users, batches, backfill, outbox }
}
