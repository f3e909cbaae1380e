import type { Json } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'
import type { Message, ModelReply, ModelRequest } from '../engine/dialogue.ts'
import type { EndedSpan } from './ended-span.ts'

// Inputs and outputs as the text of attributes. Messages take the form that the GenAI conventions give them.

const MAX_LENGTH = 16_000
const MAX_PART_LENGTH = 4_000

export const cut = (text: string, max = MAX_LENGTH): string =>
  text.length > max ? `${text.slice(0, max).toWellFormed()}…` : text

export const contentOf = (value: Json | undefined): string | undefined =>
  value === undefined ? undefined : cut(stringifyJson(value))

/** A value that is too long becomes the start of its JSON text, so that the message around it stays valid JSON. */
function shortened(value: Json): Json {
  const text = typeof value === 'string' ? value : stringifyJson(value)
  return text.length > MAX_PART_LENGTH ? cut(text, MAX_PART_LENGTH) : value
}

/** Files are left out. */
function partsOf({ parts }: Pick<Message, 'parts'>): Json[] {
  return parts.flatMap((part): Json[] => {
    if (part.type === 'file') return []
    if (part.type === 'tool_call')
      return [{ type: 'tool_call', id: part.id, name: part.name, arguments: shortened(part.input) }]
    if (part.type === 'tool_result')
      return [{ type: 'tool_call_response', id: part.tool_call_id, response: shortened(part.result) }]
    return [{ type: part.type, content: shortened(part.text) }]
  })
}

/** As many of the last items as fit in an attribute. */
function latest<T>(items: T[], convert: (item: T) => Json): Json[] {
  const kept: Json[] = []
  let length = 0
  for (const item of items.toReversed()) {
    const converted = convert(item)
    length += stringifyJson(converted).length + 1
    if (length > MAX_LENGTH) break
    kept.push(converted)
  }
  return kept.reverse()
}

export const promptOf = ({ system, messages }: ModelRequest): Pick<EndedSpan, 'input' | 'system'> => ({
  input: stringifyJson(latest(messages, (message) => ({ role: message.role, parts: partsOf(message) }))),
  system: system ? stringifyJson([{ type: 'text', content: cut(system) }]) : undefined,
})

export const finishOf = ({ finish }: ModelReply): string =>
  finish === 'tool-calls' ? 'tool_call' : finish.replace('-', '_')

export const replyOf = (reply: ModelReply): string =>
  stringifyJson([{ role: 'assistant', parts: latest(partsOf(reply), (part) => part), finish_reason: finishOf(reply) }])
