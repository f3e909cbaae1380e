import { Failure } from '../base/failure.ts'

/** Takes an object's stored data from one version of its format to the next. Once released, it must never change. */
export interface Migration {
  /** Rewrites keys and tables. It runs in a transaction, so it must be synchronous. */
  storage?(storage: DurableObjectStorage): void
}

/** How one class of Durable Object stores its data. */
export interface StoredFormat {
  /** What an error calls the object, such as "this conversation". */
  subject: string
  version: VersionLocation
  /** The first takes version 1 to version 2, and so on. */
  migrations: readonly Migration[]
}

/** Where the version is kept. It never moves, because an older release must find it in order to refuse the data. */
export interface VersionLocation {
  /** Undefined if the object has stored nothing yet. */
  read(kv: SyncKvStorage): number | undefined
  write(kv: SyncKvStorage, version: number): void
}

/** A version that is the member `format` of the entry under `key`. */
export const versionIn = (key: string): VersionLocation => ({
  read: (kv) => kv.get<{ format: number }>(key)?.format,
  write: (kv, format) => kv.put(key, { ...kv.get<object>(key), format }),
})

/** The version that this release writes. */
export const currentVersion = ({ migrations }: StoredFormat): number => migrations.length + 1

/**
 * Brings an object's data up to date, and must be called before anything else reads it. Each migration commits
 * together with its version, so one that is cut off leaves the older data whole, and runs again on the next opening.
 */
export function openStorage(storage: DurableObjectStorage, format: StoredFormat): void {
  const current = currentVersion(format)
  const stored = format.version.read(storage.kv) ?? current
  if (stored > current) {
    throw new Failure(
      'format_too_new',
      `${format.subject} is stored in format ${stored}, and this release reads up to ${current}. Deploy the newer release again`,
    )
  }
  for (let version = stored; version < current; version++) {
    storage.transactionSync(() => {
      format.migrations[version - 1]?.storage?.(storage)
      format.version.write(storage.kv, version + 1)
    })
  }
}
