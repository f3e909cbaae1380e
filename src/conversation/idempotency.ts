import { Failure } from '../base/failure.ts'
import { type Store, sortable } from './storage/store.ts'

/** An `Idempotency-Key` and the request that it came with, both hashed. */
export type Once = { key: string; fingerprint: string }

/** What a request did: the run that it started or changed, and for an intent, where to look for its reply. */
export type Receipt = {
  run: string /** The run's last event before the request. */
  after?: number
  intent?: { number: number; after: number }
}

/** A key belongs to the run that the request is addressed to, or else to the conversation. */
export const keyName = ({ key }: Once, run?: number): string =>
  run === undefined ? `key/${key}` : `key/${sortable(run)}/${key}`

export function recall(store: Store, once: Once | undefined, run?: number): Receipt | undefined {
  const seen = once && store.kv.get<{ fingerprint: string; receipt: Receipt }>(keyName(once, run))
  if (!seen || seen.fingerprint === once?.fingerprint) return seen?.receipt
  throw new Failure(
    'idempotency_key_reused',
    'this Idempotency-Key was already used with another request. Use a new key',
  )
}

export function remember(store: Store, once: Once | undefined, receipt: Receipt, run?: number): Receipt {
  if (once) store.kv.put(keyName(once, run), { fingerprint: once.fingerprint, receipt })
  return receipt
}
