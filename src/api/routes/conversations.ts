import * as z from 'zod'
import { callbackSecretOf } from '../../conversation/callback-secret.ts'
import { callerId } from '../../conversation/client.ts'
import { validate } from '../../graph/shape.ts'
import { type Call, noContent, route } from '../route.ts'
import * as shapes from '../shapes.ts'

export const identified = z.object({ id: callerId })

export const conversationOf = ({ conversations, params }: Call<unknown, unknown>) =>
  conversations.at(validate(identified, params).id)

export const conversationRoutes = [
  route({
    method: 'GET',
    path: '/v1/conversations/{id}',
    id: 'getConversation',
    summary: "Read a conversation's channels and its latest runs",
    responses: { 200: shapes.conversation },
    handle: (call) => conversationOf(call).describe(),
  }),
  route({
    method: 'DELETE',
    path: '/v1/conversations/{id}',
    id: 'deleteConversation',
    summary: "Cancel a conversation's runs and erase all that it stored",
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
