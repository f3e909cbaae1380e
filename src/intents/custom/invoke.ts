import { Failure } from '../../base/failure.ts'
import { withDoubles } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'
import { settingsOf } from '../../platform/settings.ts'
import type { IntentCall } from '../orchestrator.ts'
import type { CreateOrchestrator, SettledIntent } from './interface.ts'
import { type Answer, answerTo, answerToThrown } from './result.ts'
import { storageOf } from './storage.ts'
import { withTimeout } from './timeout.ts'

export type Custom = { name: string; create: CreateOrchestrator }

/** Calls an orchestrator once and logs the call. Whatever the orchestrator does, the answer is valid. */
export async function invoke({ name, create }: Custom, intent: SettledIntent, call: IntentCall): Promise<Answer> {
  const { env, conversations } = call
  const { tenant } = call.catalog
  const { domain, operation, context } = intent
  const startedAt = Date.now()
  let stack: string[] | undefined

  const answer = await withTimeout(settingsOf(env).orchestratorTimeoutMs, async (signal) => {
    const storage = storageOf(conversations.at(context.conversation_id), `orchestrator/${name}/`, signal)
    const given = { env, tenant, storage, signal, exactParameters: () => structuredClone(intent.parameters) }
    const orchestrator = create({ ...call.intentHooks.orchestratorContext(given), ...given })
    return orchestrator.execute({ ...intent, context: { ...context }, parameters: withDoubles(intent.parameters) })
  }).then(
    (returned) => answerTo(returned, intent),
    (thrown) => {
      if (thrown instanceof Error && !(thrown instanceof Failure)) stack = framesOf(thrown)
      return answerToThrown(thrown, intent)
    },
  )

  const { status, error, conversation_id, transaction_id } = answer
  const duration_ms = Date.now() - startedAt
  const line = { message: 'orchestrator call', orchestrator: name, domain, operation, status, code: error?.code }
  console.log(stringifyJson({ ...line, duration_ms, tenant, conversation_id, transaction_id, stack }))
  return answer
}

/** An error's stack frames. The message is left out of the log, as it may quote the caller's parameters. */
function framesOf({ stack = '', message }: Error): string[] {
  const lines = stack.replace(message, '').split('\n')
  return lines.map((line) => line.trim()).filter((line) => line.startsWith('at '))
}
