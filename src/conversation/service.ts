import { isoTime } from '../base/duration.ts'
import { Failure, type RunError } from '../base/failure.ts'
import { canonical, type Json, type JsonObject } from '../base/json.ts'
import { LIMITS } from '../base/limits.ts'
import { checkSize, sizeOf } from '../base/size.ts'
import type { FileInfo, Stage } from '../engine/dialogue.ts'
import type { PublicEvent } from '../engine/events.ts'
import { isSettled, type Omissible, type PartialRunView, stateOf, viewRun } from '../engine/inspect.ts'
import type { OpenRequest } from '../engine/messages.ts'
import type { Streamed } from '../platform/env.ts'
import { streamOf } from '../platform/large-json.ts'
import { type TokenPrincipal, tokenIn } from '../platform/principal.ts'
import type { FileLabel } from '../protocols/files.ts'
import { type Action, actionOfToken, requestFor, takeAction } from './actions.ts'
import { type AnswerLink, type LinkedRequest, readByLink } from './answer-links.ts'
import { type PublicMessage, pageOfMessages, recordSentence, type Said, takeMessage } from './chatting.ts'
import type { EventStream } from './event-lines.ts'
import { findFile, infoOf, upload } from './files.ts'
import type { IdempotencyKey, KeyScope } from './idempotency.ts'
import { conversationNotFound } from './ids.ts'
import { listingForUser, listingOf, type Page, type RunListing } from './listing.ts'
import { admitWrite, type Caller, checkMayJoin, isHiddenFrom, soleUserOf } from './ownership.ts'
import { checkRepair, type Pinnable, pinnableOf, type Repair } from './repair.ts'
import { type Report, report } from './report.ts'
import type { Runtime } from './runtime.ts'
import { forkRun, machineAt, type StartRequest, startRun } from './starting.ts'
import { MAPPER_NOTES, transactionKey, valueKey } from './storage/keys.ts'
import { VERSION } from './storage/migrations.ts'
import { streamEvents } from './stream.ts'
import {
  awaitAnswer,
  findListener,
  type IntentAnswer,
  type LaterIntent,
  type OpenTransaction,
  openTransactions,
  type Pointer,
  pointerTo,
  signalIntent,
} from './transactions.ts'
import { type Transcript, transcriptOf } from './transcript.ts'
import { cancelTurn, type Decision, decideCalls, type Regeneration, regenerate, turnUnderWay } from './turns.ts'
import { eraseShareOf, exportFor } from './user-data.ts'
import { eventForUser, runForUser, type UserRunView } from './user-view.ts'

/** What to send back: the run as it stands after at most `waitMs`, or a stream of its events after number `after`. */
export type Delivery = { waitMs: number; omit?: Omissible[] } | { after: number }
export type Delivered =
  { run: PartialRunView | UserRunView | Pick<PartialRunView, 'id' | 'status'>; settled: boolean } | EventStream

export type ConversationView = {
  id: string
  created_at: string
  stage: Stage
  state?: Record<string, JsonObject>
  runs: RunListing[]
  transactions: { id: string; domain: string; run_id: string }[]
}

const PAGE_BYTES = 8_000_000
const RUNS_SHOWN = 100
const COMPENSATION_GRACE_MS = 10_000

/**
 * The methods that the Worker can call on a conversation. Each makes its changes before its first `await`, so the
 * changes of two requests never interleave.
 */
export class ConversationService {
  readonly #runtime: Runtime
  readonly #address: Caller
  readonly #token: TokenPrincipal | undefined
  readonly #isToken: boolean

  constructor(runtime: Runtime, address: Caller) {
    this.#token = tokenIn(address.principal)
    this.#isToken = this.#token !== undefined
    this.#runtime = runtime
    this.#address = address
  }

  start(request: StartRequest, idempotencyKey: IdempotencyKey | undefined, delivery: Delivery): Promise<Delivered> {
    const { run } =
      this.#runtime.store.keys.find(idempotencyKey) ?? startRun(this.#runtime, this.#address, request, idempotencyKey)
    return this.read(run, delivery)
  }

