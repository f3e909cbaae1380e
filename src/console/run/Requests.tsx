import { useQueryClient } from '@tanstack/react-query'
import type { OpenRequest, Run } from '../../client/index.ts'
import { useHeld } from '../forms/held.ts'
import { RequestCard } from '../forms/RequestCard.tsx'
import { runQuery } from './run-query.ts'

/** A wide map can have thousands of requests open. */
const SHOWN_AT_ONCE = 10

/** A run's open requests. One that closes stays until it is cleared, or the next one would slide under the pointer. */
export function Requests({ run }: { run: Run }) {
  const queries = useQueryClient()
  const open = new Map(run.waiting.slice(0, SHOWN_AT_ONCE).map((request) => [request.id, request]))
  const { held: placed, keepOnly } = useHeld([...open.values()], ({ id }) => id)
  const isOpen = ({ id }: OpenRequest) => open.has(id)
  // Timers alone have nothing to press, and a loop that polls would pile them up.
  if (placed.every(({ kind }) => kind === 'timer') && !placed.every(isOpen)) keepOnly(isOpen)
  return (
    <>
      {placed.map((request) => (
        <RequestCard
          key={request.id}
          runId={run.id}
          request={open.get(request.id) ?? request}
          isClosed={!isOpen(request)}
          onAnswered={() => queries.invalidateQueries({ queryKey: runQuery(run.id).queryKey })}
        />
      ))}
      {run.waiting.length > SHOWN_AT_ONCE && (
        <p className="muted">{run.waiting.length - SHOWN_AT_ONCE} more requests follow as these close.</p>
      )}
      {placed.length > open.size && (
        <button type="button" onClick={() => keepOnly(isOpen)}>
          Clear closed requests
        </button>
      )}
    </>
  )
}
