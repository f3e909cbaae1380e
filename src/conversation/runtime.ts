import { hasEnded } from '../engine/records.ts'
import { Alarm } from '../platform/alarm.ts'
import type { Env } from '../platform/env.ts'
import { Outbox } from '../platform/outbox.ts'
import { systemOf } from '../platform/principal.ts'
import { conversationPart, type Remote, rateLimitPart, tenantPart } from '../platform/rpc.ts'
import { settingsOf } from '../platform/settings.ts'
import { turnDestination } from './call-turns.ts'
import { callbackSecretOf } from './callback-secret.ts'
import { callbackDestination, callbackEvents } from './callbacks.ts'
import { occurrenceOf, triggerDestination } from './event-triggers.ts'
import { fileStoreOf } from './files.ts'
import type { ConversationHooks } from './hooks.ts'
import { LIST_INTERVAL_MS, listDestination, listingDelayOf, NO_RUN } from './list-updates.ts'
import type { RunListWriter } from './listing.ts'
import { ownerOf } from './ownership.ts'
import { Queue } from './queue.ts'
import { parentDestination, remoteDestination, remoteMessageOf } from './remote-sending.ts'
import { changesQuestions, REQUESTS_QUEUE, type RequestListWriter, requestsDestination } from './request-updates.ts'
import { type ConversationOutbox, Retention } from './retention.ts'
import { Runner } from './runner.ts'
import { LIST_QUEUE, transactionKey } from './storage/keys.ts'
import type { Summary } from './storage/meta.ts'
import { Store } from './storage/store.ts'
import { keptMsOf, queueSpans, traceDestination } from './traces.ts'
import { type EraseTransaction, eraseAllTransactions, erasureDestination } from './transaction-erasure.ts'

type Pointers = { unpoint(transaction: string, conversation: string, writtenBy?: number): void }

// How soon work that a crash or a deploy cut off is picked up.
const WATCHDOG_MS = 3_000
const DELIVERY_GRACE_MS = 500
const LISTING_GRACE_MS = 20_000

async function becomesTrue(check: () => boolean, withinMs: number): Promise<boolean> {
  const deadline = Date.now() + withinMs
  while (!check() && Date.now() < deadline) await scheduler.wait(20)
  return check()
}

/** A conversation's parts, and the one alarm that they share. */
export class Runtime {
  readonly ctx: DurableObjectState
  readonly store: Store
  readonly runner: Runner
  readonly queue: Queue
  /**
   * The names of signals that extensions have reserved, such as `on_order`. If a workflow has `early_intents: refuse`,
   * API callers cannot send these to its runs; only `signalRun` can. Other workflows accept them from anyone.
   */
  readonly reservedSignals: string[]
  readonly #outbox: ConversationOutbox
  readonly #retention: Retention
  readonly #list: () => Remote<RunListWriter>
  readonly #requests: () => Remote<RequestListWriter>
  readonly #eraseTransaction: EraseTransaction
  readonly #onErased: () => void
  readonly #alarm: Alarm
  /** When this instance last began to send the tenant's list an update. */
  #listedAt = 0
  #isErased = false

