import { anthropic } from './anthropic.ts'
import { deepseek, localServer, openaiChat } from './chat.ts'
import { gemini } from './gemini.ts'
import { startMock } from './mock.ts'
import { responses } from './responses.ts'
import { workersAi } from './workers-ai.ts'

const EVERY_OPTION = ['temperature', 'top_p', 'max_tokens', 'stop', 'seed']

/**
 * `reasoning` is what a provider must get back of its own reasoning: the signature, the text, or nothing. A model
 * without it shows none. `takes` are the `model_options` that the model accepts together. `own` is an option of the
 * provider's own, and what it adds to a request.
 */
const PROVIDERS = [
  {
    label: 'OpenAI Responses',
    model: 'azure:gpt-5',
    format: responses,
    reasoning: 'signature',
    takes: ['max_tokens'],
    own: [{ serviceTier: 'flex' }, { service_tier: 'flex' }],
  },
  {
    label: 'OpenAI Chat Completions',
    model: 'openai:gpt-4.1',
    format: openaiChat,
    takes: EVERY_OPTION,
    own: [{ user: 'asha' }, { user: 'asha' }],
  },
  {
    label: 'DeepSeek',
    model: 'deep:deepseek-v4-pro',
    format: deepseek,
    reasoning: 'text',
    takes: EVERY_OPTION,
    own: [{ user: 'asha' }, { user: 'asha' }],
  },
  {
    label: 'a local server',
    model: 'my-server:nemo:12b',
    format: localServer,
    reasoning: 'nothing',
    takes: EVERY_OPTION,
    own: [{ presence_penalty: 1 }, { presence_penalty: 1 }],
  },
  {
    label: 'Claude 5',
    model: 'anthropic:claude-opus-5-5',
    format: anthropic,
    reasoning: 'signature',
    takes: ['max_tokens', 'stop'],
    own: [{ metadata: { userId: 'asha' } }, { metadata: { user_id: 'asha' } }],
  },
  {
    label: 'Claude 4',
    model: 'gateway:claude-haiku-4-5',
    format: anthropic,
    reasoning: 'signature',
    takes: ['temperature', 'max_tokens', 'stop'],
    own: [{ metadata: { userId: 'asha' } }, { metadata: { user_id: 'asha' } }],
  },
  {
    label: 'Gemini',
    model: 'google:gemini-3-flash',
    format: gemini,
    reasoning: 'signature',
    takes: EVERY_OPTION,
    own: [{ serviceTier: 'flex' }, { serviceTier: 'flex' }],
  },
  {
    label: 'Workers AI',
    model: 'workers-ai:@cf/meta/llama-3.3-70b-instruct-fp8-fast',
    format: workersAi,
    reasoning: 'nothing',
    takes: EVERY_OPTION,
    own: [{ top_k: 3 }, { inputs: { top_k: 3 } }],
  },
]

export type Provider = Awaited<ReturnType<typeof startProviders>>[number]

/** Starts a mock for each provider. `name` is Rondo's name for it. */
export const startProviders = () =>
  Promise.all(
    PROVIDERS.map(async (provider) => ({
      ...provider,
      name: provider.model.split(':')[0],
      mock: await startMock(provider.format),
    })),
  )
