import { Failure, runError } from '../base/failure.ts'
import { isObject, toText } from '../base/json.ts'
import { findQuestion } from '../engine/answers.ts'
import type { UserMessage } from '../engine/dialogue.ts'
import type { Machine } from '../engine/machine.ts'
import { textOf, toolCallsOf, userMessage } from '../engine/parts.ts'
import { hasEnded } from '../engine/records.ts'
import type { IdempotencyKey, Receipt } from './idempotency.ts'
import type { Caller } from './ownership.ts'
import type { Runtime } from './runtime.ts'
import { type StartRequest, startRun } from './starting.ts'
import type { ChatEntry, Origin } from './storage/chat.ts'
import type { Summary } from './storage/meta.ts'
import type { Store } from './storage/store.ts'

// What a chat page does to a conversation's turns: it approves a call, stops an answer, or asks for it again.

/** The start of the ids that Rondo gives to messages that came without one. */
export const OWN_ID = 'rondo:'
const LOOKED_AT = 100
const ANSWER_AGAIN =
  '[Regenerate: write your answer to the last message again, from the results that you already have.]'

/** A published workflow may be named `chat` too, and an operator's fork answers no message of the page's. */
export const isTurn = (store: Store, { workflow, bundle, forkedFrom }: Summary): boolean =>
  workflow === 'chat' && !forkedFrom && store.plan(bundle).isChat

/** A turn's message joins the history only when the turn starts. Until then it is in the run's input. */
export function queuedMessageOf({ header: { input } }: Machine): UserMessage {
  const { text = '', files } = isObject(input) ? input : {}
  const attached = (Array.isArray(files) ? files : []).map((id) => ({ type: 'file', id: toText(id) }) as const)
  return { role: 'user', parts: [...userMessage(toText(text)).parts, ...attached] }
}

/** The id of the user's message that a turn answers. A regenerated turn has that of the first. */
export const messageIdOf = ({ run, messageId }: Origin): string => messageId ?? OWN_ID + run

const originOf = ({ id, userId, messageId }: Summary): Origin => ({ run: id, user: userId, messageId })

const lastTurn = (store: Store) =>
  store.exists ? store.summaries({ limit: LOOKED_AT, reverse: true }).find((run) => isTurn(store, run)) : undefined

/** The latest turn that a page would show as under way. One that waits counts only if it is the last. */
export function turnUnderWay(store: Store): Summary | undefined {
  const last = lastTurn(store)
  return [...store.open.values()].findLast(
    (run) => isTurn(store, run) && (run.status !== 'waiting' || run.id === last?.id),
  )
}

/**
 * Stops the turn that answers this message, or else the last one. A stop can overtake the message that it is for, so
 * without an id it spares a turn that waits for anything but the user.
 */
export function cancelTurn({ store, runner }: Runtime, messageId: string | undefined): void {
  const isNamed = (run: Summary) => isTurn(store, run) && messageIdOf(originOf(run)) === messageId
  const turn = messageId === undefined ? lastTurn(store) : [...store.open.values()].find(isNamed)
  if (!turn || hasEnded(turn.status)) return
  const waitsForOthers = turn.waitsFor !== undefined || turn.questions?.some(({ forUser }) => !forUser)
  if (messageId === undefined && turn.status === 'waiting' && waitsForOthers) return
  const run = runner.runs.get(turn.number)
  if (turn.status === 'queued') store.openChat().say(originOf(turn), [queuedMessageOf(run.machine)])
  runner.drive(run, { type: 'cancel', error: runError('cancelled', 'the turn was stopped') })
}

/** Throws a `Failure` if a page has changed the text of a message that started a turn. */
export function checkUnchanged({ runner }: Runtime, receipt: Receipt | undefined, text: string): void {
  const input = receipt && receipt.after === undefined ? runner.runs.byId(receipt.run).machine.header.input : null
  if (isObject(input) && input.text !== text && input.text !== ANSWER_AGAIN)
    throw new Failure('message_not_editable', 'a message that has been sent cannot be changed. Send a new one')
}

