import type { LanguageModelV4CallOptions, LanguageModelV4Message, SharedV4ProviderOptions } from '@ai-sdk/provider'
import { isObject, toText, withBareDigits } from '../base/json.ts'
import type { Message, ModelRequest, ToolOffer } from '../engine/dialogue.ts'
import { isPlainMap, toFunctionTool } from './tool-schema.ts'

// Tool names and text are sanitised before sending. An invalid name or a lone surrogate stays in a chat's history, so
// the provider would otherwise refuse every later turn.
const plainName = (name: string, length: number) => name.replace(/[^\w-]/g, '_').slice(0, length) || 'call'
const toolName = (name: string) => plainName(name, 64)
const textPart = (text: string) => ({ type: 'text' as const, text: text.toWellFormed() })

/** Gives tool calls unique, plain ids. Some models reuse an id, and providers allow different characters in one. */
function callIds() {
  const used = new Set<string>()
  const unanswered: string[] = []
  return {
    forCall(id: string) {
      let unique = plainName(id, 40)
      for (let count = used.size; used.has(unique); count++) unique = `${plainName(id, 32)}_${count}`
      used.add(unique)
      unanswered.push(unique)
      return unique
    },
    // Results always follow their calls, in the same order.
    forResult: () => unanswered.shift() ?? '',
  }
}

function toPrompt(system: string | undefined, messages: Message[]): LanguageModelV4Message[] {
  const ids = callIds()
  const opening: Message[] =
    messages[0]?.role === 'user' ? [] : [{ role: 'user', text: '(The conversation continues.)' }]
  const converted = [...opening, ...messages].flatMap((message): LanguageModelV4Message[] => {
    if (message.role === 'user') return [{ role: 'user', content: [textPart(message.text)] }]
    if (message.role === 'tool') {
      const output = {
        type: message.is_error ? 'error-text' : 'text',
        value: toText(message.result).toWellFormed(),
      } as const
      return [
        {
          role: 'tool',
          content: [{ type: 'tool-result', toolCallId: ids.forResult(), toolName: toolName(message.name), output }],
        },
      ]
    }
    const calls = (message.tool_calls ?? []).map(({ id, name, input, metadata }) => ({
      type: 'tool-call' as const,
      toolCallId: ids.forCall(id),
      toolName: toolName(name),
      // Providers refuse a history whose tool arguments are not a map. The tool's result still reports the mistake.
      input: isObject(input) ? withBareDigits(input) : {},
      providerOptions: metadata as SharedV4ProviderOptions | undefined,
    }))
    const content = [...(message.text.trim() ? [textPart(message.text)] : []), ...calls]
    return content.length > 0 ? [{ role: 'assistant', content }] : []
  })
  return system ? [{ role: 'system', content: system.toWellFormed() }, ...converted] : converted
}

/**
 * Placeholders for the tools that the history calls. Anthropic requires tools to be declared with such a history, even
 * after a switch to a role that has none.
 */
function toolsMentioned(messages: Message[]): ToolOffer[] {
  const names = new Set(messages.flatMap((message) => (message.role === 'tool' ? toolName(message.name) : [])))
  return [...names].map((name) => ({ name, input: { type: 'object', properties: {} } }))
}

export function toCallOptions(request: ModelRequest, model: string): LanguageModelV4CallOptions {
  const { schema, tools: offered = [] } = request
  const isAnthropic = model.startsWith('anthropic:')
  const tools = offered.length === 0 && isAnthropic ? toolsMentioned(request.messages) : offered
  // The provider's JSON mode is used only where it works: Anthropic's refuses many schemas, and OpenAI's needs a map at
  // the top. Either way, the prompt includes the schema and the answer is checked against it.
  const isNative = isPlainMap(schema) && !isAnthropic
  return {
    prompt: toPrompt(request.system, request.messages),
    temperature: request.temperature,
    maxOutputTokens: request.maxTokens,
    ...(tools.length > 0 && {
      tools: tools.map(toFunctionTool),
      toolChoice: { type: request.toolsClosed || offered.length === 0 ? 'none' : 'auto' },
    }),
    ...(isNative && {
      responseFormat: { type: 'json', name: 'answer', schema: withBareDigits(schema) },
      providerOptions: { openai: { strictJsonSchema: false } },
    }),
  }
}
