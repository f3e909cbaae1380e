import { Failure } from '../base/failure.ts'

/** Who a request acts for. It is made once, where the request comes in, and travels with every call to an object. */
export type Principal = { tenant: string } & (
  | { kind: 'key'; access: 'admin' | 'run' }
  // A webhook or a schedule.
  | { kind: 'trigger' }
  // Rondo itself, as when one object updates another.
  | { kind: 'system' }
)

/**
 * - `start`: read definitions and start runs.
 * - `operate`: read, change and delete runs, conversations and memories.
 * - `administer`: publish definitions, and read the callback secret and the health of models.
 * - `internal`: what only Rondo's own objects ask of each other.
 */
export type Permission = 'start' | 'operate' | 'administer' | 'internal'

export const systemOf = (tenant: string): Principal => ({ tenant, kind: 'system' })
export const triggerOf = (tenant: string): Principal => ({ tenant, kind: 'trigger' })

function may(principal: Principal, permission: Permission): boolean {
  switch (principal.kind) {
    case 'system':
      return true
    case 'trigger':
      return permission === 'start'
    case 'key':
      return permission === 'administer' ? principal.access === 'admin' : permission !== 'internal'
  }
}

/** Throws a `Failure` unless the principal has the permission. */
export function authorize(principal: Principal, permission: Permission): void {
  if (may(principal, permission)) return
  const needsAdmin = principal.kind === 'key' && permission === 'administer'
  throw new Failure(
    'forbidden',
    needsAdmin ? 'this needs a key with admin access, and this key has run access' : 'the caller may not do this',
  )
}

/** The permission that each method of an object's service needs. A new method does not compile until it is listed. */
export type Permissions<Service> = Record<keyof Service, Permission>
