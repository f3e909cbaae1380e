import type {
  EmbeddingModelV4,
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4Message,
  LanguageModelV4StreamPart,
} from '@ai-sdk/provider'
import { LRUCache } from 'lru-cache'
import type { ModelEntry } from '../platform/model-settings.ts'

// What the files in `apis/` have in common. Each turns a request in the AI SDK's neutral form into one that its API takes.

export type Call = LanguageModelV4CallOptions
export type StreamParts = AsyncIterable<LanguageModelV4StreamPart>

export interface Provider {
  /** Resolves once the model has begun to answer. `call.providerOptions` is keyed by Rondo's names for providers. */
  stream(id: string, call: Call, settings: ModelEntry): Promise<StreamParts>
  embeddingModel(id: string): EmbeddingModelV4
  /** Whether a tool's result may hold an image or a PDF. */
  takesToolImages: boolean
  /** Set if its API has no way to send one. */
  refusesPdfs?: boolean
}

/** `name` is the part of a model's name before the colon. */
export type Endpoint = { name: string; baseUrl?: string; apiKey?: string }

/** Creating a model builds its stream's schemas, which would delay every first token. */
export function cached(create: (id: string) => LanguageModelV4): (id: string) => LanguageModelV4 {
  const made = new LRUCache<string, LanguageModelV4>({ max: 32, memoMethod: create })
  return (id) => made.memo(id)
}

/** Whether an assistant's message came from the provider that it is now sent to. */
export const isOwn = (message: LanguageModelV4Message): boolean => message.providerOptions?.rondo?.isOwn === true

/** Makes each user's message one text, since some servers and chat templates take no list of parts. */
export function joinUserTexts(message: LanguageModelV4Message): LanguageModelV4Message {
  if (message.role !== 'user') return message
  const text = message.content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n')
  return { ...message, content: [{ type: 'text', text }, ...message.content.filter(({ type }) => type !== 'text')] }
}
