import * as z from 'zod'
import { labelName } from '../../graph/labels.ts'
import { tenantPart } from '../../platform/rpc.ts'
import type { TenantParts } from '../../tenant/parts.ts'
import { checkPeriod, moment } from '../../tenant/run-filter.ts'
import { route } from '../route.ts'
import * as shapes from '../shapes.ts'

const GROUPINGS = ['workflow', 'user_id', 'model', 'day']
const CHOICES = `${GROUPINGS.join(', ')}, label:<name>`

const grouping = z
  .string()
  .refine(
    (text) => GROUPINGS.includes(text) || (text.startsWith('label:') && labelName.safeParse(text.slice(6)).success),
    `use one of: ${CHOICES}`,
  )

export const usageRoutes = [
  route({
    method: 'GET',
    path: '/v1/usage',
    id: 'getUsage',
    summary: 'Sum the runs, failures, tokens and cost of the runs created in a period. The sums may lag by a moment',
    query: z
      .strictObject({
        group_by: grouping.default('workflow').describe(`One of: ${CHOICES}`),
        from: moment.optional().describe('A date or a time, which is included'),
        to: moment.optional().describe('A date or a time, which is left out'),
        cursor: z
          .string()
          .regex(/^[\w-]{1,1400}$/, 'is not the `next_cursor` of a page')
          .optional(),
        limit: shapes.pageSize(10_000, 1000),
      })
      .superRefine(checkPeriod('from', 'to')),
    responses: { 200: shapes.page(shapes.usageItem) },
    handle: ({ env, principal, query }) =>
      tenantPart<TenantParts['usage']>(env, principal, 'usage', { report: true }).report(query),
  }),
]
