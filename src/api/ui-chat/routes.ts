import * as z from 'zod'
import { messageRequest } from '../../conversation/client.ts'
import { callerId } from '../../graph/fields.ts'
import { noContent, route } from '../route.ts'
import { conversationOf } from '../routes/conversations.ts'

// The AI SDK's `useChat`. The code behind these routes is loaded on first use.

const uiMessage = z.looseObject({ id: callerId, role: z.string(), parts: z.array(z.looseObject({ type: z.string() })) })

/** A page may add members of its own, and sends messages that are never read, so little of it is checked here. */
export const chatRequest = z.looseObject({
  id: callerId.describe('The conversation'),
  messages: z.array(z.unknown()).min(1).describe('UI messages. Only the last, or the one named, is read'),
  trigger: z.enum(['submit-message', 'regenerate-message']).default('submit-message'),
  messageId: z.string().nullish(),
  role: messageRequest.shape.role,
  model: messageRequest.shape.model,
  user_id: messageRequest.shape.user_id,
})

export type ChatRequest = z.infer<typeof chatRequest>

export const uiChatRoutes = [
  route({
    method: 'POST',
    path: '/v1/chat',
    id: 'chat',
    summary: "Take a message, an approval or a regeneration from the AI SDK's useChat, and stream the answer",
    permission: 'use',
    body: chatRequest,
    responses: { 200: 'text/event-stream' },
    handle: async (call) => (await import('./request.ts')).answerChat(call),
  }),
  route({
    method: 'GET',
    path: '/v1/chat/{id}',
    id: 'getChat',
    summary: "Read a conversation's latest messages as the AI SDK's UI messages",
    permission: 'use',
    responses: { 200: z.object({ messages: z.array(uiMessage) }) },
    async handle(call) {
      const transcript = await conversationOf(call).transcript()
      const base = `${new URL(call.request.url).origin}/v1/conversations/${encodeURIComponent(call.params.id ?? '')}`
      return { messages: (await import('./history.ts')).uiMessagesOf(transcript, base) }
    },
  }),
  route({
    method: 'GET',
    path: '/v1/chat/{id}/stream',
    id: 'resumeChat',
    summary: 'Stream the answer that is under way, from its start',
    permission: 'use',
    responses: { 200: 'text/event-stream', 204: null },
    async handle(call) {
      const events = await conversationOf(call).resumeTurn()
      return events ? (await import('./stream.ts')).uiStreamResponse(call.conversations, events) : noContent()
    },
  }),
  route({
    method: 'POST',
    path: '/v1/chat/{id}/cancel',
    id: 'cancelChat',
    summary: 'Stop the answer that is under way',
    permission: 'use',
    body: z.strictObject({ message_id: callerId.optional().describe("The user's message whose answer is to stop") }),
    responses: { 204: null },
    handle: (call) => conversationOf(call).cancelTurn(call.body.message_id).then(noContent),
  }),
]
