import { route } from '../route.ts'
import * as shapes from '../shapes.ts'

export const callerRoutes = [
  route({
    method: 'GET',
    path: '/v1/caller',
    id: 'getCaller',
    summary: "Read the tenant and the access of the request's key",
    permission: 'operate',
    responses: { 200: shapes.caller },
    handle: async ({ principal }) => ({
      tenant: principal.tenant,
      access: principal.kind === 'key' ? principal.access : 'run',
    }),
  }),
]
