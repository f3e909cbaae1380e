import { answerIn } from '../agent/plain-answer.ts'
import { isoTime } from '../base/duration.ts'
import { Failure, type RunError } from '../base/failure.ts'
import type { Json } from '../base/json.ts'
import { sizeOf } from '../base/size.ts'
import { findQuestion } from '../engine/answers.ts'
import type { Message } from '../engine/dialogue.ts'
import { assistantMessage, type FlatMessage, flatten, textOf, userMessage } from '../engine/parts.ts'
import { validateStimulus } from '../engine/stimuli.ts'
import { suppliesOutput } from './actions.ts'
import { checkFiles, claimFiles, infoOf } from './files.ts'
import type { IdempotencyKey, Receipt } from './idempotency.ts'
import { conversationNotFound, parseRunId } from './ids.ts'
import type { Page } from './listing.ts'
import { admitWrite, type Caller } from './ownership.ts'
import type { Runtime } from './runtime.ts'
import { type StartRequest, startRun } from './starting.ts'
import type { StoredMessage } from './storage/chat.ts'
import type { Store } from './storage/store.ts'
import { checkUnchanged } from './turns.ts'
import { messageForUser } from './user-view.ts'

export type PublicMessage = {
  seq: number
  run_id: string
  created_at: string
  from_intent?: true
  parts: Json[]
} & FlatMessage

/** Callers do not see the metadata of text and reasoning, which is for the provider alone. */
const publicParts = ({ files }: Store, { parts }: Message): Json[] =>
  parts.flatMap((part): Json[] => {
    const file = part.type === 'file' && 'id' in part && files.get(part.id)
    if (file) return [{ type: 'file', ...infoOf(file) }]
    if (part.type !== 'text' && part.type !== 'reasoning') return [part]
    return part.text ? [{ type: part.type, text: part.text }] : []
  })

/** A user's message. `messageId` is a chat page's id for it, and `isEdit` says that the page has sent that id before. */
export type Said = { text: string; user?: string; files?: string[]; messageId?: string; isEdit?: boolean }

const PAGE_BYTES = 8_000_000

const ABOUT_APPROVAL = /\b(approv|confirm|allow|reject|declin)/i

/**
 * Whether the assistant's last message asked an unrelated question. A bare "yes" then answers that, not the open
 * request.
 */
function answersSomethingElse({ chat }: Store, text: string): boolean {
  const [last] = chat?.between(Math.max(0, chat.length - 1), chat.length) ?? []
  const closing = last?.role === 'assistant' ? textOf(last).slice(-200) : ''
  return closing.includes('?') && !ABOUT_APPROVAL.test(closing) && !ABOUT_APPROVAL.test(text)
}

/** Takes a message as the answer to the one open request that is not for a group, if there is just one and it fits. */
function answerByMessage(
  { store, runner }: Runtime,
  text: string,
  user: string | undefined,
  isToken: boolean,
): Receipt | undefined {
  const [only, ...others] = [...store.open.values()].flatMap(({ number, questions = [] }) =>
    questions.filter(({ forUser }) => forUser || !isToken).map(({ id }) => ({ number, id })),
  )
  if (!only || others.length > 0) return undefined
  const run = runner.runs.get(only.number)
  const request = findQuestion(run.machine, only.id)
  const answer = request && answerIn(text, request.schema)
  const owner = run.machine.header.identity.user_id
  if (!answer || (owner !== null && user !== owner) || answersSomethingElse(store, text)) return undefined
  if (isToken && suppliesOutput(run.machine, request, answer.value)) return undefined
  const after = run.journal.seq
  const stimulus = { type: 'answer', request: only.id, value: answer.value, answeredBy: user } as const
  try {
    validateStimulus(run.machine, { ...stimulus, at: Date.now() })
  } catch (thrown) {
    // The request's deadline has just passed, so treat this as an ordinary message.
    if (thrown instanceof Failure) return undefined
    throw thrown
  }
  // Store the question too, so that a bare "yes" makes sense to whoever reads the history.
  store.openChat().say({ run: run.summary.id, user }, [assistantMessage(request.prompt), userMessage(text)])
  runner.drive(run, stimulus)
  return { run: run.summary.id, after }
}

/** Takes a message as an answer, or else starts its turn. `turn` may say why none can be started. */
export function takeMessage(
  runtime: Runtime,
  caller: Caller,
  { text, user, files = [], messageId, isEdit }: Said,
  turn: StartRequest | { refusal: RunError },
  idempotencyKey: IdempotencyKey | undefined,
): Receipt {
  let receipt = runtime.store.keys.find(idempotencyKey)
  if (isEdit) checkUnchanged(runtime, receipt, text)
  if (!receipt) {
    checkFiles(runtime.store, files)
    const answered = files.length === 0 && answerByMessage(runtime, text, user, caller.principal?.kind === 'token')
    if (answered) receipt = runtime.store.keys.save(idempotencyKey, answered)
    else if ('refusal' in turn) throw new Failure(turn.refusal.code, turn.refusal.message, turn.refusal)
    else receipt = startRun(runtime, caller, { ...turn, messageId }, idempotencyKey)
    claimFiles(runtime.store, files, user)
  }
  return receipt
}

/** Adds a sentence and its answer to the messages, once for each key. They expire with the mapper's notes. */
export function recordSentence(
  runtime: Runtime,
  caller: Caller,
  sentence: string,
  answer: { text: string; state: string },
  run: string,
  key: IdempotencyKey | undefined,
): void {
  const { store, runner } = runtime
  if (store.keys.find(key, 'sentence')) return
  // A token may read the messages, but not a run's whole state, which is the output of one that declares none.
  const header =
    run && parseRunId(run).conversation === caller.conversation ? runner.runs.byId(run).machine.header : undefined
  // Only now, since the run is not found if the conversation was deleted while the sentence waited for it.
  admitWrite(store, caller)
  const isState = header?.status === 'completed' && header.output === undefined
  store
    .openChat()
    .say({ run, user: caller.user, fromIntent: true }, [
      userMessage(sentence),
      assistantMessage(isState ? answer.state : answer.text),
    ])
  store.keys.save(key, true, 'sentence')
  store.touchNotes()
  runtime.touch()
}

export const publicMessageOf = (store: Store, { seq, run, at, fromIntent, message }: StoredMessage): PublicMessage => ({
  seq,
  run_id: run,
  created_at: isoTime(at),
  ...(fromIntent && { from_intent: true }),
  ...flatten(message),
  parts: publicParts(store, message),
})

export function pageOfMessages(
  { store }: Runtime,
  after: number,
  limit: number,
  isToken: boolean,
): Page<PublicMessage> {
  if (!store.exists) throw conversationNotFound()
  const { chat } = store
  const items: PublicMessage[] = []
  let bytes = 0
  for (const stored of chat?.after(after) ?? []) {
    const item = publicMessageOf(store, isToken ? { ...stored, message: messageForUser(stored.message) } : stored)
    items.push(item)
    bytes += sizeOf(item)
    if (items.length >= limit || bytes > PAGE_BYTES) break
  }
  const last = items.at(-1)?.seq
  return { items, next_cursor: last !== undefined && last < (chat?.length ?? 0) ? String(last) : null }
}
