import { createAnthropic } from '@ai-sdk/anthropic'
import type { LanguageModelV4FunctionTool, LanguageModelV4Message } from '@ai-sdk/provider'
import { stringifyJson } from '../../base/json-text.ts'
import { outboundFetch } from '../../platform/fetch.ts'
import { sha256 } from '../../platform/hash.ts'
import { type Call, cached, type Endpoint, isOwn, type Provider, type StreamParts } from '../provider.ts'

// Anthropic's Messages API.

type Prompt = LanguageModelV4Message[]

// From version 4.6, Claude decides for itself when to think.
const CHOOSES_WHEN_TO_THINK = /claude-[a-z]+-(4-[6-9]|[5-9])\b/
const CACHE_MARK = { anthropic: { cacheControl: { type: 'ephemeral' } } }

/** A history with tool calls needs tools to be declared, even after a switch to a role that has none. */
function toolsMentioned(prompt: Prompt): LanguageModelV4FunctionTool[] {
  const results = prompt.flatMap((message) => (message.role === 'tool' ? message.content : []))
  const names = new Set(results.flatMap((part) => (part.type === 'tool-result' ? part.toolName : [])))
  return [...names].map((name) => ({ type: 'function', name, inputSchema: { type: 'object', properties: {} } }))
}

const isThinking = ({ type }: { type: string }) => type === 'reasoning'
const chain = (digest: string, next: unknown) => sha256(digest + stringifyJson(next)).slice(0, 16)

/**
 * Claude refuses a thinking block if anything before it has changed since it was made, as after a compaction or a
 * switch of role. So each block is stored with a digest of what came before it, and is left out if that differs now.
 * Also returns the digest for the blocks of the next answer, and the messages that have lost a block.
 */
function dropStaleThinking(messages: Prompt, tools: Call['tools']) {
  let digest = chain('', tools ?? [])
  const stale = new Set<LanguageModelV4Message>()
  const prompt = messages.map((message) => {
    const before = digest
    if (message.role !== 'assistant') {
      digest = chain(before, message.content)
      return message
    }
    const said = message.content.filter((part) => !isThinking(part))
    digest = chain(before, said)
    if (message.content.every((part) => !isThinking(part) || part.providerOptions?.rondo?.digest === before))
      return message
    const shortened = { ...message, content: said }
    stale.add(shortened)
    return shortened
  })
  return { prompt, digest, stale }
}

async function* withDigest(parts: StreamParts, digest: string): StreamParts {
  for await (const part of parts)
    yield part.type === 'reasoning-start'
      ? { ...part, providerMetadata: { ...part.providerMetadata, rondo: { digest } } }
      : part
}

/**
 * A prompt is cached only up to a mark. One follows the instructions, which all of a role's conversations share. One
 * follows the user's latest words, since the notes after them are for this turn alone. The last serves the next step.
 */
function withCacheMarks(prompt: Prompt): Prompt {
  const latestUser = prompt.findLast(({ role }) => role === 'user')
  return prompt.map((message, index) => {
    const isMarked = message.role === 'system' || index === prompt.length - 1
    const marked = isMarked ? { ...message, providerOptions: CACHE_MARK } : message
    if (message !== latestUser || marked.role !== 'user') return marked
    return {
      ...marked,
      content: marked.content.map((part, at) => (at === 0 ? { ...part, providerOptions: CACHE_MARK } : part)),
    }
  })
}

export function anthropicProvider({ name, baseUrl = 'https://api.anthropic.com', apiKey = '' }: Endpoint): Provider {
  // Anthropic's SDKs take a base URL without /v1, and this library needs it with /v1. Accept both.
  const sdk = createAnthropic({ apiKey, fetch: outboundFetch, baseURL: `${baseUrl.replace(/(\/v1)?\/?$/, '')}/v1` })
  const modelFor = cached((id) => sdk.languageModel(id))
  return {
    takesToolImages: true,
    embeddingModel: (id) => sdk.embeddingModel(id),
    async stream(id, call, { unsupported }) {
      const tools = call.tools ?? toolsMentioned(call.prompt)
      const { prompt, digest, stale } = dropStaleThinking(call.prompt, tools)
      const { thinking, ...options } = call.providerOptions?.[name] ?? {}
      // With thinking on, a tool loop must begin with Claude's own thinking. If it does not, it ends without.
      const opening = prompt[prompt.findLastIndex(({ role }) => role === 'user') + 1]
      const hasThinking = opening?.role === 'assistant' && opening.content.some(isThinking)
      const choseNotToThink = opening && CHOOSES_WHEN_TO_THINK.test(id) && isOwn(opening) && !stale.has(opening)
      const mayThink = !opening || hasThinking || choseNotToThink
      const { stream } = await modelFor(id).doStream({
        ...call,
        prompt: unsupported?.includes('cache_control') ? prompt : withCacheMarks(prompt),
        ...(!call.tools && tools.length > 0 && { tools, toolChoice: { type: 'none' } }),
        // Its JSON mode refuses many schemas. The prompt has the schema, and the answer is checked against it.
        responseFormat: undefined,
        reasoning: mayThink || call.reasoning === 'none' ? call.reasoning : undefined,
        providerOptions: { anthropic: { ...options, ...(mayThink && thinking !== undefined && { thinking }) } },
      })
      return withDigest(stream, digest)
    },
  }
}
