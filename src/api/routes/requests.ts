import * as z from 'zod'
import { parseRunId } from '../../conversation/ids.ts'
import { tenantPart } from '../../platform/rpc.ts'
import type { TenantParts } from '../../tenant/parts.ts'
import { runFilters } from '../../tenant/run-filter.ts'
import { route } from '../route.ts'
import * as shapes from '../shapes.ts'

export const requestRoutes = [
  route({
    method: 'GET',
    path: '/v1/requests',
    id: 'listRequests',
    summary: 'List the open requests to people, oldest first. The list may lag by a moment',
    permission: 'use',
    query: z.strictObject({
      group: z.string().optional(),
      workflow: z.string().optional(),
      user_id: z.string().optional(),
      q: runFilters.q.describe(
        "Part of the prompt, or the whole of a run's, conversation's or user's id or of a label's value",
      ),
      cursor: shapes.listCursor,
      limit: shapes.pageSize(200, 50),
    }),
    responses: {
      200: shapes.page(shapes.requestListing).extend({
        total: z.int(),
        groups: z
          .array(shapes.requestGroup)
          .describe('The first 200 groups by name, with the total that each would give as `group`'),
      }),
    },
    handle: ({ env, principal, query }) =>
      tenantPart<TenantParts['requests']>(env, principal, 'requests', { list: true }).list(query),
  }),
  route({
    method: 'GET',
    path: '/v1/runs/{id}/requests/{request}',
    id: 'getRequest',
    summary: 'Read the whole of an open request to a person. A token reads one that it may answer',
    permission: 'use',
    responses: { 200: shapes.request },
    handle: ({ conversations, params: { id = '', request = '' } }) =>
      conversations.at(parseRunId(id).conversation).request(id, request),
  }),
]
