import { Failure, messageOf } from '../base/failure.ts'
import { quote } from '../base/issue.ts'
import { own } from '../base/json.ts'
import { PROVIDER_NAME, providerNameOf, unknownProvider } from '../graph/fields.ts'
import type { Env } from '../platform/env.ts'
import { settingsOf } from '../platform/settings.ts'
import { loadApi } from './apis/index.ts'
import type { Endpoint, Provider } from './provider.ts'
import { redactKeys } from './redact.ts'

// The table of providers.

/** Gives an AI SDK provider, such as `createMistral({ apiKey })`. It is called on the provider's first use. */
export type CreateProvider = (env: Env) => AiSdkProvider | Promise<AiSdkProvider>
type AiSdkProvider = { languageModel(id: string): unknown }

/** `keySetting` says where its key is set, for error messages. */
type Entry = { keySetting: string; load(env: Env): Promise<Provider> }

export const NO_MODEL =
  'no model is set. Set MODEL, such as openai:gpt-5.6 with OPENAI_API_KEY; or for Ollama, run ' +
  'npm start -- --var MODEL:openai:llama3.2 --var OPENAI_BASE_URL:http://localhost:11434/v1'

const notConfigured = (message: string) => new Failure('model_not_configured', message)

const APIS = {
  chat: async (endpoint: Endpoint) => (await loadApi.chat()).chatProvider(endpoint),
  responses: async (endpoint: Endpoint) => (await loadApi.responses()).responsesProvider(endpoint),
  anthropic: async (endpoint: Endpoint) => (await loadApi.anthropic()).anthropicProvider(endpoint),
  google: async (endpoint: Endpoint) => (await loadApi.google()).googleProvider(endpoint),
}

const BUILT_IN: Record<string, Entry> = {
  openai: {
    keySetting: 'OPENAI_API_KEY',
    async load(env) {
      const endpoint = { name: 'openai', ...settingsOf(env).openai }
      if (endpoint.baseUrl) return APIS.chat(endpoint)
      if (endpoint.apiKey) return APIS.responses(endpoint)
      throw notConfigured('an openai model needs OPENAI_API_KEY, or OPENAI_BASE_URL for another server')
    },
  },
  anthropic: {
    keySetting: 'ANTHROPIC_API_KEY',
    async load(env) {
      const endpoint = { name: 'anthropic', ...settingsOf(env).anthropic }
      if (endpoint.apiKey) return APIS.anthropic(endpoint)
      throw notConfigured('an anthropic model needs ANTHROPIC_API_KEY')
    },
  },
  google: {
    keySetting: 'GOOGLE_API_KEY',
    async load(env) {
      const endpoint = { name: 'google', ...settingsOf(env).google }
      if (endpoint.apiKey) return APIS.google(endpoint)
      throw notConfigured('a google model needs GOOGLE_API_KEY')
    },
  },
  'workers-ai': {
    keySetting: 'the AI binding',
    async load({ AI }) {
      if (AI) return (await loadApi.workersAi()).workersAiProvider(AI)
      throw notConfigured('a workers-ai model needs the AI binding. Uncomment [ai] in wrangler.toml')
    },
  },
}

const registered = new Map<string, Entry>()

/** Adds a provider for this isolate. It replaces a built-in one of the same name, and one in `PROVIDERS`. */
export function registerProvider(name: string, create: CreateProvider): void {
  const subject = `the provider ${quote(name)}, given to createRondo,`
  if (!PROVIDER_NAME.test(name)) throw new Error(`${subject} needs a name of a-z, 0-9, _ and -, that starts with a-z`)
  // A provider is itself a function, so it is told apart by its members.
  if (typeof create !== 'function' || 'languageModel' in create)
    throw new Error(`${subject} must be a function that makes the provider: (env) => provider`)
  async function load(env: Env) {
    try {
      return (await loadApi.custom()).customProvider(await create(env))
    } catch (thrown) {
      throw notConfigured(`${subject} could not be made: ${redactKeys(env, messageOf(thrown))}`)
    }
  }
  registered.set(name, { keySetting: `the key of ${subject.slice(0, -1)}`, load })
}

function entryOf(env: Env, name: string): Entry | undefined {
  const named = own(settingsOf(env).providers, name)
  if (!named || registered.has(name)) return registered.get(name) ?? own(BUILT_IN, name)
  const endpoint = { name, baseUrl: named.base_url, apiKey: named.api_key }
  return { keySetting: `PROVIDERS.${name}.api_key`, load: () => APIS[named.api](endpoint) }
}

export const providerNames = (env: Env): string[] => [
  ...new Set([...Object.keys(BUILT_IN), ...Object.keys(settingsOf(env).providers), ...registered.keys()]),
]

export const keySettingOf = (env: Env, model: string): string | undefined =>
  entryOf(env, providerNameOf(model))?.keySetting

/** What is wrong with the first of these models whose provider does not exist. */
export function faultOfModels(env: Env, models: string[]): string | undefined {
  const unknown = models.map(providerNameOf).find((name) => !entryOf(env, name))
  return unknown && unknownProvider(unknown, providerNames(env))
}

/** Throws if a setting names a model of a provider that does not exist. */
export function checkModelSettings(env: Env): void {
  const { models, embeddingModels, modelEntries } = settingsOf(env)
  const lists = { MODEL: models, EMBEDDING_MODEL: embeddingModels, MODELS: Object.keys(modelEntries) }
  for (const [setting, listed] of Object.entries(lists)) {
    const fault = faultOfModels(env, listed)
    if (fault) throw new Failure('invalid_settings', `A setting is wrong. ${setting}: ${fault}`)
  }
}

const loaded = new WeakMap<Env, Map<string, Provider>>()

/** Splits `provider:model`, and loads the provider. The model's own id may contain colons. */
export async function providerOf(env: Env, model: string): Promise<{ provider: Provider; id: string }> {
  const name = providerNameOf(model)
  const entry = entryOf(env, name)
  if (!entry) throw notConfigured(model ? unknownProvider(name, providerNames(env)) : NO_MODEL)
  const providers = loaded.get(env) ?? new Map<string, Provider>()
  const provider = providers.get(name) ?? (await entry.load(env))
  loaded.set(env, providers.set(name, provider))
  return { provider, id: model.slice(name.length + 1) }
}
