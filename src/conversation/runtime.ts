import type { Env } from '../platform/env.ts'
import { conversationPart, tenantPart } from '../platform/rpc.ts'
import { settingsOf } from '../platform/settings.ts'
import { callbackSecretOf } from './callback-secret.ts'
import { Callbacks } from './callbacks.ts'
import { sharedEnvironment } from './environment.ts'
import type { ConversationHooks } from './hooks.ts'
import { type Elsewhere, Lister } from './lister.ts'
import type { RunListWriter } from './listing.ts'
import { Queue } from './queue.ts'
import { Runner } from './runner.ts'
import { Store, transactionKey } from './storage/store.ts'

type Pointers = { unpoint(transaction: string, conversation: string): void }

// How soon work that a crash or a deploy cut off is picked up.
const WATCHDOG_MS = 3_000
const LIST_GRACE_MS = 500

/** A conversation's parts, and the one alarm that they share. */
export class Runtime {
  readonly ctx: DurableObjectState
  readonly store: Store
  readonly runner: Runner
  readonly queue: Queue
  /** Signals that only the Worker's own code may send to a run that refuses early intents. */
  readonly reservedSignals: string[]
  readonly #lister: Lister
  readonly #callbacks: Callbacks
  readonly #onErased: () => void
  #armedAt = Number.POSITIVE_INFINITY
  #isErased = false

  constructor(ctx: DurableObjectState, env: Env, hooks: ConversationHooks, onErased: () => void) {
    const settings = settingsOf(env)
    const store = new Store(ctx.storage)
    this.ctx = ctx
    this.store = store
    this.reservedSignals = hooks.reservedSignals
    this.#onErased = onErased
    this.runner = new Runner(ctx, store, {
      dependencies: () => ({
        env,
        tenant: store.meta.tenant,
        handlers: hooks.handlers,
        memories: store.memories,
        waitUntil: (work) => ctx.waitUntil(work),
      }),
      environment: sharedEnvironment(store, settings),
      onCommit: (run, changes) => this.#callbacks.note(run, changes),
      onProgress: () => this.settle(),
    })
    this.queue = new Queue(store, this.runner)
    const elsewhere: Elsewhere = {
      list: () => tenantPart<RunListWriter>(env, store.meta.tenant, 'runs'),
      forget(transaction) {
        const { tenant, id } = store.meta
        const pointer =
          transaction !== id && conversationPart<Pointers>(env, tenant, transaction).unpoint(transaction, id)
        return Promise.all([pointer, hooks.eraseTransaction({ env, tenant, transaction })])
      },
    }
    this.#lister = new Lister(store, this.runner.runs, elsewhere, settings.retentionMs)
    this.#callbacks = new Callbacks(store, this.runner.runs, {
      allowedHosts: settings.allowedHosts,
      secret: () => callbackSecretOf(env, store.meta.tenant),
    })
    this.runner.recover()
    this.settle()
  }

  /** Must follow every change before the object next yields, so that the alarm commits together with the change. */
  settle(): void {
    if (!this.store.exists || this.#isErased) return
    this.queue.advance()
    this.store.flush()
    const now = Date.now()
    const watchdog = this.runner.runs.working().length > 0 ? now + WATCHDOG_MS : Number.POSITIVE_INFINITY
    // An alarm set for the current millisecond from inside alarm() can be lost (cloudflare/workerd#6866).
    const at = Math.max(
      now + 1,
      Math.min(watchdog, this.runner.dueAt, this.queue.dueAt, this.#lister.dueAt, this.#callbacks.dueAt),
    )
    // An earlier alarm is left alone: it costs less than moving it, and sets the next one.
    if (at >= this.#armedAt) return
    this.#armedAt = Math.ceil(at)
    this.ctx.waitUntil(this.ctx.storage.setAlarm(this.#armedAt))
  }

  /** Only starts what is due, since a slow alarm would delay every other timer. */
  async onAlarm(): Promise<void> {
    this.#armedAt = Number.POSITIVE_INFINITY
    if (!this.store.exists || this.#isErased) return
    this.runner.onAlarm()
    const listed = this.#lister.run().then(() => this.#eraseIfSpent())
    const deliveries = this.#callbacks.run()
    for (const exchange of [listed, ...deliveries]) this.ctx.waitUntil(exchange.then(() => this.settle()))
    // With nothing else to time, this alarm is the list's watchdog: the platform repeats one that a crash cuts off.
    if (this.store.open.size === 0 && deliveries.length === 0)
      await Promise.race([listed, scheduler.wait(LIST_GRACE_MS)])
    this.settle()
  }

  /** Removes everything. Returns false, having removed nothing, if a run has not ended. */
  async erase(): Promise<boolean> {
    await this.#lister.idle()
    if (this.store.open.size > 0) return false
    await this.#wipe(() => this.#lister.withdraw())
    return true
  }

  /** A conversation whose last run has passed `RETENTION`, and that carries nothing over, leaves nothing behind. */
  async #eraseIfSpent() {
    if (!this.#isErased && this.store.isSpent) await this.#wipe()
  }

  async #wipe(first?: () => Promise<void>) {
    if (this.#isErased) return
    this.#isErased = true
    this.#callbacks.abandon()
    await this.ctx.blockConcurrencyWhile(async () => {
      await first?.()
      // A transaction of another conversation may have this one's id, and is then found through this object.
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
