import { type Json, toText } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'
import { sizeOf } from '../base/size.ts'
import type { Compaction } from '../engine/agent-records.ts'
import type { Message, ModelRequest, Stage } from '../engine/dialogue.ts'

// No tokenizer fits every model. Counting bytes errs on the safe side for English, code and other scripts alike.
const BYTES_PER_TOKEN = 3.5
export const bytesFor = (tokens: number): number => Math.floor(tokens * BYTES_PER_TOKEN)

// Shares of the context window. Compaction starts at `COMPACT_AT`. A request is clipped to `MAX_REQUEST`, which leaves
// the rest for the answer.
const COMPACT_AT = 0.8
const MAX_REQUEST = 0.9
// The most that each may take: the latest messages, which compaction leaves as they are; the results of one reply's
// tool calls; the summary that replaces older messages; and the text of the agent's task.
const RECENT_MESSAGES_SHARE = 0.4
const TOOL_RESULTS_SHARE = 0.3
const SUMMARY_SHARE = 0.1
const TASK_SHARE = 0.6

const MIN_PART_BYTES = 80

export const maxTaskBytes = (contextTokens: number): number => bytesFor(contextTokens * TASK_SHARE)
export const maxSummaryTokens = (contextTokens: number): number =>
  Math.min(2_000, Math.ceil(contextTokens * SUMMARY_SHARE))

const NOTE_BYTES = 45

/** Shortens text to `maxBytes` as JSON, and appends a note of how much was left out, even if the note does not fit. */
export function clip(text: string, maxBytes: number): string {
  if (sizeOf(text) <= maxBytes) return text
  const room = Math.max(2, maxBytes - NOTE_BYTES)
  let kept = text.slice(0, room).toWellFormed()
  // Characters take from one to six bytes, so one estimate may not be enough.
  for (let bytes = sizeOf(kept); bytes > room; bytes = sizeOf(kept))
    kept = kept.slice(0, Math.floor((kept.length * room) / bytes)).toWellFormed()
  return `${kept}\n[${text.length - kept.length} more characters left out]`
}

/** Clips long tool results. The results of one reply's calls get equal parts of `TOOL_RESULTS_SHARE`. */
export function fitResults(messages: Message[], contextTokens: number): Message[] {
  let siblings = 1
  return messages.map((message) => {
    if (message.role === 'assistant') siblings = message.tool_calls?.length || 1
    const room = bytesFor(contextTokens * TOOL_RESULTS_SHARE) / siblings
    return message.role !== 'tool' || sizeOf(message.result) <= room
      ? message
      : { ...message, result: clip(toText(message.result), room) }
  })
}

/**
 * How many of the messages to replace by a summary, or 0 if they fit beside `fixedBytes` of instructions and tools.
 * The cut never falls between a tool call and its result, and always leaves the last message or exchange.
 */
export function chooseCut(messages: Message[], fixedBytes: number, contextTokens: number): number {
  const sizes = messages.map(sizeOf)
  if (sizes.reduce((sum, size) => sum + size, fixedBytes) <= bytesFor(contextTokens * COMPACT_AT)) return 0
  const room = Math.min(
    bytesFor(contextTokens * RECENT_MESSAGES_SHARE),
    bytesFor(contextTokens * (COMPACT_AT - SUMMARY_SHARE)) - fixedBytes,
  )
  let [cut, tail] = [0, 0]
  for (let index = messages.length - 1; index >= 0; index--) {
    tail += sizes[index] ?? 0
    if (tail > room && cut > 0) break
    if (messages[index]?.role !== 'tool') cut = index
  }
  return cut
}

function clipMessage(message: Message, maxBytes: number): Message {
  const isLong = (value: Json) => sizeOf(value) > maxBytes
  if (message.role === 'tool')
    return isLong(message.result) ? { ...message, result: clip(toText(message.result), maxBytes) } : message
  const text = clip(message.text, maxBytes)
  if (message.role === 'user' || !message.tool_calls) return { ...message, text }
  const tool_calls = message.tool_calls.map((call) =>
    isLong(call.input) ? { ...call, input: { excerpt: clip(toText(call.input), maxBytes) } } : call,
  )
  return { ...message, text, tool_calls }
}

/**
 * Compaction leaves the task and the last exchange, which together can still be too long. This shortens the longest
 * parts until they fit, and what the user said only if nothing else will do.
 */
export function fitRequest(request: ModelRequest, contextTokens: number): ModelRequest {
  const { system = '', tools = [], messages } = request
  const room = bytesFor(contextTokens * MAX_REQUEST) - sizeOf(system) - sizeOf(stringifyJson(tools))
  if (sizeOf(messages) <= room) return request
  for (const spared of ['user', undefined]) {
    for (let maxBytes = room; maxBytes >= MIN_PART_BYTES; maxBytes = Math.floor(maxBytes * 0.8)) {
      const clipped = messages.map((message) => (message.role === spared ? message : clipMessage(message, maxBytes)))
      if (sizeOf(clipped) <= room) return { ...request, messages: clipped }
    }
  }
  // The instructions and tools alone fill the window. Send the request anyway: the model's real window may be larger
  // than the setting.
  return request
}

export function asLine(message: Message, speaker: string = message.role): string {
  if (message.role === 'tool')
    return `${message.name} ${message.is_error ? 'failed' : 'returned'}: ${toText(message.result)}`
  const calls = message.role === 'assistant' ? (message.tool_calls ?? []) : []
  const lines = calls.map(({ name, input }) => `${speaker} called ${name} with ${toText(input)}`)
  return [...(message.text ? [`${speaker}: ${message.text}`] : []), ...lines].join('\n')
}

/** Joins lines and clips them to `maxBytes`. Each gets an equal share; if there are too many, only the latest stay. */
export function joinClipped(lines: string[], maxBytes: number): string {
  const whole = lines.join('\n')
  if (sizeOf(whole) <= maxBytes) return whole
  const kept = lines.slice(-Math.max(1, Math.floor(maxBytes / 160)))
  return kept.map((line) => clip(line, maxBytes / kept.length)).join('\n')
}

export const linesToSummarise = ({ summary }: Compaction, messages: Message[]): string[] => [
  ...(summary ? summary.split('\n') : []),
  ...messages.map((message) => asLine(message)),
]

export const maxSummarisedBytes = (contextTokens: number): number =>
  bytesFor(contextTokens * (COMPACT_AT - SUMMARY_SHARE))

/**
 * The stage after a message: `exploring` until a tool writes, `acting` while tools write, and `verifying` when a read
 * or a user message follows. A further user message goes back to `exploring`.
 */
export function stageAfter(stage: Stage, message: Message): Stage {
  if (message.role === 'user') return stage === 'acting' ? 'verifying' : 'exploring'
  if (message.role !== 'tool' || !message.ran) return stage
  return message.ran === 'write' ? 'acting' : stage === 'exploring' ? stage : 'verifying'
}
