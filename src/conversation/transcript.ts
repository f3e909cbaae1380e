import { isObject, type JsonObject, toText } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'
import type { FileInfo, Message, UserMessage } from '../engine/dialogue.ts'
import { viewRun } from '../engine/inspect.ts'
import type { OpenRequest } from '../engine/messages.ts'
import { toolMessage, userMessage } from '../engine/parts.ts'
import type { Status } from '../engine/records.ts'
import { infoOf } from './files.ts'
import { parseRunId } from './ids.ts'
import type { Runtime } from './runtime.ts'
import type { StoredMessage } from './storage/chat.ts'
import { isTurn } from './turns.ts'
import { messageForUser } from './user-view.ts'

const MAX_MESSAGES = 1_000
const MAX_LENGTH = 8_000_000

/** `pending` are the tool calls that are under way and their results so far, which the history does not have yet. */
export type TurnState = { status: Status; pending: Message[]; waiting: OpenRequest[] }

/** The latest messages, and the state of each turn among them that is still stored, by the id of its run. */
export type Transcript = {
  messages: StoredMessage[]
  turns: Record<string, TurnState>
  files: Record<string, FileInfo>
}

function latestMessages({ store: { chat } }: Runtime): StoredMessage[] {
  const kept: [StoredMessage, number][] = []
  let length = 0
  for (const stored of chat?.after(Math.max(0, chat.length - MAX_MESSAGES)) ?? []) {
    const size = stringifyJson(stored.message).length
    kept.push([stored, size])
    for (length += size; length > MAX_LENGTH && kept.length > 1; ) length -= kept.shift()?.[1] ?? 0
  }
  return kept.map(([stored]) => stored)
}

function messageIn({ text = '', files }: JsonObject): UserMessage {
  const attached = (Array.isArray(files) ? files : []).map((id) => ({ type: 'file', id: toText(id) }) as const)
  return { role: 'user', parts: [...userMessage(toText(text)).parts, ...attached] }
}

function filesIn({ store }: Runtime, messages: StoredMessage[]): Transcript['files'] {
  const parts = messages.flatMap(({ message }) => (message.role === 'user' ? message.parts : []))
  const files = parts.flatMap((part) => ('id' in part && store.files.get(part.id)) || [])
  return Object.fromEntries(files.map((file) => [file.id, infoOf(file)]))
}

export function transcriptOf(runtime: Runtime, isToken: boolean): Transcript {
  const { store, runner } = runtime
  const shown = (message: Message) => (isToken ? messageForUser(message) : message)
  const messages = latestMessages(runtime)
  const turns: Transcript['turns'] = {}
  for (const run of new Set(messages.flatMap(({ run, fromIntent }) => (fromIntent ? [] : run)))) {
    const summary = store.summary(parseRunId(run).number)
    if (summary && isTurn(summary)) turns[run] = { status: summary.status, pending: [], waiting: [] }
  }
  for (const { id, number, status, messageId } of [...store.open.values()].filter(isTurn)) {
    const { machine } = runner.runs.get(number)
    const { input, createdAt } = machine.header
    // A turn's message joins the history only when the turn starts.
    if (status === 'queued' && isObject(input))
      messages.push({ seq: 0, run: id, messageId, at: createdAt, message: messageIn(input) })
    const { exchange } = [...machine.all('agent')].find(({ chat }) => chat) ?? {}
    const pending = exchange ? [exchange.reply, ...exchange.results.flatMap((r) => (r ? toolMessage(r) : []))] : []
    const waiting = (viewRun(machine, ['state']).waiting ?? []).filter(
      ({ by }) => by === 'user' || (by === undefined && !isToken),
    )
    turns[id] = { status, pending: pending.map(shown), waiting }
  }
  // The model tells a reply from a stored question, and is not passed on.
  const withModel = ({ message }: StoredMessage) =>
    message.role === 'assistant' ? { ...shown(message), model: message.model } : shown(message)
  return {
    messages: messages.map((stored) => ({ ...stored, message: withModel(stored) })),
    turns,
    files: filesIn(runtime, messages),
  }
}
