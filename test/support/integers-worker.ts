import * as z from 'zod'
import { createRondo, defineProtocol } from '../../src/index.ts'

const rondo = createRondo({
  orchestrators: {
    keeper: ({ storage, exactParameters }) => ({
      async execute({ parameters, context }) {
        await storage.put('ids', [exactParameters().id])
        const stored = await storage.update('ids', (ids) => [...ids, 1])
        const results = { type: typeof parameters.id, half: parameters.id / 2, stored }
        return { status: 'completed', results, transaction_id: context.transaction_id, state: 'kept' }
      },
    }),
  },
  protocols: [
    defineProtocol({
      name: 'halve',
      input: z.object({ id: z.number() }),
      run: ({ id }, context) => ({ type: typeof id, half: id / 2, exact: context.exactInput().id, small: 5n }),
    }),
  ],
})

export const { Conversation, Tenant, UserMemory, ProviderHealth, BecknMailbox } = rondo
export default rondo.worker
