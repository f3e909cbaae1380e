import type { Json, JsonObject } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'
import type {
  AssistantMessage,
  Message,
  ModelRequest,
  ToolCall,
  ToolMessage,
  ToolResult,
  UserMessage,
} from './dialogue.ts'
import { estimateTokens, FILE_TOKENS } from './usage.ts'

// Ways to make and read messages, which are lists of parts.

export const userMessage = (text: string): UserMessage => ({ role: 'user', parts: [{ type: 'text', text }] })
export const assistantMessage = (text: string): AssistantMessage => ({
  role: 'assistant',
  parts: [{ type: 'text', text }],
})
export const toolMessage = (result: ToolResult): ToolMessage => ({ role: 'tool', parts: [result] })

type HasParts = Pick<Message, 'parts'>

/** What a message says, without its reasoning. */
export const textOf = ({ parts }: HasParts): string =>
  parts.map((part) => (part.type === 'text' ? part.text : '')).join('')

export const toolCallsOf = ({ parts }: HasParts): ToolCall[] =>
  parts.flatMap((part) => (part.type === 'tool_call' ? part : []))

export const toolResultsOf = (messages: Message[]): ToolResult[] =>
  messages.flatMap((message) => (message.role === 'tool' ? message.parts[0] : []))

/** A request's tokens, for when its provider gives no count. Bytes and signatures are not read as text. */
export function estimateInput({ system, tools, messages }: ModelRequest): number {
  const parts = messages.flatMap<Message['parts'][number]>((message) => message.parts)
  const texts = parts.map((part) => (part.type === 'file' ? null : { ...part, metadata: undefined }))
  const files = texts.filter((text) => text === null).length
  return estimateTokens(stringifyJson([system, tools, texts]).length) + files * FILE_TOKENS
}

/** A message with its text, its tool calls or its result as members of its own. */
export type FlatMessage =
  | { role: 'user'; text: string }
  | {
      role: 'assistant'
      text: string
      tool_calls?: { id: string; name: string; input: Json; malformed?: boolean; metadata?: JsonObject }[]
      model?: string
      incomplete?: boolean
    }
  | ({ role: 'tool' } & Omit<ToolResult, 'type'>)

export function flatten(message: Message): FlatMessage {
  if (message.role === 'user') return { role: 'user', text: textOf(message) }
  if (message.role === 'tool') {
    const { type: _, ...result } = message.parts[0]
    return { role: 'tool', ...result }
  }
  const { parts: _, ...rest } = message
  const tool_calls = toolCallsOf(message).map(({ type: _, ...call }) => call)
  return { ...rest, text: textOf(message), ...(tool_calls.length > 0 && { tool_calls }) }
}
