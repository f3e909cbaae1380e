import { Failure, runError } from '../base/failure.ts'
import { isObject } from '../base/json.ts'
import { findQuestion } from '../engine/answers.ts'
import { textOf, toolCallsOf } from '../engine/parts.ts'
import { hasEnded } from '../engine/records.ts'
import type { IdempotencyKey, Receipt } from './idempotency.ts'
import type { Caller } from './ownership.ts'
import type { Runtime } from './runtime.ts'
import { type StartRequest, startRun } from './starting.ts'
import type { ChatEntry, Origin } from './storage/chat.ts'
import type { Store, Summary } from './storage/store.ts'

// What a chat page does to a conversation's turns: it approves a call, stops an answer, or asks for it again.

/** The start of the ids that Rondo gives to messages that came without one. */
export const OWN_ID = 'rondo:'
const LOOKED_AT = 100
const ANSWER_AGAIN = 'Write your answer to my last message again, from the results that you already have.'

export const isTurn = ({ workflow }: Summary): boolean => workflow === 'chat'

/** The id of the user's message that a turn answers. A regenerated turn has that of the first. */
export const messageIdOf = ({ run, messageId }: Origin): string => messageId ?? OWN_ID + run

const lastTurn = (store: Store) =>
  store.exists ? store.summaries({ limit: LOOKED_AT, reverse: true }).find(isTurn) : undefined

/** The turns that a page would show as under way, oldest first. One that waits counts only if it is the last. */
export function turnsUnderWay(store: Store): Summary[] {
  const last = lastTurn(store)
  return [...store.open.values()].filter((run) => isTurn(run) && (run.status !== 'waiting' || run.id === last?.id))
}

export function cancelTurns({ store, runner }: Runtime): void {
  // The latest first, or each would start as the one before it ends.
  for (const { number } of turnsUnderWay(store).reverse())
    runner.drive(runner.runs.get(number), { type: 'cancel', error: runError('cancelled', 'the turn was stopped') })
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
  if (!last || messageIdOf({ run: last.id, messageId: last.messageId }) !== messageId) {
    if (!store.keys.find(key) && !messageId.startsWith(OWN_ID)) return null
    throw new Failure('not_last_turn', 'only the answer to the last message can be regenerated')
  }
  if (!hasEnded(last.status)) return last.id
  const { input, identity } = runner.runs.get(last.number).machine.header
  if (identity.user_id !== null && identity.user_id !== caller.user)
    throw new Failure('forbidden', 'that message is from another user')

  const chat = store.openChat()
  const isOfTurn = (origin: Origin) => messageIdOf(origin) === messageId
  const hasCalledTools = chat.after(0).some((stored) => isOfTurn(stored) && stored.message.role === 'tool')
  const turn = hasCalledTools ? withoutTools : withTools
  const { model: _, ...said } = isObject(input) && !hasCalledTools ? input : { text: ANSWER_AGAIN }
  const { text: __, ...chosen } = isObject(turn.input) ? turn.input : {}
  queue.check(turn.pinned.workflow, {})
  return runtime.ctx.storage.transactionSync(() => {
    chat.remove((entry) => isOfTurn(entry) && (!hasCalledTools || isReply(entry) || isAskingAgain(entry)))
    const request = { ...turn, input: { ...said, ...chosen }, messageId, onBusy: undefined }
    return startRun(runtime, caller, request, key).run
  })
}
