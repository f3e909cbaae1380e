import { createHmac, randomBytes } from 'node:crypto'
import { isoTime, parseDurationMs } from '../base/duration.ts'
import { Failure } from '../base/failure.ts'
import { LIMITS } from '../base/limits.ts'
import type { Env } from '../platform/env.ts'
import { type Principal, TOKEN_TYPE, type TokenPrincipal } from '../platform/principal.ts'
import { accountPart, type Remote } from '../platform/rpc.ts'
import { settingsOf } from '../platform/settings.ts'
import type { Grant } from './grant.ts'

/** `signing` is replaced to revoke the user's tokens. `salt` stays, since the user's ids are made from it. */
type Secrets = { signing: string; salt: string }
/** How many calls were made in the current window, by the window's length. */
type Windows = Record<number, { endsAt: number; calls: number }>
type Claims = Pick<Grant, 'roles' | 'workflows' | 'groups' | 'rate_limit'> & {
  tenant: string
  sub: string
  exp: number
}

/** An open stream renews its lease this often. One whose Worker died stops counting soon after. */
export const RENEW_STREAM_MS = 30_000
const LEASE_MS = RENEW_STREAM_MS * 2.5

const random = () => randomBytes(32).toString('base64url')
export const badToken = (): Failure => new Failure('unauthorized', 'the token is not valid, or has been revoked')

/**
 * One user's tokens and allowances. Each user has signing keys of their own, so no setting is needed, one user's tokens
 * can be revoked, and no object sees every request. Nothing is stored until a token is made.
 */
export class Account {
  readonly #storage: DurableObjectStorage
  readonly #env: Env
  readonly #caller: Principal
  readonly #onCreate: () => void

  constructor(storage: DurableObjectStorage, env: Env, caller: Principal, onCreate: () => void) {
    this.#storage = storage
    this.#env = env
    this.#caller = caller
    this.#onCreate = onCreate
  }

