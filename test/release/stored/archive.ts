import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { deserialize, serialize } from 'node:v8'
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib'
import type { Untyped } from '../../support/client.ts'

/** A POST that carried an `Idempotency-Key` or a delivery id, with its answer. */
export type Keyed = { path: string; body: unknown; headers: Record<string, string>; answer: Untyped }

/** What the release said and did while it made the stored data. */
export type Recording = {
  killedAt: number
  /** Run ids, by the names that `scenario.ts` gives them. */
  runs: Record<string, string>
  /** The body of each GET, by its path. */
  answers: Record<string, Untyped>
  keyed: Record<string, Keyed>
  /** The requests that reached the outside. `key` is the `Idempotency-Key` or the `webhook-id`. */
  calls: { path: string; key?: string; body: Untyped }[]
}

const ARCHIVE = join(import.meta.dirname, 'format-1.bin')

export const filesIn = (dir: string): string[] =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))

/** Saves a stopped server's state folder, with the recording, as one compressed file. */
export function pack(stateDir: string, recording: Recording) {
  // Closing a database moves its write-ahead log into it.
  for (const file of filesIn(stateDir).filter((file) => file.endsWith('.sqlite'))) {
    using database = new DatabaseSync(file)
    database.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  }
  const nameOf = (file: string) => file.slice(stateDir.length + 1).replaceAll(sep, '/')
  const files = filesIn(stateDir).map((file) => [nameOf(file), readFileSync(file)])
  writeFileSync(ARCHIVE, brotliCompressSync(serialize({ files, recording })))
}

/** Writes the saved state into a folder. */
export function unpack(stateDir: string): Recording {
  const { files, recording } = deserialize(brotliDecompressSync(readFileSync(ARCHIVE)))
  for (const [name, bytes] of files) {
    mkdirSync(dirname(join(stateDir, name)), { recursive: true })
    writeFileSync(join(stateDir, name), bytes)
  }
  return recording
}
