import { useQueryClient } from '@tanstack/react-query'
import { useEffect, useState } from 'react'
import { Link } from 'wouter'
import { messageOf } from '../../base/failure.ts'
import type { RunListing } from '../../client/index.ts'
import { api } from '../api.ts'
import { RequestCard } from '../forms/RequestCard.tsx'
import { eventsWhileVisible } from '../run-events.ts'
import { Bubble } from './Bubble.tsx'
import { historyKey } from './history.ts'
import { ToolCall } from './ToolCall.tsx'
import { foldTurn, NEW_TURN } from './turn.ts'

/** A chat turn in progress, rendered from its events. Once it ends, the stored messages are shown instead. */
export function LiveTurn({ run: { id, conversation_id, status } }: { run: RunListing }) {
  const [{ parts, partial, requests }, setTurn] = useState(NEW_TURN)
  const [failure, setFailure] = useState<string>()
  const queries = useQueryClient()

  useEffect(() => {
    const abort = new AbortController()
    async function follow() {
      setTurn(NEW_TURN)
      for await (const event of eventsWhileVisible(id, 0, abort.signal)) setTurn((turn) => foldTurn(turn, event))
      await queries.invalidateQueries({ queryKey: historyKey(conversation_id) })
    }
    follow().catch((thrown) => abort.signal.aborted || setFailure(messageOf(thrown)))
    return () => abort.abort()
  }, [id, conversation_id, queries])

  return (
    <>
      {parts.map((part) =>
        part.kind === 'text' ? (
          <Bubble key={part.seq} from="assistant" text={part.text} />
        ) : (
          <ToolCall key={part.seq} tool={part} />
        ),
      )}
      {partial?.text && <Bubble from="assistant" text={partial.text} />}
      {requests.map((request) => (
        <RequestCard key={request.id} runId={id} request={request} />
      ))}
      {failure && <p className="chat-failure">{failure}</p>}
      <p className="chat-note">
        <span>
          {requests.length > 0
            ? 'Waiting'
            : status === 'queued' && !partial && parts.length === 0
              ? 'Queued…'
              : 'Working…'}
        </span>
        <button type="button" onClick={() => api.runs.cancel(id).catch((thrown) => setFailure(messageOf(thrown)))}>
          Stop
        </button>
        <Link href={`/runs/${id}`}>View run</Link>
      </p>
    </>
  )
}
