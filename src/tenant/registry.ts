import { Failure } from '../base/failure.ts'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import {
  type CatalogStore,
  type Change,
  type Content,
  KINDS,
  type Kind,
  type Listing,
  type Names,
  type Publication,
  takenIntents,
  type VersionQuery,
} from '../catalog/entry.ts'
import { checkPrecondition } from '../catalog/precondition.ts'
import { IdempotencyKeys } from '../conversation/idempotency.ts'
import type { EventTriggers } from '../conversation/listing.ts'
import type { Permissions } from '../platform/principal.ts'
import { VersionHistory } from './version-history.ts'

export const REGISTRY_PERMISSIONS: Permissions<Registry> = {
  names: 'start',
  content: 'start',
  versions: 'operate',
  put: 'administer',
  remove: 'administer',
  eventTriggers: 'internal',
}

// Cloudflare allows 2 MB in a row.
const PART_BYTES = 1_000_000

/**
 * The names of a tenant's definitions, stored in the tenant's object. It also keeps a copy of each definition, because
 * KV may take a minute to show a new one.
 */
export class Registry implements CatalogStore {
  readonly #storage: DurableObjectStorage
  readonly #history: VersionHistory
  readonly #keys: IdempotencyKeys
  readonly #onChange: (kind: Kind) => void
  /** A cache, since every update of the list of runs asks for it. */
  #eventTriggers: EventTriggers | undefined

  constructor(storage: DurableObjectStorage, onChange: (kind: Kind) => void) {
    this.#storage = storage
    this.#onChange = (kind) => {
      this.#eventTriggers = undefined
      onChange(kind)
    }
    storage.sql.exec(`
      CREATE TABLE IF NOT EXISTS names (kind TEXT, name TEXT, listing TEXT NOT NULL, PRIMARY KEY (kind, name));
      CREATE TABLE IF NOT EXISTS contents (
        kind TEXT, name TEXT, version TEXT, part INTEGER, body BLOB NOT NULL, PRIMARY KEY (kind, name, version, part)
      )`)
    this.#history = new VersionHistory(storage)
    this.#keys = new IdempotencyKeys(storage.kv)
  }

  names(): Names {
    const of = (kind: Kind) => {
      const rows = this.#storage.sql.exec<{ name: string; listing: string }>(
        'SELECT name, listing FROM names WHERE kind = ?',
        kind,
      )
      return Object.fromEntries(rows.toArray().map(({ name, listing }) => [name, parseJson(listing)]))
    }
    return Object.fromEntries(KINDS.map((kind) => [kind, of(kind)])) as Names
  }

  eventTriggers(): EventTriggers {
    if (this.#eventTriggers) return this.#eventTriggers
    const found: EventTriggers = {}
    for (const { name, on } of Object.values(this.names().triggers)) if (on) found[on] = [...(found[on] ?? []), name]
    this.#eventTriggers = found
    return found
  }

  content(kind: Kind, name: string, version: string): Content | null {
    const query = 'SELECT body FROM contents WHERE kind = ? AND name = ? AND version = ? ORDER BY part'
    const parts = this.#storage.sql.exec<{ body: ArrayBuffer }>(query, kind, name, version).toArray()
    return parts.length === 0
      ? null
      : parseJson(Buffer.concat(parts.map(({ body }) => new Uint8Array(body))).toString())
  }

  versions(kind: Kind, name: string, query: VersionQuery): Publication[] {
    return this.#history.list(kind, name, query)
  }

  /** Points a name at a version. Returns whether the version is new; a known one has its content replaced. */
  put(kind: Kind, listing: Listing, content: Content, change: Change): boolean {
    const { name, version } = listing
    const known = this.#history.find(kind, name, version)
    // A repeat must neither fail its own precondition nor undo what has been published since.
    if (known?.change === change.id || this.#keys.find<true>(change.idempotencyKey)) return false
    this.#checkPrecondition(kind, name, change)
    this.#checkIntents(listing)
    const { sql } = this.#storage
    const bytes = Buffer.from(stringifyJson(content))
    this.#storage.transactionSync(() => {
      sql.exec('DELETE FROM contents WHERE kind = ? AND name = ? AND version = ?', kind, name, version)
      for (let at = 0; at < bytes.length; at += PART_BYTES) {
        sql.exec(
          'INSERT INTO contents VALUES (?, ?, ?, ?, ?)',
          kind,
          name,
          version,
          at,
          bytes.subarray(at, at + PART_BYTES),
        )
      }
      sql.exec('INSERT OR REPLACE INTO names VALUES (?, ?, ?)', kind, name, stringifyJson(listing))
      this.#history.add(kind, name, version, change.id)
      this.#keys.save(change.idempotencyKey, true)
    })
    this.#onChange(kind)
    return !known
  }

  /** Removes a name with all its versions, and returns those versions. */
  remove(kind: Kind, name: string, change: Change): string[] {
    this.#checkPrecondition(kind, name, change)
    const { sql } = this.#storage
    this.#history.remove(kind, name)
    sql.exec('DELETE FROM names WHERE kind = ? AND name = ?', kind, name)
    const rows = sql.exec<{ version: string }>(
      'DELETE FROM contents WHERE kind = ? AND name = ? RETURNING version',
      kind,
      name,
    )
    const versions = new Set(rows.toArray().map(({ version }) => version))
    this.#onChange(kind)
    return [...versions]
  }

  #checkPrecondition(kind: Kind, name: string, change: Change) {
    const [current] = this.versions(kind, name, { limit: 1, bundled: change.bundled })
    checkPrecondition(change, kind, name, current?.version)
  }

  // Publishing has already checked this, but only inside the object is the check safe from a concurrent publisher.
  #checkIntents(listing: Listing) {
    const errors = listing.intents?.length ? takenIntents(listing, this.names().workflows) : []
    if (errors[0]) throw new Failure('invalid_definition', errors[0].message, { details: { errors } })
  }
}
