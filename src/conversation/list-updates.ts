import { messageOf } from '../base/failure.ts'
import { textOf } from '../engine/parts.ts'
import type { Destination } from '../platform/outbox.ts'
import type { Remote } from '../platform/rpc.ts'
import { type Firing, firingsOf, type Occurrence } from './event-triggers.ts'
import {
  type ConversationUpdate,
  type ListUpdate,
  listedFactsOf,
  listUpdateOf,
  NO_USER,
  type RunListWriter,
} from './listing.ts'
import { ownerOf, soleUserOf, userOf } from './ownership.ts'
import type { Runs } from './runs.ts'
import { recordTogether } from './shared-listing.ts'
import { GUESTS } from './storage/keys.ts'
import type { Summary } from './storage/meta.ts'
import type { Store } from './storage/store.ts'

/** Runs that `RETENTION` has removed here, which the tenant's list must now forget. */
export type Removal = { runs: ListUpdate[] }

/**
 * A run of format 1 that is listed again with what its summary lacked, or with `NO_RUN` a conversation whose sentences
 * have expired. This is no activity in the conversation.
 */
type Relisting = { relisted: number }

/** A number is that of a run whose status has changed. The messages share one queue, so they arrive in order. */
export type ListMessage = number | Relisting | Occurrence | Removal

export const isRemoval = (message: ListMessage): message is Removal => typeof message !== 'number' && 'runs' in message

const isOccurrence = (message: ListMessage): message is Occurrence => typeof message !== 'number' && 'events' in message

function runOf(message: ListMessage): number | [] {
  if (typeof message === 'number') return message
  return isOccurrence(message) ? message.run : isRemoval(message) ? [] : message.relisted
}

/** The numbers of the runs that these messages are about, apart from those that have been removed. */
export const runsIn = (messages: readonly ListMessage[]): number[] => [...new Set(messages.flatMap(runOf))]

/** No run has this number. It stands for a change to the conversation itself. */
export const NO_RUN = 0

/** Changes that follow each other more closely than this reach the tenant together. */
export const LIST_INTERVAL_MS = 200
// Long enough that a short run is listed once, when it has ended.
const RUNNING_UNLISTED_MS = 1_000

/**
 * How long the tenant may go without hearing of a run's new status. It must hear soon of a user's run: that counts toward
 * their limit, and their erasure waits only so long for it (`tenant/user-erasure.ts`).
 */
export const listingDelayOf = ({ status, userId, fromToken }: Summary): number =>
  status === 'running' && userId === undefined && !fromToken ? RUNNING_UNLISTED_MS : LIST_INTERVAL_MS

const BATCH = 200
const TITLE_LENGTH = 100

function titleOf({ chat }: Store): string | null {
  const first = chat
    ?.after(0)
    .take(2)
    .find(({ message }) => message.role === 'user')
  return first ? textOf(first.message).slice(0, TITLE_LENGTH).toWellFormed().replace(/\s+/g, ' ').trim() : null
}

/** Undefined for a conversation that never had a user or messages, as most have not, so that it costs the tenant no row. */
export function conversationUpdateOf(store: Store, runs: Summary[], updatedAt: number): ConversationUpdate | undefined {
  const { user: first, since: causedAt, isShared } = ownerOf(store)
  const { id, createdAt, fileBytes = 0 } = store.meta
  const since = new Map(first === null ? [] : [[first, causedAt ?? createdAt]])
  for (const summary of isShared ? runs : []) {
    const user = userOf(store, summary)
    if (user !== null && !since.has(user)) since.set(user, summary.createdAt)
  }
  for (const [key, at] of isShared ? store.kv.list<number>({ prefix: GUESTS }) : [])
    if (!since.has(key.slice(GUESTS.length))) since.set(key.slice(GUESTS.length), at)
  const isUserlessChat = first === null && !isShared && store.chat !== undefined
  if (isUserlessChat) since.set(NO_USER, createdAt)
  if (since.size === 0 && !store.meta.hadChat) return undefined
  const users = Array.from(since, ([user, since]) => ({ user, since }))
  return {
    id,
    users,
    owner: isUserlessChat ? NO_USER : soleUserOf(store),
    title: titleOf(store),
    updatedAt,
    unfinished: store.open.size,
    fileBytes,
  }
}

/** A run whose journal cannot be read is listed as it was, so that it holds up no other. */
function completeSummary(store: Store, runs: Runs, number: number) {
  if (!store.summary(number)) return
  const run = runs.get(number)
  try {
    run.summary = { ...run.summary, ...listedFactsOf(run.machine.header), revision: run.summary.revision + 1 }
    store.save(run.summary, false)
    store.flush()
  } catch (thrown) {
    console.error({ message: 'a run could not be read for the list', run: run.summary.id, error: messageOf(thrown) })
  }
}

/** Keeps the tenant's list of runs in step with this conversation, and hands `onFirings` the triggers to fire. */
export function listDestination(
  store: Store,
  runs: Runs,
  list: () => Remote<RunListWriter>,
  onFirings: (run: number, firings: Firing[]) => void,
): Destination<ListMessage> {
  let hasFailed = false
  /** A user's limits and erasure rest on their updates, so those never wait for another object. Nor does a second attempt. */
  async function record(updates: ListUpdate[], conversation: ConversationUpdate | undefined) {
    const goesAlone = hasFailed || conversation !== undefined || updates.some(({ listing }) => listing.user_id !== null)
    hasFailed = true
    const triggers = await (goesAlone
      ? list().record(updates, conversation)
      : store.sync().then(() => recordTogether(store.meta.tenant, list(), updates)))
    hasFailed = false
    return triggers
  }
  return {
    batchMs: LIST_INTERVAL_MS,
    maxDelayMs: 5_000,
    describe: () => ({ what: "an update of the tenant's list of runs" }),

    async send(messages) {
      const [first] = messages
      if (isRemoval(first)) {
        await list().forget(first.runs)
        return 1
      }
      const end = messages.findIndex(isRemoval)
      const batch = messages.slice(0, Math.min(BATCH, end < 0 ? BATCH : end))
      for (const message of batch)
        if (typeof message !== 'number' && 'relisted' in message) completeSummary(store, runs, message.relisted)
      const summaries = runsIn(batch).flatMap((number) => store.summary(number) ?? [])
      const isActive = batch.some((message) => typeof message === 'number')
      const isChanged = isActive || runsIn(batch).includes(NO_RUN)
      // The list keeps the later of two times.
      const update = isChanged ? conversationUpdateOf(store, summaries, isActive ? Date.now() : 0) : undefined
      const updates = summaries.map((summary) => listUpdateOf(store.meta.id, summary))
      const triggers = await record(updates, update)
      for (const { user } of update?.owner === null ? update.users : []) store.kv.delete(GUESTS + user)
      for (const [run, occurrences] of Map.groupBy(batch.filter(isOccurrence), ({ run }) => run))
        onFirings(
          run,
          occurrences.flatMap((occurrence) => firingsOf(occurrence, triggers)),
        )
      return batch.length
    },
  }
}
