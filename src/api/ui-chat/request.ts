import * as z from 'zod'
import { invalidRequest } from '../../base/failure.ts'
import { isObject } from '../../base/json.ts'
import { LIMITS } from '../../base/limits.ts'
import { messageRequest } from '../../conversation/client.ts'
import type { EventStream } from '../../conversation/event-lines.ts'
import { type Decision, OWN_ID } from '../../conversation/turns.ts'
import { callerId } from '../../graph/fields.ts'
import { validate } from '../../graph/shape.ts'
import { sha256 } from '../../platform/hash.ts'
import { checkListed } from '../../platform/principal.ts'
import type { Call } from '../route.ts'
import { readFileUrl } from './files.ts'
import type { ChatRequest } from './routes.ts'
import { uiStreamResponse } from './stream.ts'

// The stored history is the truth. Of all that a page sends, only a new message or new decisions are taken.

type ChatCall = Call<unknown, ChatRequest>

const part = z.looseObject({
  type: z.string(),
  text: z.string().optional(),
  url: z.string().optional(),
  filename: z.string().optional(),
  mediaType: z.string().optional(),
  state: z.string().optional(),
  approval: z
    .looseObject({ id: z.string(), approved: z.boolean().optional(), reason: z.string().optional() })
    .optional(),
})
const sent = z.object({
  message: z.looseObject({ id: callerId, role: z.enum(['user', 'assistant']), parts: z.array(part) }),
})
type SentMessage = z.infer<typeof sent>['message']

const refusal = (message: string) => invalidRequest('messages', message)

/** A message's id is its idempotency key, whatever else is sent with it. */
const keyOf = ({ id }: SentMessage) => ({ key: sha256(`message/${id}`), fingerprint: '' })

/** Stores the files that came as bytes, each once however often the message is sent. Returns the ids of all. */
async function storeFiles({ conversations, body }: ChatCall, { id, parts }: SentMessage): Promise<string[]> {
  const files = parts.filter(({ type }) => type === 'file')
  if (files.length > LIMITS.messageFiles) throw refusal(`a message has at most ${LIMITS.messageFiles} files`)
  const found = files.map(({ url = '', filename, mediaType }) => {
    const file = readFileUrl(url)
    if (!file) throw refusal("a file's url must be a base64 data: URL, or that of a file in this conversation")
    return { file, filename, mediaType }
  })
  const ids: string[] = []
  for (const { file, filename: name, mediaType } of found) {
    const key = { key: sha256(`file/${ids.length}/${id}`), fingerprint: '' }
    const store = (bytes: Uint8Array, type: string) =>
      conversations.upload(body.id, { bytes, name, media_type: mediaType || type, user_id: body.user_id }, key)
    ids.push('id' in file ? file.id : (await store(file.bytes, file.type)).id)
  }
  return ids
}

async function requestOf(call: ChatCall, message: SentMessage) {
  const { role, model, user_id } = call.body
  // Before the files are stored, since they would stay.
  checkListed(call.principal, 'roles', role ?? 'assistant')
  const text = message.parts.flatMap((part) => (part.type === 'text' && part.text) || []).join('\n\n')
  return validate(messageRequest, { text, files: await storeFiles(call, message), role, model, user_id })
}

async function say(call: ChatCall, message: SentMessage): Promise<EventStream> {
  const { conversations, body } = call
  if (message.id.startsWith(OWN_ID)) throw refusal(`the id of a new message cannot start with ${OWN_ID}`)
  const request = { ...(await requestOf(call, message)), messageId: message.id, isEdit: body.messageId === message.id }
  return (await conversations.say(body.id, request, keyOf(message), { after: 0 })) as EventStream
}

async function decide({ conversations, body }: ChatCall, { id, parts }: SentMessage): Promise<Response> {
  const decisions = parts.flatMap(({ state, approval }): Decision[] =>
    state === 'approval-responded' && approval?.approved !== undefined
      ? [{ request: approval.id, approved: approval.approved, reason: approval.reason }]
      : [],
  )
  if (decisions.length === 0) throw refusal("the last message must be the user's, or hold a decision on a tool call")
  const events = await conversations.forSenderOf(body).at(body.id).decideCalls(id, decisions)
  return uiStreamResponse(
    conversations,
    events,
    decisions.map(({ request }) => request),
  )
}

export async function answerChat(call: ChatCall): Promise<Response> {
  const { conversations, body } = call
  // A decision may be on an earlier answer than the last.
  const named = body.messages.findLast((each) => isObject(each) && each.id === body.messageId)
  const { message } = validate(sent, { message: (body.trigger === 'submit-message' && named) || body.messages.at(-1) })
  if (message.role === 'assistant' && body.trigger === 'submit-message') return decide(call, message)

  // Regenerating cuts the page's messages off before the answer, which may have followed another of the same turn.
  const asked = body.messages.findLast((each) => isObject(each) && each.role === 'user')
  const { message: last } = message.role === 'user' ? { message } : validate(sent, { message: asked })
  const again =
    body.trigger === 'regenerate-message' ? await conversations.regenerate(body.id, body, last.id, keyOf(last)) : null
  return uiStreamResponse(conversations, again ?? (await say(call, last)))
}
