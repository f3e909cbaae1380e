import { useQueryClient } from '@tanstack/react-query'
import { useEffect, useState } from 'react'
import type { Run } from '../../client/index.ts'
import { eventsWhileVisible } from '../run-events.ts'
import { RunLog } from './log.ts'

const BATCH_MS = 60

export const runKey = (id: string) => ['run-screen', id]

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
    let isDue = false
    let hasRunChanged = false
    function flush() {
      isDue = false
      setView({ log })
      if (hasRunChanged) queries.invalidateQueries({ queryKey: runKey(id) })
      hasRunChanged = false
    }
    async function follow() {
      for await (const event of eventsWhileVisible(id, log.seq, leaving.signal)) {
        if (leaving.signal.aborted) return
        log.add(event)
        hasRunChanged ||= /^(run|request)\./.test(event.type)
        if (!isDue) setTimeout(flush, BATCH_MS)
        isDue = true
      }
    }
    follow().catch((thrown) => leaving.signal.aborted || setError(thrown))
    return () => leaving.abort()
  }, [id, ended_at, log, error, queries])

  return { view, error, reconnect: () => setError(undefined) }
}
