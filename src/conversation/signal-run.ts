import type { Json } from '../base/json.ts'
import type { Env } from '../platform/env.ts'
import { systemOf } from '../platform/principal.ts'
import { conversationPart } from '../platform/rpc.ts'
import { parseRunId } from './ids.ts'
import type { ConversationService } from './service.ts'

/** A run takes a signal with the same `key` only once. */
export type RunSignal = { tenant: string; run: string; name: string; data: Json; key: string }

/**
 * Sends a signal as the Worker itself, so its name may be a reserved one, and the run keeps it until it is awaited.
 * Throws a `Failure` with `run_ended` or `run_not_found` if the signal comes too late.
 */
export async function signalRun(env: Env, { tenant, run, name, data, key }: RunSignal): Promise<void> {
  const conversation = conversationPart<ConversationService>(env, systemOf(tenant), parseRunId(run).conversation)
  await conversation.act(run, { type: 'signal', name, data, isCallback: true }, { key, fingerprint: '' }, { waitMs: 0 })
}
