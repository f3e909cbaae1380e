import * as z from 'zod'
import { callbackSecretOf } from '../../conversation/callback-secret.ts'
import { callerId } from '../../graph/fields.ts'
import { validate } from '../../graph/shape.ts'
import { tenantPart } from '../../platform/rpc.ts'
import type { TenantParts } from '../../tenant/parts.ts'
import { type Call, noContent, route } from '../route.ts'
import * as shapes from '../shapes.ts'

export const identified = z.object({ id: callerId })

export const conversationOf = ({ conversations, params }: Call<unknown, unknown>) =>
  conversations.at(validate(identified, params).id)

export const conversationRoutes = [
  route({
    method: 'GET',
    path: '/v1/conversations',
    id: 'listConversations',
    summary: 'List the conversations that have one user, the latest first. The list may lag by a moment',
    permission: 'use',
    query: z.strictObject({
      user_id: callerId.optional(),
      without_user: z
        .literal('true')
        .optional()
        .describe('List instead those that have messages and no user. Ignored for a token or with `user_id`'),
      cursor: shapes.listCursor,
      limit: shapes.pageSize(1000, 50),
    }),
    responses: { 200: shapes.page(shapes.conversationListing) },
    handle: ({ env, principal, query }) =>
      tenantPart<TenantParts['conversations']>(env, principal, 'conversations', { list: true }).list(query),
  }),
  route({
    method: 'GET',
    path: '/v1/conversations/{id}',
    id: 'getConversation',
    summary: "Read a conversation's channels and its latest runs",
    permission: 'use',
    responses: { 200: shapes.conversation },
    handle: (call) => conversationOf(call).describe(),
  }),
  route({
    method: 'DELETE',
    path: '/v1/conversations/{id}',
    id: 'deleteConversation',
    summary: "Cancel a conversation's runs and erase all that it stored",
    permission: 'use',
    responses: { 204: null },
    handle: (call) => conversationOf(call).erase().then(noContent),
  }),
  route({
    method: 'GET',
    path: '/v1/callback-secret',
    id: 'getCallbackSecret',
    summary: 'Read the secret that callbacks are signed with',
    permission: 'administer',
    responses: { 200: z.object({ secret: z.string() }) },
    handle: async ({ env, principal }) => ({ secret: await callbackSecretOf(env, principal) }),
  }),
]
