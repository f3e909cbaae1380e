import { Failure } from '../base/failure.ts'
import { own } from '../base/json.ts'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import type { Address, Env, Envelope, Host, Streamed } from './env.ts'
import { isLarge, receiveLarge, sendLarge } from './large-json.ts'
import { authorize, type Permission, type Principal } from './principal.ts'

// Native RPC drops an error's class and limits a message to 32 MiB. `serve` in the object and `remote` in the caller
// carry a `Failure` across, and send a large answer as a stream.

export type Remote<T> = {
  [K in keyof T]: T[K] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never
}

/** The methods that can be called twice without acting twice: always, or with certain arguments. */
export type Repeatable<T> = {
  [K in keyof T]?: T[K] extends (...args: infer Args) => unknown ? true | ((...args: Args) => boolean) : never
}

const RETRIES = 3
const FIRST_BACKOFF_MS = 100

const isStreamed = (result: unknown): result is Streamed =>
  (result as Partial<Streamed> | undefined)?.stream instanceof ReadableStream

/** Calls one method of `service`, whose result must be JSON, or a small object with a `stream`. */
export async function serve(service: () => object, method: string, args: unknown[]): Promise<Envelope> {
  try {
    const target = service()
    const result: unknown = await Reflect.apply(Reflect.get(target, method), target, args)
    if (isStreamed(result)) return { streamed: result }
    return { text: isLarge(result) ? sendLarge(result) : stringifyJson(result ?? null) }
  } catch (thrown) {
    if (thrown instanceof Failure) return { error: thrown.error }
    throw thrown
  }
}

/** Like `serve`, but only if the call's principal has the permission that the method needs. */
export function serveGuarded(
  { principal }: Address,
  permissions: Record<string, Permission>,
  service: () => object,
  method: string,
  args: unknown[],
): Promise<Envelope> {
  const guarded = () => {
    if (principal) authorize(principal, own(permissions, method) ?? 'internal')
    return service()
  }
  return serve(guarded, method, args)
}

/**
 * Repeats a call to an object, with backoff, while Cloudflare marks its error as `retryable`. The object may already
 * have acted, so the call must be safe to repeat, and must make a new stub. An overloaded object is left alone.
 */
export async function withRetries<T>(call: () => Promise<T>): Promise<T> {
  for (let retry = 0; ; retry++) {
    try {
      return await call()
    } catch (thrown) {
      const { retryable, overloaded } = Object(thrown) as { retryable?: boolean; overloaded?: boolean }
      if (!retryable || overloaded || retry === RETRIES) throw thrown
    }
    await scheduler.wait(FIRST_BACKOFF_MS * 2 ** retry * (0.5 + Math.random() / 2))
  }
}

/** `connect` is called for each call, since a stub stays broken once its object has been reset. */
function remote<T extends object>(
  connect: () => Host,
  address: Address,
  repeatable: Repeatable<T>,
  part = '',
): Remote<T> {
  const call = async (method: string, args: unknown[]) => {
    const envelope = await connect().invoke(address, part + method, args)
    if ('error' in envelope) throw new Failure(envelope.error.code, envelope.error.message, envelope.error)
    if ('streamed' in envelope) return envelope.streamed
    return typeof envelope.text === 'string' ? parseJson(envelope.text) : receiveLarge(envelope.text)
  }
  const callOrRepeat = (method: string, args: unknown[]) => {
    const rule = own(repeatable as Record<string, true | ((...args: unknown[]) => boolean)>, method)
    return rule === true || rule?.(...args) ? withRetries(() => call(method, args)) : call(method, args)
  }
  return new Proxy({} as Remote<T>, {
    get: (_, method) =>
      typeof method === 'string' && method !== 'then' ? (...args: unknown[]) => callOrRepeat(method, args) : undefined,
  })
}

export function conversationPart<T extends object>(
  env: Env,
  principal: Principal,
  conversation: string,
  repeatable: Repeatable<T> = {},
  user?: string,
): Remote<T> {
  const { tenant } = principal
  return remote<T>(
    () => env.CONVERSATIONS.getByName(`${tenant}/${conversation}`),
    { tenant, conversation, principal, user },
    repeatable,
  )
}

export function userPart<T extends object>(
  env: Env,
  principal: Principal,
  user: string,
  repeatable: Repeatable<T> = {},
): Remote<T> {
  const { tenant } = principal
  return remote<T>(() => env.USER_MEMORIES.getByName(`${tenant}/${user}`), { tenant, principal }, repeatable)
}

export const ACCOUNT_PART = 'account.'

/** A user's account. No tenant's name has a colon, so this is never the object of someone's memories. */
export function accountPart<T extends object>(
  env: Env,
  principal: Principal,
  user: string,
  repeatable: Repeatable<T>,
): Remote<T> {
  const { tenant } = principal
  return remote<T>(
    () => env.USER_MEMORIES.getByName(`${tenant}:account/${user}`),
    { tenant, principal },
    repeatable,
    ACCOUNT_PART,
  )
}

/** A part of a tenant's object, such as its `registry`. */
export function tenantPart<T extends object>(
  env: Env,
  principal: Principal,
  part: string,
  repeatable: Repeatable<T> = {},
): Remote<T> {
  const { tenant } = principal
  return remote<T>(() => env.TENANTS.getByName(tenant), { tenant, principal }, repeatable, `${part}.`)
}

export const RATE_LIMIT_PART = 'rate.'

/** The queue of one `rate_limit`. No tenant's name has a colon, so this is never a tenant's own object. */
export const rateLimitPart = <T extends object>(env: Env, tenant: string, name: string): Remote<T> =>
  remote<T>(() => env.TENANTS.getByName(`${tenant}:rate/${name}`), { tenant }, {}, RATE_LIMIT_PART)

/** The object called `name` behind an extension's binding. Its class answers `invoke` with `serve`. */
export function objectAt<T extends object>(
  env: Env,
  binding: string,
  name: string,
  repeatable: Repeatable<T> = {},
): Remote<T> {
  const namespace = env[binding] as Env['CONVERSATIONS'] | undefined
  if (typeof namespace?.getByName !== 'function')
    throw new Failure('invalid_settings', `the Durable Object binding ${binding} is missing. Add it to wrangler.toml`)
  return remote<T>(() => namespace.getByName(name), { tenant: '' }, repeatable)
}
