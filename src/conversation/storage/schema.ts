import type { Json, JsonObject } from '../../base/json.ts'

// What a conversation stores, declared apart from the types that the code works with. `stored-names.ts` has the type
// checker hold the two against each other, so a change to a working type cannot change the format unnoticed.
//
// An optional member may be added here if its absence has a meaning. Any other change needs a migration.

type Status = 'queued' | 'running' | 'waiting' | 'compensating' | 'completed' | 'failed' | 'cancelled'
type Stage = 'exploring' | 'acting' | 'verifying'
type Schema = JsonObject | boolean
type Fault = {
  code: string
  message: string
  node: string | null
  attempt: number | null
  retryable: boolean
  details: Json
}
type Tokens = {
  input_tokens: number
  output_tokens: number
  total_tokens: number
  cached_input_tokens?: number
  reasoning_tokens?: number
  cost?: number
}
type ModelSpend = [input: number, output: number, cost?: number]
type Price = { input: number; cached_input?: number; cache_write?: number; output: number }
type Intent = { number: number; operation: string }
type Memory = { text: string; created_at: string }
type Origin = { workflow: string } | { definition: Json }

type Write = {
  id: number
  slice: 'state' | 'outputs' | 'governance' | 'memory'
  key: string
  value?: Json
  bytes: number
}
type Success = { output: Json; writes?: Write[] }
type Failed = { error: Fault; uncertain?: boolean; retryAfterMs?: number }

type TextPart = { type: 'text'; text: string; metadata?: JsonObject }
type ReasoningPart = { type: 'reasoning'; text: string; metadata?: JsonObject }
type FilePart = { type: 'file'; id: string } | { type: 'file'; media_type: string; data: string }
type ToolCall = { type: 'tool_call'; id: string; name: string; input: Json; malformed?: boolean; metadata?: JsonObject }
type Review = { reason?: string; input?: Json }
type ToolResult = {
  type: 'tool_result'
  tool_call_id: string
  name: string
  result: Json
  is_error?: boolean
  ran?: 'read' | 'write'
  is_state?: boolean
  review?: Review
}
type Reply = { role: 'assistant'; parts: (TextPart | ReasoningPart | ToolCall)[]; model?: string; incomplete?: boolean }
type Message =
  { role: 'user'; parts: (TextPart | FilePart)[] } | Reply | { role: 'tool'; parts: [ToolResult, ...FilePart[]] }
type ChatWindow = { from: number; to: number; summary?: string; stage: Stage; since: number }
type Compaction = { cut: number; summary?: string }

type Task = { id: number; parent: number; dueAt?: number; blocked?: { protocol: string }; spanStart?: number }

