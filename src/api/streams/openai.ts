import { stringifyJson } from '../../base/json-text.ts'
import { errorBody } from '../openai/errors.ts'
import type { Turn } from '../openai/turn.ts'
import { END_OF_FRAME, type FrameSource } from './sse.ts'

/** What a completion and each of its chunks begin with. */
export type CompletionHead = { id: string; created: number; model: string }

const frame = (data: string) => `data: ${data}${END_OF_FRAME}`

/** OpenAI's wire format: chunks of a chat completion, then `[DONE]` or an error. */
export function completionFrames(turn: Turn, head: CompletionHead, includesUsage: boolean): FrameSource['next'] {
  const chunk = (choices: object[], usage: object | null = null) =>
    frame(stringifyJson({ ...head, object: 'chat.completion.chunk', choices, ...(includesUsage && { usage }) }))
  const choice = (delta: object, finish_reason: string | null = null) =>
    chunk([{ index: 0, delta, logprobs: null, finish_reason }])
  let stage: 'start' | 'answer' | 'over' = 'start'

  return async () => {
    if (stage === 'over') return undefined
    if (stage === 'start') {
      // This sends the headers at once. A client that has them no longer times out and sends the request again.
      stage = 'answer'
      return choice({ role: 'assistant', content: '' })
    }
    const { text, end } = await turn.next()
    const content = text && choice({ content: text })
    if (!end) return content
    stage = 'over'
    if ('error' in end) return content + frame(stringifyJson(errorBody(end.error)))
    return content + choice({}, end.finishReason) + (includesUsage ? chunk([], end.usage) : '') + frame('[DONE]')
  }
}
