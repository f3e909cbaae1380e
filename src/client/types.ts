import type * as z from 'zod'
import type * as shapes from '../api/shapes.ts'
import type { Json, JsonObject } from '../base/json.ts'
import type { grantSchema } from '../users/grant.ts'

export type { Json, JsonObject }

type Optional<T, Key extends keyof T> = Omit<T, Key> & Partial<Pick<T, Key>>

export type Labels = Record<string, string>
/** A key always gets `labels` and `parent_id`, and a user's token never does. */
export type Run = Optional<z.infer<typeof shapes.wholeRun>, 'labels' | 'parent_id'>
export type RunListing = z.infer<typeof shapes.runListing>
export type OpenRequest = Run['waiting'][number]
export type RequestListing = z.infer<typeof shapes.requestListing>
export type RequestFilter = {
  group?: string
  workflow?: string
  user_id?: string
  q?: string
  cursor?: string
  limit?: number
}
export type RequestGroup = z.infer<typeof shapes.requestGroup>
export type Message = z.infer<typeof shapes.message>
export type Conversation = Required<z.infer<typeof shapes.conversation>>
export type ConversationListing = z.infer<typeof shapes.conversationListing>
export type FileInfo = z.infer<typeof shapes.file>
export type Caller = z.infer<typeof shapes.caller>
export type Token = z.infer<typeof shapes.token>
export type TokenRequest = z.input<typeof grantSchema>
export type Listing = z.infer<typeof shapes.listing>
export type Definition = z.infer<typeof shapes.definition>
export type DefinitionVersion = z.infer<typeof shapes.definitionVersion>
export type UsageItem = z.infer<typeof shapes.usageItem>
export type Batch = z.infer<typeof shapes.batch>
export type Published = z.infer<typeof shapes.published>
export type Problem = z.infer<typeof shapes.problemShape>

/** A stored event of any type, with `data` as plain JSON. Every `TypedStoredEvent` is one. */
export type StoredEvent = {
  seq: number
  run_id: string
  type: string
  at: string
  node?: string
  path?: string
  attempt?: number
  data: JsonObject
}

/** Partial output. It is not stored, so it has no `seq`. `offset` says where in its attempt's text it goes. */
export type DeltaEvent = Omit<StoredEvent, 'seq' | 'type' | 'data'> & {
  seq?: undefined
  type: 'node.delta'
  data: { text: string; offset: number }
}

/** Any event, with `data` as plain JSON. Every `TypedEvent` is one. */
export type RunEvent = StoredEvent | DeltaEvent

export type Page<T> = { items: T[]; next_cursor: string | null }
export type Kind = 'workflows' | 'protocols' | 'roles' | 'triggers'

type OnBusy = 'enqueue' | 'reject' | 'interrupt'

export type RunRequest = {
  workflow: string
  input?: Json
  version?: string
  conversation_id?: string
  user_id?: string
  on_busy?: OnBusy
  debounce?: { key: string; for: string }
  callback_url?: string
  labels?: Labels
}

/** A run must pass all that are given. A time is a date, or has an offset as in `2030-01-31T09:00:00Z`. */
export type RunFilter = {
  status?: Run['status']
  workflow?: string
  conversation_id?: string
  labels?: Labels
  user_id?: string
  error_code?: string
  parent_id?: string
  created_after?: string
  created_before?: string
  /** The whole of a run's, conversation's or user's id, or of a label's value. */
  q?: string
  cursor?: string
  limit?: number
}

export type BatchFilter = Omit<RunFilter, 'cursor' | 'limit'> & {
  /** Keeps only these runs. */
  ids?: string[]
}

export type BatchRequest = {
  action: Batch['action']
  filter: BatchFilter
  /** A version of the workflow, or `latest`. `migrate` needs it, and `cancel` takes none. */
  version?: string
  resend_unknown?: boolean
  dry_run?: boolean
}

export type UsageQuery = {
  group_by?: 'workflow' | 'user_id' | 'model' | 'day' | `label:${string}`
  from?: string
  to?: string
  cursor?: string
  limit?: number
}

/** If it does not hold, nothing changes and the refusal is `precondition_failed`. */
export type Precondition = {
  /** The version that must be current, or `*` for any. */
  ifMatch?: string
  /** The name must not exist yet. */
  createOnly?: boolean
}

export type MessageRequest = {
  text: string
  files?: string[]
  role?: string
  model?: string
  user_id?: string
  on_busy?: OnBusy
  labels?: Labels
}

export type IntentRequest = (
  | { domain: string; operation: string; parameters?: JsonObject; said?: string }
  | { query: string }
) & {
  context?: { conversation_id?: string; transaction_id?: string; user_id?: string; guided?: boolean }
  labels?: Labels
}

export type IntentResult = {
  status: 'completed' | 'pending' | 'failed'
  results: Json
  transaction_id: string | null
  state: string
  conversation_id?: string
  run_id?: string | null
  error?: { code: string; message: string; details?: Json }
  /** What a `query` was taken to mean. */
  intent?: { domain: string; operation: string; parameters: JsonObject } | null
}
