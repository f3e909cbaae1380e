import { Failure } from '../base/failure.ts'
import { type Principal, tokenIn } from '../platform/principal.ts'
import { conversationNotFound } from './ids.ts'
import { GUESTS } from './storage/keys.ts'
import type { Owner, Summary } from './storage/meta.ts'
import type { Store } from './storage/store.ts'

// Whose a conversation is. Only its owner's tokens may see it, and only while nobody else has a run in it.

/** Who a call to a conversation comes from. `user` is who a key acts for, if it names anyone. */
export type Caller = { tenant: string; conversation: string; principal?: Principal; user?: string }

export const userOf = (store: Store, summary: Summary): string | null =>
  summary.userId ?? store.journal(summary).userId()

/** The user of each stored run. */
export const usersIn = (store: Store): Set<string | null> =>
  new Set(store.summaries({}).map((summary) => userOf(store, summary)))

export function ownerOf(store: Store): Owner {
  if (store.meta.owner) return store.meta.owner
  // Format 1 kept no owner, so it is found from the runs that are left.
  const [user = null, ...others] = usersIn(store)
  const owner = { user, ...(others.length > 0 && { isShared: true }) }
  store.setMeta({ owner })
  store.flush()
  return owner
}

/** The user that a conversation belongs to, unless it has none or several. */
export function soleUserOf(store: Store): string | null {
  const { user, isShared } = ownerOf(store)
  return isShared ? null : user
}

/** Whether the caller must be answered as if the conversation did not exist. */
export const isHiddenFrom = (store: Store, principal: Principal | undefined): boolean =>
  principal?.kind === 'token' && store.exists && soleUserOf(store) !== principal.user

const ownedByAnother = () =>
  new Failure(
    'conversation_owned',
    "a user's token made this conversation, so everything in it needs that user's user_id. Send that, or use another conversation_id",
  )

/**
 * Throws a `Failure` if a key's intent is about to reach the transactions of a user that it is not for, who may have chosen
 * this conversation's id because the server was going to use it. An intent that names its transaction needs no user.
 */
export function checkMayJoin(store: Store, { principal, user }: Caller, transaction: string | undefined): void {
  const owner = store.exists && principal?.kind !== 'token' ? store.meta.owner : undefined
  if (owner?.byToken && user !== owner.user && (user !== undefined || transaction === undefined)) throw ownedByAnother()
}

/**
 * Call this before storing anything for a caller. It creates the conversation as theirs, or notes that it is now shared,
 * or throws a `Failure`. `runUser` is the user of the run that is being started, with null for none.
 */
export function admitWrite(store: Store, caller: Caller, runUser?: string | null): void {
  const { tenant, conversation, principal } = caller
  if (isHiddenFrom(store, principal)) throw conversationNotFound()
  const token = tokenIn(principal)
  const user = token ? token.user : runUser === undefined ? caller.user : runUser
  if (!store.exists) {
    // Dated from when the token was checked, so that an erasure which has revoked it since takes this conversation too.
    store.create(tenant, conversation, { user: user ?? null, ...(token && { byToken: true }) }, token?.admittedAt)
    return
  }
  const owner = ownerOf(store)
  if (user === undefined || user === owner.user) return
  if (owner.byToken) throw ownedByAnother()
  if (!owner.isShared) store.setMeta({ owner: { ...owner, isShared: true } })
  // The tenant hears of a user from their run. One without a run is noted until it has heard.
  if (user !== null && runUser === undefined) store.kv.put(GUESTS + user, Date.now())
}
