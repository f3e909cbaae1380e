import { Failure } from '../base/failure.ts'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import {
  type CatalogStore,
  type Content,
  KINDS,
  type Kind,
  type Listing,
  type Names,
  takenIntents,
} from '../catalog/entry.ts'
import type { EventTriggers } from '../conversation/listing.ts'
import type { Permissions } from '../platform/principal.ts'

export const REGISTRY_PERMISSIONS: Permissions<Registry> = {
  names: 'start',
  content: 'start',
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

  /** Points a name at a version. Returns whether the version is new; a known one has its content replaced. */
  put(kind: Kind, listing: Listing, content: Content): boolean {
    this.#checkIntents(listing)
    const { name, version } = listing
    const { sql } = this.#storage
    const known = this.content(kind, name, version)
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
    })
    this.#onChange(kind)
    return !known
  }

  /** Removes a name with all its versions, and returns those versions. */
  remove(kind: Kind, name: string): string[] {
    const { sql } = this.#storage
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

  // Publishing has already checked this, but only inside the object is the check safe from a concurrent publisher.
  #checkIntents(listing: Listing) {
    const errors = listing.intents?.length ? takenIntents(listing, this.names().workflows) : []
    if (errors[0]) throw new Failure('invalid_definition', errors[0].message, { details: { errors } })
  }
}
