import * as z from 'zod'
import { Failure } from '../base/failure.ts'
import { type Labels, labels } from '../graph/labels.ts'
import { tokenIn } from '../platform/principal.ts'
import { settingsOf } from '../platform/settings.ts'
import { executeIntent, type IntentCall } from './execute.ts'
import { followResult } from './mapper/followed.ts'
import { recordSentence } from './mapper/history.ts'
import { type IntentResponse, MAX_QUERY_LENGTH, type Query } from './mapper/query.ts'
import { loadReaders } from './mapper/readers.ts'
import { type Intent, type IntentResult, intentSchema } from './orchestrator.ts'
import { contextFor } from './tokens.ts'

const DOUBLE_CLICK_MS = 500

const { domain, operation, parameters, context } = intentSchema.shape
const sentence = z.string().max(MAX_QUERY_LENGTH).regex(/\S/, 'cannot be empty').optional()

/** The fields of a sentence and of a structured intent in one schema, since a union's error would name no field. */
export const intentFields = z.strictObject({
  query: sentence.describe('A sentence, in place of domain, operation and parameters'),
  domain: domain.optional(),
  operation: operation.optional(),
  parameters: parameters.unwrap().optional(),
  context: context
    .unwrap()
    .extend({
      guided: z
        .boolean()
        .optional()
        .describe('Take yes for an answer, and ask about what is not understood. The default for a token'),
    })
    .default({}),
  labels: labels.optional().describe('For the run that the intent starts, if it starts one'),
})

export type IntentRequest = (Intent | Query) & { labels?: Labels; said?: string }

export const intentRequest = intentFields
  .extend({ said: sentence.describe('A structured intent in words. They and the answer join the messages') })
  .superRefine((request, issues) => {
    const fault = (key: string, message: string) => issues.addIssue({ code: 'custom', path: [key], message })
    if (request.query !== undefined && request.said !== undefined) fault('said', 'is only for a structured intent')
    for (const key of ['domain', 'operation', 'parameters'] as const) {
      if (request.query !== undefined && request[key] !== undefined)
        fault(key, 'cannot go with `query`. Send a sentence or a structured intent, not both')
      if (request.query === undefined && request[key] === undefined && key !== 'parameters')
        fault(key, 'is required, unless you send a sentence as `query`')
    }
  })
  .meta({ oneOf: [{ required: ['query'] }, { required: ['domain', 'operation'] }] })
  .transform(
    ({
      query,
      domain = '',
      operation = '',
      parameters = {},
      context: { guided, ...context },
      labels,
      said,
    }): IntentRequest =>
      query === undefined
        ? { domain, operation, parameters, context, labels, said }
        : { query, context: { ...context, guided }, labels },
  )

async function execute(intent: Intent, call: IntentCall): Promise<IntentResult> {
  const result = await executeIntent(intent, call)
  const home = intent.context.conversation_id ?? result.conversation_id
  if (home !== undefined && !result.run_id && settingsOf(call.env).orchestrator !== 'graph')
    await followResult(call.conversations.at(home), await loadReaders(call.intentHooks.sentenceReaders), intent, result)
  return result
}

const guidedFor = ({ query, context }: Query, isToken: boolean): Query => ({
  query,
  context: { ...context, guided: context.guided ?? isToken },
})

/** The one way in for intents, from HTTP and from MCP. */
export async function sendIntent({ labels, said, ...sent }: IntentRequest, given: IntentCall): Promise<IntentResponse> {
  const timing = { at: Date.now(), pauseMs: DOUBLE_CLICK_MS }
  const token = tokenIn(given.principal)
  if (token && labels) throw new Failure('forbidden', 'a token cannot choose `labels`')
  const request = token ? { ...sent, context: await contextFor(token, sent.context, given) } : sent
  const call = { ...given, labels, conversations: given.conversations.for(request.context.user_id) }
  const response = await ('query' in request
    ? (await import('./mapper/index.ts')).sendQuery(guidedFor(request, Boolean(token)), call, execute, timing)
    : execute(request, call))
  if (said !== undefined) await recordSentence(said, response, call)
  // A token gets back the transaction's id as it gave it.
  const isSwapped = token && response.transaction_id === request.context.transaction_id
  return isSwapped ? { ...response, transaction_id: sent.context.transaction_id ?? null } : response
}