/** The records of a run, by `kind`. */
export type Records = {
  run: {
    id: 0
    identity: {
      id: string
      conversation_id: string
      transaction_id: string | null
      user_id: string | null
      workflow: string
    }
    version: string
    input: Json
    status: Status
    createdAt: number
    startedAt?: number
    endedAt?: number
    spanStart?: number
    dueAt?: number
    output?: Json
    error?: Fault
    thrown?: { message: string; stack: string }
    ending?: 'failed' | 'cancelled'
    compensated?: boolean
    notUndone?: Json[]
    notUndoneOmitted?: number
    undoBytes?: number
    lateWrites?: Write[]
    firstOwnId?: number
    intent?: Intent
    chat?: ChatWindow
    resendsUnknown?: boolean
    renewsChildren?: boolean
    resending?: { timers: number[] }
    agenda: number[]
    windows: Record<string, { size: number; since: number }>
    strikes: number
    firstStruckAt?: number
    usage: Tokens & { steps: number; calls: number }
    spendByModel?: Record<string, ModelSpend>
    seq: number
    nextId: number
    requests: number
  }
  graph: Task & {
    own?: { origin: Origin; input: Json }
    view?: { state: JsonObject; outputs: JsonObject; governance: JsonObject; memory: JsonObject; bytes: number }
    log: Write[]
    visits: Record<string, number>
    entered?: boolean
    tokens?: Tokens
  }
  branch: Task & {
    node: string
    phase: 'arrived' | 'running' | 'leaving'
    from: [string, number]
    log: Write[]
    error?: Fault
    jump?: string
  }
  visit: Task & {
    step: string
    name: string
    path: string
    index?: number
    key?: string
    phase: 'ready' | 'recalling' | 'running' | 'answered' | 'checking' | 'storing' | 'backoff' | 'escalated' | 'failed'
    attempt: number
    startedAt?: number
    timeoutMs?: number
    input?: Json
    heldBytes?: number
    error?: Fault
    used?: number[]
    standIn?: number
    pending?: Success
    scores?: ({ name: string; weight: number; score: number; reason?: string; error?: Fault } | null)[]
    answered?: Success
    verdict?: { score: number | null; passed: boolean; checks: Json[] }
    recalled?: Memory[]
    tokens?: Tokens
    firstTokenMs?: number
    spokeIn?: number
    deeds?: { by: number; name: string; input: Json; result: string }[]
    effect?: { output: Json }
    inherited?: boolean
    effects?: 'idempotent' | 'done' | 'unknown'
    callEnding?: 'not_sent' | 'refused' | 'unknown' | 'done'
    callTimeoutMs?: number
    round?: { step: number; since: number }
    lastRound?: number
    child?: {
      target: JsonObject
      run?: string
      retry?: { failedAt?: number; resendUnknown?: boolean; isRenewed?: boolean }
    }
    keepsInput?: boolean
  }
  call: Task & {
    protocol: string
    input: Json
    key: string
    timeoutMs: number
    index?: number
    sent?: number
    sentAt?: number
    cut?: boolean
    purpose?: 'reply' | 'summary' | 'selector' | 'recall' | 'store' | 'rank' | 'list'
    mcpTool?: string
    resend?: 'held' | 'due' | 'sent'
    outcome?: Success | Failed
    model?: string
    models?: string[]
    overflowed?: boolean
    retries?: number
    retried?: number
    setback?: Fault
    recalled?: Memory[]
    answered?: Success
    turn?: { ticket: number; key: string }
    askedAt?: number
  }
  remote: Task & {
    key: string
    target: JsonObject
    phase: 'new' | 'sending' | 'deferred' | 'started'
    round: number
    failedAt?: number
    halted?: boolean
    outcome?: Success | Failed
  }
  group: Task & {
    items?: Json[]
    started: number
    succeeded: number
    failed: number
    bytes: [number, number]
    cutsErrors?: boolean
    heldBytes?: number
  }
  result: Task & { index: number; outcome: Success | Failed }
  question: Task & {
    request?: number
    prompt: string
    schema?: Schema
    tool?: { id: string; name: string; input: Json }
    inputSchema?: Schema
    by?: 'user' | string[]
    openedAt?: number
  }
  sleep: Task & { request?: number; until: number }
  listen: Task & { request?: number; until?: number }
  signal: Task & {
    name: string
    data: Json
    bytes: number
    intent?: Intent
    fromToken?: boolean
    heldBy?: number
    skipped?: boolean
  }
  undo: Task & {
    origin: Origin
    step: string
    name: string
    path: string
    scope: JsonObject
    within: string[]
    writesRunState: boolean
    due?: boolean
    effectsOnce?: boolean
  }
  unknown: Task & { idempotent?: true; key: string; node: string; path: string }
  unwind: Task & { undos: number[]; next: number }
  agent: Task & {
    member?: string
    timeoutMs: number
    model?: string
    chat?: ChatWindow
    messages: Message[]
    compaction: Compaction
    exchange?: { reply: Reply; results: (ToolResult | null)[] }
    memories?: Memory[]
    unfinished?: string[]
    contextTokens?: number
    discovered?: Record<string, { name: string; description?: string; input: Schema }[]>
    closeness?: number[]
    spent: number
    misses: number
    result?: { text: string; data: Json; stop_reason: string; handoff?: string }
    isRemembered?: boolean
  }
  tool: Task & {
    index: number
    call: ToolCall
    target: { protocol: string; mcpTool?: string } | { workflow: string }
    input: Json
    ran: 'read' | 'write'
    needsApproval?: boolean
    review?: Review
    timeoutMs?: number
    failure?: ToolResult
  }
  team: Task & {
    goal: string
    timeoutMs: number
    model?: string
    turns: { member: string; text: string; messages: Message[]; handoff?: string }[]
    compactions: Record<string, Compaction>
    chosen?: string
    misses: string[]
  }
}

type CallResult = (
  | { output: Json }
  | { error: Fault; retryAfterMs?: number; progress?: 'unsent' | 'lost' | 'succeeded' | 'threw'; stack?: string }
) & {
  spend?: { tokens: Tokens; estimated?: boolean; firstTokenMs?: number }
  warning?: string
}

export type Stimulus = { at: number } & (
  | { type: 'start' }
  | { type: 'wake' }
  | { type: 'recover' }
  | { type: 'result'; call: number; result: CallResult }
  | { type: 'answer'; request: string; value: Json; answeredBy?: string }
  | { type: 'signal'; name: string; data: Json; intent?: Intent; fromToken?: boolean }
  | { type: 'cancel'; error: Fault }
  | { type: 'retry'; resendUnknown?: boolean; renewsChildren?: boolean }
  | {
      type: 'remote'
      task: number
      round: number
      news: { run?: string; failedAt?: number; outcome?: { output: Json } | { error: Fault } }
    }
  | { type: 'turn'; call: number }
  | { type: 'migrate'; version: string; oldDurationMs?: number }
)

