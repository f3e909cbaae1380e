import { distance } from 'fastest-levenshtein'
import * as z from 'zod'
import { quote } from '../../base/issue.ts'
import { tenantPart } from '../../platform/rpc.ts'
import type { TenantParts } from '../../tenant/parts.ts'
import { checkPeriod, runFilters } from '../../tenant/run-filter.ts'
import { route } from '../route.ts'
import * as shapes from '../shapes.ts'

const parameters = { ...runFilters, cursor: shapes.listCursor, limit: shapes.pageSize(1000, 50) }

/** The filter that an unknown parameter was probably meant to be: misspelt, cut short, or as in `labels[order]`. */
function meantBy(parameter: string): string | undefined {
  const typed = parameter.slice(0, 80).toLowerCase()
  const [stem = ''] = typed.split(/[.:[]/)
  return Object.keys(runFilters).find((name) => {
    if (stem === name || (stem !== 'id' && name.split('_').includes(stem))) return true
    return name.length > 1 && Math.min(distance(typed, name), distance(stem, name)) <= 2
  })
}

// Other unknown parameters are ignored, since programs written for the first release may send them.
const query = z
  .looseObject(parameters)
  .superRefine(checkPeriod('created_after', 'created_before'))
  .superRefine((given, issues) => {
    for (const name of Object.keys(given)) {
      const meant = !Object.hasOwn(parameters, name) && meantBy(name)
      if (meant)
        issues.addIssue({ code: 'custom', path: [name], message: `no filter ${quote(name)}. Did you mean "${meant}"?` })
    }
  })

export const runListRoutes = [
  route({
    method: 'GET',
    path: '/v1/runs',
    id: 'listRuns',
    summary: 'List runs, newest first. The list may lag by a moment',
    permission: 'use',
    query,
    responses: { 200: shapes.page(shapes.runListing) },
    handle({ env, principal, query: { cursor, limit, ...given } }) {
      const filter = Object.fromEntries(Object.entries(given).filter(([name]) => Object.hasOwn(runFilters, name)))
      return tenantPart<TenantParts['runs']>(env, principal, 'runs', { list: true }).list({ ...filter, cursor, limit })
    },
  }),
]
