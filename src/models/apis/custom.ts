import { wrapProvider } from 'ai'
import { cached, type Provider } from '../provider.ts'

// An AI SDK provider that was given to `createRondo`.

export function customProvider(given: unknown): Provider {
  // This also upgrades a provider that was written for an earlier version of the AI SDK.
  const sdk = wrapProvider({
    provider: given as Parameters<typeof wrapProvider>[0]['provider'],
    languageModelMiddleware: [],
  })
  const modelFor = cached((id) => sdk.languageModel(id))
  return {
    takesToolImages: false,
    embeddingModel: (id) => sdk.embeddingModel(id),
    stream: async (id, call) => (await modelFor(id).doStream(call)).stream,
  }
}
