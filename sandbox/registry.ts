import type { Json, JsonObject } from '../src/base/json.ts'
import { makeKeys } from '../src/commerce/beckn/keys.ts'
import { at, defined } from '../src/commerce/beckn/lenient.ts'
import { digestOf, readSignature, sign, verifies } from '../src/commerce/beckn/signature.ts'
import type { Mode } from './mode.ts'
import { GATEWAY, SELLERS } from './sellers.ts'

type Keys = Awaited<ReturnType<typeof makeKeys>>
export type Buyer = { subscriber_id: string; key_id: string; url: string; signing_public_key: string }

const KEY_ID = 'k1'

export const matching = (records: JsonObject[], filter: Json | undefined) =>
  records.filter((record) => Object.entries(record).every(([key, value]) => (at(filter, key) ?? value) === value))

/** Who is on the network. It holds the private keys of its own gateway and sellers too. */
export class Registry {
  readonly #kv: SyncKvStorage

  constructor(kv: SyncKvStorage) {
    this.#kv = kv
  }

  async makeMissingKeys() {
    for (const id of [GATEWAY, ...SELLERS.map((seller) => seller.id)]) {
      if (!this.#kv.get(`keys/${id}`)) this.#kv.put(`keys/${id}`, await makeKeys('Ed25519'))
    }
  }

  /** The sandbox's own address is noted too, since its port can change from one start to the next. */
  subscribe(buyer: Buyer, origin: string) {
    this.#kv.put(`buyer/${buyer.subscriber_id}`, buyer)
    this.#kv.put('origin', origin)
  }

  buyer(id: string) {
    return this.#kv.get<Buyer>(`buyer/${id}`)
  }

  urlOf(id: string) {
    return `${this.#kv.get<string>('origin')}/${id === GATEWAY ? 'gateway' : `sellers/${id}`}`
  }

  records(domains: Mode['domains']): JsonObject[] {
    const own = (id: string) => ({
      subscriber_id: id,
      key_id: KEY_ID,
      url: this.urlOf(id),
      signing_public_key: this.#kv.get<Keys>(`keys/${id}`)?.publicKey,
    })
    const records = [
      { ...own(GATEWAY), type: 'BG' },
      ...SELLERS.map(({ id, domain }) => ({ ...own(id), type: 'BPP', domain: domains[domain] })),
      ...[...this.#kv.list<Buyer>({ prefix: 'buyer/' })].map(([, buyer]) => ({ ...buyer, type: 'BAP' })),
    ]
    return records.map((record) => defined({ ...record, status: 'SUBSCRIBED' }))
  }

  sign(id: string, bytes: Uint8Array) {
    const seed = Buffer.from(this.#kv.get<Keys>(`keys/${id}`)?.privateKey ?? '', 'base64').subarray(0, 32)
    return sign({ subscriber: id, keyId: KEY_ID, seed }, bytes)
  }

  /** What is wrong with a buyer's signature, if anything. `claimed` is who the body says that it is from. */
  async objection(header: string | null, bytes: Uint8Array, claimed?: string) {
    const signature = readSignature(header, Date.now(), 5000)
    if (typeof signature === 'string') return signature
    const id = claimed ?? signature.subscriber
    const buyer = this.buyer(id)
    if (signature.subscriber !== id || !buyer || buyer.key_id !== signature.keyId) return 'its key is not registered'
    return (await verifies(signature, digestOf(bytes), buyer.signing_public_key)) ? undefined : 'it does not match'
  }
}