  constructor(ctx: DurableObjectState, env: Env, hooks: ConversationHooks, onErased: () => void) {
    const settings = settingsOf(env)
    const store = new Store(ctx.storage)
    this.ctx = ctx
    this.store = store
    this.reservedSignals = hooks.reservedSignals
    this.#onErased = onErased
    this.#alarm = new Alarm(ctx)
    const files = fileStoreOf(this, env)
    this.runner = new Runner(ctx, store, {
      dependencies: () => ({
        env,
        tenant: store.meta.tenant,
        handlers: hooks.handlers,
        mcpClient: hooks.mcpClient,
        memories: store.memories,
        files,
        waitUntil: (work) => ctx.waitUntil(work),
      }),
      settings,
      onCommit: (run, changes, isNewStatus) => {
        const { id, number } = run.summary
        if (isNewStatus) this.#outbox.add('list', LIST_QUEUE, number, listingDelayOf(run.summary))
        const occurrence = occurrenceOf(run, changes)
        if (occurrence) this.#outbox.add('list', LIST_QUEUE, occurrence)
        if (changesQuestions(changes)) this.#outbox.add('requests', REQUESTS_QUEUE, id)
        for (const seq of callbackEvents(run, changes)) this.#outbox.add('callback', String(number), seq)
        if (isNewStatus) this.reportToParent(run.summary)
        for (const command of changes.commands) {
          if (command.type === 'ask_turn') this.#outbox.add('turn', String(number), command.call)
          if (command.type === 'send_remote' || command.type === 'cancel_child')
            this.#outbox.add('remote', ...remoteMessageOf(run, command))
        }
      },
      onSpans: (run) => queueSpans(this.#outbox, run.summary.number),
      onProgress: () => this.settle(),
    })
    this.queue = new Queue(store, this.runner)
    this.#list = () => tenantPart<RunListWriter>(env, systemOf(store.meta.tenant), 'runs')
    this.#requests = () => tenantPart<RequestListWriter>(env, systemOf(store.meta.tenant), 'requests')
    this.#eraseTransaction = (transaction, { run, removedAt }) => {
      const { tenant, id } = store.meta
      const pointers = conversationPart<Pointers>(env, systemOf(tenant), transaction)
      return Promise.all([
        transaction !== id && pointers.unpoint(transaction, id, removedAt),
        hooks.eraseTransaction({ env, tenant, transaction, run }),
      ])
    }
    const conversations = () => hooks.conversationsOf(env, systemOf(store.meta.tenant))
    this.#outbox = new Outbox(store.outboxStorage, {
      remote: remoteDestination(store, this.runner, conversations),
      parent: parentDestination(store, this.runner, conversations),
      turn: turnDestination(store, this.runner.runs, (name) => rateLimitPart(env, store.meta.tenant, name)),
      list: listDestination(store, this.runner.runs, this.#list, (run, firings) =>
        this.#outbox.addAll('trigger', String(run), firings),
      ),
      trigger: triggerDestination(store, this.runner.runs, settings, (firing) =>
        hooks.fireTrigger(env, store.meta.tenant, firing),
      ),
      requests: requestsDestination(store, this.runner.runs, this.#requests),
      traces: traceDestination(store, env, { outbox: () => this.#outbox, isErased: () => this.#isErased }),
      transaction: erasureDestination(store, this.#eraseTransaction),
      callback: callbackDestination(store, this.runner.runs, {
        allowedHosts: settings.allowedHosts,
        secret: () => callbackSecretOf(env, systemOf(store.meta.tenant)),
        isErased: () => this.#isErased,
      }),
    })
    this.#retention = new Retention(store, this.runner.runs, this.#outbox, keptMsOf(settings))
    this.runner.recover()
    this.settle()
  }

  /**
   * Starts queued runs, writes `meta` and sets the alarm. Call it after every change, before the next `await`, so that
   * the alarm commits together with the change.
   */
  settle(): void {
    if (!this.store.exists || this.#isErased) return
    this.queue.advance()
    this.store.flush()
    // A conversation that has come to rest tells the list at once, which spares it the request of an alarm.
    if (!this.#isWorking && Date.now() >= this.#listedAt + LIST_INTERVAL_MS) this.#deliver('list')
    this.#alarm.ringBy(this.#dueAt)
  }

  get #isWorking() {
    return this.runner.runs.working().length > 0 || this.store.files.isReceiving
  }

  /** When the alarm is next needed. */
  get #dueAt() {
    const watchdog = this.#isWorking ? Date.now() + WATCHDOG_MS : Number.POSITIVE_INFINITY
    return Math.min(watchdog, this.runner.dueAt, this.queue.dueAt, this.#outbox.dueAt, this.#retention.dueAt)
  }

  /** Starts the outbox's deliveries, and resolves when they have ended. */
  #deliver(only?: 'list'): Promise<unknown> {
    if (this.#outbox.has('list')) this.#listedAt = Date.now()
    const deliveries = this.#outbox.send(only).map(async (delivery) => {
      await delivery
      await this.settleOrErase()
      // The alarm may have been set only in case a crash cut this delivery off.
      if (!this.#isErased && !this.#isWorking && this.#outbox.isEmpty) this.#alarm.putOff(this.#dueAt)
    })
    for (const delivery of deliveries) this.ctx.waitUntil(delivery)
    return Promise.all(deliveries)
  }

  /** Has the tenant's lists hear of a run and its open requests, though nothing has changed. */
  relist({ id, number, questions = [] }: Summary): void {
    this.#outbox.add('list', LIST_QUEUE, { relisted: number })
    if (questions.length > 0) this.#outbox.add('requests', REQUESTS_QUEUE, id)
  }

  reportToParent({ number, status, parent }: Summary): void {
    if (parent?.awaiting && hasEnded(status)) this.#outbox.add('parent', String(number), number)
  }

  /** Call this in place of `settle` after a change that is no run's, so that the user's list of conversations has it. */
  touch(): void {
    const { user, isShared } = ownerOf(this.store)
    if (user !== null || isShared || this.store.chat) this.#outbox.add('list', LIST_QUEUE, NO_RUN)
    this.settle()
  }

  /** Whether the tenant's lists have been told of every change. */
  get isListed(): boolean {
    return this.#isErased || this.#outbox.pending('list', LIST_QUEUE).length === 0
  }

  /** Waits until `isListed`. False if that takes too long. */
  awaitListing(): Promise<boolean> {
    return becomesTrue(() => this.isListed, LISTING_GRACE_MS)
  }

  /** Whether runs can be removed without the tenant missing what they spent, or another run waiting for ever. */
  get owesNothing(): boolean {
    return this.isListed && !this.#outbox.has('parent') && !this.#outbox.has('remote')
  }

  removeRuns(runs: Summary[]): void {
    this.#retention.remove(runs)
  }

  /** A delivery that is under way must not land after an erasure: it could put a run back in a list, or erase new data. */
  async deliveriesEnded(): Promise<void> {
    await becomesTrue(() => this.owesNothing, LISTING_GRACE_MS)
    await becomesTrue(() => !this.#outbox.has('trigger'), DELIVERY_GRACE_MS)
    await Promise.all((['list', 'requests', 'transaction'] as const).map((name) => this.#outbox.idle(name)))
  }

  /** Only starts what is due, since a slow alarm would delay every other timer. */
  async onAlarm(): Promise<void> {
    this.#alarm.onRing()
    if (!this.store.exists || this.#isErased) return
    this.runner.onAlarm()
    this.#retention.removeExpired()
    const deliveries = this.#deliver()
    // With no open runs, wait briefly for the deliveries here. If a crash cuts them off, the platform runs this alarm
    // again.
    if (this.store.open.size === 0) await Promise.race([deliveries, scheduler.wait(DELIVERY_GRACE_MS)])
    await this.settleOrErase()
  }

  /** Removes everything. Returns false, having removed nothing, if a run has not ended. */
  async erase(): Promise<boolean> {
    if (this.store.open.size > 0) return false
    this.#retention.cancelChildren(this.store.summaries({}))
    this.settle()
    await this.deliveriesEnded()
    if (this.store.open.size > 0 || !this.owesNothing) return false
    const pending = this.#outbox.allPending('transaction')
    await this.#wipe(async () => {
      await eraseAllTransactions(this.store, this.#eraseTransaction, pending)
      await Promise.all([this.#list(), this.#requests()].map((list) => list.forgetConversation(this.store.meta.id)))
    })
    return true
  }

  /** A conversation whose last run has passed `RETENTION`, and that holds nothing else, erases itself. */
  async settleOrErase(): Promise<void> {
    if (this.#isErased || !this.#outbox.isEmpty || !this.store.isErasable) return this.settle()
    const { id, owner, hadChat } = this.store.meta
    const isListed = hadChat || (owner && (owner.user !== null || owner.isShared))
    await this.#wipe(isListed ? () => this.#list().forgetConversation(id) : undefined)
  }

  async #wipe(first?: () => Promise<void>) {
    if (this.#isErased) return
    this.#isErased = true
    this.#outbox.abandon()
    await this.ctx.blockConcurrencyWhile(async () => {
      await first?.()
      // A pointer is a record of which conversation holds a transaction. It is stored in the Durable Object named after
      // the transaction. If another conversation has a transaction with this conversation's id, its pointer is stored
      // here, and must survive.
      const key = transactionKey(this.store.meta.id)
      const pointer = this.store.kv.get<object>(key)
      await this.ctx.storage.deleteAll()
      if (pointer && 'conversation' in pointer) this.store.kv.put(key, pointer)
      this.runner.runs.clear()
      this.#onErased()
    })
    this.runner.feed.publishAll()
  }
}
