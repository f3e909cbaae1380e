import { createGoogle } from '@ai-sdk/google'
import { outboundFetch } from '../../platform/fetch.ts'
import { cached, type Endpoint, type Provider } from '../provider.ts'

// Gemini. Its library sends thought signatures back, and marks the tool calls that another model made.

export function googleProvider({
  name,
  baseUrl = 'https://generativelanguage.googleapis.com',
  apiKey,
}: Endpoint): Provider {
  // Google's SDKs take a base URL without the API's version, and this library needs it with one. Accept both.
  const baseURL = /\/v\d\w*\/?$/.test(baseUrl) ? baseUrl : `${baseUrl.replace(/\/$/, '')}/v1beta`
  const sdk = createGoogle({ baseURL, apiKey, fetch: outboundFetch })
  const modelFor = cached((id) => sdk.languageModel(id))
  return {
    takesToolImages: true,
    embeddingModel: (id) => sdk.embeddingModel(id),
    async stream(id, call) {
      const showsThoughts = call.reasoning !== undefined && call.reasoning !== 'none'
      const google = {
        ...(showsThoughts && { thinkingConfig: { includeThoughts: true } }),
        ...call.providerOptions?.[name],
      }
      return (await modelFor(id).doStream({ ...call, providerOptions: { google } })).stream
    },
  }
}
