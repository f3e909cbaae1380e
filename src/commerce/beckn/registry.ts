import { LRUCache } from 'lru-cache'
import { Failure, type Json, messageOf } from '../../seam.ts'
import { at, idOf, textOf } from './lenient.ts'
import { post, signed } from './post.ts'
import type { BecknSettings } from './settings.ts'

export type Subscription = {
  keyId?: string
  publicKey?: string
  url?: string
  type?: string
  domain?: string
  /** NaN where the registry gives no readable date. */
  fromMs: number
  untilMs: number
}

type Entry = { records: Subscription[]; fetchedAt: number; refetchedAt: number }

const FRESH_MS = 5 * 60_000
const REFETCH_GAP_MS = 10_000
const LOOKUP_TIMEOUT_MS = 10_000
const MAX_RECORDS = 100

export const withoutSlash = (url: string): string => (URL.parse(url)?.href ?? url).replace(/\/$/, '')

export class Registry {
  readonly #settings: BecknSettings
  // The cache holds answers, not promises, since a fetch is cancelled when the request that began it ends.
  readonly #cache = new LRUCache<string, Entry>({
    max: 1000,
    maxSize: 5000,
    sizeCalculation: ({ records }) => records.length + 1,
  })

  constructor(settings: BecknSettings) {
    this.#settings = settings
  }

  /**
   * Gives a subscriber's valid records to `judge`, which returns a string to object. Since a key or an address may
   * have changed, an objection to cached records fetches them again, but not so often that forgeries flood the registry.
   */
  async consult<T extends object>(
    subscriber: string,
    judge: (records: Subscription[]) => Promise<T | string> | T | string,
    signal?: AbortSignal,
  ): Promise<T | string> {
    const now = Date.now()
    const valid = (records: Subscription[]) => records.filter(({ fromMs, untilMs }) => !(fromMs > now || untilMs < now))
    const cached = this.#cache.get(subscriber)
    if (cached && now - cached.fetchedAt < FRESH_MS) {
      const verdict = await judge(valid(cached.records))
      if (typeof verdict !== 'string' || now - cached.refetchedAt < REFETCH_GAP_MS) return verdict
      cached.refetchedAt = now
    }
    const records = await this.#fetch(subscriber, signal)
    this.#cache.set(subscriber, { records, fetchedAt: now, refetchedAt: cached?.refetchedAt ?? 0 })
    return judge(valid(records))
  }

  async #fetch(subscriber: string, signal?: AbortSignal): Promise<Subscription[]> {
    const { registryUrl, signer, ondc, country } = this.#settings
    const url = registryUrl.endsWith('/lookup') ? registryUrl : `${registryUrl}/lookup`
    // ONDC's registry refuses a filter with only one field.
    const filter = { subscriber_id: subscriber, ...(ondc && { country }) }
    try {
      const { status, body } = await post(url, await signed(signer, filter), LOOKUP_TIMEOUT_MS, signal)
      if (status >= 300 || !Array.isArray(body)) throw new Error(`it answered ${status}, with no list of records`)
      return body
        .filter((record) => at(record, 'subscriber_id') === subscriber)
        .filter((record) => (at(record, 'status') ?? 'SUBSCRIBED') === 'SUBSCRIBED')
        .slice(0, MAX_RECORDS)
        .map(subscriptionOf)
    } catch (thrown) {
      const message = `the Beckn registry could not be asked about ${subscriber}: ${messageOf(thrown)}`
      throw new Failure('registry_unavailable', message, { retryable: true })
    }
  }
}

function subscriptionOf(record: Json): Subscription {
  const url = textOf(at(record, 'url') ?? at(record, 'subscriber_url'), 1000) ?? ''
  return {
    keyId: idOf(at(record, 'key_id') ?? at(record, 'ukId') ?? at(record, 'unique_key_id')),
    publicKey: textOf(at(record, 'signing_public_key')),
    url: /^https?:\/\//i.test(url) ? withoutSlash(url) : undefined,
    type: textOf(at(record, 'type'))?.toUpperCase(),
    domain: textOf(at(record, 'domain')),
    fromMs: Date.parse(textOf(at(record, 'valid_from')) ?? ''),
    untilMs: Date.parse(textOf(at(record, 'valid_until')) ?? ''),
  }
}
