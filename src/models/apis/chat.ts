import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import type { LanguageModelV4Message } from '@ai-sdk/provider'
import { outboundFetch } from '../../platform/fetch.ts'
import { cached, type Endpoint, joinUserTexts, type Provider, type StreamParts } from '../provider.ts'

// OpenAI's Chat Completions, which most other servers speak too.

// These refuse a tool call that comes back without `reasoning_content`, even one that another model made.
const NEEDS_REASONING = /deepseek|kimi/i
// Google documents this for tool calls that Gemini did not make.
const NO_SIGNATURE = { google: { thoughtSignature: 'skip_thought_signature_validator' } }

type Chunk = { choices?: { delta?: { reasoning_content?: string } }[] } | undefined

/**
 * Notes what the server wants back. Reasoning that came as `reasoning_content` is wanted; servers that call it
 * `reasoning` refuse to take it back. A tool call notes its model if the stream had no such member at all, as when
 * Groq serves Kimi: that server refuses even an empty one.
 */
async function* markReasoning(parts: StreamParts, model: string): StreamParts {
  let hasMember = false
  let isWantedBack = false
  for await (const part of parts) {
    if (part.type === 'raw') {
      const reasoning = (part.rawValue as Chunk)?.choices?.[0]?.delta?.reasoning_content
      hasMember ||= reasoning !== undefined
      isWantedBack = Boolean(reasoning)
    } else if (part.type === 'reasoning-start' && isWantedBack)
      yield { ...part, providerMetadata: { rondo: { isWantedBack } } }
    else if (part.type === 'tool-call' && !hasMember && NEEDS_REASONING.test(model))
      yield { ...part, providerMetadata: { ...part.providerMetadata, rondo: { needsNoReasoning: model } } }
    else yield part
  }
}

/** `sendsReasoning` is the model's `send_reasoning`. */
function adapt(
  message: LanguageModelV4Message,
  model: string,
  sendsReasoning: boolean | undefined,
): LanguageModelV4Message {
  if (message.role !== 'assistant') return joinUserTexts(message)
  const content = message.content
    .filter((part) => part.type !== 'reasoning' || (sendsReasoning ?? part.providerOptions?.rondo?.isWantedBack))
    .map((part) =>
      part.type === 'tool-call' &&
      model.includes('gemini') &&
      !message.content.some((each) => each.providerOptions?.openai)
        ? { ...part, providerOptions: NO_SIGNATURE }
        : part,
    )
  const has = (type: string) => content.some((part) => part.type === type)
  const isExempt = message.content.some((part) => part.providerOptions?.rondo?.needsNoReasoning === model)
  const needsBlank =
    (sendsReasoning ?? (NEEDS_REASONING.test(model) && !isExempt)) && has('tool-call') && !has('reasoning')
  return {
    role: 'assistant',
    content,
    ...(needsBlank && { providerOptions: { openaiCompatible: { reasoning_content: '' } } }),
  }
}

export function chatProvider({ name, baseUrl = '', apiKey }: Endpoint): Provider {
  const sdk = createOpenAICompatible({
    // Stored tool calls have their metadata under this name.
    name: 'openai',
    baseURL: baseUrl,
    apiKey,
    fetch: outboundFetch,
    includeUsage: true,
    supportsStructuredOutputs: true,
    // OpenAI's own newer models refuse `max_tokens`, which other servers expect.
    ...(URL.parse(baseUrl)?.hostname === 'api.openai.com' && {
      transformRequestBody: ({ max_tokens, ...body }) => ({ max_completion_tokens: max_tokens, ...body }),
    }),
  })
  const modelFor = cached((id) => sdk.languageModel(id))
  return {
    takesToolImages: false,
    embeddingModel: (id) => sdk.embeddingModel(id),
    async stream(id, call, { send_reasoning }) {
      const model = `${name}:${id}`
      // The library copies unknown options into the request, where these would defeat the model's price and limit.
      const { model: _model, n: _n, max_tokens: _maxTokens, ...options } = call.providerOptions?.[name] ?? {}
      const { stream } = await modelFor(id).doStream({
        ...call,
        prompt: call.prompt.map((message) => adapt(message, model, send_reasoning)),
        providerOptions: { openai: { strictJsonSchema: false, ...options } },
        includeRawChunks: true,
      })
      return markReasoning(stream, model)
    },
  }
}
