import type { ConversationUpdate, ListUpdate, RunListWriter } from '../conversation/listing.ts'
import type { RequestListWriter, RequestUpdate } from '../conversation/request-updates.ts'
import { checkOwnUser, type Permission, type Permissions, type TokenPrincipal } from '../platform/principal.ts'
import type { ConversationFilter } from './conversation-list.ts'
import type { Keyring } from './keyring.ts'
import { REGISTRY_PERMISSIONS, type Registry } from './registry.ts'
import type { RequestFilter, RequestList } from './request-list.ts'
import type { RunFilter, RunList } from './run-list.ts'
import type { TenantUsers } from './users.ts'

export type Stores = { registry: Registry; keyring: Keyring; runs: RunList; requests: RequestList; users: TenantUsers }

/** What others can call on a tenant's object. Each list gives a token only what is its user's. */
export function partsFor({ registry, keyring, runs, requests, users }: Stores, token: TokenPrincipal | undefined) {
  const runWriter: RunListWriter = {
    record(updates: ListUpdate[], conversation?: ConversationUpdate) {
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
      list(filter: Omit<RunFilter, 'owner'>) {
        if (token) users.completeLists()
        return runs.list({ ...filter, owner: token?.user })
      },
    },
    requests: {
      ...requestWriter,
      list(filter: Omit<RequestFilter, 'addressee'>) {
        users.completeLists()
        return requests.list({ ...filter, addressee: token })
      },
    },
    conversations: {
      list(filter: ConversationFilter) {
        if (token) checkOwnUser(token, filter.user_id)
        return users.conversations({ ...filter, user_id: token?.user ?? filter.user_id })
      },
    },
    users: users as Pick<TenantUsers, 'completeLists' | 'holding' | 'erase' | 'isErasing' | 'usageOf'>,
  }
}

export type TenantParts = ReturnType<typeof partsFor>

export const PERMISSIONS: Record<string, Record<string, Permission>> = {
  registry: REGISTRY_PERMISSIONS,
  keyring: { callbackSecret: 'administer' },
  runs: { list: 'use', record: 'internal', forget: 'internal', forgetConversation: 'internal' },
  requests: { list: 'use', keepOnly: 'internal', add: 'internal', forgetConversation: 'internal' },
  conversations: { list: 'use' },
  users: { completeLists: 'operate', holding: 'operate', erase: 'operate', isErasing: 'operate', usageOf: 'internal' },
} satisfies { [Part in keyof TenantParts]: Permissions<TenantParts[Part]> }
