import type { Json, JsonObject } from '../base/json.ts'
import type { MemoryScope } from '../graph/memory-use.ts'
import type { JsonSchema } from '../graph/schema.ts'

// The types that the engine, the agents and the model clients exchange. Messages are part of the stored format.

/** `input` is the raw text if that was not JSON. `metadata` is the provider's own, and must be sent back to it. */
export type ToolCall = { id: string; name: string; input: Json; malformed?: boolean; metadata?: JsonObject }

export type UserMessage = { role: 'user'; text: string }
export type AssistantMessage = {
  role: 'assistant'
  text: string
  tool_calls?: ToolCall[]
  model?: string
  incomplete?: boolean
}

/** `ran` is absent if the call was refused. A `read` is idempotent; a `write` may have changed something. */
export type ToolMessage = {
  role: 'tool'
  tool_call_id: string
  name: string
  result: Json
  is_error?: boolean
  ran?: 'read' | 'write'
}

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
  temperature?: number
  maxTokens?: number
  /** If set, the reply's text is not streamed to the run's listeners. */
  quiet?: boolean
}

export type ModelReply = { text: string; tool_calls: ToolCall[]; finish: string; model: string }

export type Tokens = { input_tokens: number; output_tokens: number; total_tokens: number }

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
  contextTokens: number
  hasEmbeddings: boolean
  chatWindow(): ChatWindow
  chatMessages(from: number, to: number): Message[]
  /** The first few prompts with which the conversation's other runs wait for a person. */
  openQuestions(): string[]
  /** The text that a call in flight has streamed. */
  streamed(call: number): string
  /** Whether a commit that has sent `count` calls may send one more. If not, the run is woken when it may. */
  maySend(count: number, isReadOnly: boolean): boolean
  /** Whether a call of an earlier commit has still not left, as when it is connecting to an MCP server. */
  isUnsent(call: number): boolean
}

export const EMPTY_ENVIRONMENT: RunEnvironment = {
  conversationChannels: () => ({}),
  models: () => [],
  contextTokens: 32_000,
  hasEmbeddings: false,
  chatWindow: () => ({ from: 0, to: 0, stage: 'exploring', since: 0 }),
  chatMessages: () => [],
  openQuestions: () => [],
  streamed: () => '',
  maySend: () => true,
  isUnsent: () => false,
}
