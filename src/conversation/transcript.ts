import { stringifyJson } from '../base/json-text.ts'
import type { FileInfo, Message } from '../engine/dialogue.ts'
import { viewRun } from '../engine/inspect.ts'
import type { OpenRequest } from '../engine/messages.ts'
import { toolMessage } from '../engine/parts.ts'
import type { Status } from '../engine/records.ts'
import { infoOf } from './files.ts'
import { parseRunId } from './ids.ts'
import type { Runtime } from './runtime.ts'
import type { StoredMessage } from './storage/chat.ts'
import { isTurn, queuedMessageOf } from './turns.ts'
import { messageForUser } from './user-view.ts'

const MAX_MESSAGES = 1_000
const MAX_LENGTH = 8_000_000

/** `pending` are the tool calls that are under way and their results so far, which the history does not have yet. */
export type TurnState = { status: Status; pending: Message[]; waiting: OpenRequest[] }

/** The latest messages, and the state of each turn among them that is still stored, by the id of its run. */
export type Transcript = {
  messages: StoredMessage[]
  turns: Record<string, TurnState>
  /** What the runs that are no turns ask of the user. */
  questions: { id: string; prompt: string }[]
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
    if (summary && isTurn(store, summary)) turns[run] = { status: summary.status, pending: [], waiting: [] }
  }
  for (const { id, number, status, messageId } of [...store.open.values()].filter((run) => isTurn(store, run))) {
    const { machine } = runner.runs.get(number)
    if (status === 'queued')
      messages.push({ seq: 0, run: id, messageId, at: machine.header.createdAt, message: queuedMessageOf(machine) })
    const { exchange } = [...machine.all('agent')].find(({ chat }) => chat) ?? {}
    const pending = exchange ? [exchange.reply, ...exchange.results.flatMap((r) => (r ? toolMessage(r) : []))] : []
    const waiting = (viewRun(machine, ['state']).waiting ?? []).filter(
      ({ by }) => by === 'user' || (by === undefined && !isToken),
    )
    turns[id] = { status, pending: pending.map(shown), waiting }
  }
  // A plain message may answer these too, so the user must see them.
  const questions = [...store.open.values()].flatMap((run) =>
    (isTurn(store, run) ? [] : (run.questions ?? []))
      .filter(({ forUser }) => forUser || !isToken)
      .map(({ id, prompt }) => ({ id: `${run.id}/${id}`, prompt })),
  )
  // The model tells a reply from a stored question, and is not passed on.
  const withModel = ({ message }: StoredMessage) =>
    message.role === 'assistant' ? { ...shown(message), model: message.model } : shown(message)
  return {
    messages: messages.map((stored) => ({ ...stored, message: withModel(stored) })),
    turns,
    questions,
    files: filesIn(runtime, messages),
  }
}
