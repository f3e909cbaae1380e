import { createRondo } from '../../src/index.ts'
import type { Env } from '../../src/platform/env.ts'

// Rondo with one more route, `POST /feed/<tenant>/<method>`, which updates a tenant's list as a conversation would.

const rondo = createRondo()

export const { Conversation, Tenant, UserMemory, ProviderHealth, BecknMailbox } = rondo

export default {
  async fetch(request: Request, env: Env, ctx: ExecutionContext) {
    const [, route, tenant, method] = new URL(request.url).pathname.split('/')
    if (route !== 'feed') return rondo.worker.fetch(request, env, ctx)
    return Response.json(
      await env.TENANTS.getByName(tenant).invoke({ tenant }, `runs.${method}`, [await request.json()]),
    )
  },
}
