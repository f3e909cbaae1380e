import type { Tool } from '@modelcontextprotocol/server'
import type { Json } from '../../base/json.ts'
import type { IdempotencyKey } from '../../conversation/idempotency.ts'
import { parseRunId } from '../../conversation/ids.ts'
import type { Delivered } from '../../conversation/service.ts'
import type { PartialRunView } from '../../engine/inspect.ts'
import type { IntentResponse } from '../../intents/mapper/query.ts'
import { type IntentRequest, sendIntent } from '../../intents/send.ts'
import type { Env } from '../../platform/env.ts'
import { settingsOf } from '../../platform/settings.ts'
import type { Services } from '../route.ts'
import { type Progress, withProgress } from './progress.ts'

/** How long a tool waits for its run. Most MCP clients give up after a minute. */
export const WAIT_S = 30

export type ToolCall = Services & { env: Env; progress?: Progress }

/** `isError` if what the caller asked for failed. */
export type Outcome = { value: Record<string, unknown>; isError?: boolean }

export type ServedTool = { listing: Tool; call(input: Json, call: ToolCall): Promise<Outcome> }

export function runOf(delivered: Delivered) {
  if ('stream' in delivered) throw new Error('a run was asked for, and a stream came')
  // A tool's result goes into a model's prompt, where a link that answers a request must not be.
  // No token reaches `/mcp`, so this is the whole view.
  const run = delivered.run as PartialRunView
  return { ...run, waiting: run.waiting?.map(({ answer_url: _, ...request }) => request) }
}

/** Waits until the run ends, needs a person or a signal, or `waitS` is up, and returns it. */
export async function awaitRun(id: string, call: ToolCall, waitS: number, since: number) {
  const reading = call.conversations.at(parseRunId(id).conversation).read(id, { waitMs: waitS * 1000 })
  return runOf(await withProgress(reading, call, id, since))
}

export async function awaitIntent(
  request: IntentRequest,
  call: ToolCall,
  waitS: number,
  given?: IdempotencyKey,
): Promise<Outcome> {
  const { env, principal, catalog, conversations, intentHooks } = call
  const send = (idempotencyKey: IdempotencyKey | undefined, waitMs: number) =>
    sendIntent(request, { env, principal, catalog, conversations, intentHooks, idempotencyKey, waitMs })
  const outcome = (value: IntentResponse) => ({ value, isError: value.status === 'failed' })
  if (!call.progress || settingsOf(env).orchestrator !== 'graph') return outcome(await send(given, waitS * 1000))

  // Progress needs the run's id, so the intent is sent without waiting, and then repeated under the same key.
  const [idempotencyKey, since] = [given ?? { key: crypto.randomUUID(), fingerprint: '' }, Date.now()]
  const first = await send(idempotencyKey, 0)
  if (first.status !== 'pending' || !first.run_id) return outcome(first)
  return outcome(await withProgress(send(idempotencyKey, waitS * 1000), call, first.run_id, since))
}
