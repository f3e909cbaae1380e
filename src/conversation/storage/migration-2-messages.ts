import type { StoredRecord } from './stored-names.ts'

// In format 1 a message had its text, its tool calls or its result as members of its own. It is now a list of parts.

type Members = Record<string, unknown>
type Said = { text: string; tool_calls?: Members[] }

const toToolCall = (call: Members) => ({ type: 'tool_call', ...call })
const toToolResult = ({ role: _, ...result }: Members) => ({ type: 'tool_result', ...result })

/** For a user's or an assistant's message, and for a model's reply. */
function withParts(said: Members): Members {
  const { text, tool_calls = [], ...rest } = said as Said & Members
  const texts = text === '' && rest.role !== 'user' ? [] : [{ type: 'text', text }]
  return { ...rest, parts: [...texts, ...tool_calls.map(toToolCall)] }
}

export const upgradeMessage = (message: Members): Members =>
  message.role === 'tool' ? { role: 'tool', parts: [toToolResult(message)] } : withParts(message)

const withMessages = <T extends Members>(holder: T): T => ({
  ...holder,
  messages: (holder.messages as Members[]).map(upgradeMessage),
})

export function upgradeMessagesIn(record: StoredRecord): StoredRecord {
  if (record.kind === 'team') return { ...record, turns: (record.turns as Members[]).map(withMessages) }
  if (record.kind === 'tool') {
    const failure = record.failure as Members | undefined
    return { ...record, call: toToolCall(record.call as Members), ...(failure && { failure: toToolResult(failure) }) }
  }
  if (record.kind !== 'agent') return record
  const open = record.exchange as { reply: Members; results: (Members | null)[] } | undefined
  const exchange = open && {
    reply: withParts(open.reply),
    results: open.results.map((result) => result && toToolResult(result)),
  }
  return { ...withMessages(record), ...(exchange && { exchange }) }
}

/** The output of a call, with parts if it is a model's reply to an agent or a team. */
export const upgradeOutput = (call: StoredRecord | undefined, output: unknown): unknown =>
  ['reply', 'summary', 'selector'].includes(call?.purpose as string) ? withParts(output as Members) : output
