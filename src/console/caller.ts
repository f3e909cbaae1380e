import { queryOptions } from '@tanstack/react-query'
import type { Caller } from '../client/index.ts'
import { api } from './api.ts'
import { queries } from './shell/queries.ts'

export const callerQuery = queryOptions({ queryKey: ['caller'], queryFn: () => api.caller.get(), staleTime: 'static' })

/** The key's tenant and access. No screen that needs a key is shown before these are known. */
export function caller(): Caller {
  const known = queries.getQueryData(callerQuery.queryKey)
  if (!known) throw new Error('The tenant is not known yet.')
  return known
}
