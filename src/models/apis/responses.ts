import { createOpenAI } from '@ai-sdk/openai'
import { outboundFetch } from '../../platform/fetch.ts'
import { cached, type Endpoint, type Provider } from '../provider.ts'

// OpenAI's Responses API. Rondo keeps the history, so the server is asked to store nothing, and to hand its reasoning
// over encrypted.

// The library knows which of OpenAI's models reason. Any other model may, and so is asked for its reasoning.
const KNOWN_TO_LIBRARY = /^(ft:)?(gpt-\d|chatgpt|o\d)/

export function responsesProvider({ name, baseUrl = 'https://api.openai.com/v1', apiKey = '' }: Endpoint): Provider {
  const sdk = createOpenAI({ baseURL: baseUrl, apiKey, fetch: outboundFetch })
  const modelFor = cached((id) => sdk.responses(id))
  return {
    takesToolImages: true,
    embeddingModel: (id) => sdk.embeddingModel(id),
    async stream(id, call, { unsupported }) {
      const mayReason = !KNOWN_TO_LIBRARY.test(id) && !unsupported?.includes('reasoning')
      const openai = {
        store: false,
        strictJsonSchema: false,
        ...(mayReason && { include: ['reasoning.encrypted_content'], forceReasoning: call.reasoning !== undefined }),
        ...call.providerOptions?.[name],
      }
      return (await modelFor(id).doStream({ ...call, providerOptions: { openai } })).stream
    },
  }
}
