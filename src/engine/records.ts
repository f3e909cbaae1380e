import type { RunError } from '../base/failure.ts'
import type { Json, JsonObject } from '../base/json.ts'
import type { Addressee } from '../graph/approval.ts'
import type { JsonSchema } from '../graph/schema.ts'
import type { AgentFields, TeamFields, ToolEffect, ToolFields } from './agent-records.ts'
import type { CallEnding } from './call-ending.ts'
import type { ChatWindow, Memory } from './dialogue.ts'
import type { ModelSpend, Tokens } from './usage.ts'

// A run is a table of these records, and the journal stores how they change. Their stored form is declared in
// `conversation/storage/schema.ts`. A record's fields are replaced through `Machine.update` and never mutated, so the
// journal can tell what changed by comparing references.

export const STATUSES = ['queued', 'running', 'waiting', 'compensating', 'completed', 'failed', 'cancelled'] as const
export type Status = (typeof STATUSES)[number]
export const hasEnded = (status: Status): boolean =>
  status === 'completed' || status === 'failed' || status === 'cancelled'

export const HEADER = 0
export const ROOT = 1

export type Identity = {
  id: string
  conversation_id: string
  transaction_id: string | null
  user_id: string | null
  workflow: string
}

export type Usage = { steps: number; calls: number } & Tokens

/** An intent that waits for a `reply`. The one that starts a run is number 0. */
export type IntentTicket = { number: number; operation: string }

export interface Header {
  id: typeof HEADER
  kind: 'run'
  identity: Identity
  version: string
  input: Json
  status: Status
  createdAt: number
  startedAt?: number
  endedAt?: number
  /** With traces on: when it was last retried. */
  spanStart?: number
  /** When `limits.duration` runs out. */
  dueAt?: number
  /** Absent from a completed run whose output is its state. */
  output?: Json
  error?: RunError
  /** The latest exception of a code protocol, for the log. `message` is that of the call's error. */
  thrown?: { message: string; stack: string }
  /** How the run will end once its compensations have run. */
  ending?: 'failed' | 'cancelled'
  compensated?: boolean
  /** The first of the compensations that failed, and how many more did. */
  notUndone?: Json[]
  notUndoneOmitted?: number
  /** About how much the owed compensations hold. */
  undoBytes?: number
  /** What compensations wrote to the state. */
  lateWrites?: Write[]
  /** In a fork, writes with lower ids belong to the run that it came from. */
  firstOwnId?: number
  intent?: IntentTicket
  /** In a fork of a chat turn that had not begun: the history that the turn was about to read. */
  chat?: ChatWindow
  /** Set from a `/retry` with `resend_unknown` until the run starts again. */
  resendsUnknown?: boolean
  /** Set likewise by a `/retry` with a `version`, under which failed children get today's definitions too. */
  renewsChildren?: boolean
  /** Set while a retried run does nothing but resend calls. It lists the tasks whose timeouts start after that. */
  resending?: { timers: number[] }
  /** The tasks that have something to do, in order. */
  agenda: number[]
  /** The reduced concurrency limit of each protocol that has answered 429 or 503. */
  windows: Record<string, Window>
  /** Restarts since a node or a call last finished. */
  restarts: number
  /** When the first of those restarts happened. */
  firstRestartAt?: number
  usage: Usage
  /** The part of `usage` that each model accounts for. Format 1 did not keep this. */
  spendByModel?: Record<string, ModelSpend>
  seq: number
  nextId: number
  requests: number
}

/**
 * A protocol's reduced concurrency limit. `since` is the id counter when it last shrank: a 429 or 503 for a call sent
 * before then does not shrink it again.
 */
export type Window = { size: number; since: number }

export type Slice = 'state' | 'outputs' | 'governance' | 'memory'

/** The data that a node's expressions can read. `bytes` is its total size. */
export type View = Record<Slice, JsonObject> & { bytes: number }

/** One update to one key. Without a `value`, it restores a channel's default or forgets a node's result. */
export type Write = { id: number; slice: Slice; key: string; value?: Json; bytes: number }

export type Success = { output: Json; writes?: Write[] }
export type TaskFailure = {
  error: RunError
  /** The call failed, yet may have had its effect. */
  uncertain?: boolean
  retryAfterMs?: number
}
/** `handled` is an error that the node recovered from; `jump` is where its `goto` leads. */
export type Outcome = (Success & { handled?: RunError; jump?: string }) | TaskFailure

/** Which workflow a task's steps belong to: one of the plan, or one compiled at run time. */
export type Origin = { workflow: string } | { definition: Json }

interface TaskBase {
  id: number
  parent: number
  dueAt?: number
  /** Set while it waits for a slot to call this protocol. */
  blocked?: { protocol: string }
  /** With traces on: when its span began. */
  spanStart?: number
}

