import type { Json } from '../base/json.ts'
import type { AssistantMessage, ChatWindow, Memory, Message, ToolCall, ToolOffer, ToolResult } from './dialogue.ts'

// The records of the tasks in `agent/`. The rules in `records.ts` hold for them too.

/** The first `cut` messages are no longer shown to the model; `summary` stands for them. */
export type Compaction = { cut: number; summary?: string }

export type AgentResult = { text: string; data: Json; stop_reason: string; handoff?: string }

/** A tool call that may have changed something. `by` is the agent or team that made it, and `result` is abridged. */
export type ToolEffect = { by: number; name: string; input: Json; result: string }

export interface AgentFields {
  kind: 'agent'
  /** Its name in a team. */
  member?: string
  /** The time limit on each of its calls. */
  timeoutMs: number
  model?: string
  /** In a chat turn: the history that it began with. */
  chat?: ChatWindow
  /** The agent's own messages. In a chat or a team, they follow a history that is kept elsewhere. */
  messages: Message[]
  compaction: Compaction
  /** A reply whose tool calls do not all have a result yet. */
  exchange?: { reply: AssistantMessage; results: (ToolResult | null)[] }
  memories?: Memory[]
  /** In a chat turn: what the conversation's other runs were waiting for when it began. */
  unfinished?: string[]
  /** Set after an overflow, to a smaller context window than the settings give. */
  contextTokens?: number
  /** The tools of each MCP server that it has asked. */
  discovered?: Record<string, ToolOffer[]>
  /** The embedding similarity of each tool to the agent's task. Empty if the ranking call failed. */
  closeness?: number[]
  /** Tool calls that count against its budget. */
  spent: number
  /** Unusable replies in a row: all their tool calls were refused, or their JSON did not fit the schema. */
  misses: number
  /** The agent's final answer. In a chat, the agent then stores the turn in memory before it ends. */
  result?: AgentResult
  isRemembered?: boolean
}

export interface ToolFields {
  kind: 'tool'
  /** Its place among the calls of one reply. */
  index: number
  call: ToolCall
  target: ToolTarget
  input: Json
  /** `read` if the call is idempotent, whether or not it is read-only. */
  ran: 'read' | 'write'
  needsApproval?: boolean
  review?: ToolResult['review']
  /** The time allowed for its approval, or the `limits.duration` of the workflow that it runs. */
  timeoutMs?: number
  /** Its result, held back while the workflow that failed is being undone. */
  failure?: ToolResult
}

export type ToolTarget = { protocol: string; mcpTool?: string } | { workflow: string }

export type TeamTurn = { member: string; text: string; messages: Message[]; handoff?: string }

export interface TeamFields {
  kind: 'team'
  goal: string
  timeoutMs: number
  model?: string
  turns: TeamTurn[]
  compactions: Record<string, Compaction>
  /** The member that the selector model chose to speak next. `misses` holds its answers that named no member. */
  chosen?: string
  misses: string[]
}
