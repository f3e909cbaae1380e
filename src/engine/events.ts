import type { RunError } from '../base/failure.ts'
import type { Json, JsonObject } from '../base/json.ts'
import type { NodeType } from '../graph/plan.ts'
import type { Memory, RecallRequest, StoreRequest } from './dialogue.ts'
import type { OpenRequest, Source } from './messages.ts'
import type { Score } from './records.ts'
import type { PublicTokens } from './usage.ts'

// Every event of a run, and the `data` that it carries. Events are stored in the journal and sent to callers as they
// are, so a member may be added but never renamed or removed. Durations and delays are in milliseconds.

type CallEnded = { duration: number; warning?: string }
type CallFailed = CallEnded & { error: RunError }

/** `purpose` is `reply`, `summary`, `selector` or the name of the protocol that asked the model. */
type ModelCall = { model: string | null; purpose: string }
type ModelCost = { tokens?: PublicTokens; estimated?: boolean; first_token_ms?: number | null }

type MemoryRead = Omit<RecallRequest, 'since'>
type MemoryWrite = Omit<StoreRequest, 'fromChat'>

/** The events that concern the run as a whole. */
export interface RunEventData {
  'run.started': { workflow: string; version: string; input: Json; resumed?: true }
  'run.waiting': { waiting: OpenRequest[] }
  'run.compensating': { error: RunError }
  'run.completed': { output: Json }
  'run.failed': { error: RunError }
  'run.cancelled': { error: RunError }
  'run.migrated': { from: string; version: string }
  'signal.received': { name: string; data: Json }
}

/** The events that concern one attempt at one node. */
export interface NodeEventData {
  'node.started': { type: NodeType; protocol?: string; input?: Json }
  /** `error` is the failure that `on_failure` dealt with, if there was one. */
  'node.completed': {
    output: Json
    update: JsonObject
    duration: number
    bytes: number
    tokens?: PublicTokens
    first_token_ms?: number | null
    error?: RunError
  }
  'node.failed': { error: RunError; duration: number }
  'node.retrying': { error: RunError; delay: number }
  'node.cancelled': Record<never, never>
  'request.opened': OpenRequest
  'request.closed': {
    id: string
    reason: 'answered' | 'signalled' | 'elapsed' | 'cancelled'
    answered_by?: string
    approved?: boolean
  }
  'child.started': { id: string; workflow: string }
  'signal.skipped': { name: string; error: RunError }
  'model.called': { model: string; purpose: string }
  'model.returned': ModelCall & ModelCost & CallEnded & { text?: string; finish?: string | null }
  'model.failed': ModelCall & ModelCost & CallFailed
  'tool.called': { id: string; name: string; input: Json }
  /** `review` has the reason that the call's approver gave, and the input that they put in place of the model's. */
  'tool.returned': {
    id: string
    name: string
    result: Json
    ok: boolean
    refused: boolean
    is_state?: boolean
    review?: { reason?: string; input?: Json }
  }
  'memory.recalled': MemoryRead & CallEnded & { memories: Memory[] }
  'memory.stored': MemoryWrite & CallEnded
  'memory.failed': Partial<MemoryRead & MemoryWrite> & CallFailed
  'history.compacted': { messages: number; summary: string; by: 'model' | 'excerpt' }
  /** `rejected` holds the selector's answers that named no member. */
  'team.speaker': { member: string; by: 'handoff' | 'order' | 'selector' | 'default'; turn: number; rejected: string[] }
  'service.failed': { protocol: string; purpose: string | null } & CallFailed
  'governance.scored': { score: number; passed: boolean; checks: Score[]; threshold: number; enforce: boolean }
  'intent.replied': { intent: number | null; operation: string | null; value: Json; error: Json; state: string | null }
}

export interface EventData extends RunEventData, NodeEventData {}
export type EventType = keyof EventData

type NoSource = { [Key in keyof Source]?: undefined }

/** An event without its time and number. `Type` picks members of the union. */
export type EventBody<Type extends EventType = EventType> = {
  [T in Type]: { type: T; data: EventData[T] } & (T extends keyof NodeEventData ? Source : NoSource)
}[Type]

/** An event as the engine emits it. `at` is in milliseconds since the epoch. */
export type RunEvent = EventBody & { at: number }

/** A stored event as callers see it. */
export type PublicEvent = EventBody & { seq: number; run_id: string; at: string }

/** Partial output, which is never stored and so has no `seq`. `offset` says where `text` goes in its attempt's text. */
export type DeltaEvent = Source & {
  seq?: undefined
  run_id: string
  type: 'node.delta'
  at: string
  data: { text: string; offset: number }
}

/** A model's reasoning, which streams like partial output and has offsets of its own. */
export type ReasoningEvent = Omit<DeltaEvent, 'type'> & { type: 'node.reasoning' }

/** Whatever a listener to a run receives. */
export type StreamEvent = PublicEvent | DeltaEvent | ReasoningEvent
