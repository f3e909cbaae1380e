import { keepPreviousData, useQuery } from '@tanstack/react-query'
import { type ReactNode, useEffect, useState } from 'react'
import type { RequestGroup } from '../../client/index.ts'
import { Fault } from '../forms/Fault.tsx'
import { useHeld } from '../forms/held.ts'
import { RequestCard } from '../forms/RequestCard.tsx'
import { useVisitState } from '../shell/visit.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import { About } from './About.tsx'
import { type Filter, type Found, findQuestions, findSignals, keyOf } from './waits.ts'

const PAGE = 20
const RUNS_AT_A_TIME = 50
const REFRESH_MS = 3_000

interface Props {
  filter: Filter
  isSignals: boolean
  empty: ReactNode
  onGroups(groups: RequestGroup[]): void
}

/**
 * The cards of the waits that pass a filter. None moves or leaves unless the user asks. New ones join at the end until
 * the room is full, and only then is there a button below them, so no card ever takes that button's place.
 */
export function WaitList({ filter, isSignals, empty, onGroups }: Props) {
  const [room, setRoom] = useVisitState('inbox-cards', PAGE)
  const [depth, setDepth] = useVisitState('inbox-runs', RUNS_AT_A_TIME)
  const [shownRuns] = useState(() => new Set<string>())
  const { data, error, isPending, refetch } = useQuery({
    queryKey: ['inbox', filter, isSignals ? { depth } : { room }],
    async queryFn({ signal }): Promise<Found> {
      if (!isSignals) return findQuestions(filter, room)
      const found = await findSignals(filter, depth, [...shownRuns], signal)
      shownRuns.clear()
      for (const { run_id } of found.waits) shownRuns.add(run_id)
      return found
    },
    // Finding signals takes a request for each run, so it is done less often.
    refetchInterval: isSignals ? (REFRESH_MS * 2 * depth) / RUNS_AT_A_TIME : REFRESH_MS,
    placeholderData: keepPreviousData,
    gcTime: 0,
  })
  const { held, keepOnly } = useHeld(data?.waits ?? [], keyOf, room)
  const open = new Set(data?.waits.map(keyOf))
  const closed = new Set(held.filter((wait) => !open.has(keyOf(wait)) && data?.wouldList(wait)))
  const unseen = (data?.total ?? 0) - (held.length - closed.size)
  const groups = data?.groups
  useEffect(() => groups && onGroups(groups), [groups, onGroups])

  if (isPending) return <Loading />
  if (!data && held.length === 0) return <ErrorBox error={error} onRetry={refetch} />
  return (
    <>
      <div>
        <div className="inbox-count">
          <p role="status" className="clip">
            {data && <strong>{data.total.toLocaleString()} open</strong>}
            {data?.hasOlderRuns ? ' in the newest runs' : unseen > 0 && `, ${unseen.toLocaleString()} not shown yet`}
          </p>
          {data?.hasOlderRuns && (
            <button type="button" onClick={() => setDepth(depth + RUNS_AT_A_TIME)}>
              Search older
            </button>
          )}
          <button type="button" disabled={closed.size === 0} onClick={() => keepOnly((wait) => !closed.has(wait))}>
            Clear closed
          </button>
        </div>
        <Fault text={error ? `This list may be out of date. ${error.message}` : undefined} />
      </div>
      {held.length === 0 && empty}
      {held.map((wait) => (
        <RequestCard
          key={keyOf(wait)}
          runId={wait.run_id}
          request={wait}
          isClosed={closed.has(wait)}
          onAnswered={() => refetch()}
        >
          <About wait={wait} />
        </RequestCard>
      ))}
      {held.length >= room && (
        <button type="button" disabled={unseen <= 0} onClick={() => setRoom(held.length + PAGE)}>
          {unseen > 0 ? `Show ${Math.min(unseen, PAGE)} more` : 'No more to show'}
        </button>
      )}
    </>
  )
}