/** What one commit read from outside its run. */
export type Reads = {
  /** The version of the workflow's conversation channels. */
  channels?: number
  /** By `model` setting; the empty name stands for none. */
  models?: Record<string, string[]>
  /** By model. */
  modelFacts?: Record<string, { contextTokens: number; price?: Price }>
  hasEmbeddings?: boolean
  chatWindow?: ChatWindow
  unfinishedRuns?: string[]
  /** By the id of the call. */
  streamed?: Record<number, string>
  reasoned?: Record<number, number>
  /** How many calls the commit was allowed to send, if it wanted to send more. */
  sendLimit?: number
  /** The same for calls that are not read-only. */
  effectLimit?: number
  /** The ids of the calls that had not left yet when they were stopped. */
  unsent?: number[]
}

/**
 * A value in a commit that is made of `before`, the first `count` items, members or characters of the value at `path` in
 * the conversation's channels, and `after`. It belongs at `key` of `into`, which the codec stores as a reference.
 */
export type Quote = {
  into: Record<string, unknown>
  key: string | number
  path: string[]
  count: number
  before: string | unknown[] | object
  after: string | unknown[] | object
}

/** A text that the conversation keeps outside its journals: by its position in the chat's log, or a memory by its id. */
export type TextPlace = { chat: number } | { memory: number }

/** A text in a commit that is made of `pieces`. A piece with a `count` stands for so many characters of a kept text. */
export type TextQuote = {
  into: Record<string, unknown>
  key: string | number
  pieces: (string | (TextPlace & { count: number }))[]
}

/**
 * An entry of the chat's log. Its messages are in the given `format`, or else in format 1. One with `text` has no messages,
 * and is there for journals to quote: it holds a summary, or what a regenerated turn had said.
 */
export type ChatEntry = {
  format?: number
  run: string
  at: number
  user?: string
  messageId?: string
  fromIntent?: boolean
  messages: Message[]
  text?: string
}

/** The key `chat`. */
export type ChatHead = {
  log: number
  upTo: number
  summary?: string
  summaryEntry?: { position: number; user?: string }
  stage: Stage
}

/** The key `meta`. */
export type Meta = {
  format: number
  tenant: string
  id: string
  createdAt: number
  logs: number
  open: number[]
  lastRun?: Summary
  listQueue?: { messages: unknown[]; failures: number; dueAt: number }
  hasOutboxKeys?: boolean
  oldestEnd?: number
  notedAt?: number
  hadChat?: boolean
  owner?: { user: string | null; since?: number; byToken?: boolean; isShared?: boolean }
  fileBytes?: number
  filedAt?: number
  relistedUpTo?: number
  inline?: Inline
}

/** A row of the table `log`. */
export type Row = { id: number; seq: number; kind: number; body: Uint8Array }

/** What stands in for the table `log` and the keys `bundle/<hash>`. The rows of each log are in the order of their ids. */
export type Inline = { rows: Row[]; bundles: Record<string, Uint8Array> }

/**
 * The key `file/<id>`. Its bytes are under `bytes/<id>/0`, `bytes/<id>/1` and so on. Until all have come, the key
 * `arriving/<id>` stands in its place. `key` names the stored `Idempotency-Key` of its upload, whose receipt is `{ file }`.
 */
export type StoredFile = {
  id: string
  name: string
  media_type: string
  charset?: string
  size: number
  sha256: string
  at: number
  user?: string
  key?: string
}

/** The key `run/<number>`, or `lastRun` in `meta`. */
export type Summary = {
  number: number
  id: string
  workflow: string
  version: string
  bundle: string
  earlierBundles?: { upTo: number; until: number; bundle: string }[]
  status: Status
  createdAt: number
  endedAt?: number
  revision: number
  working?: boolean
  dueAt?: number
  questions?: { id: string; prompt: string; forUser?: boolean }[]
  userId?: string
  labels?: Record<string, string>
  parent?: { run: string; awaiting?: { task: number; round: number } }
  cause?: { depth: number; since: number; users?: string[]; triggers?: string[] }
  errorCode?: string
  spend?: Record<string, ModelSpend>
  messageId?: string
  fromToken?: boolean
  hasChildren?: boolean
  forkedFrom?: { run: string; at: number }
  isReplaced?: boolean
  trace?: { traceId: string; spanId: string; isSampled: boolean; isLink?: boolean }
  waitsFor?: string[]
  debounce?: { key: string; until: number; interrupts: boolean }
  callbackUrl?: string
  transaction?: { id: string; domain: string }
  keys?: string[]
}

/** The `receipt` of a key under `key/`, for a request that started or changed a run. */
export type Receipt = { run: string; after?: number; intent?: { number: number; after: number } }

/** Pinned definitions: encoded under the key `bundle/<hash>`, or the entry of the log whose number is there. */
export type Bundle = {
  main: string
  workflows: Record<string, Json>
  protocols: Record<string, Json>
  roles?: Record<string, Json>
}
