import type { RunError } from '../base/failure.ts'
import type { Json, JsonObject } from '../base/json.ts'
import type { JsonSchema } from '../graph/schema.ts'
import type { Memory, Message, Spend } from './dialogue.ts'
import type { IntentTicket, Question, Success } from './records.ts'

/**
 * How far a failed call got, where its error does not tell: it was `unsent`; it left and the answer was `lost`; it
 * `succeeded`, but its answer is unusable; or it is code that `threw` something other than a `Failure`.
 */
export type CallProgress = 'unsent' | 'lost' | 'succeeded' | 'threw'

export type FailedCall = { error: RunError; retryAfterMs?: number; progress?: CallProgress; stack?: string }
export type CallResult = ({ output: Json } | FailedCall) & { spend?: Spend; warning?: string }

/**
 * What has become of a `run` or `signal` node's request. With `run`, the other side has taken it, and that run has been
 * started or signalled. With an `outcome` alone it was refused. With neither, it is `deferred`.
 */
export type RemoteNews = { run?: string; failedAt?: number; outcome?: Pick<Success, 'output'> | { error: RunError } }

/** An input to a run. `at` is the time, in milliseconds since the epoch. */
export type Stimulus = { at: number } & (
  | { type: 'start' }
  | { type: 'wake' }
  | { type: 'recover' }
  | { type: 'result'; call: number; result: CallResult }
  | { type: 'answer'; request: string; value: Json; answeredBy?: string }
  | { type: 'signal'; name: string; data: Json; intent?: IntentTicket; fromToken?: boolean }
  | { type: 'cancel'; error: RunError }
  | { type: 'retry'; resendUnknown?: boolean; renewsChildren?: boolean }
  | { type: 'remote'; task: number; round: number; news: RemoteNews }
  // A call's turn under its `rate_limit` has come.
  | { type: 'turn'; call: number }
  // The machine already has the new version's plan.
  | { type: 'migrate'; version: string; oldDurationMs?: number }
)

export type Source = { node: string; path: string; attempt: number }

export type CallCommand = {
  type: 'call'
  call: number
  protocol: string
  input: Json
  key: string
  source: Source
  model?: string
  memories?: Memory[]
  mcp?: { list: true } | { tool: string }
  /** The bytes in an MCP tool's result are to become files, since an agent made the call. */
  savesMedia?: boolean
}

/** An effect that a run asks for. It is carried out once the changes that come with it are stored. */
export type Command =
  | CallCommand
  | { type: 'abort'; call: number; timedOut?: boolean }
  | { type: 'say'; messages: Message[] }
  | { type: 'summary'; upTo: number; summary: string }
  // A request to a person has opened or closed.
  | { type: 'list_questions' }
  | { type: 'send_remote'; task: number; key: string }
  | { type: 'cancel_child'; key: string; target: JsonObject }
  | { type: 'ask_turn'; call: number }
  | { type: 'save_channels'; channels: JsonObject }

export type OpenRequest = {
  id: string
  node: string
  path: string
  kind: 'human' | 'signal' | 'timer'
  prompt?: string
  schema?: JsonSchema
  tool?: Question['tool']
  by?: Question['by']
  editable?: true
  input_schema?: JsonSchema
  /** Added only as the request goes out to a caller. */
  answer_url?: string
  signals?: string[]
  deadline?: string
}