export type Decision = { request: string; approved: boolean; reason?: string }

/** Takes a user's decisions on a turn's tool calls. As with a message, none counts for a request that is for a group. */
export function decideCalls({ runner }: Runtime, caller: Caller, id: string, decisions: Decision[]): void {
  const run = runner.runs.byId(id)
  const owner = run.machine.header.identity.user_id
  // A page sends its earlier decisions again, and a second tab may have been first.
  const open = decisions.filter(({ request }) => findQuestion(run.machine, request))
  for (const { request } of open) {
    const { by, tool } = findQuestion(run.machine, request) ?? {}
    const isForUser = by === 'user' || (by === undefined && caller.principal?.kind !== 'token')
    if (!tool || !isForUser || (owner !== null && owner !== caller.user))
      throw new Failure('forbidden', 'this request is for someone else to answer')
  }
  for (const { request, approved, reason } of open) {
    const value = { approved, ...(reason && { reason }) }
    if (findQuestion(run.machine, request))
      runner.drive(run, { type: 'answer', request, value, answeredBy: caller.user })
  }
}

const notLastTurn = () =>
  new Failure(
    'not_last_turn',
    'only the latest answer can be regenerated, while its run is kept and nothing has followed it',
  )

/** A turn to start in each case. `withoutTools` cannot call any. */
export type Regeneration = { messageId: string; withTools: StartRequest; withoutTools: StartRequest }

const isReply = ({ messages }: ChatEntry) =>
  messages.every((message) => message.role === 'assistant' && message.model && toolCallsOf(message).length === 0) ||
  messages.every((message) => message.role === 'assistant' && message.incomplete)
const isAskingAgain = ({ messages: [first] }: ChatEntry) => first?.role === 'user' && textOf(first) === ANSWER_AGAIN

/**
 * Replaces the last turn's answer, and returns the run that gives the new one. If that turn called tools, their results
 * stand and the new turn can call none, so nothing happens twice. Returns null if the message never arrived.
 */
export function regenerate(
  runtime: Runtime,
  caller: Caller,
  { messageId, withTools, withoutTools }: Regeneration,
  key: IdempotencyKey,
): string | null {
  const { store, runner, queue } = runtime
  const last = lastTurn(store)
  if (!last || messageIdOf(originOf(last)) !== messageId) {
    if (!store.keys.find(key) && !messageId.startsWith(OWN_ID)) return null
    throw notLastTurn()
  }
  if (!hasEnded(last.status)) return last.id
  const { input, identity } = runner.runs.get(last.number).machine.header
  if (identity.user_id !== null && identity.user_id !== caller.user)
    throw new Failure('forbidden', 'that message is from another user')

  const chat = store.openChat()
  // A refusal below must not leave a new chat half stored.
  store.flush()
  const isOfTurn = (origin: Origin) => messageIdOf(origin) === messageId
  // An earlier turn that waited for staff may have answered since, and is then what the page shows last.
  const [latest] = chat.after(Math.max(0, chat.length - 1))
  if (latest && !isOfTurn(latest)) throw notLastTurn()
  const hasCalledTools = chat.after(0).some((stored) => isOfTurn(stored) && stored.message.role === 'tool')
  const turn = hasCalledTools ? withoutTools : withTools
  const { model: _, ...said } = isObject(input) && !hasCalledTools ? input : { text: ANSWER_AGAIN }
  const { text: __, ...chosen } = isObject(turn.input) ? turn.input : {}
  // The new turn must start now, and put the user's message back.
  queue.check(turn.pinned.workflow, { onBusy: 'reject' })
  return runtime.ctx.storage.transactionSync(() => {
    chat.replace((entry) => isOfTurn(entry) && (!hasCalledTools || isReply(entry) || isAskingAgain(entry)))
    const replaced = runner.runs.get(last.number)
    replaced.summary = { ...replaced.summary, isReplaced: true }
    store.save(replaced.summary, false)
    const request = { ...turn, input: { ...said, ...chosen }, messageId, labels: last.labels, onBusy: undefined }
    return startRun(runtime, caller, request, key).run
  })
}
