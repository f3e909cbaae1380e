import { createParser } from 'eventsource-parser'
import { isObject, type Json } from '../base/json.ts'
import { parseJson } from '../base/json-text.ts'

function messagesIn(text: string, isStream: boolean): string[] {
  if (!isStream) return [text]
  const messages: string[] = []
  createParser({ onEvent: ({ data }) => messages.push(data) }).feed(text)
  return messages
}

function structuredContentsOf(message: string): Json[] {
  try {
    return [parseJson<Json>(message)]
      .flat()
      .flatMap((one) => (isObject(one) && isObject(one.result) ? [one.result.structuredContent] : []))
      .filter((content) => content !== undefined)
  } catch {
    // The MCP client passes over an event that is not JSON too.
    return []
  }
}

/** Keeps what an MCP server sent, because the MCP client parses it with `JSON.parse`, which rounds large integers. */
export class AnswerTexts {
  readonly #answers: { chunks: Uint8Array[]; isStream: boolean }[] = []

  /** The same response, whose body is recorded as it is read. */
  record(response: Response): Response {
    const chunks: Uint8Array[] = []
    this.#answers.push({ chunks, isStream: /event-stream/i.test(response.headers.get('content-type') ?? '') })
    const recorder = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        chunks.push(chunk)
        controller.enqueue(chunk)
      },
    })
    return response.body ? new Response(response.body.pipeThrough(recorder), response) : response
  }

  /** The structured result of the tool call, read again with its digits. Undefined if it has no long number. */
  exactResult(): Json | undefined {
    return this.#answers
      .flatMap(({ chunks, isStream }) => {
        const text = Buffer.concat(chunks).toString()
        return /\d{16}/.test(text) ? messagesIn(text, isStream).flatMap(structuredContentsOf) : []
      })
      .at(0)
  }
}
