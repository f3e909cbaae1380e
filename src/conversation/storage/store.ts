import { defined, type JsonObject } from '../../base/json.ts'
import type { Same } from '../../base/same-type.ts'
import type { Pinned } from '../../catalog/resolve.ts'
import { hasEnded } from '../../engine/records.ts'
import type { Bundle } from '../../graph/compile.ts'
import type { Plan } from '../../graph/plan.ts'
import { Memories } from '../../memory/memories.ts'
import { type OutboxStorage, outboxKey } from '../../platform/outbox.ts'
import { openStorage } from '../../platform/stored-format.ts'
import { IdempotencyKeys, type Receipt } from '../idempotency.ts'
import { conversationNotFound } from '../ids.ts'
import { keepBundle, storedPlan } from './bundles.ts'
import { ConversationChannels } from './channels.ts'
import { Chat, type ChatEntry, type ChatHead } from './chat.ts'
import { Files } from './files.ts'
import { Journal } from './journal.ts'
import { CUSTOM_TRANSACTIONS, LIST_QUEUE, MAPPER_NOTES, runKey, traceKey, transactionKey, valueKey } from './keys.ts'
import { Log } from './log.ts'
import { LogStorage, NOTHING_INLINE } from './log-storage.ts'
import { bundleAt, type Meta, type Owner, type Summary } from './meta.ts'
import { FORMAT, VERSION } from './migrations.ts'
import type * as schema from './schema.ts'

// These fail to compile when a type no longer says what `schema.ts` does.
true satisfies Same<Bundle, schema.Bundle>
true satisfies Same<Receipt, schema.Receipt>

const LIST_KEY = outboxKey('list', LIST_QUEUE)

/** A conversation's storage. Nothing is written until `create`. */
export class Store {
  readonly kv: SyncKvStorage
  readonly keys: IdempotencyKeys
  readonly memories: Memories
  readonly files: Files
  /** The summaries of `meta.open`. */
  readonly open = new Map<number, Summary>()
  /** Resolves when all that has been written is on disk. */
  readonly sync: () => Promise<void>
  readonly logs: LogStorage
  /** Undefined for a workflow that is known to have saved none. */
  readonly #channels = new Map<string, ConversationChannels | undefined>()
  #meta: Meta | undefined
  #chat: Chat | undefined
  #isMetaStale = false

