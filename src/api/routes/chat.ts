import * as z from 'zod'
import { isoTime } from '../../base/duration.ts'
import { messageRequest } from '../../conversation/client.ts'
import { validate } from '../../graph/shape.ts'
import { isDown, readHealth } from '../../models/health.ts'
import { settingsOf } from '../../platform/settings.ts'
import { asStarted, deliveryOf, runQuery } from '../delivery.ts'
import { route } from '../route.ts'
import * as shapes from '../shapes.ts'
import { conversationOf, identified } from './conversations.ts'

const seq = shapes.numeric(z.int().min(0))

export const chatRoutes = [
  route({
    method: 'POST',
    path: '/v1/conversations/{id}/messages',
    id: 'sendMessage',
    summary: 'Take a chat turn, or answer the one open request',
    permission: 'use',
    query: runQuery,
    body: messageRequest,
    responses: { 200: shapes.run, 202: shapes.run },
    streams: true,
    async handle(call) {
      const { id } = validate(identified, call.params)
      return asStarted(
        await call.conversations.say(id, call.body, call.idempotencyKey, deliveryOf(call)),
        call.query.wait,
      )
    },
  }),
  route({
    method: 'GET',
    path: '/v1/conversations/{id}/messages',
    id: 'listMessages',
    summary: "Read a conversation's whole history, oldest first",
    permission: 'use',
    query: z.object({ after: seq.optional(), cursor: seq.optional(), limit: shapes.pageSize(10_000, 1000) }),
    responses: { 200: shapes.page(shapes.message) },
    handle: (call) => conversationOf(call).messages(call.query.cursor ?? call.query.after ?? 0, call.query.limit),
  }),
  route({
    method: 'GET',
    path: '/v1/models',
    id: 'listModels',
    summary: 'List the models that are set or that the tenant has used, with their health',
    permission: 'administer',
    responses: { 200: shapes.page(shapes.model) },
    async handle({ env, tenant }) {
      const [{ models }, table] = [settingsOf(env), await readHealth(env, tenant)]
      const items = [...new Set([...models, ...Object.keys(table)])].map((model) => {
        const health = table[model]
        const status = health ? (isDown(health) ? 'down' : health.failures > 0 ? 'failing' : 'up') : 'unknown'
        return {
          model,
          default: models.includes(model),
          status,
          failures: health?.failures ?? 0,
          reason: health?.reason ?? null,
          checked_at: health ? isoTime(health.at) : null,
        }
      })
      return { items, next_cursor: null }
    },
  }),
]
