import { useQuery } from '@tanstack/react-query'
import { useEffect } from 'react'
import { watchedFetch } from '../api.ts'
import { useReachable } from '../connection.ts'
import { queries } from './queries.ts'

const CHECK_MS = { up: 15_000, down: 1_000 }

/** Says when the server cannot be reached, and has every screen read its data again once it can. */
export function ConnectionNotice() {
  const isReachable = useReachable()
  useQuery({
    queryKey: ['health'],
    queryFn: async () => (await watchedFetch('/health')).text(),
    refetchInterval: isReachable ? CHECK_MS.up : CHECK_MS.down,
  })
  useEffect(() => {
    if (!isReachable) return () => void queries.invalidateQueries()
  }, [isReachable])
  return (
    <div className="connection-notice" aria-live="assertive">
      {!isReachable && <p>No connection to the server. What you see may be out of date.</p>}
    </div>
  )
}
