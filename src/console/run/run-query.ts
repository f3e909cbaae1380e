import { queryOptions } from '@tanstack/react-query'
import type { Run } from '../../client/index.ts'
import { api } from '../api.ts'

/**
 * Events announce a change of status, but not of state or usage. A failed run has no stream, and may be retried from
 * elsewhere. Asking now and then lets its Durable Object sleep in between, which an open stream would not.
 */
const REFRESH_MS: Partial<Record<Run['status'], number>> = { running: 1500, failed: 4000 }

export const runQuery = (id: string) =>
  queryOptions({
    queryKey: ['run-screen', id],
    queryFn: ({ signal }) => api.runs.get(id, { signal }),
    refetchInterval: ({ state }) => (state.data && REFRESH_MS[state.data.status]) ?? false,
  })
