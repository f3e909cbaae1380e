import { isoTime } from '../base/duration.ts'
import type { Status } from '../engine/records.ts'
import type { Env } from '../platform/env.ts'
import { systemOf } from '../platform/principal.ts'
import { tenantPart } from '../platform/rpc.ts'
import type { Summary } from './storage/store.ts'

/** A run as a list shows it. */
export type RunListing = {
  id: string
  conversation_id: string
  workflow: string
  version: string
  status: Status
  created_at: string
  ended_at: string | null
}

export type Page<T> = { items: T[]; next_cursor: string | null }
export type ListUpdate = { listing: RunListing; number: number; revision: number }

/** `owner` is its one user, if it has just one. `users` are some of those who have something in it. */
export type ConversationUpdate = {
  id: string
  users: { user: string; since: number }[]
  owner: string | null
  title: string | null
  updatedAt: number
  unfinished: number
  fileBytes: number
}

/** What a conversation needs of its tenant's list of runs. */
export interface RunListWriter {
  record(updates: ListUpdate[], conversation?: ConversationUpdate): void
  forget(updates: ListUpdate[]): void
  forgetConversation(id: string): void
}

export function listingOf(
  conversation: string,
  { id, workflow, version, status, createdAt, endedAt }: Summary,
): RunListing {
  return {
    id,
    conversation_id: conversation,
    workflow,
    version,
    status,
    created_at: isoTime(createdAt),
    ended_at: endedAt === undefined ? null : isoTime(endedAt),
  }
}

export const listUpdateOf = (conversation: string, summary: Summary): ListUpdate => ({
  listing: listingOf(conversation, summary),
  number: summary.number,
  revision: summary.revision,
})

/** What counts toward a user's limits, in all of their conversations. */
export type UserUsage = { unfinished: number; fileBytes: number }

export const usageOf = (env: Env, { tenant, user }: { tenant: string; user: string }): Promise<UserUsage> =>
  tenantPart<{ usageOf(user: string): UserUsage }>(env, systemOf(tenant), 'users', { usageOf: true }).usageOf(user)
