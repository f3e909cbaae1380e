import { isoTime } from '../base/duration.ts'
import type { Status } from '../engine/records.ts'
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

/** What a conversation needs of its tenant's list of runs. */
export interface RunListWriter {
  record(updates: ListUpdate[]): void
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
