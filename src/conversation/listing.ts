import { isoTime } from '../base/duration.ts'
import { type Header, hasEnded, type Status } from '../engine/records.ts'
import { type ModelSpend, spendOf } from '../engine/usage.ts'
import type { Labels } from '../graph/labels.ts'
import type { TriggerEvent } from '../graph/trigger.ts'
import type { Env } from '../platform/env.ts'
import { systemOf } from '../platform/principal.ts'
import { tenantPart } from '../platform/rpc.ts'
import type { Summary } from './storage/meta.ts'

// A `fail` node's code is an expression, and so may be of any length.
const MAX_CODE_LENGTH = 256

/** A run as a list shows it. */
export type RunListing = {
  id: string
  conversation_id: string
  workflow: string
  version: string
  status: Status
  user_id: string | null
  parent_id: string | null
  /** Hidden from tokens. */
  labels?: Labels
  error_code: string | null
  created_at: string
  ended_at: string | null
}

export type Page<T> = { items: T[]; next_cursor: string | null }

/**
 * A run's latest listing. It may arrive twice, and a higher `revision` is newer. `spend` is all that the run has spent so
 * far, by model; the empty name stands for a model that is not known.
 */
export type ListUpdate = { listing: RunListing; number: number; revision: number; spend?: Record<string, ModelSpend> }

/** The names of a tenant's triggers that are `on` each event. */
export type EventTriggers = Partial<Record<TriggerEvent, string[]>>

/** Stands for the user of a conversation that has messages and no user. No user has this id. */
export const NO_USER = ''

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
  /** Throws a `Failure` if the time `validUntil` has passed. */
  record(updates: ListUpdate[], conversation?: ConversationUpdate, validUntil?: number): EventTriggers
  /** The last update of each of these runs has been recorded before. */
  forget(updates: ListUpdate[]): void
  forgetConversation(id: string): void
}

/** The members of a summary that lists need from the run's header. */
export const listedFactsOf = ({ identity, status, error, usage, spendByModel }: Header) => ({
  userId: identity.user_id ?? undefined,
  errorCode: hasEnded(status) ? error?.code.slice(0, MAX_CODE_LENGTH).toWellFormed() : undefined,
  spend: spendOf(usage, spendByModel),
})

export function listingOf(
  conversation: string,
  { id, workflow, version, status, userId, parent, labels, errorCode, createdAt, endedAt }: Summary,
): RunListing {
  return {
    id,
    conversation_id: conversation,
    workflow,
    version,
    status,
    user_id: userId ?? null,
    parent_id: parent?.run ?? null,
    labels: labels ?? {},
    error_code: errorCode ?? null,
    created_at: isoTime(createdAt),
    ended_at: endedAt === undefined ? null : isoTime(endedAt),
  }
}

export const listUpdateOf = (conversation: string, summary: Summary): ListUpdate => ({
  listing: listingOf(conversation, summary),
  number: summary.number,
  revision: summary.revision,
  spend: summary.spend,
})

export const listingForUser = ({ labels: _, ...listing }: RunListing): RunListing => listing

/** What counts toward a user's limits, in all of their conversations. */
export type UserUsage = { unfinished: number; fileBytes: number }

export const usageOf = (env: Env, { tenant, user }: { tenant: string; user: string }): Promise<UserUsage> =>
  tenantPart<{ usageOf(user: string): UserUsage }>(env, systemOf(tenant), 'users', { usageOf: true }).usageOf(user)
