import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { createRondo } from '../../src/index.ts'

const rondo = createRondo({
  providers: {
    acme: (env) => createOpenAICompatible({ name: 'acme', baseURL: env.OPENAI_BASE_URL, apiKey: env.ACME_API_KEY }),
    broken(env) {
      throw new Error(`no account for ${env.ACME_API_KEY}`)
    },
  },
})

export const { Conversation, Tenant, UserMemory, ProviderHealth, BecknMailbox } = rondo
export default rondo.worker
