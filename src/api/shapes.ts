import * as z from 'zod'
import { STATUSES } from '../engine/records.ts'
import { json } from '../graph/fields.ts'
import { BATCH_ACTIONS } from '../tenant/batch-request.ts'

// The shapes of the API's responses. They go into the OpenAPI document, against which tests check real responses.

export const time = z.iso.datetime()
export const map = z.record(z.string(), json)

export const issue = z.object({
  path: z.string(),
  line: z.int().optional(),
  column: z.int().optional(),
  message: z.string(),
})

export const problemShape = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.string(),
  detail: z.string(),
  errors: z.array(issue).optional(),
})

export const error = z.object({
  code: z.string(),
  message: z.string(),
  node: z.string().nullable(),
  attempt: z.int().nullable(),
  retryable: z.boolean(),
  details: json,
})

const NOT_FOR_TOKENS = 'Always there for a key, and never for a token'
const NOT_WHILE_UPGRADING = 'Missing only from a run of the first release, until the upgrade has reached it'
const labels = z.record(z.string(), z.string())

const runHeading = z.object({
  id: z.string(),
  conversation_id: z.string(),
  workflow: z.string(),
  version: z.string(),
  status: z.enum(STATUSES),
  user_id: z.string().nullable(),
  created_at: time,
  ended_at: time.nullable(),
})

const parentId = z.string().nullable().describe('The run whose `run` node started this one')

export const runListing = runHeading.extend({
  user_id: z.string().nullable().optional().describe(NOT_WHILE_UPGRADING),
  parent_id: parentId.optional(),
  labels: labels.optional().describe('Never there for a token'),
  error_code: z.string().nullable().optional().describe(NOT_WHILE_UPGRADING),
})

export const request = z.object({
  id: z.string(),
  node: z.string(),
  path: z.string(),
  kind: z.enum(['human', 'signal', 'timer']),
  prompt: z.string().optional(),
  schema: json.optional(),
  tool: z.object({ id: z.string(), name: z.string(), input: json }).optional(),
  by: z
    .union([z.literal('user'), z.array(z.string())])
    .optional()
    .describe("Who it is for: the run's user, or groups"),
  editable: z.literal(true).optional().describe("The answer may change the tool's input"),
  input_schema: json.optional().describe('With `editable`: what a changed input must fit'),
  answer_url: z.string().optional().describe('A page on which whoever has this link can answer. Needs PUBLIC_URL'),
  signals: z.array(z.string()).optional(),
  deadline: time.optional(),
})

export const requestListing = request.extend({
  run_id: z.string(),
  conversation_id: z.string(),
  workflow: z.string(),
  user_id: z.string().nullable(),
  labels: labels.optional().describe(NOT_FOR_TOKENS),
  opened_at: time,
  truncated: z
    .literal(true)
    .optional()
    .describe('Its prompt is cut, and its schemas and tool left out. Read it by its id'),
})

export const requestGroup = z.object({ name: z.string(), total: z.int() })

export const listCursor = z
  .string()
  .regex(/^[0-9a-z]{31}$/, 'is not a `next_cursor` of this list')
  .optional()

export const tokens = z.object({
  input_tokens: z.int(),
  output_tokens: z.int(),
  total_tokens: z.int(),
  cached_input_tokens: z.int(),
  reasoning_tokens: z.int(),
  cost: z.number().nullable().describe('In USD; null if no model that was used has a price'),
})

/** A run as a key gets it. */
export const wholeRun = runHeading.extend({
  transaction_id: z.string().nullable(),
  parent_id: parentId,
  forked_from: z
    .object({ run_id: z.string(), at: z.int() })
    .optional()
    .describe('The run and the event that a fork went on from. Never there for a token'),
  labels,
  input: json,
  output: json,
  error: error.nullable(),
  state: map,
  waiting: z.array(request),
  usage: z.object({ steps: z.int(), calls: z.int(), ...tokens.shape }),
})

export const run = wholeRun.extend({
  parent_id: parentId.optional().describe('Always there for a key. A token finds it only in lists'),
  labels: labels.optional().describe(NOT_FOR_TOKENS),
  input: json.optional().describe(NOT_FOR_TOKENS),
  state: map.optional().describe('Always there for a key, unless `?omit=state` was given'),
  waiting: z
    .array(request.partial({ node: true, path: true }))
    .optional()
    .describe('Always there, unless `?omit=waiting` was given. Of a request for others, a token gets `id` and `kind`'),
  usage: wholeRun.shape.usage.optional().describe(NOT_FOR_TOKENS),
})

