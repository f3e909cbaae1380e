import { toText } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'
import { sizeOf } from '../base/size.ts'
import type { Compaction } from '../engine/agent-records.ts'
import type { Message, ModelRequest, Stage, ToolMessage, ToolResult } from '../engine/dialogue.ts'
import { textOf, toolCallsOf } from '../engine/parts.ts'
import { FILE_TOKENS } from '../engine/usage.ts'
import { separateMedia } from './media.ts'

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
// Text files get what the other messages leave free, but at least this.
const TEXT_FILES_SHARE = 0.25
// The share of a request that was too long that is taken for the model's real window.
const SHRINK_TO = 0.6
const MIN_WINDOW_TOKENS = 500

const MIN_PART_BYTES = 80

export const maxTaskBytes = (contextTokens: number): number => bytesFor(contextTokens * TASK_SHARE)
export const maxSummaryTokens = (contextTokens: number): number =>
  Math.min(2_000, Math.ceil(contextTokens * SUMMARY_SHARE))

type Part = Message['parts'][number]

const MESSAGE_OVERHEAD_BYTES = 24

/** How much of the window a part takes. Its metadata, such as a signature, takes none. */
function partBytes(part: Part): number {
  if (part.type === 'file') return bytesFor(FILE_TOKENS)
  // A provider that wants its reasoning back gives it metadata.
  if (part.type === 'reasoning' && !part.metadata) return 0
  if (part.type === 'tool_call') return sizeOf({ id: part.id, name: part.name, input: part.input })
  return sizeOf(part.type === 'tool_result' ? part : part.text)
}

// Each request of a chat measures its whole history, and a message never changes.
const measured = new WeakMap<Message, number>()

function messageBytes(message: Message): number {
  let bytes = measured.get(message)
  if (bytes === undefined) {
    bytes = message.parts.map(partBytes).reduce((sum, size) => sum + size, MESSAGE_OVERHEAD_BYTES)
    measured.set(message, bytes)
  }
  return bytes
}

export const bytesOf = (messages: Message[]): number =>
  messages.reduce((sum, message) => sum + messageBytes(message), 0)

/** The bytes of a request's instructions and tools. */
export const fixedBytesOf = ({ system = '', tools = [] }: ModelRequest): number =>
  sizeOf(system) + sizeOf(stringifyJson(tools))

export const roomForTextFiles = (request: ModelRequest, contextTokens: number): number =>
  Math.max(
    bytesFor(contextTokens * TEXT_FILES_SHARE),
    bytesFor(contextTokens * COMPACT_AT) - fixedBytesOf(request) - bytesOf(request.messages),
  )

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

/** A tool's result as a model is shown it. What its approver said or changed comes first, so no clipping loses that. */
function asShown(message: ToolMessage): ToolMessage {
  const [{ review, ...part }, ...files] = separateMedia(message).parts
  if (!review) return { role: 'tool', parts: [part, ...files] }
  const note = `A person approved this call${review.input === undefined ? '' : ', but changed its arguments to `input`'}.`
  return { role: 'tool', parts: [{ ...part, result: { note, ...review, result: part.result } }, ...files] }
}

/** Clips long tool results. The results of one reply's calls get equal parts of `TOOL_RESULTS_SHARE`. */
export function fitResults(messages: Message[], contextTokens: number): Message[] {
  let siblings = 1
  return messages.map((message) => {
    if (message.role === 'assistant') siblings = toolCallsOf(message).length || 1
    if (message.role !== 'tool') return message
    const [result, ...files] = asShown(message).parts
    return {
      role: 'tool',
      parts: [clipResult(result, bytesFor(contextTokens * TOOL_RESULTS_SHARE) / siblings), ...files],
    }
  })
}

const clipResult = (part: ToolResult, maxBytes: number): ToolResult =>
  sizeOf(part.result) > maxBytes ? { ...part, result: clip(toText(part.result), maxBytes) } : part

/**
 * How many of the messages to replace by a summary, or 0 if they fit beside `fixedBytes` of instructions and tools.
 * The cut never falls between a tool call and its result, and always leaves the last message or exchange.
 */
export function chooseCut(messages: Message[], fixedBytes: number, contextTokens: number): number {
  const sizes = messages.map(messageBytes)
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

/** Reasoning is left whole, since its signature would no longer fit. */
function clipPart(part: Part, maxBytes: number): Part[] {
  if (part.type === 'file') return partBytes(part) > maxBytes ? [] : [part]
  if (part.type === 'text') return [{ ...part, text: clip(part.text, maxBytes) }]
  if (part.type === 'tool_result') return [clipResult(part, maxBytes)]
  const isLong = part.type === 'tool_call' && sizeOf(part.input) > maxBytes
  return [isLong ? { ...part, input: { excerpt: clip(toText(part.input), maxBytes) } } : part]
}

const clipMessage = (message: Message, maxBytes: number) =>
  ({ ...message, parts: message.parts.flatMap((part) => clipPart(part, maxBytes)) }) as Message

/**
 * The window to try after a model has refused a request as too long, or undefined if no smaller one would shorten the
 * request. It still has room for `neededBytes`, which are the instructions, the tools and the task.
 */
export function smallerWindow(contextTokens: number, requestBytes: number, neededBytes: number): number | undefined {
  const sent = Math.min(contextTokens, requestBytes / BYTES_PER_TOKEN)
  const smaller = Math.ceil(
    Math.max(sent * SHRINK_TO, MIN_WINDOW_TOKENS, neededBytes / BYTES_PER_TOKEN / (COMPACT_AT - SUMMARY_SHARE)),
  )
  return smaller < contextTokens && sent > smaller * COMPACT_AT ? smaller : undefined
}

/**
 * Compaction leaves the task and the last exchange, which together can still be too long. This shortens the longest
 * parts until they fit, and what the user said only if nothing else will do.
 */
export function fitRequest(request: ModelRequest, contextTokens: number): ModelRequest {
  const { messages } = request
  const room = bytesFor(contextTokens * MAX_REQUEST) - fixedBytesOf(request)
  if (bytesOf(messages) <= room) return request
  for (const spared of ['user', undefined]) {
    for (let maxBytes = room; maxBytes >= MIN_PART_BYTES; maxBytes = Math.floor(maxBytes * 0.8)) {
      const clipped = messages.map((message) => (message.role === spared ? message : clipMessage(message, maxBytes)))
      if (bytesOf(clipped) <= room) return { ...request, messages: clipped }
    }
  }
  // The instructions and tools alone fill the window. Send the request anyway: the model's real window may be larger
  // than the setting.
  return request
}

export function asLine(message: Message, speaker: string = message.role): string {
  if (message.role === 'tool') {
    const [{ name, is_error, result }] = asShown(message).parts
    return `${name} ${is_error ? 'failed' : 'returned'}: ${toText(result)}`
  }
  const text = textOf(message)
  const lines = toolCallsOf(message).map(({ name, input }) => `${speaker} called ${name} with ${toText(input)}`)
  const files = message.parts.flatMap((part) =>
    part.type === 'file' && 'id' in part ? `${speaker} sent ${part.id}` : [],
  )
  return [...(text ? [`${speaker}: ${text}`] : []), ...files, ...lines].join('\n')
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
  const ran = message.role === 'tool' && message.parts[0].ran
  if (!ran) return stage
  return ran === 'write' ? 'acting' : stage === 'exploring' ? stage : 'verifying'
}