/** A graph being walked. With `own`, it has its own input and state; without, it shares its parent's. */
export interface GraphTask extends TaskBase {
  kind: 'graph'
  own?: { origin: Origin; input: Json }
  /** With `own`: the view that all of its branches start from. */
  view?: View
  /**
   * The writes common to all of its branches that are needed when it ends: all of them for an inline subgraph, and
   * those to conversation channels for the root.
   */
  log: Write[]
  /** How often each node has started, by its name. */
  visits: Record<string, number>
  entered?: boolean
  /** In a called workflow: what its model calls have cost. */
  tokens?: Tokens
}

export interface Branch extends TaskBase {
  kind: 'branch'
  /** A node's name, or `end`. */
  node: string
  phase: 'arrived' | 'running' | 'leaving'
  /** The node that it came from, or `start`, and which visit of that node it was. These order a merge. */
  from: [node: string, visit: number]
  /** The writes that this branch has seen and that are not yet part of its graph's view. */
  log: Write[]
  error?: RunError
  /** Where a `goto` sends it, in place of the node's edges. */
  jump?: string
}

/** One start of one node, through all of its attempts. */
export interface Visit extends TaskBase {
  kind: 'visit'
  step: string
  name: string
  path: string
  /** Its place among the items or branches of a group. */
  index?: number
  /** What its calls' idempotency keys are made from, if not its id. */
  key?: string
  phase: 'ready' | 'recalling' | 'running' | 'answered' | 'checking' | 'storing' | 'backoff' | 'escalated' | 'failed'
  attempt: number
  startedAt?: number
  /** The time allowed to the attempt or escalation under way, which a retried or forked run is given afresh. */
  timeoutMs?: number
  input?: Json
  /** In a group: how much of its memory limit a large input takes up. */
  heldBytes?: number
  /** The last attempt's error. */
  error?: RunError
  /** How often each step of `on_failure` has been taken. */
  used?: number[]
  /** The index of the `on_failure` step whose fallback is running in place of the node. */
  activeFallback?: number
  /** The output that waits for its governance checks or its memory write, and the checks' scores so far. */
  pending?: Success
  scores?: (Score | null)[]
  /** The result of a call that is not idempotent, kept so that a retried run does not send the call again. */
  answered?: Success
  verdict?: Verdict
  recalled?: Memory[]
  /** What the model calls inside it have cost, and how long after its start the first token came. */
  tokens?: Tokens
  firstTokenMs?: number
  /** The attempt in which its agent last streamed a reply. */
  spokeIn?: number
  /** What the tools of its agents have changed, over all its attempts. */
  toolEffects?: ToolEffect[]
  /** Set once an attempt has had, or may have had, a side effect. `output` is what its compensation sees. */
  effect?: { output: Json }
  /** In a fork: the current attempt's work was done in the original run, so the fork does not compensate it. */
  inherited?: boolean
  /** The riskiest thing that the calls inside it have done, over all its attempts. */
  effects?: Effects
  /** How the latest call of the node itself, or of its fallback, ended. */
  callEnding?: CallEnding
  /** The timeout of its call, once that has failed, for `/retry` to resend it with. */
  callTimeoutMs?: number
  /** The latest `retry` that it took in place: its index in `on_failure`, and the id counter at that time. */
  round?: { step: number; since: number }
  /** The `since` of the latest round of an enclosing node's `retry` in which this node was tried again. */
  lastRound?: number
  /** For a `run` node: where its child is, once one may have started. Every attempt is about that same child. */
  child?: { target: JsonObject; run?: string; retry?: ChildRetry }
  /** Set when the run moves to another version after this node's call may have acted, so that a new `with` gives no new key. */
  keepsInput?: boolean
}

/**
 * What calls that are not read-only have done. `idempotent`: only idempotent ones have had, or may have had, an effect.
 * `done`: another has succeeded. `unknown`: another may have.
 */
export type Effects = 'idempotent' | 'done' | 'unknown'

export type Verdict = { score: number | null; passed: boolean; checks: Json[] }
export type Score = { name: string; weight: number; score: number; reason?: string; error?: RunError }

export interface Call extends TaskBase {
  kind: 'call'
  protocol: string
  input: Json
  key: string
  timeoutMs: number
  /** Which of its parent's calls this is. */
  index?: number
  /** Set while it is in flight, to the id counter when it went out. */
  sent?: number
  sentAt?: number
  /** It was in flight when the run was stopped. */
  cut?: boolean
  /** The purpose of an internal call. Absent if the call is a node's, a check's or a tool's own. */
  purpose?: 'reply' | 'summary' | 'selector' | 'recall' | 'store' | 'rank' | 'list'
  mcpTool?: string
  /** In a retried run: whether it is `held` back with its outcome unknown, `due` to be resent, or has been `sent`. */
  resend?: 'held' | 'due' | 'sent'
  /** The outcome of a resent call, kept until all the others have ended too. */
  outcome?: Success | TaskFailure
  /** The `model` setting, and those of its models that are still to be tried, the current one first. */
  model?: string
  models?: string[]
  /** Set once one of its models has said that the request is too long. */
  overflowed?: boolean
  /** How often it may be sent again after a retryable failure, and how often it has been. */
  retries?: number
  retried?: number
  /** Why it is about to be sent again. */
  retryCause?: RunError
  /** For a manifest with `memory`: what was recalled, and the output while it is being stored. */
  recalled?: Memory[]
  answered?: Success
  /** Under a `rate_limit`: set while it waits for its turn. `ticket` tells one such wait from the next. */
  turn?: { ticket: number; key: string }
  /** When it first asked for this turn, which is its place in the queue. */
  askedAt?: number
}

