import { useMutation } from '@tanstack/react-query'
import { Link } from 'wouter'
import type { RunListing } from '../../client/index.ts'
import { runPath } from '../addresses.ts'
import { api } from '../api.ts'
import { RequestCard } from '../forms/RequestCard.tsx'
import { sendOnce } from '../once.ts'
import { queries } from '../shell/queries.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Bubble } from './Bubble.tsx'
import { chatKey } from './history.ts'
import { Reasoning } from './Reasoning.tsx'
import { ToolCall } from './ToolCall.tsx'
import { useLiveTurn } from './turn-events.ts'

/** How a turn that has not ended stands, with a button that cancels it. */
export function TurnControls({
  run: { id, conversation_id },
  note,
  action,
}: {
  run: RunListing
  note: string
  action: string
}) {
  const cancelling = useMutation({
    mutationFn: () => sendOnce(['cancel', id], (options) => api.runs.cancel(id, options)),
    onSuccess: () => queries.invalidateQueries({ queryKey: chatKey(conversation_id) }),
  })
  return (
    <>
      <ErrorBox error={cancelling.error} />
      <p className="chat-note">
        <span>{note}</span>
        <button type="button" disabled={cancelling.isPending} onClick={() => cancelling.mutate()}>
          {action}
        </button>
        <Link href={runPath(id)}>View run</Link>
      </p>
    </>
  )
}

/** A chat turn in progress, rendered from its events. Once it ends, the stored messages are shown instead. */
export function LiveTurn({ run, isLast }: { run: RunListing; isLast: boolean }) {
  const { parts, partial, error } = useLiveTurn(run, isLast || run.status !== 'waiting')
  const isWaiting = parts.some((part) => part.kind === 'request' && !part.isClosed)
  // The reply that is streaming has the place that it will keep, so that open reasoning stays open.
  const shown = partial ? [...parts, { kind: 'reply', ...partial } as const] : parts
  return (
    <>
      {shown.map((part, index) => (
        // Parts are only added at the end, so their places are their keys.
        <div key={index} className="chat-group">
          {part.kind === 'tool' && <ToolCall tool={part} isWaiting={isWaiting} />}
          {part.kind === 'request' && <RequestCard runId={run.id} request={part.request} isClosed={part.isClosed} />}
          {part.kind === 'reply' && (
            <>
              {part.reasoning && <Reasoning text={part.reasoning} isLive={index === parts.length && !part.text} />}
              {part.text && <Bubble from="model" text={part.text} />}
            </>
          )}
        </div>
      ))}
      <ErrorBox error={error} />
      <TurnControls run={run} note={isWaiting ? 'Waiting' : 'Working…'} action="Stop" />
    </>
  )
}
