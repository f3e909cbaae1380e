import type { EventStream } from '../../conversation/event-lines.ts'
import { validate } from '../../graph/shape.ts'
import { jsonResponse } from '../../platform/large-json.ts'
import { errorOf } from '../problem.ts'
import type { Call } from '../route.ts'
import { type CompletionHead, completionFrames } from '../streams/openai.ts'
import { sseResponse } from '../streams/sse.ts'
import { errorResponse } from './errors.ts'
import { completionRequest, toSuppliedChat } from './request.ts'
import { Turn } from './turn.ts'

async function wholeAnswer(turn: Turn, head: CompletionHead, headers: Record<string, string>): Promise<Response> {
  let content = ''
  for (;;) {
    const { text, end } = await turn.next()
    content += text
    if (!end) continue
    if ('error' in end) return errorResponse(end.error, headers)
    const message = { role: 'assistant', content, refusal: null }
    const choices = [{ index: 0, message, logprobs: null, finish_reason: end.finishReason }]
    return jsonResponse({ ...head, object: 'chat.completion', choices, usage: end.usage }, { headers })
  }
}

export async function complete({
  body,
  request,
  conversations,
  idempotencyKey,
}: Call<unknown, unknown>): Promise<Response> {
  const asked = validate(completionRequest, body)
  // OpenAI's clients send no idempotency key, but they number their retries.
  const isResent = Number(request.headers.get('x-stainless-retry-count')) > 0
  const events = (await conversations.complete(
    { chat: toSuppliedChat(asked), userId: asked.user || undefined, isResent },
    idempotencyKey,
    { after: 0 },
  )) as EventStream

  const turn = new Turn(conversations, events, asked.stream === true)
  const head = { id: events.runId, created: Math.floor(Date.now() / 1000), model: asked.model }
  const headers = { location: `/v1/runs/${head.id}`, 'x-request-id': head.id }
  if (!asked.stream) return wholeAnswer(turn, head, headers)

  const { waitUntil } = await import('cloudflare:workers')
  // Disconnecting is how a front end's stop button works. A caller with a key can come back for the answer.
  function cancel() {
    if (!idempotencyKey) waitUntil(turn.abandon().catch(errorOf))
    return turn.close()
  }
  return sseResponse(
    { next: completionFrames(turn, head, asked.stream_options?.include_usage === true), cancel },
    headers,
  )
}
