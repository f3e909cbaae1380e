import type { JsonObject } from '../../base/json.ts'
import type { RunEvent } from '../../engine/events.ts'
import type { Changes } from '../../engine/machine.ts'
import type { Stimulus } from '../../engine/messages.ts'
import { type Header, type Records, ROOT, type RunRecord } from '../../engine/records.ts'
import { diffMembers, type Patch, type Patcher } from './patch.ts'

/** An event as the journal holds it. The `run.completed` of a run whose output is its state has no `output`. */
export type JournalEvent = RunEvent | { type: 'run.completed'; at: number; data: { output?: undefined } }

/** One step of a run's journal. Recovery applies `changes` and runs no node; `stimulus` only serves to look back. */
export interface Commit {
  /** In the first commit: the records that the run was created with. */
  initial?: RunRecord[]
  /** In the commit that starts the run: the version of the conversation's channels that it read. */
  carried?: number
  stimulus: Stimulus
  changes: Record<number, Patch>
  events: JournalEvent[]
}

// The root's first record is stored as a change to this, so that a run does not copy its conversation's channels.
const rootBaseline = (carried: JsonObject) => ({ view: { state: carried } })

export function toCommit(
  records: Records,
  stimulus: Stimulus,
  { before, events }: Changes,
  carried?: { version: number; values: JsonObject },
): Commit {
  const commit: Commit = { stimulus, changes: {}, events }
  for (const [id, old] of before) {
    const record = records.get(id)
    const isBased = id === ROOT && !old && carried !== undefined
    if (isBased) commit.carried = carried.version
    const base = isBased ? rootBaseline(carried.values) : old
    commit.changes[id] = !record ? [] : base ? diffMembers({ ...base }, { ...record }) : [record]
  }
  // For the same reason, an output that is the state is left out here and filled in when the event is read.
  const last = events.at(-1)
  if (last?.type === 'run.completed' && (records.get(0) as Header).output === undefined) {
    commit.events = commit.events.with(-1, { ...last, data: {} })
  }
  return commit
}

export function applyCommit(
  records: Records,
  commit: Commit,
  patcher: Patcher,
  channelsAt: (version: number) => JsonObject,
): void {
  for (const [key, patch] of Object.entries(commit.changes)) {
    const id = Number(key)
    const base =
      id === ROOT && commit.carried !== undefined ? rootBaseline(channelsAt(commit.carried)) : records.get(id)
    const record = patcher.apply(base, patch) as RunRecord | undefined
    if (record) records.set(id, record)
    else records.delete(id)
  }
}
