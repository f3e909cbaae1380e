import type { Json, JsonObject } from '../base/json.ts'
import type { MemoryScope } from '../graph/memory-use.ts'
import type { ModelOptions } from '../graph/model-options.ts'
import type { JsonSchema } from '../graph/schema.ts'
import type { Price, Tokens } from './usage.ts'

// The types that the engine, the agents and the model clients exchange. Messages are part of the stored format.

// A part's `metadata` is its provider's own, such as a signature, and goes back to that provider alone.

export type TextPart = { type: 'text'; text: string; metadata?: JsonObject }
export type ReasoningPart = { type: 'reasoning'; text: string; metadata?: JsonObject }
/** A file's bytes, as base64. Only a request that is about to be sent has these. */
export type InlineFile = { type: 'file'; media_type: string; data: string }
export type FilePart = { type: 'file'; id: string } | InlineFile

/** One of a conversation's files, as callers and workflows see it. */
export type FileInfo = { id: string; name: string; media_type: string; size: number }
export const FILE_ID = /^file_[0-9a-f]{32}$/

/** `input` is the raw text if that was not JSON. */
export type ToolCall = {
  type: 'tool_call'
  id: string
  name: string
  input: Json
  malformed?: boolean
  metadata?: JsonObject
}

/** `ran` is absent if the call was refused. A `read` is idempotent; a `write` may have changed something. */
export type ToolResult = {
  type: 'tool_result'
  tool_call_id: string
  name: string
  result: Json
  is_error?: boolean
  ran?: 'read' | 'write'
  /** The result is the whole state of a workflow that declares no `output`. */
  is_state?: boolean
  /** What the person who approved the call said, and the input that they gave it in place of the model's. */
  review?: { reason?: string; input?: Json }
}

export type UserMessage = { role: 'user'; parts: (TextPart | FilePart)[] }
export type AssistantMessage = {
  role: 'assistant'
  parts: (TextPart | ReasoningPart | ToolCall)[]
  model?: string
  incomplete?: boolean
}
export type ToolMessage = { role: 'tool'; parts: [ToolResult, ...FilePart[]] }

export type Message = UserMessage | AssistantMessage | ToolMessage

export type ToolOffer = { name: string; description?: string; input: JsonSchema }

export type ModelRequest = {
  system?: string
  messages: Message[]
  tools?: ToolOffer[]
  /** The tools are listed, since the messages mention them, but may not be called. */
  toolsClosed?: boolean
  /** The answer must be JSON that fits this. */
  schema?: JsonSchema
  options?: ModelOptions
  /** The window to fit the request into, if the model has turned out to have a smaller one than its settings say. */
  contextTokens?: number
  /** If set, the reply's text is not streamed to the run's listeners. */
  quiet?: boolean
}

export type ModelReply = { parts: AssistantMessage['parts']; finish: string; model: string }

/** The values of `finish` for an answer that was cut off, and the agent's `stop_reason` for each. */
export const CUT_OFF = new Map([
  ['length', 'max_tokens'],
  ['content-filter', 'content_filter'],
])

/** What the settings say of a model. */
export type ModelFacts = { contextTokens: number; price?: Price }

/** What one model call cost. Tokens are `estimated` if the provider gave no count, as when its stream broke. */
export type Spend = { tokens: Tokens; estimated?: boolean; firstTokenMs?: number }

export type Memory = { text: string; created_at: string }

/** `since` excludes memories that the chat stored from that time on, because the model still sees those messages. */
export type RecallRequest = { query: string; limit: number; scopes: MemoryScope[]; since?: number }
export type StoreRequest = { text: string; scope: MemoryScope; fromChat?: boolean }
export type RankRequest = { query: string; texts: string[] }

export type Stage = 'exploring' | 'acting' | 'verifying'

/** The part of a conversation's chat that a model is shown: messages after `from` up to `to`, and a summary of the rest. */
export type ChatWindow = { from: number; to: number; summary?: string; stage: Stage; since: number }

/** The protocol names of the engine's internal calls. No user's protocol can have these names. */
export const SERVICES = {
  model: 'rondo.model',
  recall: 'rondo.recall',
  store: 'rondo.store',
  rank: 'rondo.rank',
} as const

/**
 * What the engine may read from outside a run. The journal records each value read, so a replay is not affected when
 * these change.
 */
export interface RunEnvironment {
  /** The current values of the workflow's conversation-scoped channels. */
  conversationChannels(): JsonObject
  /** The models to try, in order, for a `model` setting or for none. */
  models(choice: string | undefined): string[]
  modelFacts(model: string | undefined): ModelFacts
  hasEmbeddings: boolean
  chatWindow(): ChatWindow
  chatMessages(from: number, to: number): Message[]
  /** A line for each of the conversation's other unfinished runs, that says what it waits for. */
  unfinishedRuns(): string[]
  /** The text that a call in flight has streamed. */
  streamed(call: number): string
  /** The length of the reasoning that it has streamed. */
  reasoned(call: number): number
  /** Whether a commit that has sent `count` calls may send one more. If not, the run is woken when it may. */
  maySend(count: number, isReadOnly: boolean): boolean
  /** Whether a call of an earlier commit has still not left, as when it is connecting to an MCP server. */
  isUnsent(call: number): boolean
}

export const EMPTY_ENVIRONMENT: RunEnvironment = {
  conversationChannels: () => ({}),
  models: () => [],
  modelFacts: () => ({ contextTokens: 32_000 }),
  hasEmbeddings: false,
  chatWindow: () => ({ from: 0, to: 0, stage: 'exploring', since: 0 }),
  chatMessages: () => [],
  unfinishedRuns: () => [],
  streamed: () => '',
  reasoned: () => 0,
  maySend: () => true,
  isUnsent: () => false,
}
