import type { Json } from '../base/json.ts'
import type { AssistantMessage, ChatWindow, Memory, Message, ToolCall, ToolMessage, ToolOffer } from './dialogue.ts'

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
  /** The limit on each of its calls. */
  timeoutMs: number
  model?: string
  /** In a chat turn: the history that it began with. */
  chat?: ChatWindow
  /** What it has been told and has said. In a chat or a team, these follow a history that is kept elsewhere. */
  messages: Message[]
  compaction: Compaction
  /** A reply whose tool calls do not all have a result yet. */
  exchange?: { reply: AssistantMessage; results: (ToolMessage | null)[] }
  memories?: Memory[]
  /** The tools of each MCP server that it has asked. */
  discovered?: Record<string, ToolOffer[]>
  /** How close each of its tools is to its task, by embedding; empty if that could not be found. */
  closeness?: number[]
  /** Tool calls that count against its budget. */
  spent: number
  /** Replies in a row that got it nowhere: all their calls were refused, or their JSON did not fit. */
  misses: number
  /** Set once it has its answer, while the last of its bookkeeping is done. */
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
  ran: 'read' | 'write'
  needsApproval?: boolean
  /** The `limits.duration` of the workflow that it runs. */
  timeoutMs?: number
  /** Its result, held back while the workflow that failed is being undone. */
  failure?: ToolMessage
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
  /** Who the selector has chosen, and its answers so far that named no member. */
  chosen?: string
  misses: string[]
}