  say(
    said: Said,
    turn: StartRequest | { refusal: RunError },
    idempotencyKey: IdempotencyKey | undefined,
    delivery: Delivery,
  ): Promise<Delivered> {
    const receipt = takeMessage(this.#runtime, this.#address, said, turn, idempotencyKey)
    // A chat page builds an answer from its start, also one that this message has let go on.
    if (said.messageId !== undefined) return this.read(receipt.run, delivery)
    return this.read(
      receipt.run,
      'after' in delivery ? { after: Math.max(delivery.after, receipt.after ?? 0) } : delivery,
    )
  }

  messages(after: number, limit: number): Page<PublicMessage> {
    return pageOfMessages(this.#runtime, after, limit, this.#isToken)
  }

  upload(bytes: ReadableStream<Uint8Array>, label: FileLabel, key: IdempotencyKey | undefined): Promise<FileInfo> {
    return upload(this.#runtime, this.#address, bytes, label, key)
  }

  download(id: string): Streamed & FileInfo & { charset?: string } {
    const { store } = this.#runtime
    if (!store.exists) throw conversationNotFound()
    const file = findFile(store, id)
    return { ...infoOf(file), charset: file.charset, stream: streamOf(store.files.read(file)) }
  }

  /** Waits until the tenant's lists know of every change so far. False if that takes too long. */
  awaitListing(): Promise<boolean> {
    return this.#runtime.awaitListing()
  }

  transcript(): Transcript {
    return transcriptOf(this.#runtime, this.#isToken)
  }

  /** The events of the latest turn that is under way, from its first. */
  resumeTurn(): EventStream | null {
    const turn = turnUnderWay(this.#runtime.store)
    return turn ? this.#stream(turn.id, 0) : null
  }

  cancelTurn(messageId: string | undefined): void {
    cancelTurn(this.#runtime, messageId)
    this.#runtime.settle()
  }

  decideCalls(id: string, decisions: Decision[]): EventStream {
    decideCalls(this.#runtime, this.#address, id, decisions)
    return this.#stream(id, 0)
  }

  regenerate(request: Regeneration, key: IdempotencyKey): EventStream | null {
    const id = regenerate(this.#runtime, this.#address, request, key)
    return id === null ? null : this.#stream(id, 0)
  }

  /** The receipt of an earlier request with this key, if there was one. */
  findKey(key: IdempotencyKey, scope?: KeyScope): Json {
    return this.#runtime.store.keys.find<Json>(key, scope) ?? null
  }

  /** Stores a receipt and returns null. If an earlier request used this key, returns that request's receipt instead. */
  claimKey(key: IdempotencyKey, scope: KeyScope, receipt: Json): Json {
    const { store } = this.#runtime
    const earlier = this.findKey(key, scope)
    if (earlier !== null) return earlier
    admitWrite(store, this.#address)
    store.keys.save(key, receipt, scope)
    if (scope === 'sentence') store.touchNotes()
    this.#runtime.touch()
    return null
  }

  /** Replaces the receipt of a claimed key, or with null frees it. A conversation deleted meanwhile stores nothing. */
  settleKey(key: IdempotencyKey, scope: KeyScope, receipt: Json): void {
    const { keys } = this.#runtime.store
    if (this.findKey(key, scope) === null) return
    if (receipt === null) keys.release(key, scope)
    else keys.save(key, receipt, scope)
  }

  /** A token may cancel its own runs, and answer what is addressed to it. Of another's run it gets back only the status. */
  async act(
    id: string,
    given: Action,
    idempotencyKey: IdempotencyKey | undefined,
    delivery: Delivery,
  ): Promise<Delivered> {
    const { store, runner } = this.#runtime
    const run = runner.runs.byId(id)
    const isOwner = !isHiddenFrom(store, this.#address.principal)
    const action = this.#token ? actionOfToken(this.#token, run, given, isOwner) : given
    const { number } = run.summary
    if (!store.keys.find(idempotencyKey, number)) {
      takeAction(this.#runtime, run, action)
      store.keys.save(idempotencyKey, { run: id }, number)
    }
    if (isOwner) return this.read(id, delivery)
    const { run: answered, settled } = await this.#awaitRun(id, 'waitMs' in delivery ? delivery.waitMs : 0)
    return { run: { id, status: answered.summary.status }, settled }
  }

  pinnable(id: string): Pinnable {
    return pinnableOf(this.#runtime.runner.runs.byId(id))
  }

  /** Throws the `Failure` that `act` would, and changes nothing. */
  tryAction(id: string, action: Repair | { type: 'cancel' }): void {
    const run = this.#runtime.runner.runs.byId(id)
    if (action.type !== 'cancel') checkRepair(this.#runtime, run, action)
  }

  request(id: string, request: string): OpenRequest {
    const { store, runner } = this.#runtime
    return requestFor(this.#token, runner.runs.byId(id), request, !isHiddenFrom(store, this.#address.principal))
  }

  readByLink(link: AnswerLink): LinkedRequest {
    return readByLink(this.#runtime.store, this.#runtime.runner.runs, link)
  }

  answerByLink(link: AnswerLink, value: Json): void {
    const { runner } = this.#runtime
    const { id } = this.readByLink(link)
    runner.drive(runner.runs.byId(link.run), { type: 'answer', request: id, value })
    this.#runtime.settle()
  }

  /** For a conversation of format 1: tells the tenant what that format did not. Call it until `isDone`. */
  report(): Promise<Report> {
    return report(this.#runtime)
  }

  exportUser(user: string): Streamed | null {
    return this.#runtime.store.exists ? { stream: streamOf(exportFor(this.#runtime, user)) } : null
  }

  async eraseUser(user: string): Promise<void> {
    const { store } = this.#runtime
    if (store.exists) await (soleUserOf(store) === user ? this.erase() : eraseShareOf(this.#runtime, user))
  }

  recordSentence(
    sentence: string,
    answer: { text: string; state: string },
    run: string,
    key: IdempotencyKey | undefined,
  ): void {
    recordSentence(this.#runtime, this.#address, sentence, answer, run, key)
  }

  fork(
    id: string,
    at: number,
    state: JsonObject,
    idempotencyKey: IdempotencyKey | undefined,
    delivery: Delivery,
  ): Promise<Delivered> {
    const source = this.#runtime.runner.runs.byId(id)
    const { run } =
      this.#runtime.store.keys.find(idempotencyKey, source.summary.number) ??
      forkRun(this.#runtime, source, at, state, idempotencyKey, this.#address)
    return this.read(run, delivery)
  }

  async read(id: string, delivery: Delivery): Promise<Delivered> {
    if ('after' in delivery) return this.#stream(id, delivery.after)
    const { run, settled } = await this.#awaitRun(id, delivery.waitMs)
    if (!this.#isToken) return { run: run.view(delivery.omit), settled }
    return { run: runForUser(run.machine, viewRun(run.machine, ['state', ...(delivery.omit ?? [])])), settled }
  }

  #stream(id: string, after: number): EventStream {
    const { runner, ctx } = this.#runtime
    this.#runtime.settle()
    return streamEvents(runner, ctx.storage, id, after, this.#isToken)
  }

  async #awaitRun(id: string, waitMs: number) {
    const { runner } = this.#runtime
    this.#runtime.settle()
    const deadline = Date.now() + waitMs
    const check = () => isSettled(runner.runs.byId(id).machine, deadline) || undefined
    const settled = await runner.feed.until(runner.runs.byId(id).summary.number, deadline, check)
    return { run: runner.runs.byId(id), settled: settled ?? false }
  }

  events(id: string, after: number, limit: number): Page<PublicEvent> {
    const run = this.#runtime.runner.runs.byId(id)
    const items: PublicEvent[] = []
    let bytes = 0
    let last = run.journal.seq
    for (const stored of run.events(after)) {
      const event = this.#isToken ? eventForUser(run, stored) : stored
      last = stored.seq
      if (!event) continue
      items.push(event)
      bytes += sizeOf(event.data)
      if (items.length >= limit || bytes > PAGE_BYTES) break
    }
    return { items, next_cursor: last < run.journal.seq ? String(last) : null }
  }

  state(id: string, at?: number): { seq: number; state: JsonObject } {
    const run = this.#runtime.runner.runs.byId(id)
    const seq = at ?? run.journal.seq
    return { seq, state: stateOf(seq === run.journal.seq ? run.machine : machineAt(run, seq)) }
  }

  /** Gives an intent to the run that waits for it, or else starts `fresh`. Null if there is neither. */
  async intent(
    intent: LaterIntent,
    fresh: StartRequest | undefined,
    idempotencyKey: IdempotencyKey | undefined,
    waitMs: number,
  ): Promise<IntentAnswer | null> {
    const runtime = this.#runtime
    let receipt = runtime.store.keys.find(idempotencyKey)
    checkMayJoin(runtime.store, this.#address, intent.transaction)
    if (!receipt) {
      const listener = findListener(runtime, intent)
      if (listener && 'status' in listener) {
        runtime.settle()
        return listener
      }
      if (listener) {
        admitWrite(runtime.store, this.#address)
        if (runtime.store.meta.owner?.isShared) runtime.touch()
        const signalled = signalIntent(runtime, listener, intent, idempotencyKey, this.#isToken)
        receipt = runtime.store.keys.save(idempotencyKey, signalled)
      } else if (fresh) receipt = startRun(runtime, this.#address, fresh, idempotencyKey)
      else return null
    }
    runtime.settle()
    return awaitAnswer(runtime, receipt, Date.now() + waitMs, this.#isToken)
  }

  /** The conversation's unfinished transactions, the latest first, or only the one named. */
  transactions(only?: string): OpenTransaction[] {
    checkMayJoin(this.#runtime.store, this.#address, only)
    const open = openTransactions(this.#runtime, only)
    this.#runtime.settle()
    return open
  }

  /** Reads a value that the mapper or an orchestrator stored. Values are deleted with the conversation. */
  getValue(key: string): Json {
    return this.#runtime.store.kv.get<Json>(valueKey(key)) ?? null
  }

  /** Null removes a value. With `expected`, changes nothing and returns false unless that is the value now. */
  putValue(key: string, value: Json, expected?: Json): boolean {
    const { store } = this.#runtime
    checkSize([key, value], 'a stored value', LIMITS.valueBytes)
    if (expected !== undefined && canonical(this.getValue(key)) !== canonical(expected)) return false
    if (value === null) store.kv.delete(valueKey(key))
    else {
      admitWrite(store, this.#address)
      store.kv.put(valueKey(key), value)
      if (key.startsWith(MAPPER_NOTES)) store.touchNotes()
      this.#runtime.touch()
    }
    return true
  }

  /** Where a transaction is, as far as this object knows. */
  locate(transaction: string): Pointer | null {
    return pointerTo(this.#runtime, transaction) ?? null
  }

  /** Whether this conversation is the caller's, and has the transaction's run. */
  ownsTransaction(transaction: string): boolean {
    const pointer = pointerTo(this.#runtime, transaction)
    return pointer !== undefined && 'run' in pointer && !isHiddenFrom(this.#runtime.store, this.#address.principal)
  }

  /**
   * Records which conversation holds a transaction. It is called on the object named after the transaction, so that the
   * transaction's id is enough to find its run.
   */
  point(transaction: string, conversation: string): void {
    this.#runtime.store.kv.put(transactionKey(transaction), { format: VERSION, conversation, at: Date.now() })
  }

  /**
   * Undoes `point`, unless the pointer now names another conversation, or was written after the time `writtenBy`. Such
   * a pointer is for a later run that reuses the transaction's id.
   */
  async unpoint(transaction: string, conversation: string, writtenBy = Number.POSITIVE_INFINITY): Promise<void> {
    const { store, ctx } = this.#runtime
    const pointer = pointerTo(this.#runtime, transaction)
    if (!pointer || !('conversation' in pointer) || pointer.conversation !== conversation) return
    if ((pointer.at ?? 0) > writtenBy) return
    if (store.exists) store.kv.delete(transactionKey(transaction))
    else await ctx.storage.deleteAll()
  }

  describe(): ConversationView {
    const { store } = this.#runtime
    const { id, createdAt } = store.meta
    const state = this.#isToken ? undefined : store.channelValues()
    const summaries = [...store.summaries({ limit: RUNS_SHOWN, reverse: true })]
    const listings = summaries.map((each) => listingOf(id, each))
    const transactions = summaries.flatMap(({ id: run_id, transaction }) =>
      transaction ? { id: transaction.id, domain: transaction.domain, run_id } : [],
    )
    const runs = this.#isToken ? listings.map(listingForUser) : listings
    return { id, created_at: isoTime(createdAt), stage: store.chat?.stage ?? 'exploring', state, runs, transactions }
  }

  /** Cancels its runs, lets their compensations finish, and removes all that it stored. */
  async erase(): Promise<void> {
    const { store, queue, runner } = this.#runtime
    queue.cancelAll('cancelled', `the conversation ${store.meta.id} was deleted`)
    this.#runtime.settle()
    const deadline = Date.now() + COMPENSATION_GRACE_MS
    await Promise.all(
      [...store.open.keys()].map((number) =>
        runner.feed.until(number, deadline, () => !store.open.has(number) || undefined),
      ),
    )
    if (!(await this.#runtime.erase())) {
      throw new Failure(
        'conversation_busy',
        'the runs were cancelled, but not all have ended yet. Delete again when their compensations have finished',
      )
    }
  }
}
