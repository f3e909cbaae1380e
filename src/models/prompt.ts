import type { LanguageModelV4Message, LanguageModelV4ToolResultOutput, SharedV4ProviderOptions } from '@ai-sdk/provider'
import { isObject, toText, withBareDigits } from '../base/json.ts'
import type { AssistantMessage, FilePart, Message, ToolMessage } from '../engine/dialogue.ts'
import { providerNameOf } from '../graph/fields.ts'

// Turns a history into a prompt that any provider takes, whichever providers wrote it. Each message's form depends only
// on those before it, so a longer history gives a prompt with the same prefix.

/** Who the prompt is for. Without a `provider`, no reasoning is sent. */
export type Recipient = { provider?: string }

export const UNSEEN_FILE = '[This model cannot be shown that file]'

type Assistant = Extract<LanguageModelV4Message, { role: 'assistant' }>

// Tool names and text are sanitised before sending. An invalid name or a lone surrogate stays in a chat's history, so
// the provider would otherwise refuse every later turn.
const plainName = (name: string, length: number) => name.replace(/[^\w-]/g, '_').slice(0, length) || 'call'
const toolName = (name: string) => plainName(name, 64)
const textPart = (text: string) => ({ type: 'text' as const, text: text.toWellFormed() })
const filePart = (file: FilePart) =>
  'data' in file
    ? { type: 'file' as const, mediaType: file.media_type, data: { type: 'data' as const, data: file.data } }
    : textPart(UNSEEN_FILE)

/**
 * Gives tool calls unique ids that the recipient takes. A provider gets its own ids back, unless its model reused one.
 * Any other call gets nine letters and digits, since Mistral's models take nothing else.
 */
function callIds() {
  const used = new Set<string>()
  const unanswered: string[] = []
  return {
    forCall(ownId: string | undefined) {
      let unique = ownId && plainName(ownId, 40)
      for (let count = used.size; !unique || used.has(unique); count++) unique = `call${String(count).padStart(5, '0')}`
      used.add(unique)
      unanswered.push(unique)
      return unique
    },
    // Results always follow their calls, in the same order.
    forResult: () => unanswered.shift() ?? '',
  }
}

type CallIds = ReturnType<typeof callIds>

/** Reasoning and metadata go back only to the provider that made them. */
function fromAssistant({ parts, model = '' }: AssistantMessage, ids: CallIds, { provider }: Recipient): Assistant[] {
  const isOwn = providerNameOf(model) === provider
  const content = parts.flatMap((part): Assistant['content'] => {
    const providerOptions = isOwn ? (part.metadata as SharedV4ProviderOptions | undefined) : undefined
    if (part.type === 'reasoning')
      return isOwn ? [{ type: 'reasoning', text: part.text.toWellFormed(), providerOptions }] : []
    if (part.type === 'text') return part.text.trim() ? [{ ...textPart(part.text), providerOptions }] : []
    // Providers refuse a history whose tool arguments are not a map. The tool's result still reports the mistake.
    const input = isObject(part.input) ? withBareDigits(part.input) : {}
    const toolCallId = ids.forCall(isOwn ? part.id : undefined)
    return [{ type: 'tool-call', toolCallId, toolName: toolName(part.name), input, providerOptions }]
  })
  // Providers refuse reasoning that leads to nothing.
  if (content.every(({ type }) => type === 'reasoning')) return []
  return [{ role: 'assistant', content, providerOptions: { rondo: { isOwn } } }]
}

function fromTool({ parts: [result, ...files] }: ToolMessage, ids: CallIds): LanguageModelV4Message {
  const text = toText(result.result).toWellFormed()
  const output: LanguageModelV4ToolResultOutput =
    files.length > 0
      ? { type: 'content', value: [textPart(text), ...files.map(filePart)] }
      : { type: result.is_error ? 'error-text' : 'text', value: text }
  return {
    role: 'tool',
    content: [{ type: 'tool-result', toolCallId: ids.forResult(), toolName: toolName(result.name), output }],
  }
}

/**
 * Makes the user and the assistant take turns, the user first, as some chat templates demand. A turn that failed or was
 * stopped leaves a history in which they do not.
 */
function alternate(messages: LanguageModelV4Message[]): LanguageModelV4Message[] {
  const prompt: LanguageModelV4Message[] = []
  if (messages[0]?.role !== 'user') prompt.push({ role: 'user', content: [textPart('(The conversation continues.)')] })
  for (const message of messages) {
    const last = prompt.at(-1)
    if (last?.role === 'user' && message.role === 'user') last.content.push(...message.content)
    else if (last?.role === 'tool' && message.role === 'tool') last.content.push(...message.content)
    else {
      if (last?.role === 'tool' && message.role === 'user')
        prompt.push({ role: 'assistant', content: [textPart('(No answer was given.)')] })
      if (last?.role === 'assistant' && message.role === 'assistant')
        prompt.push({ role: 'user', content: [textPart('(The conversation continues.)')] })
      prompt.push(message)
    }
  }
  return prompt
}

export function toPrompt(
  system: string | undefined,
  messages: Message[],
  recipient: Recipient,
): LanguageModelV4Message[] {
  const ids = callIds()
  const converted = messages.flatMap((message): LanguageModelV4Message | LanguageModelV4Message[] => {
    if (message.role === 'assistant') return fromAssistant(message, ids, recipient)
    if (message.role === 'tool') return fromTool(message, ids)
    return {
      role: 'user',
      content: message.parts.map((part) => (part.type === 'text' ? textPart(part.text) : filePart(part))),
    }
  })
  return [...(system ? [{ role: 'system' as const, content: system.toWellFormed() }] : []), ...alternate(converted)]
}
