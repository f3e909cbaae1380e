import * as z from 'zod'
import { STATUSES } from '../../engine/records.ts'
import { tenantPart } from '../../platform/rpc.ts'
import type { TenantParts } from '../../tenant/parts.ts'
import { route } from '../route.ts'
import * as shapes from '../shapes.ts'

export const runListRoutes = [
  route({
    method: 'GET',
    path: '/v1/runs',
    id: 'listRuns',
    summary: 'List runs, newest first. The list may lag by a moment',
    permission: 'use',
    query: z.object({
      status: z.enum(STATUSES).optional(),
      workflow: z.string().optional(),
      conversation_id: z.string().optional(),
      cursor: shapes.listCursor,
      limit: shapes.pageSize(1000, 50),
    }),
    responses: { 200: shapes.page(shapes.runListing) },
    handle: ({ env, principal, query }) =>
      tenantPart<TenantParts['runs']>(env, principal, 'runs', { list: true }).list(query),
  }),
]
