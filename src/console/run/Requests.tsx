import { useQueryClient } from '@tanstack/react-query'
import { type ReactNode, useLayoutEffect, useRef, useState } from 'react'
import type { OpenRequest, Run } from '../../client/index.ts'
import { RequestCard } from '../forms/RequestCard.tsx'
import { runQuery } from './run-query.ts'

/** A wide map can have thousands of requests open. */
const SHOWN_AT_ONCE = 10

/** A run's open requests. A question that closes leaves a gap, or the next one's Approve would slide under the pointer. */
export function Requests({ run }: { run: Run }) {
  const queries = useQueryClient()
  const [placed, setPlaced] = useState<OpenRequest[]>([])
  const open = new Map(run.waiting.slice(0, SHOWN_AT_ONCE).map((request) => [request.id, request]))
  const arrived = [...open.values()].filter((request) => !placed.some(({ id }) => id === request.id))
  // Timers alone have nothing to press, and a loop that polls would pile up their gaps.
  const keepsGaps = run.ended_at === null && placed.some(({ kind }) => kind !== 'timer')
  const isKept = ({ id }: OpenRequest) => open.has(id) || keepsGaps
  if (arrived.length > 0 || !placed.every(isKept)) setPlaced([...placed.filter(isKept), ...arrived])
  return (
    <>
      {placed.map(({ id, path }) => {
        const request = open.get(id)
        return (
          <Place key={id} isHeld={!request}>
            {request ? (
              <RequestCard
                runId={run.id}
                request={request}
                onAnswered={() => queries.invalidateQueries({ queryKey: runQuery(run.id).queryKey })}
              />
            ) : (
              <p className="muted text">The request of {path} has closed.</p>
            )}
          </Place>
        )
      })}
      {run.waiting.length > SHOWN_AT_ONCE && (
        <p className="muted">{run.waiting.length - SHOWN_AT_ONCE} more requests follow as these close.</p>
      )}
      {placed.length > open.size && (
        <button type="button" onClick={() => setPlaced(placed.filter(({ id }) => open.has(id)))}>
          Clear closed requests
        </button>
      )}
    </>
  )
}

/** While `isHeld`, keeps the height that it last had. */
function Place({ isHeld, children }: { isHeld: boolean; children: ReactNode }) {
  const box = useRef<HTMLDivElement>(null)
  const [height, setHeight] = useState<number>()
  useLayoutEffect(() => {
    if (isHeld || !box.current) return
    const observer = new ResizeObserver(([entry]) => entry?.contentRect.height && setHeight(entry.contentRect.height))
    observer.observe(box.current)
    return () => observer.disconnect()
  }, [isHeld])
  return (
    <div ref={box} className={isHeld ? 'closed-request' : undefined} style={isHeld ? { height } : undefined}>
      {children}
    </div>
  )
}