  async mint({ user_id, expires_in, ...granted }: Grant): Promise<{ token: string; expires_at: string }> {
    const { SignJWT } = await import('./jwt.ts')
    const { kv } = this.#storage
    if (!kv.get('secrets')) {
      this.#onCreate()
      kv.put<Secrets>('secrets', { signing: random(), salt: random() })
    }
    const { id: kid, key } = this.#signingKey(this.#caller.kind === 'key' ? (this.#caller.keyHash ?? '') : '')
    const exp = Math.floor((Date.now() + (parseDurationMs(expires_in) ?? 0)) / 1_000)
    const claims: Claims = { ...granted, tenant: this.#caller.tenant, sub: user_id, exp }
    const token = await new SignJWT(claims).setProtectedHeader({ alg: 'HS256', typ: TOKEN_TYPE, kid }).sign(key)
    return { token, expires_at: isoTime(exp * 1_000) }
  }

  /** Who a token stands for. Throws a `Failure` if it is not good, or if this call counts and is one too many. */
  async admit(token: string, counts: boolean): Promise<TokenPrincipal> {
    const { jwtVerify, JWTExpired } = await import('./jwt.ts')
    const keyFor = ({ kid }: { kid?: string }) => {
      const found = this.#signingKeys().find(({ id }) => id === kid)
      if (!found) throw badToken()
      return found.key
    }
    const { payload } = await jwtVerify<Claims>(token, keyFor, { algorithms: ['HS256'], typ: TOKEN_TYPE }).catch(
      (thrown) => {
        throw thrown instanceof JWTExpired ? new Failure('unauthorized', 'the token has expired') : badToken()
      },
    )
    const { tenant, sub: user, roles, workflows, groups, exp, rate_limit } = payload
    const secrets = this.#storage.kv.get<Secrets>('secrets')
    if (!secrets) throw badToken()
    if (counts) this.#count(rate_limit)
    return {
      kind: 'token',
      tenant,
      user,
      roles,
      workflows,
      groups,
      admittedAt: Date.now(),
      expiresAt: exp * 1_000,
      salt: secrets.salt,
    }
  }

  /** Takes or renews the lease of an open stream. Throws a `Failure` if the user has too many. */
  holdStream(id: string): void {
    const others = Object.entries(this.#leases()).filter(([other, until]) => other !== id && until > Date.now())
    if (others.length >= LIMITS.userStreams) {
      const details = { limit: 'user_streams', max: LIMITS.userStreams, retry_after: 15 }
      throw new Failure('limit_exceeded', `this user already has the limit of ${LIMITS.userStreams} open streams`, {
        details,
      })
    }
    if (this.#storage.kv.get('secrets'))
      this.#storage.kv.put('streams', Object.fromEntries([...others, [id, Date.now() + LEASE_MS]]))
  }

  releaseStream(id: string): void {
    const { [id]: lease, ...others } = this.#leases()
    if (lease) this.#storage.kv.put('streams', others)
  }

  /** Counts an upload's bytes until it is released, or must have ended. Returns the bytes of all that are counted. */
  reserveUpload(id: string, bytes: number): number {
    const others = Object.entries(this.#uploads()).filter(([, { until }]) => until > Date.now())
    const uploads = { ...Object.fromEntries(others), [id]: { bytes, until: Date.now() + LIMITS.uploadMs + LEASE_MS } }
    if (this.#storage.kv.get('secrets')) this.#storage.kv.put('uploads', uploads)
    return Object.values(uploads).reduce((sum, upload) => sum + upload.bytes, 0)
  }

  releaseUpload(id: string): void {
    const { [id]: upload, ...others } = this.#uploads()
    if (upload) this.#storage.kv.put('uploads', others)
  }

  revoke(): void {
    const secrets = this.#storage.kv.get<Secrets>('secrets')
    if (secrets) this.#storage.kv.put<Secrets>('secrets', { ...secrets, signing: random() })
  }

  erase(): Promise<void> {
    return this.#storage.deleteAll()
  }

  #uploads() {
    return this.#storage.kv.get<Record<string, { bytes: number; until: number }>>('uploads') ?? {}
  }

  #leases() {
    return this.#storage.kv.get<Record<string, number>>('streams') ?? {}
  }

  /** A token's key also depends on the API key that asked for it, so removing that revokes the token. */
  #signingKey(keyHash: string) {
    const { signing } = this.#storage.kv.get<Secrets>('secrets') as Secrets
    const derive = (purpose: string) => createHmac('sha256', signing).update(`${purpose}/${keyHash}`).digest()
    return { id: derive('id').toString('base64url').slice(0, 12), key: derive('key') }
  }

  #signingKeys() {
    if (!this.#storage.kv.get('secrets')) return []
    const { apiKeys, dev } = settingsOf(this.#env)
    const hashes = apiKeys
      ? [...apiKeys].flatMap(([hash, { tenant }]) => (tenant === this.#caller.tenant ? hash : []))
      : dev
        ? ['']
        : []
    return hashes.map((hash) => this.#signingKey(hash))
  }

  #count({ calls, per }: Grant['rate_limit']) {
    const [now, perMs] = [Date.now(), parseDurationMs(per) ?? 0]
    const stored = Object.entries(this.#storage.kv.get<Windows>('windows') ?? {})
    const windows: Windows = Object.fromEntries(stored.filter(([, { endsAt }]) => endsAt > now))
    const window = windows[perMs] ?? { endsAt: now + perMs, calls: 0 }
    if (window.calls >= calls) {
      const details = { limit: 'rate_limit', max: calls, retry_after: Math.ceil((window.endsAt - now) / 1_000) }
      throw new Failure('rate_limited', `this user has made the limit of ${calls} calls in ${per}`, { details })
    }
    this.#storage.kv.put<Windows>('windows', { ...windows, [perMs]: { ...window, calls: window.calls + 1 } })
  }
}

export const accountOf = (env: Env, principal: Principal, user: string): Remote<Account> =>
  accountPart<Account>(env, principal, user, {
    admit: true,
    holdStream: true,
    releaseStream: true,
    reserveUpload: true,
    releaseUpload: true,
    revoke: true,
    erase: true,
    mint: true,
  })
