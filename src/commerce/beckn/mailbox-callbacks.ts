import type { Callback } from './model.ts'

/**
 * A stored callback, numbered in order of arrival. `callback.order` is the whole order after merging it in. `isNews`
 * marks an unsolicited or late callback about the current order, which `run` must be told of: the run that owned
 * the transaction when the callback arrived. `change` says how the seller departed from what the buyer chose.
 */
export type StoredCallback = { number: number; callback: Callback; isNews: boolean; run?: string; change?: string }

const callbackKey = (number: number) => `callback/${String(number).padStart(6, '0')}`

/** The callbacks that a mailbox has taken, by number and by digest. */
export class CallbackLog {
  readonly #kv: SyncKvStorage

  constructor(kv: SyncKvStorage) {
    this.#kv = kv
  }

  add(stored: StoredCallback, digest: string): void {
    this.#kv.put(`digest/${digest}`, stored.number)
    this.#kv.put(callbackKey(stored.number), stored)
  }

  get(number: number | undefined): StoredCallback | undefined {
    return number === undefined ? undefined : this.#kv.get<StoredCallback>(callbackKey(number))
  }

  withDigest(digest: string): StoredCallback | undefined {
    return this.get(this.#kv.get<number>(`digest/${digest}`))
  }

  after(number: number) {
    const entries = this.#kv.list<StoredCallback>({ prefix: 'callback/', startAfter: callbackKey(number) })
    return Iterator.from(entries).map(([, stored]) => stored)
  }
}
