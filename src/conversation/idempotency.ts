import { Failure } from '../base/failure.ts'
import type { Json } from '../base/json.ts'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import { sortable } from './storage/keys.ts'

/** An `Idempotency-Key` and the request that it came with, both hashed. */
export type IdempotencyKey = { key: string; fingerprint: string }

/**
 * The namespace of a key: a run's number, `sentence` for the mapper's reading of a sentence, or `orchestrator` for a
 * custom orchestrator. Undefined means the conversation itself. One request may use its key in several.
 */
export type KeyScope = number | 'sentence' | 'orchestrator' | undefined

/** What a request did: the run that it started or changed, and for an intent, where to look for its reply. */
export type Receipt = {
  run: string
  /** The run's last event before the request. */
  after?: number
  intent?: { number: number; after: number }
}

/** A long receipt is stored as JSON text, split over `parts` entries named `<key>/0`, `<key>/1` and so on. */
type Stored = { fingerprint: string; receipt?: unknown; parts?: number }

// Well within Cloudflare's 2 MB for an entry.
const PART_LENGTH = 150_000

const prefixOf = (scope: KeyScope) =>
  scope === undefined ? 'key/' : `key/${typeof scope === 'number' ? sortable(scope) : scope}/`

const tiesOf = (scope: KeyScope) => `${prefixOf(scope)}tied/`

/** The name under which a key is stored. */
export const keyName = ({ key }: IdempotencyKey, scope?: KeyScope): string => prefixOf(scope) + key

export const keyReused = (): Failure =>
  new Failure('idempotency_key_reused', 'this Idempotency-Key was already used with another request. Use a new key')

/** What each request with an `Idempotency-Key` did in one conversation, so that a repeat gets the same answer. */
export class IdempotencyKeys {
  readonly #kv: SyncKvStorage

  constructor(kv: SyncKvStorage) {
    this.#kv = kv
  }

  /** The receipt of an earlier request with this key. Throws a `Failure` if that was a different request. */
  find<T extends Json = Receipt>(key: IdempotencyKey | undefined, scope?: KeyScope): T | undefined {
    if (!key) return undefined
    const name = keyName(key, scope)
    const stored = this.#kv.get<Stored>(name)
    if (!stored) return undefined
    if (stored.fingerprint !== key.fingerprint) throw keyReused()
    if (stored.parts === undefined) return stored.receipt as T
    return parseJson(Array.from({ length: stored.parts }, (_, part) => this.#kv.get(`${name}/${part}`)).join(''))
  }

  /** Stores a receipt, if the request has a key, and returns it. */
  save<T>(key: IdempotencyKey | undefined, receipt: T, scope?: KeyScope): T {
    if (!key) return receipt
    const [name, { fingerprint }, text] = [keyName(key, scope), key, stringifyJson(receipt)]
    const parts = text.length > PART_LENGTH ? Math.ceil(text.length / PART_LENGTH) : 0
    for (let part = 0; part < parts; part++)
      this.#kv.put(`${name}/${part}`, text.slice(part * PART_LENGTH, (part + 1) * PART_LENGTH))
    this.#kv.put<Stored>(name, parts > 0 ? { fingerprint, parts } : { fingerprint, receipt })
    return receipt
  }

  /** Makes a key free for another request. */
  release(key: IdempotencyKey, scope: KeyScope): void {
    this.#deleteUnder(keyName(key, scope))
  }

  /** Has a key of the conversation's own released together with a run's keys. */
  tieToRun(key: IdempotencyKey, run: number): void {
    this.#kv.put(tiesOf(run) + key.key, keyName(key))
  }

  releaseAll(scope: NonNullable<KeyScope>): void {
    for (const [, name] of [...this.#kv.list<string>({ prefix: tiesOf(scope) })]) this.#kv.delete(name)
    this.#deleteUnder(prefixOf(scope))
  }

  #deleteUnder(prefix: string) {
    for (const [name] of [...this.#kv.list({ prefix })]) this.#kv.delete(name)
  }
}
