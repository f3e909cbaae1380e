import { intentResponse } from '../../intents/mapper/query.ts'
import { intentRequest, sendIntent } from '../../intents/send.ts'
import { asRun, lastEventId, waitQuery, wantsStream } from '../delivery.ts'
import { route } from '../route.ts'

const WAIT_S = 30

export const intentRoutes = [
  route({
    method: 'POST',
    path: '/v1/intents',
    id: 'sendIntent',
    summary: 'Start or continue a transaction, with a sentence or a structured intent',
    permission: 'use',
    query: waitQuery,
    body: intentRequest,
    responses: { 200: intentResponse },
    streams: true,
    async handle({ request, env, principal, catalog, conversations, intentHooks, idempotencyKey, query, body }) {
      const streams = wantsStream(request)
      const after = lastEventId(request) ?? 0
      const waitMs = streams ? 0 : (query.wait ?? WAIT_S) * 1000
      const result = await sendIntent(body, {
        env,
        principal,
        catalog,
        conversations,
        intentHooks,
        idempotencyKey,
        waitMs,
      })
      if (!streams || !result.run_id || !result.conversation_id) return result
      return asRun(await conversations.at(result.conversation_id).read(result.run_id, { after }))
    },
  }),
]
