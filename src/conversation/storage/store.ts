import { LRUCache } from 'lru-cache'
import { Failure } from '../../base/failure.ts'
import { sizeOf } from '../../base/size.ts'
import type { Pinned } from '../../catalog/resolve.ts'
import { hasEnded, type Status } from '../../engine/records.ts'
import { type Bundle, loadPlan } from '../../graph/compile.ts'
import type { Plan } from '../../graph/plan.ts'
import { Memories } from '../../memory/memories.ts'
import { conversationNotFound } from '../ids.ts'
import { ConversationChannels } from './channels.ts'
import { Chat, type ChatHead } from './chat.ts'
import { Journal } from './journal.ts'
import { LOG_TABLE, Log } from './log.ts'

/** The version of everything that a conversation stores. */
export const FORMAT = 1

export type Meta = {
  format: number
  tenant: string
  id: string
  createdAt: number
  /** The last number given to a log. A run's number is that of its journal. */
  logs: number
  /** The runs that have not ended, oldest first. */
  open: number[]
  /** The runs whose row in the tenant's list is out of date. */
  unlisted: number[]
  /** No run that is still kept ended before this, unless it owes a callback. */
  oldestEnd?: number
  /** When the mapper last kept a note here. Its notes expire together, like a run that ended then. */
  notedAt?: number
  /** Whether any callback has been owed, so that most conversations need not look. */
  hasCallbacks?: boolean
}

/** What is known of a run without reading its journal. */
export type Summary = {
  number: number
  id: string
  workflow: string
  version: string
  /** The hash of its bundle of definitions. */
  bundle: string
  status: Status
  createdAt: number
  endedAt?: number
  /** Counts changes of status, so that the tenant's list can tell an old update from a new one. */
  revision: number
  /** It has calls in flight or steps to take, so after a restart it must be picked up. */
  working?: boolean
  /** While it is not working: its earliest timer. */
  dueAt?: number
  /** Its open requests to people, with the start of each prompt. At most two, which is enough to tell one from many. */
  questions?: { id: string; prompt: string }[]
  debounce?: { key: string; until: number; interrupts: boolean }
  callbackUrl?: string
  transaction?: { id: string; domain: string }
  /** Keys of this store that go when the run does. */
  keys?: string[]
}

// Shared by the conversations of one isolate. The hash covers names and versions, and so the whole content.
const plans = new LRUCache<string, Plan>({ maxSize: 8_000_000 })

export const sortable = (number: number): string => String(number).padStart(10, '0')
export const callbackKey = (number: number): string => `callback/${sortable(number)}`
export const transactionKey = (id: string): string => `transaction/${id}`
export const valueKey = (key: string): string => `value/${key}`
/** The values under this prefix name the transactions that a custom orchestrator has in the conversation. */
export const CUSTOM_TRANSACTIONS = 'custom/transaction/'
export const MAPPER_NOTES = 'mapper/'
const runKey = (number: number) => `run/${sortable(number)}`

/** A conversation's storage. Nothing is written, not even a table, until `create`. */
export class Store {
  readonly kv: SyncKvStorage
  readonly memories: Memories
  /** The summaries of `meta.open`. */
  readonly open = new Map<number, Summary>()
  readonly #sql: SqlStorage
  readonly #channels = new Map<string, ConversationChannels>()
  #meta: Meta | undefined
  #chat: Chat | undefined
  #isMetaStale = false

