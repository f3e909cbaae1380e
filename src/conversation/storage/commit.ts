import type { JsonObject } from '../../base/json.ts'
import type { RunEvent } from '../../engine/events.ts'
import type { Changes } from '../../engine/machine.ts'
import type { Stimulus } from '../../engine/messages.ts'
import { type Header, type Records, ROOT } from '../../engine/records.ts'
import type { EndedSpans } from '../../traces/ended-span.ts'
import { VERSION } from './migrations.ts'
import { diffMembers, type Patch, type Patcher } from './patch.ts'
import type { Quote, Reads, TextQuote } from './schema.ts'
import { type StoredRecord, toStored } from './stored-names.ts'

/** An event as the journal holds it. The `run.completed` of a run whose output is its state has no `output`. */
export type JournalEvent = RunEvent | { type: 'run.completed'; at: number; data: { output?: undefined } }

/** One step of a run's journal. Recovery applies `changes` and runs no node. `stimulus` and `reads` serve to replay it. */
export interface Commit {
  /** In the first commit: the records that the run was created with. */
  initial?: StoredRecord[]
  /** In the commit that starts the run: the version of the conversation channels that the root's patch is based on. */
  carried?: number
  stimulus: Stimulus
  /** What the engine read from outside the run, if anything. */
  reads?: Reads
  changes: Record<number, Patch>
  events: JournalEvent[]
  /** With traces on: the spans that end with this commit. */
  ended?: EndedSpans
  /** Only as stored: the values that are left out, since the conversation holds them. `version` is that of its channels. */
  quoted?: { version?: number; quotes: (Quote | TextQuote)[] }
}

// The root's first record is stored as a change to this, so that a run does not copy its conversation's channels.
const rootBaseline = (channels: JsonObject) => ({ view: { state: channels } })

/** All of a run's records, for its first commit or a snapshot. The header says which format they are in. */
export const storeAll = (records: Records): StoredRecord[] =>
  Array.from(records.values(), (record) =>
    record.kind === 'run' ? { ...toStored(record), format: VERSION } : toStored(record),
  )

export function toCommit(
  records: Records,
  stimulus: Stimulus,
  { before, events }: Changes,
  channels?: { version: number; values: JsonObject },
): Commit {
  const commit: Commit = { stimulus, changes: {}, events }
  for (const [id, old] of before) {
    const record = records.get(id)
    const isBased = id === ROOT && !old && channels !== undefined
    if (isBased) commit.carried = channels.version
    const base = isBased ? rootBaseline(channels.values) : old && toStored(old)
    commit.changes[id] = !record ? [] : base ? diffMembers(base, toStored(record)) : [toStored(record)]
  }
  // To avoid copying the state, an output that is the state is left out here and filled in when the event is read.
  const last = events.at(-1)
  if (last?.type === 'run.completed' && (records.get(0) as Header).output === undefined) {
    commit.events = commit.events.with(-1, { ...last, data: {} })
  }
  return commit
}

export function applyCommit(
  records: Map<number, StoredRecord>,
  commit: Commit,
  patcher: Patcher,
  channelsAt: (version: number) => JsonObject,
): void {
  for (const [key, patch] of Object.entries(commit.changes)) {
    const id = Number(key)
    const base =
      id === ROOT && commit.carried !== undefined ? rootBaseline(channelsAt(commit.carried)) : records.get(id)
    const record = patcher.apply(base, patch) as StoredRecord | undefined
    if (record) records.set(id, record)
    else records.delete(id)
  }
}
