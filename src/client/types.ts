import type * as z from 'zod'
import type * as shapes from '../api/shapes.ts'
import type { Json, JsonObject } from '../base/json.ts'
import type { grantSchema } from '../users/grant.ts'

export type { Json, JsonObject }

export type Run = z.infer<typeof shapes.wholeRun>
export type RunListing = z.infer<typeof shapes.runListing>
export type OpenRequest = Run['waiting'][number]
export type RequestListing = z.infer<typeof shapes.requestListing>
export type RequestFilter = { group?: string; workflow?: string; user_id?: string; cursor?: string; limit?: number }
export type Message = z.infer<typeof shapes.message>
export type Conversation = Required<z.infer<typeof shapes.conversation>>
export type ConversationListing = z.infer<typeof shapes.conversationListing>
export type FileInfo = z.infer<typeof shapes.file>
export type Token = z.infer<typeof shapes.token>
export type TokenRequest = z.input<typeof grantSchema>
export type Listing = z.infer<typeof shapes.listing>
export type Definition = z.infer<typeof shapes.definition>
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
}

export type RunFilter = {
  status?: Run['status']
  workflow?: string
  conversation_id?: string
  cursor?: string
  limit?: number
}
export type MessageRequest = {
  text: string
  files?: string[]
  role?: string
  model?: string
  user_id?: string
  on_busy?: OnBusy
}

export type IntentRequest = ({ domain: string; operation: string; parameters?: JsonObject } | { query: string }) & {
  context?: { conversation_id?: string; transaction_id?: string; user_id?: string }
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