  constructor(storage: DurableObjectStorage) {
    openStorage(storage, FORMAT)
    const { kv, sql } = storage
    this.kv = kv
    this.logs = new LogStorage(sql, kv, { get: () => this.#meta?.inline, set: (inline) => this.setMeta({ inline }) })
    this.sync = () => storage.sync()
    this.keys = new IdempotencyKeys(kv)
    this.memories = new Memories(storage, { deflates: true })
    this.files = new Files(kv)
    this.#meta = kv.get<Meta>('meta')
    if (this.#meta?.fileBytes !== undefined) this.files.removeArriving()
    for (const number of this.#meta?.open ?? []) this.open.set(number, this.summary(number) as Summary)
  }

  get exists(): boolean {
    return this.#meta !== undefined
  }

  get meta(): Readonly<Meta> {
    if (!this.#meta) throw conversationNotFound()
    return this.#meta
  }

  /**
   * Whether the conversation can be erased: it holds only `meta` and the definitions of runs that have been removed.
   */
  get isErasable(): boolean {
    const has = (prefix: string) => [...this.kv.list({ prefix, limit: 1 })].length > 0
    return (
      this.open.size === 0 &&
      this.meta.oldestEnd === undefined &&
      !this.chat &&
      !this.files.isReceiving &&
      !this.memories.exists &&
      !this.meta.lastRun &&
      !['run/', 'carried/', 'value/'].some(has)
    )
  }

  create(tenant: string, id: string, owner: Owner, createdAt = Date.now()): void {
    this.#meta = { format: VERSION, tenant, id, createdAt, logs: 0, open: [], owner, inline: NOTHING_INLINE }
    this.#isMetaStale = true
  }

  /** Takes effect in storage at `flush`. */
  setMeta(fields: Partial<Meta>): void {
    this.#meta = { ...this.meta, ...fields }
    this.#isMetaStale = true
  }

  /** Writes `meta` if it has changed. Call it before the next `await`, so that it commits with the related changes. */
  flush(): void {
    if (this.#isMetaStale) this.kv.put('meta', this.#meta)
    this.#isMetaStale = false
  }

  newLog(): number {
    this.setMeta({ logs: this.meta.logs + 1 })
    return this.meta.logs
  }

  log<Update, Snapshot>(number: number, isNew = false): Log<Update, Snapshot> {
    return new Log(this.logs, number, isNew)
  }

  summary(number: number): Summary | undefined {
    const last = this.#meta?.lastRun
    return this.open.get(number) ?? (last?.number === number ? last : this.kv.get(runKey(number)))
  }

  *summaries(options: { before?: number; after?: number; limit?: number; reverse?: boolean }): Generator<Summary> {
    const { before = 9_999_999_999, after = 0, limit, reverse } = options
    const stored = this.kv.list<Summary>({ start: runKey(after + 1), end: runKey(before), limit, reverse })
    const found = Array.from(stored, ([, summary]) => summary)
    const last = this.#meta?.lastRun
    if (last && last.number > after && last.number < before) found.splice(reverse ? 0 : found.length, 0, last)
    yield* found.slice(0, limit)
  }

  /** Takes effect in storage at `flush`, if not before. */
  save(summary: Summary, isNewStatus: boolean): void {
    const { number, status, endedAt } = summary
    // Storage would keep the name of each member that is undefined.
    this.#put(defined(summary), isNewStatus && summary.revision === 1)
    if (hasEnded(status)) this.open.delete(number)
    else this.open.set(number, summary)
    if (!isNewStatus) return
    this.setMeta({ open: [...this.open.keys()], oldestEnd: this.meta.oldestEnd ?? endedAt })
  }

  #put(summary: Summary, isNew: boolean) {
    const { lastRun } = this.meta
    if (isNew && lastRun) this.kv.put(runKey(lastRun.number), lastRun)
    if (isNew || summary.number === lastRun?.number) this.setMeta({ lastRun: summary })
    else this.kv.put(runKey(summary.number), summary)
  }

  hasTransaction(id: string): boolean {
    return this.kv.get(transactionKey(id)) !== undefined
  }

  /** The run's transaction, unless a later run has taken it over. */
  transactionOf({ id, transaction }: Summary): string | undefined {
    return transaction && this.kv.get<{ run?: string }>(transactionKey(transaction.id))?.run === id
      ? transaction.id
      : undefined
  }

  eraseRun(summary: Summary): void {
    const { number, keys = [] } = summary
    const transaction = this.transactionOf(summary)
    if (transaction) this.kv.delete(transactionKey(transaction))
    this.log(number).erase()
    this.keys.releaseAll(number)
    if (this.meta.lastRun?.number === number) this.setMeta({ lastRun: undefined })
    for (const key of [runKey(number), traceKey(number), ...keys]) this.kv.delete(key)
  }

  /** Where the outbox keeps its queues. */
  get outboxStorage(): OutboxStorage {
    return {
      list: (options) => {
        const { listQueue, hasOutboxKeys } = this.#meta ?? {}
        const queues: [string, unknown][] = hasOutboxKeys ? [...this.kv.list(options)] : []
        return listQueue ? [...queues, [LIST_KEY, listQueue]] : queues
      },
      put: (key, queue) => {
        if (key === LIST_KEY) return this.setMeta({ listQueue: queue })
        this.kv.put(key, queue)
        if (!this.meta.hasOutboxKeys) this.setMeta({ hasOutboxKeys: true })
      },
      delete: (key) => (key === LIST_KEY ? this.setMeta({ listQueue: undefined }) : this.kv.delete(key)),
    }
  }

  /** `RETENTION` skips a run that owes a callback. Call this once that is delivered, so that the run can expire. */
  reconsiderExpiry(number: number): void {
    const endedAt = this.summary(number)?.endedAt
    if (endedAt === undefined || endedAt >= (this.meta.oldestEnd ?? Number.POSITIVE_INFINITY)) return
    this.setMeta({ oldestEnd: endedAt })
    this.flush()
  }

  journal(summary: Summary, isNew = false): Journal {
    const { number, id, workflow, userId } = summary
    return new Journal(this.log(number, isNew), {
      channels: () => this.channels(workflow),
      // Records in an older format were written before any migration to another version.
      plan: () => this.plan(bundleAt(summary, 0)),
      keptTexts: () => [
        ...(this.#chat?.quotableBy(id, userId) ?? []),
        ...this.memories.lastFound.map(({ id: memory, text }) => ({ place: { memory }, text })),
      ],
      textAt: (place) => this.#textAt(place),
    })
  }

  #textAt(place: schema.TextPlace): string {
    const text = 'chat' in place ? this.chat?.textAt(place.chat) : this.memories.get(place.memory).text
    if (text === undefined) throw new Error('a message that a journal quotes is missing')
    return text
  }

  /** Keeps a run's definitions in the conversation itself, once for all runs that share them. */
  keepBundle(pinned: Pinned): void {
    keepBundle(this, pinned)
  }

  plan(hash: string): Plan {
    return storedPlan(this, hash)
  }

  /** A workflow's conversation channels, if it has saved any. The key `carried/<workflow>` has their log's number. */
  channels(workflow: string): ConversationChannels | undefined {
    if (!this.#channels.has(workflow)) {
      const number = this.kv.get<number>(`carried/${workflow}`)
      this.#channels.set(workflow, number === undefined ? undefined : new ConversationChannels(this.log(number)))
    }
    return this.#channels.get(workflow)
  }

  openChannels(workflow: string): ConversationChannels {
    if (!this.channels(workflow)) {
      this.logs.moveOut()
      this.kv.put(`carried/${workflow}`, this.newLog())
      this.#channels.delete(workflow)
    }
    return this.channels(workflow) as ConversationChannels
  }

  get chat(): Chat | undefined {
    const head = this.#chat ? undefined : this.kv.get<ChatHead>('chat')
    if (head) this.#chat = new Chat(this.log(head.log), head, (changed) => this.kv.put('chat', changed))
    return this.#chat
  }

  openChat(): Chat {
    this.logs.moveOut()
    if (!this.chat) this.kv.put<ChatHead>('chat', { log: this.newLog(), upTo: 0, stage: 'exploring' })
    return this.chat as Chat
  }

  summariseChat(upTo: number, summary: string): void {
    const { owner } = this.meta
    this.openChat().summarise(upTo, summary, owner && !owner.isShared ? { user: owner.user ?? undefined } : undefined)
  }

  /** Call it once these runs are erased: the chat has kept what the regenerated ones said only for their journals. */
  removeReplacedText(runs: Summary[]): void {
    const replaced = new Set(runs.filter(({ isReplaced }) => isReplaced).map(({ id }) => id))
    if (replaced.size > 0) this.removeMessages(({ run, messages }) => messages.length === 0 && replaced.has(run))
  }

  /** A chat that is left with no message goes as a whole, so that the conversation can expire. */
  removeMessages(select: (entry: ChatEntry) => boolean): void {
    const { chat } = this
    if (!chat || chat.remove(select) > 0 || this.open.size > 0) return
    chat.erase()
    this.kv.delete('chat')
    this.setMeta({ hadChat: true })
    this.#chat = undefined
  }

  addFile(file: schema.StoredFile): void {
    const { fileBytes = 0, oldestEnd = file.at } = this.meta
    this.files.put(file)
    this.setMeta({ fileBytes: fileBytes + file.size, filedAt: file.at, oldestEnd })
  }

  removeFilesOf(user: string): void {
    const { fileBytes } = this.meta
    if (fileBytes !== undefined) this.setMeta({ fileBytes: fileBytes - this.files.removeOf(user) })
  }

  /** Restarts the `RETENTION` period of all of the mapper's notes. */
  touchNotes(): void {
    this.setMeta({ notedAt: Date.now(), oldestEnd: this.meta.oldestEnd ?? Date.now() })
  }

  eraseNotes(): void {
    this.forgetReadings()
    this.removeMessages(({ fromIntent }) => fromIntent === true)
    this.setMeta({ notedAt: undefined })
  }

  /** Removes what the mapper has made of sentences, and leaves the sentences among the messages. */
  forgetReadings(): void {
    for (const [key] of [...this.kv.list({ prefix: valueKey(MAPPER_NOTES) })]) this.kv.delete(key)
    this.keys.releaseAll('sentence')
  }

  customTransactions(): string[] {
    const prefix = valueKey(CUSTOM_TRANSACTIONS)
    return [...this.kv.list({ prefix })].map(([key]) => key.slice(prefix.length))
  }

  /** The conversation channels of every workflow that has saved any. */
  channelValues(): Record<string, JsonObject> {
    const workflows = [...this.kv.list({ prefix: 'carried/' })].map(([key]) => key.slice('carried/'.length))
    return Object.fromEntries(workflows.map((workflow) => [workflow, this.channels(workflow)?.values ?? {}]))
  }

  /** What the mapper and custom orchestrators have stored. */
  values(): [key: string, value: unknown][] {
    const prefix = valueKey('')
    return [...this.kv.list({ prefix })].map(([key, value]) => [key.slice(prefix.length), value])
  }
}
