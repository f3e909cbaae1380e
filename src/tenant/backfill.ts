import { Failure } from '../base/failure.ts'
import type { ConversationUpdate } from '../conversation/listing.ts'
import type { ConversationService } from '../conversation/service.ts'
import type { Destination } from '../platform/outbox.ts'
import type { Remote } from '../platform/rpc.ts'
import type { RunList } from './run-list.ts'

// Conversations in format 1 told the tenant nothing of their users, errors, spend or requests. When a tenant of that time is
// first opened, it goes through its list of runs and asks each conversation.

const KEY = 'backfill'
// Each alarm is a new invocation, which may make 50 subrequests on Cloudflare's free plan.
const CONVERSATIONS_PER_ALARM = 20
const PATIENCE_MS = 15_000
const POLL_MS = 50

/** `done`, or the id of the last conversation that has reported. */
type Progress = { done: true } | { after: string }

export class Backfill {
  readonly #kv: SyncKvStorage
  readonly #runs: RunList

  constructor({ kv }: DurableObjectStorage, runs: RunList) {
    this.#kv = kv
    this.#runs = runs
    if (kv.get(KEY) === undefined && runs.conversationsAfter('', 1).length === 0) kv.put<Progress>(KEY, { done: true })
  }

  get isDone(): boolean {
    return 'done' in (this.#kv.get<Progress>(KEY) ?? {})
  }

  /** Waits until it is done, but no longer than this. */
  async wait(patienceMs: number): Promise<void> {
    const deadline = Date.now() + patienceMs
    while (!this.isDone && Date.now() < deadline) await scheduler.wait(POLL_MS)
  }

  /** For an answer that would be partial without the older runs. Throws a `Failure` if they take too long. */
  async require(): Promise<void> {
    await this.wait(PATIENCE_MS)
    if (!this.isDone)
      throw new Failure('unavailable', 'the runs of an earlier release are still being indexed. Try again soon')
  }

  /** Its one message stays in the outbox until every conversation has reported. */
  destination(
    at: (id: string) => Remote<ConversationService>,
    record: (update: ConversationUpdate) => void,
  ): Destination<'all'> {
    return {
      maxDelayMs: 60_000,
      describe: () => ({ what: 'the listing of older conversations' }),
      send: async () => {
        const progress = this.#kv.get<Progress>(KEY) ?? { after: '' }
        if ('done' in progress) return 1
        const ids = this.#runs.conversationsAfter(progress.after, CONVERSATIONS_PER_ALARM)
        const reports = await Promise.all(ids.map((id) => at(id).report()))
        for (const { conversation } of reports) if (conversation) record(conversation)
        if (!reports.every(({ isDone }) => isDone)) return 0
        const after = ids.at(-1)
        this.#kv.put<Progress>(KEY, after === undefined ? { done: true } : { after })
        return 0
      },
    }
  }
}
