import { Failure } from '../base/failure.ts'
import { quote } from '../base/issue.ts'

/** The span of a caller, from its `traceparent`. With `isLink`, a run refers to that span but has a trace of its own. */
export type TraceOrigin = { traceId: string; spanId: string; isSampled: boolean; isLink?: boolean }

/** Who a request acts for. It is made once, where the request comes in, and travels with every call to an object. */
export type Principal = { tenant: string; trace?: TraceOrigin } & (
  | { kind: 'key'; access: 'admin' | 'run'; keyHash?: string }
  // An end user, who may be hostile. `salt` is the user's own, and secret: ids that the user chooses are hashed with it.
  | {
      kind: 'token'
      user: string
      roles: string[]
      workflows: string[]
      groups: string[]
      admittedAt: number
      expiresAt: number
      salt: string
    }
  // A webhook or a schedule.
  | { kind: 'trigger' }
  // Rondo itself, as when one object updates another.
  | { kind: 'system' }
)

export type TokenPrincipal = Extract<Principal, { kind: 'token' }>

/** The `typ` in the header of a token. */
export const TOKEN_TYPE = 'rondo+jwt'

/**
 * - `start`: read definitions and start runs.
 * - `use`: chat, and read, answer and cancel runs. Whatever takes this must keep a token to what is its user's.
 * - `operate`: read, change and delete any run, conversation or memory.
 * - `administer`: publish definitions, and read the callback secret and the health of models.
 * - `internal`: what only Rondo's own objects ask of each other.
 */
export type Permission = 'start' | 'use' | 'operate' | 'administer' | 'internal'

export const systemOf = (tenant: string): Principal => ({ tenant, kind: 'system' })
export const triggerOf = (tenant: string): Principal => ({ tenant, kind: 'trigger' })

function may(principal: Principal, permission: Permission): boolean {
  switch (principal.kind) {
    case 'system':
      return true
    case 'trigger':
      return permission === 'start'
    case 'token':
      return permission === 'start' || permission === 'use'
    case 'key':
      return permission === 'administer' ? principal.access === 'admin' : permission !== 'internal'
  }
}

/** Throws a `Failure` unless the principal has the permission. */
export function authorize(principal: Principal, permission: Permission): void {
  if (may(principal, permission)) return
  if (principal.kind === 'token') throw new Failure('forbidden', 'this needs an API key, and not a token')
  const needsAdmin = principal.kind === 'key' && permission === 'administer'
  throw new Failure(
    'forbidden',
    needsAdmin ? 'this needs a key with admin access, and this key has run access' : 'the caller may not do this',
  )
}

export const tokenIn = (principal: Principal | undefined): TokenPrincipal | undefined =>
  principal?.kind === 'token' ? principal : undefined

/** What goes before an idempotency key when it is hashed. A token's keys are its user's own. */
export const keyScopeOf = (principal: Principal): string =>
  principal.kind === 'token' ? `user/${principal.salt}` : 'request'

export function checkOwnUser({ user }: TokenPrincipal, named: string | undefined): void {
  if (named !== undefined && named !== user)
    throw new Failure('forbidden', 'a token acts for its own user, and cannot choose `user_id`')
}

export const isListed = (principal: Principal, list: 'roles' | 'workflows', name: string): boolean =>
  principal.kind !== 'token' || principal[list].includes(name)

/** Throws a `Failure` if the caller is a token that does not list this role or workflow. */
export function checkListed(principal: Principal, list: 'roles' | 'workflows', name: string): void {
  if (!isListed(principal, list, name))
    throw new Failure('forbidden', `${quote(name)} is not among the token's ${list}`)
}

/** The permission that each method of an object's service needs. A new method does not compile until it is listed. */
export type Permissions<Service> = Record<keyof Service, Permission>
