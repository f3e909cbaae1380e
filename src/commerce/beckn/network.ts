import { type Env, Failure, messageOf } from '../../seam.ts'
import { openChallenge } from './challenge.ts'
import { coreDialect } from './core/dialect.ts'
import type { Dialect, Heading } from './dialect.ts'
import { at, parseJson } from './lenient.ts'
import type { Action, BecknRequest, Callback, Delivery, Envelope, Network, Recall, SellerError } from './model.ts'
import { ONDC_TTL_S, ondcDialect } from './ondc/dialect.ts'
import { post, signed } from './post.ts'
import { Registry, type Subscription, withoutSlash } from './registry.ts'
import { type BecknSettings, becknSettings } from './settings.ts'
import { digestOf, readSignature, SIGNED_HEADERS, type Signature, valueIn, verifies } from './signature.ts'

/** ONDC's stores answer a search with all that they sell. */
const MAX_STORE_CATALOG_BYTES = 8 * 1024 * 1024
/** Parsing takes many times a body's size in memory, so a larger one must first prove who sent it. */
const MAX_UNVERIFIED_BYTES = 4 * 1024 * 1024

const networks = new WeakMap<Env, Network>()

/** Throws a `Failure` if the settings are absent or wrong. */
export function networkOf(env: Env): Network {
  const known = networks.get(env)
  if (known) return known
  const settings = becknSettings(env)
  const network = new SignedNetwork(
    settings,
    settings.ondc ? ondcDialect(settings, settings.ondc) : coreDialect(settings),
  )
  networks.set(env, network)
  return network
}

type Role = 'BPP' | 'BG'

// Registries name the types in several ways, so only a record that is plainly another party's is passed over.
const inRole = (records: Subscription[], role: Role) =>
  records.filter(({ type = role }) => type === role || !['BAP', 'BPP', 'BG'].includes(type))

class SignedNetwork implements Network {
  readonly sandbox: boolean
  readonly searchWindowMs: number
  readonly firstOfferMs?: number
  readonly timeoutMs: number
  readonly maxCatalogBytes?: number
  readonly #settings: BecknSettings
  readonly #dialect: Dialect
  readonly #registry: Registry

  constructor(settings: BecknSettings, dialect: Dialect) {
    this.sandbox = settings.sandbox
    this.searchWindowMs = settings.searchWindowMs
    this.firstOfferMs = settings.ondc && ONDC_TTL_S * 1000
    this.maxCatalogBytes = settings.ondc && MAX_STORE_CATALOG_BYTES
    this.timeoutMs = settings.timeoutMs
    this.#settings = settings
    this.#dialect = dialect
    this.#registry = new Registry(settings)
  }

  asked(request: BecknRequest) {
    return this.#dialect.asked(request)
  }

