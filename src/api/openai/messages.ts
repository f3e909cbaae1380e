import * as z from 'zod'
import { type Failure, invalidRequest } from '../../base/failure.ts'
import { quote } from '../../base/issue.ts'
import { parseJson } from '../../base/json-text.ts'
import type { Message, ToolCall } from '../../engine/dialogue.ts'
import { assistantMessage, toolMessage, userMessage } from '../../engine/parts.ts'
import type { SuppliedChat } from '../../engine/supplied-chat.ts'

const part = z.discriminatedUnion(
  'type',
  [
    z.object({ type: z.literal('text'), text: z.string() }),
    z.object({ type: z.literal('refusal'), refusal: z.string() }),
  ],
  'only text parts are supported: no images, audio or files',
)
const content = z.union([z.string(), z.array(part)], 'expected a text or a list of parts')
const toolCall = z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) })

export const message = z.discriminatedUnion(
  'role',
  [
    z.object({ role: z.enum(['system', 'developer', 'user']), content }),
    z.object({ role: z.literal('assistant'), content: content.nullish(), tool_calls: z.array(toolCall).nullish() }),
    z.object({ role: z.literal('tool'), content, tool_call_id: z.string() }),
  ],
  'expected a message whose role is system, developer, user, assistant or tool',
)

type Sent = z.infer<typeof message>

function textIn({ content }: Sent): string {
  if (typeof content === 'string') return content
  return (content ?? []).map((part) => (part.type === 'text' ? part.text : part.refusal)).join('\n')
}

function invalid(index: number, message: string): Failure {
  const path = `messages[${index}]`
  return invalidRequest(path, message)
}

function toToolCall({ id, function: { name, arguments: text } }: z.infer<typeof toolCall>): ToolCall {
  try {
    return { type: 'tool_call', id, name, input: parseJson(text || '{}') }
  } catch {
    return { type: 'tool_call', id, name, input: text, malformed: true }
  }
}

/** The results of the calls made at `index`. They may come in any order, and a history keeps them in the calls' order. */
function resultsOf(calls: ToolCall[], messages: Sent[], index: number): Message[] {
  const following = messages.slice(index + 1, index + 1 + calls.length)
  const byId = Map.groupBy(following, (sent) => (sent.role === 'tool' ? sent.tool_call_id : null))
  return calls.map(({ id, name }) => {
    const sent = byId.get(id)?.shift()
    if (!sent) throw invalid(index, `the tool call ${quote(id)} must be followed by a tool message with its result`)
    return toolMessage({ type: 'tool_result', tool_call_id: id, name, result: textIn(sent) })
  })
}

/** Splits OpenAI's messages into instructions, the history, and the user's text that is to be answered. */
export function readMessages(messages: Sent[]): Pick<SuppliedChat, 'instructions' | 'history' | 'text'> {
  const isInstruction = ({ role }: Sent) => role === 'system' || role === 'developer'
  const lastIndex = messages.findLastIndex((sent) => !isInstruction(sent))
  const last = messages[lastIndex]
  if (last?.role !== 'user') throw invalid(Math.max(0, lastIndex), "the chat must end with a user's message")
  if (!textIn(last).trim()) throw invalid(lastIndex, "the user's last message cannot be empty")

  const history: Message[] = []
  for (let index = 0; index < lastIndex; index++) {
    const sent = messages[index] as Sent
    const text = textIn(sent)
    if (sent.role === 'tool') throw invalid(index, 'a tool message must follow the message that made its call')
    if (sent.role === 'user' && text.trim()) history.push(userMessage(text))
    if (sent.role !== 'assistant') continue
    const calls = (sent.tool_calls ?? []).map(toToolCall)
    history.push({ role: 'assistant', parts: [...assistantMessage(text).parts, ...calls] })
    for (const result of resultsOf(calls, messages, index)) history.push(result)
    index += calls.length
  }
  return { instructions: messages.filter(isInstruction).map(textIn).join('\n\n'), history, text: textIn(last) }
}
