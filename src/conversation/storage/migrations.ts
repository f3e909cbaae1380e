import type { Plan } from '../../graph/plan.ts'
import { currentVersion, type Migration, type StoredFormat, versionIn } from '../../platform/stored-format.ts'
import { toVersion2 } from './migration-2.ts'
import type { Reads } from './schema.ts'
import type { StoredRecord } from './stored-names.ts'

/**
 * Journals are never rewritten, since a long one would take more CPU time than a request has. Instead, a migration's
 * `records`, `commit` and `message` are applied whenever a run or a chat that an older release wrote is read.
 */
export interface ConversationMigration extends Migration {
  /** Replaces records in the map, and changes none in place. */
  records?(records: Map<number, StoredRecord>, plan: () => Plan): void
  /** Upgrades the parts of a commit that a replay uses: its stimulus and what it read. */
  commit?(commit: Replayable, before: Map<number, StoredRecord>): Replayable
  /** Upgrades a message of the chat. */
  message?(message: Record<string, unknown>): Record<string, unknown>
}

export type Replayable = { stimulus: { type: string }; carried?: number; reads?: Reads }

export const MIGRATIONS: readonly ConversationMigration[] = [toVersion2]

export const FORMAT: StoredFormat = { subject: 'this conversation', version: versionIn('meta'), migrations: MIGRATIONS }
export const VERSION = currentVersion(FORMAT)