  async prepare(envelope: Envelope, signal?: AbortSignal) {
    const seller = await this.#sellerOf(envelope, signal)
    const { path, body } = this.#dialect.write(envelope, seller, Date.now())
    const base = seller?.url ?? this.#settings.gatewayUrl
    const url = base.endsWith(path) && !seller ? base : base + path
    const lost = (code: string, message: string): Delivery => ({ status: 'lost', error: { code, message } })
    const request = await signed(this.#settings.signer, body)
    const send = async (): Promise<Delivery> => {
      try {
        const answer = await post(url, request, this.timeoutMs, signal)
        const said = this.#dialect.readAnswer(answer.body)
        if (said && (said.status === 'refused' || answer.status < 500)) return said
        return lost(
          `http_${answer.status}`,
          `the answer was HTTP ${answer.status}${said ? '' : ' with no ACK or NACK'}`,
        )
      } catch (thrown) {
        return lost('network_error', messageOf(thrown))
      }
    }
    return Object.assign(send, { signature: valueIn(request.authorization) })
  }

  async receive(action: Action, headers: Headers, bytes: Uint8Array, recall?: Recall): Promise<Callback | Response> {
    const read = (header: string | null) => readSignature(header, Date.now(), this.#settings.skewMs)
    const signature = read(headers.get('authorization'))
    if (typeof signature === 'string') return this.#unauthorized('BPP', signature)
    const digest = digestOf(bytes)
    if (bytes.length > MAX_UNVERIFIED_BYTES) {
      const fault = await this.#objection('BPP', signature, digest, async () => undefined)
      if (fault) return this.#unauthorized('BPP', fault)
    }
    const heading = this.#headingOf(bytes)
    if (!heading) return this.#invalid('the body is not JSON')
    const { transaction, message, seller, sellerUrl } = heading
    if (seller !== signature.subscriber) return this.#unauthorized('BPP', 'its signer is not context.bpp_id')

    const recalled = async () => (transaction && message ? recall?.(transaction, message) : undefined)
    const objection = await this.#objection('BPP', signature, digest, recalled, sellerUrl)
    if (objection) return this.#unauthorized('BPP', objection)
    // An ordinary proxy may use the older header for credentials of its own.
    const older = headers.get('proxy-authorization')
    const relayed = headers.get('x-gateway-authorization') ?? (older && /^Signature\s/i.test(older) ? older : null)
    if (relayed !== null) {
      const gateway = read(relayed)
      const fault = typeof gateway === 'string' ? gateway : await this.#objection('BG', gateway, digest, recalled)
      if (fault) return this.#unauthorized('BG', fault)
    }

    if (heading.action !== action) return this.#invalid(`context.action is not on_${action}`)
    if (heading.buyer !== this.#settings.signer.subscriber) return this.#invalid('context.bap_id is not this buyer app')
    if (!transaction || !message) return this.#invalid('context needs a transaction_id and a message_id')
    const search = action === 'search' ? await recalled() : undefined
    const content = this.#dialect.readContent(action, parseJson(bytes) ?? null, seller, search)
    return { action, transaction, message, seller, ...content }
  }

  answer(refusal?: SellerError & { status: number }): Response {
    return Response.json(this.#dialect.writeAnswer(refusal), { status: refusal?.status ?? 200 })
  }

  async subscribe(bytes: Uint8Array): Promise<Response> {
    const { encryptionKey, registryEncryptionKey } = this.#settings
    if (!encryptionKey || !registryEncryptionKey) {
      const message = 'set BECKN_ENCRYPTION_PRIVATE_KEY and BECKN_REGISTRY_ENCRYPTION_KEY to answer challenges'
      return this.answer({ status: 501, code: 'beckn_not_configured', message })
    }
    const challenge = at(parseJson(bytes), 'challenge')
    if (typeof challenge !== 'string' || challenge.length > 4096) return this.#invalid('expected { "challenge": text }')
    const answer = await openChallenge(challenge, encryptionKey, registryEncryptionKey)
    return answer === undefined ? this.#invalid('the challenge could not be decrypted') : Response.json({ answer })
  }

  async #sellerOf({ domain, request }: Envelope, signal?: AbortSignal) {
    if (request.action === 'search') return undefined
    const id = request.action === 'select' ? request.lines[0].offer.seller : request.order.seller
    const choose = (all: Subscription[]) => {
      const records = inRole(all, 'BPP').filter(({ url }) => url)
      const url = (records.find((record) => record.domain === this.#settings.domains[domain]) ?? records[0])?.url
      return url ? { id, url } : `the registry has no valid address for the seller ${id}`
    }
    const seller = await this.#registry.consult(id, choose, signal)
    if (typeof seller === 'string') throw new Failure('unknown_seller', seller)
    return seller
  }

  /** The parsed body is let go, and parsed again once it is verified, so that catalogs which wait hold only their bytes. */
  #headingOf(bytes: Uint8Array): Heading | undefined {
    const body = parseJson(bytes)
    return body === undefined ? undefined : this.#dialect.readHeading(body)
  }

  async #objection(
    role: Role,
    signature: Signature,
    digest: string,
    recalled: () => ReturnType<Recall>,
    claimedUrl?: string,
  ) {
    const verdict = await this.#registry.consult(signature.subscriber, async (all) => {
      const records = inRole(all, role)
      const named = records.filter(({ keyId }) => signature.keyId === undefined || keyId === signature.keyId)
      const keys = [...new Set(named.flatMap(({ publicKey }) => publicKey ?? []))]
      if (keys.length === 0) return 'the registry has no such valid key'
      const requests = signature.coversRequest ? ((await recalled())?.signatures ?? []) : [undefined]
      const checks = keys.flatMap((key) => requests.map((request) => verifies(signature, digest, key, request)))
      if (!(await Promise.all(checks)).includes(true))
        return `it does not match the body${signature.coversRequest ? ' and the signature of its request' : ''}`
      const isAtHome = claimedUrl === undefined || records.some(({ url }) => url === withoutSlash(claimedUrl))
      return isAtHome ? records : 'context.bpp_uri is not the address that the registry has for its signer'
    })
    return typeof verdict === 'string' ? verdict : undefined
  }

  #invalid(message: string) {
    return this.answer({ status: 400, code: '20006', message })
  }

  #unauthorized(role: Role, cause: string) {
    const message = `the ${role === 'BG' ? "gateway's " : ''}signature was refused: ${cause}`
    const response = this.answer({ status: 401, code: '20001', message })
    const demand = `Signature realm="${this.#settings.signer.subscriber}",headers="${SIGNED_HEADERS}"`
    response.headers.set(role === 'BG' ? 'proxy-authenticate' : 'www-authenticate', demand)
    return response
  }
}
