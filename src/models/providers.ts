import type { EmbeddingModelV4, LanguageModelV4 } from '@ai-sdk/provider'
import { LRUCache } from 'lru-cache'
import { Failure } from '../base/failure.ts'
import type { Env } from '../platform/env.ts'
import { outboundFetch } from '../platform/fetch.ts'
import { settingsOf } from '../platform/settings.ts'

interface Provider {
  languageModel(id: string): LanguageModelV4
  embeddingModel(id: string): EmbeddingModelV4
}

export const NO_MODEL =
  'no model is set. Set MODEL, such as openai:gpt-5 with OPENAI_API_KEY; or for Ollama, run ' +
  'npm start -- --var MODEL:openai:llama3.2 --var OPENAI_BASE_URL:http://localhost:11434/v1'

const notConfigured = (message: string) => new Failure('model_not_configured', message)

// Each provider's library is imported on first use, to keep start-up short.
const providers: Record<string, (env: Env) => Promise<Provider>> = {
  async openai(env) {
    const { baseUrl, apiKey } = settingsOf(env).openai
    if (!baseUrl && !apiKey)
      throw notConfigured('an openai model needs OPENAI_API_KEY, or OPENAI_BASE_URL for another server')
    const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible')
    return createOpenAICompatible({
      name: 'openai',
      baseURL: baseUrl ?? 'https://api.openai.com/v1',
      apiKey,
      fetch: outboundFetch,
      includeUsage: true,
      supportsStructuredOutputs: true,
      // OpenAI's newer models refuse `max_tokens`, which other compatible servers expect.
      transformRequestBody: baseUrl
        ? undefined
        : ({ max_tokens, ...body }) => ({ ...body, max_completion_tokens: max_tokens }),
    })
  },

  async anthropic(env) {
    const { baseUrl = 'https://api.anthropic.com', apiKey } = settingsOf(env).anthropic
    if (!apiKey) throw notConfigured('an anthropic model needs ANTHROPIC_API_KEY')
    const { createAnthropic } = await import('@ai-sdk/anthropic')
    // Anthropic's SDKs take a base URL without /v1, and this library needs it with /v1. Accept both.
    return createAnthropic({ apiKey, fetch: outboundFetch, baseURL: `${baseUrl.replace(/(\/v1)?\/?$/, '')}/v1` })
  },

  async 'workers-ai'({ AI }) {
    if (!AI) throw notConfigured('a workers-ai model needs the AI binding. Uncomment [ai] in wrangler.toml')
    const { createWorkersAI } = await import('workers-ai-provider')
    const workers = createWorkersAI({ binding: AI })
    return { languageModel: (id) => workers(id), embeddingModel: (id) => workers.embedding(id as never) }
  },
}

/** Splits `provider:model` and creates the provider. The model's own id may contain colons. */
export async function providerOf(env: Env, model: string | undefined): Promise<{ provider: Provider; id: string }> {
  const [name = '', ...id] = model?.split(':') ?? []
  const create = providers[name]
  if (!create) throw notConfigured(NO_MODEL)
  return { provider: await create(env), id: id.join(':') }
}

// Models are cached because creating one builds its stream's schemas, which would delay every first token.
const languageModels = new WeakMap<Env, LRUCache<string, LanguageModelV4>>()

export async function languageModelOf(env: Env, model: string): Promise<LanguageModelV4> {
  const made = languageModels.get(env) ?? new LRUCache({ max: 32 })
  languageModels.set(env, made)
  let found = made.get(model)
  if (!found) {
    const { provider, id } = await providerOf(env, model)
    found = provider.languageModel(id)
    made.set(model, found)
  }
  return found
}