  constructor({ kv, sql }: DurableObjectStorage) {
    this.kv = kv
    this.#sql = sql
    this.memories = new Memories(sql)
    this.#meta = kv.get<Meta>('meta')
    if (this.#meta && this.#meta.format > FORMAT) {
      throw new Failure(
        'format_too_new',
        `this conversation is stored in format ${this.#meta.format}, and this release reads up to ${FORMAT}. Deploy the newer release again`,
      )
    }
    for (const number of this.#meta?.open ?? []) this.open.set(number, kv.get(runKey(number)) as Summary)
  }

  get exists(): boolean {
    return this.#meta !== undefined
  }

  get meta(): Readonly<Meta> {
    if (!this.#meta) throw conversationNotFound()
    return this.#meta
  }

  /** Whether it holds nothing but its own bookkeeping and the definitions of runs that are gone. */
  get isSpent(): boolean {
    const has = (prefix: string) => [...this.kv.list({ prefix, limit: 1 })].length > 0
    return (
      this.open.size === 0 &&
      !this.chat &&
      !this.memories.exists &&
      this.meta.oldestEnd === undefined &&
      !['run/', 'carried/', 'value/'].some(has)
    )
  }

  create(tenant: string, id: string): void {
    if (this.#meta) return
    this.#sql.exec(LOG_TABLE)
    this.#meta = { format: FORMAT, tenant, id, createdAt: Date.now(), logs: 0, open: [], unlisted: [] }
    this.#isMetaStale = true
  }

  /** Takes effect in storage at `flush`. */
  setMeta(fields: Partial<Meta>): void {
    this.#meta = { ...this.meta, ...fields }
    this.#isMetaStale = true
  }

  /** Must be called before the object next yields, so that the change commits with those that caused it. */
  flush(): void {
    if (this.#isMetaStale) this.kv.put('meta', this.#meta)
    this.#isMetaStale = false
  }

  newLog(): number {
    this.setMeta({ logs: this.meta.logs + 1 })
    return this.meta.logs
  }

  log<Update, Snapshot>(number: number, isNew = false): Log<Update, Snapshot> {
    return new Log(this.#sql, number, isNew)
  }

  summary(number: number): Summary | undefined {
    return this.open.get(number) ?? this.kv.get(runKey(number))
  }

  *summaries(options: { before?: number; after?: number; limit?: number; reverse?: boolean }): Generator<Summary> {
    const { before = 9_999_999_999, after = 0, limit, reverse } = options
    for (const [, summary] of [
      ...this.kv.list<Summary>({ start: runKey(after + 1), end: runKey(before), limit, reverse }),
    ])
      yield summary
  }

  save(summary: Summary, isNewStatus: boolean): void {
    const { number, status, endedAt } = summary
    this.kv.put(runKey(number), summary)
    if (hasEnded(status)) this.open.delete(number)
    else this.open.set(number, summary)
    if (!isNewStatus) return
    const { unlisted, oldestEnd = endedAt } = this.meta
    this.setMeta({
      open: [...this.open.keys()],
      unlisted: unlisted.includes(number) ? unlisted : [...unlisted, number],
      oldestEnd,
    })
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
    const owned = [...this.kv.list({ prefix: `key/${sortable(number)}/` })].map(([key]) => key)
    for (const key of [runKey(number), ...keys, ...owned]) this.kv.delete(key)
  }

  owesCallback(number: number): boolean {
    return this.meta.hasCallbacks === true && this.kv.get(callbackKey(number)) !== undefined
  }

  /** `RETENTION` passes over a run that owes a callback, so it must look again. */
  clearCallback(number: number): void {
    this.kv.delete(callbackKey(number))
    const endedAt = this.summary(number)?.endedAt
    if (endedAt === undefined || endedAt >= (this.meta.oldestEnd ?? Number.POSITIVE_INFINITY)) return
    this.setMeta({ oldestEnd: endedAt })
    this.flush()
  }

  journal({ number, workflow }: Summary, isNew = false): Journal {
    return new Journal(this.log(number, isNew), (version) => this.channels(workflow)?.at(version) ?? {})
  }

  /** Keeps a run's definitions in the conversation itself, once for all runs that share them. */
  keepBundle({ hash, bundle }: Pinned): void {
    if (!plans.has(hash)) remember(hash, bundle)
    if (this.kv.get(`bundle/${hash}`) !== undefined) return
    const number = this.newLog()
    this.log<Bundle, never>(number, true).append(bundle, 1)
    this.kv.put(`bundle/${hash}`, number)
  }

  plan(hash: string): Plan {
    const cached = plans.get(hash)
    if (cached) return cached
    const [stored] = this.log<Bundle, never>(this.kv.get(`bundle/${hash}`) as number).updates(0)
    if (!stored) throw new Error(`the bundle ${hash} is missing`)
    return remember(hash, stored.update)
  }

  channels(workflow: string): ConversationChannels | undefined {
    const number = this.#channels.has(workflow) ? undefined : this.kv.get<number>(`carried/${workflow}`)
    if (number !== undefined) this.#channels.set(workflow, new ConversationChannels(this.log(number)))
    return this.#channels.get(workflow)
  }

  openChannels(workflow: string): ConversationChannels {
    if (!this.channels(workflow)) this.kv.put(`carried/${workflow}`, this.newLog())
    return this.channels(workflow) as ConversationChannels
  }

  get chat(): Chat | undefined {
    const head = this.#chat ? undefined : this.kv.get<ChatHead>('chat')
    if (head) this.#chat = new Chat(this.log(head.log), head, (changed) => this.kv.put('chat', changed))
    return this.#chat
  }

  openChat(): Chat {
    if (!this.chat) this.kv.put<ChatHead>('chat', { log: this.newLog(), upTo: 0, stage: 'exploring' })
    return this.chat as Chat
  }

  eraseNotes(): void {
    for (const [key] of [...this.kv.list({ prefix: valueKey(MAPPER_NOTES) })]) this.kv.delete(key)
    this.setMeta({ notedAt: undefined })
  }

  customTransactions(): string[] {
    const prefix = valueKey(CUSTOM_TRANSACTIONS)
    return [...this.kv.list({ prefix })].map(([key]) => key.slice(prefix.length))
  }

  workflowsWithChannels(): string[] {
    return [...this.kv.list({ prefix: 'carried/' })].map(([key]) => key.slice('carried/'.length))
  }
}

function remember(hash: string, bundle: Bundle): Plan {
  const plan = loadPlan(bundle)
  plans.set(hash, plan, { size: sizeOf([bundle.workflows, bundle.protocols, bundle.roles ?? {}]) })
  return plan
}
