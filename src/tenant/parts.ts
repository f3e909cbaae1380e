import { Failure } from '../base/failure.ts'
import type { IdempotencyKey } from '../conversation/idempotency.ts'
import {
  type ConversationUpdate,
  type ListUpdate,
  listingForUser,
  NO_USER,
  type RunListWriter,
} from '../conversation/listing.ts'
import type { RequestListWriter, RequestUpdate } from '../conversation/request-updates.ts'
import { checkOwnUser, type Permission, type Permissions, type TokenPrincipal } from '../platform/principal.ts'
import type { BatchRequest } from './batch-request.ts'
import type { ConversationFilter } from './conversation-list.ts'
import { REGISTRY_PERMISSIONS } from './registry.ts'
import type { RequestFilter } from './request-list.ts'
import type { RunSearch } from './run-index.ts'
import type { RunQuery } from './run-list.ts'
import type { Stores } from './stores.ts'
import type { UsageQuery } from './usage.ts'

// How long a page that has all of its runs waits for the members that format 1 did not list.
const MEMBERS_PATIENCE_MS = 2_000

/** Whether a search could miss a run of format 1 before the backfill is done. None of those has a label or a parent. */
const needsBackfill = ({ user_id, error_code, q, owner, label = [], parent_id }: RunSearch) =>
  (user_id ?? error_code ?? q ?? owner) !== undefined && label.length === 0 && parent_id === undefined

async function listRuns({ runs, backfill }: Stores, query: RunQuery) {
  if (needsBackfill(query)) await backfill.require()
  const page = runs.list(query)
  if (backfill.isDone || page.items.every((listing) => 'error_code' in listing)) return page
  await backfill.wait(MEMBERS_PATIENCE_MS)
  return runs.list(query)
}

/** What others can call on a tenant's object. Each list gives a token only what is its user's. */
export function partsFor(stores: Stores, token: TokenPrincipal | undefined) {
  const { registry, keyring, runs, usage, requests, users, batches, backfill } = stores
  const runWriter: RunListWriter = {
    record(updates: ListUpdate[], conversation?: ConversationUpdate, validUntil = Number.POSITIVE_INFINITY) {
      if (Date.now() > validUntil) throw new Failure('unavailable', 'the update came too late')
      runs.record(updates)
      if (conversation) users.record(conversation)
      return registry.eventTriggers()
    },
    forget: (updates) => runs.forget(updates),
    forgetConversation(id) {
      runs.forgetConversation(id)
      users.forgetConversation(id)
    },
  }
  const requestWriter: RequestListWriter = {
    keepOnly: (run, numbers) => requests.keepOnly(run, numbers),
    add: (updates: RequestUpdate[]) => requests.add(updates),
    forgetConversation: (id) => requests.forgetConversation(id),
  }
  return {
    registry,
    keyring,
    runs: {
      ...runWriter,
      async list(query: Omit<RunQuery, 'owner' | 'statuses'>) {
        if (!token) return listRuns(stores, query)
        checkOwnUser(token, query.user_id)
        if (query.label) throw new Failure('forbidden', 'a token cannot filter by `label`')
        const page = await listRuns(stores, { ...query, owner: token.user })
        return { ...page, items: page.items.map(listingForUser) }
      },
    },
    usage: { report: (query: UsageQuery) => backfill.require().then(() => usage.report(query)) },
    batches: {
      async create(request: BatchRequest, key: IdempotencyKey | undefined) {
        if (needsBackfill(request.filter)) await backfill.require()
        return batches.create(request, key)
      },
      read: (id: string) => batches.read(id),
    },
    requests: {
      ...requestWriter,
      list: (filter: Omit<RequestFilter, 'addressee'>) => requests.list({ ...filter, addressee: token }),
    },
    conversations: {
      list(filter: ConversationFilter) {
        if (token) checkOwnUser(token, filter.user_id)
        return users.conversations({
          ...filter,
          user_id: token?.user ?? filter.user_id ?? (filter.without_user && NO_USER),
        })
      },
    },
    users: {
      /** Whether the lists hold the conversations of format 1. */
      isListComplete: () => backfill.isDone,
      holding: (user: string, after: string) => users.holding(user, after),
      erase: (user: string) => users.erase(user),
      isErasing: (user: string) => users.isErasing(user),
      usageOf: (user: string) => users.usageOf(user),
    },
  }
}

export type TenantParts = ReturnType<typeof partsFor>

export const PERMISSIONS: Record<string, Record<string, Permission>> = {
  registry: REGISTRY_PERMISSIONS,
  keyring: { callbackSecret: 'administer' },
  runs: { list: 'use', record: 'internal', forget: 'internal', forgetConversation: 'internal' },
  usage: { report: 'operate' },
  batches: { create: 'operate', read: 'operate' },
  requests: { list: 'use', keepOnly: 'internal', add: 'internal', forgetConversation: 'internal' },
  conversations: { list: 'use' },
  users: { isListComplete: 'operate', holding: 'operate', erase: 'operate', isErasing: 'operate', usageOf: 'internal' },
} satisfies { [Part in keyof TenantParts]: Permissions<TenantParts[Part]> }