/**
 * What the next attempt of a `run` node asks of a child that has failed. `failedAt` is the child's last event in the failure
 * that the node has seen, which is the only one that it retries by itself. The others come from the parent's `/retry`.
 */
export type ChildRetry = { failedAt?: number; resendUnknown?: boolean; isRenewed?: boolean }

/** One attempt of a `run` or `signal` node. The conversation's outbox takes it to the other run. */
export interface Remote extends TaskBase {
  kind: 'remote'
  key: string
  /** The node's keys that say which run, evaluated. */
  target: JsonObject
  /** It is `deferred` while the child's conversation has no room, and `started` while the child runs. */
  phase: 'new' | 'sending' | 'deferred' | 'started'
  /** Rises each time that the child is asked anew, so that the answer to an earlier request is not taken for this one's. */
  round: number
  /** With the `outcome` of a child that has failed: its last event. */
  failedAt?: number
  /** Set while the run is stopped. Its child goes on, and an `outcome` is kept for `/retry`. */
  halted?: boolean
  outcome?: Success | TaskFailure
}

/** The branches of a `parallel` or the items of a `map`. */
export interface Group extends TaskBase {
  kind: 'group'
  items?: Json[]
  started: number
  succeeded: number
  failed: number
  /** The size of the outputs and of the writes collected so far. */
  bytes: [outputs: number, writes: number]
  /** Set once the errors of a `settled` join are cut short, to fit its output. */
  cutsErrors?: boolean
  /** The sum of its visits' `heldBytes`. */
  heldBytes?: number
}

export interface GroupResult extends TaskBase {
  kind: 'result'
  index: number
  outcome: Success | TaskFailure
}

interface Waiting extends TaskBase {
  /** Its number among the run's requests, while it is open. */
  request?: number
}

export interface Question extends Waiting {
  kind: 'question'
  prompt: string
  schema?: JsonSchema
  /** The tool call that it approves. */
  tool?: { id: string; name: string; input: Json }
  /** Set if the approver may change the call's input, which must then fit this. */
  inputSchema?: JsonSchema
  by?: Addressee
  openedAt?: number
}

export interface Sleep extends Waiting {
  kind: 'sleep'
  until: number
}

export interface Listen extends Waiting {
  kind: 'listen'
  /** When it stops collecting. */
  until?: number
}

export type Wait = Question | Sleep | Listen

export interface Signal extends TaskBase {
  kind: 'signal'
  name: string
  data: Json
  bytes: number
  intent?: IntentTicket
  /** An end user sent it, so only a wait with `by: user` takes it. */
  fromToken?: boolean
  /** The `listen` task that has collected this signal. It is released if that task is cancelled. */
  heldBy?: number
  /** Set once `signal.skipped` has been emitted for it. */
  skipped?: boolean
}

/** A compensation that is owed if the run fails. */
export interface Undo extends TaskBase {
  kind: 'undo'
  origin: Origin
  step: string
  name: string
  path: string
  /** What the compensation's expressions read, as it was when the node ended. */
  scope: JsonObject
  /** The race branches that the node ran inside, as `group:index`, and the tool calls, as `tool:0`. */
  within: string[]
  /** Whether the state that it writes is the run's. */
  writesRunState: boolean
  due?: boolean
  effectsOnce?: boolean
}

/** Runs compensations one after another. */
export interface Unwind extends TaskBase {
  kind: 'unwind'
  undos: number[]
  next: number
}

/** A call whose outcome is unknown, kept so that the run's error can list it. */
export interface UnknownCall extends TaskBase {
  kind: 'unknown'
  /** It may be sent again under its key. */
  idempotent?: true
  key: string
  node: string
  path: string
}

export type Agent = TaskBase & AgentFields
export type ToolUse = TaskBase & ToolFields
export type Team = TaskBase & TeamFields

export type Task =
  | GraphTask
  | Branch
  | Visit
  | Call
  | Remote
  | Group
  | GroupResult
  | Question
  | Sleep
  | Listen
  | Signal
  | Undo
  | Unwind
  | UnknownCall
  | Agent
  | ToolUse
  | Team
export type TaskOf<Kind> = Extract<Task, { kind: Kind }>
export type RunRecord = Header | Task
export type Records = Map<number, RunRecord>
