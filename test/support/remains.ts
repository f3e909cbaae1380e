import { DatabaseSync } from 'node:sqlite'
import { deserialize, Serializer } from 'node:v8'
import type { Rondo } from './server.ts'
import { databaseFiles, readStorage } from './storage.ts'

/** Kills the server, so that its files stand still while `look` reads them, and then starts it again. */
export async function whileStopped<T>(rondo: Rondo, look: (stateDir: string) => T): Promise<T> {
  await rondo.kill()
  const found = look(rondo.stateDir)
  await rondo.restart()
  return found
}

/** The keys of all conversations, and the names of any other tables that they have. */
export function storedNames(stateDir: string): string[] {
  return readStorage(stateDir, (query) =>
    query("SELECT name FROM sqlite_schema WHERE type = 'table' AND name != '_cf_METADATA'").flatMap(({ name }) =>
      name === '_cf_KV' ? query('SELECT key FROM _cf_KV').map(({ key }) => key) : name,
    ),
  ).results.flat()
}

/** When each conversation's alarm is set for, in milliseconds. */
export function alarms(stateDir: string): number[] {
  const query = 'SELECT value / 1000000 AS at FROM _cf_METADATA WHERE key = 1 AND value IS NOT NULL'
  return readStorage(stateDir, (ask) =>
    ask("SELECT 1 FROM sqlite_schema WHERE name = '_cf_METADATA'").length > 0 ? ask(query).map(({ at }) => at) : [],
  ).results.flat()
}

/** A value as workerd stores it under a key. Node's `serialize` would write bytes in a form of its own. */
export function asStored(value: unknown): Buffer {
  const serializer = new Serializer()
  serializer.writeHeader()
  serializer.writeValue(value)
  return serializer.releaseBuffer()
}

/** Marks every object of a class as written by another release. The server must be stopped. */
export function setFormat(stateDir: string, className: string, format: number): void {
  for (const file of databaseFiles(stateDir, className)) {
    const database = new DatabaseSync(file)
    const hasKeys = database.prepare("SELECT 1 FROM sqlite_schema WHERE name = '_cf_KV'").get()
    const meta = hasKeys && database.prepare("SELECT value FROM _cf_KV WHERE key = 'meta'").get()
    const changed = meta && asStored({ ...deserialize(meta.value as Uint8Array), format })
    if (changed) database.prepare("UPDATE _cf_KV SET value = ? WHERE key = 'meta'").run(changed)
    database.close()
  }
}
