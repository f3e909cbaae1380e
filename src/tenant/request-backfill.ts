import type { ConversationService } from '../conversation/service.ts'
import type { Env } from '../platform/env.ts'
import { systemOf } from '../platform/principal.ts'
import { conversationPart } from '../platform/rpc.ts'
import type { RunList } from './run-list.ts'

const KEY = 'request-backfill'
const STATUSES = ['running', 'waiting', 'compensating'] as const
// Each alarm is a new invocation, which may make 50 subrequests on Cloudflare's free plan.
const RUNS_PER_ALARM = 40

/** How far it has got: an index in `STATUSES`, and a cursor of the list of runs. */
type Progress = { status: number; cursor?: string }

/**
 * Conversations in format 1 did not report their requests. The first time that a tenant's requests are listed, this asks
 * each unfinished run's conversation to do so.
 */
export class RequestBackfill {
  readonly #storage: DurableObjectStorage
  readonly #runs: RunList

  constructor(storage: DurableObjectStorage, runs: RunList) {
    this.#storage = storage
    this.#runs = runs
    const isNewTenant = storage.kv.get(KEY) === undefined && runs.list({ limit: 1 }).items.length === 0
    if (isNewTenant) storage.kv.put<Progress>(KEY, { status: STATUSES.length })
  }

  /** Starts it or keeps it going, unless it is done. */
  wake(): void {
    const progress = this.#storage.kv.get<Progress>(KEY)
    if (!progress) this.#storage.kv.put<Progress>(KEY, { status: 0 })
    if ((progress?.status ?? 0) < STATUSES.length) this.#storage.setAlarm(Date.now() + 1)
  }

  async onAlarm(env: Env, tenant: string): Promise<void> {
    const progress = this.#storage.kv.get<Progress>(KEY)
    const status = progress && STATUSES[progress.status]
    if (!status) return
    const { items, next_cursor } = this.#runs.list({ status, cursor: progress.cursor, limit: RUNS_PER_ALARM })
    const conversations = new Set(items.map(({ conversation_id }) => conversation_id))
    await Promise.all(
      [...conversations].map((id) => conversationPart<ConversationService>(env, systemOf(tenant), id).reportRequests()),
    )
    this.#storage.kv.put<Progress>(
      KEY,
      next_cursor ? { ...progress, cursor: next_cursor } : { status: progress.status + 1 },
    )
    this.wake()
  }
}