/** All that a token is told of another user's run, whose request it has answered. */
export const runStatus = z.strictObject({ id: z.string(), status: z.enum(STATUSES) })

export const state = z.object({ seq: z.int(), state: map })

export const conversation = z.object({
  id: z.string(),
  created_at: time,
  stage: z.enum(['exploring', 'acting', 'verifying']),
  state: z.record(z.string(), map).optional().describe(NOT_FOR_TOKENS),
  runs: z.array(runListing),
  transactions: z
    .array(z.object({ id: z.string(), domain: z.string(), run_id: z.string() }))
    .describe('Those of `runs` that an intent started'),
})

export const conversationListing = z.object({
  id: z.string(),
  user_id: z.string().nullable().describe('Null only with `without_user`'),
  title: z.string().nullable(),
  updated_at: time,
})

export const caller = z.object({ tenant: z.string(), access: z.enum(['admin', 'run']) })

export const token = z.object({ token: z.string(), expires_at: time })

export const file = z.object({ id: z.string(), name: z.string(), media_type: z.string(), size: z.int() })

export const review = z.object({ reason: z.string().optional(), input: json.optional() })

export const message = z.object({
  seq: z.int(),
  run_id: z.string(),
  created_at: time,
  from_intent: z.literal(true).optional().describe('A sentence that was sent as an intent, or its answer'),
  role: z.enum(['user', 'assistant', 'tool']),
  text: z.string().optional(),
  model: z.string().optional(),
  incomplete: z.boolean().optional(),
  tool_calls: z.array(z.looseObject({ id: z.string(), name: z.string(), input: json })).optional(),
  tool_call_id: z.string().optional(),
  name: z.string().optional(),
  result: json.optional(),
  is_error: z.boolean().optional(),
  ran: z.enum(['read', 'write']).optional(),
  is_state: z.boolean().optional(),
  review: review.optional(),
  parts: z
    .array(
      z.looseObject({
        type: z.enum(['text', 'reasoning', 'file', 'tool_call', 'tool_result']),
        text: z.string().optional(),
      }),
    )
    .optional()
    .describe('Always there'),
})

export const model = z.object({
  model: z.string(),
  default: z.boolean(),
  status: z.enum(['up', 'failing', 'down', 'unknown']),
  failures: z.int(),
  reason: z.string().nullable(),
  checked_at: time.nullable(),
})

export const listing = z.looseObject({
  name: z.string(),
  version: z.string(),
  description: z.string().optional(),
  bundled: z.boolean().optional(),
})
export const definition = listing.extend({
  definition: json,
  source: z.string(),
  replaces_bundled: z.boolean().optional().describe('Deleting the name brings back one that ships in the Worker'),
})
export const definitionVersion = z.object({
  version: z.string(),
  published_at: time.nullable().describe('When it was last published. Null if that is not known'),
  current: z.boolean(),
  bundled: z.boolean().optional(),
})
export const published = z.object({ name: z.string(), version: z.string(), warnings: z.array(issue) })

export const usageItem = z.object({
  key: z.string().nullable().describe('Null for the runs that have no such user, label or model'),
  runs: z.int(),
  failed: z.int(),
  input_tokens: z.int(),
  output_tokens: z.int(),
  cost: z.number().nullable().describe('In USD. Null if nothing had a price'),
})

export const batch = z.object({
  id: z.string(),
  action: z.enum(BATCH_ACTIONS),
  dry_run: z.boolean(),
  status: z.enum(['running', 'completed']),
  matched: z.int(),
  done: z.int().describe('The runs that took the action, whatever became of them afterwards'),
  failed: z.int().describe('The runs that refused it'),
  errors: z
    .array(z.object({ run_id: z.string(), code: z.string(), message: z.string() }))
    .describe('Why the first 100 of those refused'),
  created_at: time,
  ended_at: time.nullable(),
})

export const page = (item: z.ZodType) => z.object({ items: z.array(item), next_cursor: z.string().nullable() })

/** The shapes that OpenAPI gives a name. */
export const named = {
  Problem: problemShape,
  Run: run,
  Published: published,
  Definition: definition,
  Conversation: conversation,
  Batch: batch,
}

/** A number in a query string. */
export const numeric = (schema: z.ZodNumber) =>
  z
    .string()
    .regex(/^-?\d+(\.\d+)?$/, 'expected a number')
    .transform(Number)
    .pipe(schema)

export const pageSize = (max: number, preset: number) => numeric(z.int().min(1).max(max)).default(preset)
