import type { Tool } from '@modelcontextprotocol/server'
import * as z from 'zod'
import { canonical } from '../../base/json.ts'
import type { Action } from '../../conversation/actions.ts'
import { parseRunId } from '../../conversation/ids.ts'
import { json } from '../../graph/fields.ts'
import { validate } from '../../graph/shape.ts'
import { intentFields, intentRequest } from '../../intents/send.ts'
import { sha256 } from '../../platform/hash.ts'
import { awaitIntent, awaitRun, type Outcome, type ServedTool, type ToolCall, WAIT_S } from './tool.ts'

const run_id = z.string().describe('The `id` of a run, or the `run_id` of an intent')
const wait = (preset: number) =>
  z.number().min(0).max(60).default(preset).describe('How many seconds to wait for the outcome')

function tool<Input>(
  listing: Pick<Tool, 'name' | 'description' | 'annotations'>,
  schema: z.ZodType<Input>,
  serve: (input: Input, call: ToolCall) => Promise<Outcome>,
): ServedTool {
  const inputSchema = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }) as Tool['inputSchema']
  return { listing: { ...listing, inputSchema }, call: (input, call) => serve(validate(schema, input), call) }
}

async function act(id: string, action: Action, call: ToolCall, waitS: number) {
  const since = Date.now()
  await call.conversations.at(parseRunId(id).conversation).act(id, action, undefined, { waitMs: 0 })
  return awaitRun(id, call, waitS, since)
}

export const fixedTools: ServedTool[] = [
  tool(
    {
      name: 'send_intent',
      description:
        'Start or continue a transaction, such as booking a ride or ordering goods or food. Give a sentence as `query`, ' +
        'or `domain`, `operation` and `parameters`. Pass the `conversation_id` of each answer in `context` of the next call. ' +
        'An order goes search, select {offer_id}, init {name, phone, email?, address?}, confirm; then status, track, support, ' +
        'update, cancel or rating {value}. If `state` is needs_clarification, put `results.question` to the user. ' +
        'Confirm places a real order: send it only after the user has seen the quote and agreed to it.',
    },
    intentFields.extend({
      idempotency_key: z.string().min(1).max(256).optional().describe('A repeat with the same key acts only once'),
      wait: wait(WAIT_S),
    }),
    ({ idempotency_key: key, wait, ...fields }, call) => {
      const request = validate(intentRequest, fields)
      const idempotencyKey =
        key === undefined ? undefined : { key: sha256(`mcp/${key}`), fingerprint: sha256(canonical(request)) }
      return awaitIntent(request, call, wait, idempotencyKey)
    },
  ),
  tool(
    {
      name: 'get_run',
      description: 'Read a run: its status, output, error, and the requests that it is `waiting` on.',
      annotations: { readOnlyHint: true },
    },
    z.strictObject({ run_id, wait: wait(0) }),
    async ({ run_id, wait }, call) => ({ value: await awaitRun(run_id, call, wait, Date.now()) }),
  ),
  tool(
    {
      name: 'answer_request',
      description:
        "Give the user's answer to a request that a run is `waiting` on. The request is meant for a person: show them its " +
        '`prompt`, and do not answer in their place. `value` must fit its `schema`.',
    },
    z.strictObject({ run_id, request_id: z.string(), value: json, wait: wait(WAIT_S) }),
    async ({ run_id, request_id: request, value, wait }, call) => {
      const run = await act(run_id, { type: 'answer', request, value }, call, wait)
      return { value: run, isError: run.status === 'failed' }
    },
  ),
  tool(
    {
      name: 'cancel_run',
      description: 'Stop a run. This does not cancel an order that it has placed: use send_intent for that.',
      annotations: { destructiveHint: true, idempotentHint: true },
    },
    z.strictObject({ run_id, wait: wait(WAIT_S) }),
    async ({ run_id, wait }, call) => ({ value: await act(run_id, { type: 'cancel' }, call, wait) }),
  ),
]
