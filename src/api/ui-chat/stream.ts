import type { UIMessageChunk } from 'ai'
import { stringifyJson } from '../../base/json-text.ts'
import type { Conversations } from '../../conversation/client.ts'
import type { EventStream } from '../../conversation/event-lines.ts'
import { errorOf } from '../problem.ts'
import { Follower } from '../streams/follower.ts'
import { END_OF_FRAME, HEARTBEAT, sseResponse } from '../streams/sse.ts'
import { Chunks } from './chunks.ts'

const framesOf = (chunks: UIMessageChunk[]) =>
  chunks.map((chunk) => `data: ${stringifyJson(chunk)}${END_OF_FRAME}`).join('')

/** A turn's answer as the AI SDK's UI message stream. `decided` are the requests that the page has just answered. */
export function uiStreamResponse(conversations: Conversations, events: EventStream, decided: string[] = []): Response {
  const follower = new Follower(conversations, events)
  const chunks = new Chunks(decided)
  let isOver = false

  function end(last: UIMessageChunk[]) {
    isOver = true
    return `${framesOf(last)}data: [DONE]${END_OF_FRAME}`
  }

  async function read() {
    const progress = await follower.next()
    if (!progress) return undefined
    const frames = framesOf(progress.events.flatMap((event) => chunks.of(event)))
    return progress.settled ? frames + end(chunks.last(progress.settled)) : frames
  }

  let hasBegun = false
  async function next() {
    if (isOver) return undefined
    if (hasBegun) return read().catch((thrown) => end([{ type: 'error', errorText: errorOf(thrown).message }]))
    // This sends the headers at once, also while the turn is queued.
    hasBegun = true
    return HEARTBEAT
  }

  const headers = { 'x-vercel-ai-ui-message-stream': 'v1', location: `/v1/runs/${events.runId}` }
  return sseResponse({ next, cancel: () => follower.close() }, headers)
}
