import { useQueryClient } from '@tanstack/react-query'
import { useEffect, useState } from 'react'
import type { Run } from '../../client/index.ts'
import { api } from '../api.ts'
import { eventsWhileVisible } from '../run-events.ts'
import { RunLog } from './log.ts'
import { runQuery } from './run-query.ts'

const BATCH_MS = 60

/** Follows a run's events, and renders once per batch of them. `view` is a new object whenever its log has grown. */
export function useRunLog({ id, ended_at }: Run) {
  const queries = useQueryClient()
  const [view, setView] = useState(() => ({ log: new RunLog() }))
  const [error, setError] = useState<unknown>()
  const { log } = view

  // The effect depends on `ended_at` because the stream closes when the run ends, and a retried run needs a new one.
  useEffect(() => {
    if (error) return
    const leaving = new AbortController()
    const { signal } = leaving
    const { queryKey } = runQuery(id)
    let isDue = false
    let hasRunChanged = false
    function flush() {
      isDue = false
      setView({ log })
      if (hasRunChanged) queries.invalidateQueries({ queryKey })
      hasRunChanged = false
    }
    async function follow() {
      // A run may be retried so soon that the page never sees it with an `ended_at`.
      do {
        for await (const event of eventsWhileVisible(id, log.seq, signal, true)) {
          if (signal.aborted) return
          log.add(event)
          // No event of the run's own says that a wait for a child is over.
          hasRunChanged ||= /^(run|request)\./.test(event.type) || queries.getQueryData(queryKey)?.status === 'waiting'
          if (!isDue) setTimeout(flush, BATCH_MS)
          isDue = true
        }
      } while (ended_at === null && (await api.runs.get(id, { signal })).ended_at === null)
    }
    follow().catch((thrown) => signal.aborted || setError(thrown))
    return () => leaving.abort()
  }, [id, ended_at, log, error, queries])

  return { view, error, reconnect: () => setError(undefined) }
}
