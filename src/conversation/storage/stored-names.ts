import type { Same } from '../../base/same-type.ts'
import type { Stimulus } from '../../engine/messages.ts'
import type { RunRecord } from '../../engine/records.ts'
import type * as schema from './schema.ts'

type Kind = RunRecord['kind']
type RecordOf<K> = Extract<RunRecord, { kind: K }>

/** The fields whose stored name differs from their name in the code. To rename a record's field, list it here. */
const STORED_AS = {
  run: { restarts: 'strikes', firstRestartAt: 'firstStruckAt' },
  visit: { activeFallback: 'standIn', toolEffects: 'deeds' },
  call: { retryCause: 'setback' },
} as const satisfies { [K in Kind]?: { [Field in keyof RecordOf<K>]?: keyof schema.Records[K] } }

type Names = typeof STORED_AS
type StoredName<K, Field> = K extends keyof Names ? (Field extends keyof Names[K] ? Names[K][Field] : Field) : Field
type Renamed = {
  [K in Kind]: { [Field in keyof RecordOf<K> as Exclude<StoredName<K, Field> & string, 'kind'>]: RecordOf<K>[Field] }
}

// These fail to compile when the engine's types no longer say what `schema.ts` does.
true satisfies Same<Renamed, schema.Records>
true satisfies Same<Stimulus, schema.Stimulus>

/** A record as the journal holds it. */
export type StoredRecord = { id: number; kind: Kind; [field: string]: unknown }

const renames = new Map(Object.entries(STORED_AS).map(([kind, names]) => [kind, Object.entries(names)]))

export function toStored(record: RunRecord): StoredRecord {
  const stored: StoredRecord = { ...record }
  for (const [field, name] of renames.get(record.kind) ?? []) {
    if (stored[field] === undefined) continue
    stored[name] = stored[field]
    // Left out of the journal like any undefined member, and quicker than deleting it.
    stored[field] = undefined
  }
  return stored
}

export function fromStored(stored: StoredRecord): RunRecord {
  const record = { ...stored }
  for (const [field, name] of renames.get(stored.kind) ?? []) {
    if (!(name in record)) continue
    record[field] = record[name]
    delete record[name]
  }
  return record as unknown as RunRecord
}
