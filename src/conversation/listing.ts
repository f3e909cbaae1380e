import type { Status } from '../engine/records.ts'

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
