import { Failure } from '../base/failure.ts'
import { type Store, sortable } from './storage/store.ts'

/** An `Idempotency-Key` and the request that it came with, both hashed. */
export type IdempotencyKey = { key: string; fingerprint: string }

/** What a request did: the run that it started or changed, and for an intent, where to look for its reply. */
export type Receipt = {
  run: string /** The run's last event before the request. */
  after?: number
  intent?: { number: number; after: number }
}

/** A key belongs to the run that the request is addressed to, or else to the conversation. */
export const keyName = ({ key }: IdempotencyKey, run?: number): string =>
  run === undefined ? `key/${key}` : `key/${sortable(run)}/${key}`

export function recall(store: Store, idempotencyKey: IdempotencyKey | undefined, run?: number): Receipt | undefined {
  const seen = idempotencyKey && store.kv.get<{ fingerprint: string; receipt: Receipt }>(keyName(idempotencyKey, run))
  if (!seen || seen.fingerprint === idempotencyKey?.fingerprint) return seen?.receipt
  throw new Failure(
    'idempotency_key_reused',
    'this Idempotency-Key was already used with another request. Use a new key',
  )
}

export function remember(
  store: Store,
  idempotencyKey: IdempotencyKey | undefined,
  receipt: Receipt,
  run?: number,
): Receipt {
  if (idempotencyKey) store.kv.put(keyName(idempotencyKey, run), { fingerprint: idempotencyKey.fingerprint, receipt })
  return receipt
}
