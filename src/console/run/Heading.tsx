import { useMutation, useQueryClient } from '@tanstack/react-query'
import { useState } from 'react'
import { Link } from 'wouter'
import type { Run } from '../../client/index.ts'
import { unknownCallsIn } from '../../client/unknown-calls.ts'
import { api } from '../api.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { StatusBadge } from '../ui/StatusBadge.tsx'
import { formatDuration, Time } from '../ui/Time.tsx'
import { RetryDialog } from './RetryDialog.tsx'
import { useDefinition } from './RunGraph.tsx'
import { runKey } from './useRunLog.ts'

const count = (n: number, noun: string) => `${n.toLocaleString()} ${noun}${n === 1 ? '' : 's'}`

export function Heading({ run, onFork }: { run: Run; onFork?: () => void }) {
  const { id, workflow, status, conversation_id, created_at, ended_at, usage } = run
  const queries = useQueryClient()
  const definition = useDefinition(run).data
  const action = useMutation({
    mutationFn: (send: () => Promise<Run>) => send(),
    onSettled: () => queries.invalidateQueries({ queryKey: runKey(id) }),
  })
  const [isAsking, setIsAsking] = useState(false)
  const unknown = unknownCallsIn(run.error)
  const retry = (resendUnknown?: boolean) => action.mutate(() => api.runs.retry(id, { resendUnknown }))
  const source = definition?.isChat
    ? `/chat/${encodeURIComponent(conversation_id)}`
    : `/workflows/${encodeURIComponent(workflow)}`
  return (
    <>
      <div className="run-heading">
        <div className="row" aria-live="polite">
          <h1>{definition ? <Link href={source}>{workflow}</Link> : workflow}</h1>
          <StatusBadge status={status} />
        </div>
        <div className="row">
          {ended_at === null && status !== 'compensating' && (
            <button
              type="button"
              className="danger"
              disabled={action.isPending}
              onClick={() => action.mutate(() => api.runs.cancel(id))}
            >
              Cancel run
            </button>
          )}
          {status === 'failed' && (
            <button
              type="button"
              className="primary"
              disabled={action.isPending}
              onClick={() => (unknown.paths.length > 0 ? setIsAsking(true) : retry())}
            >
              Retry
            </button>
          )}
          <button type="button" disabled={!onFork} onClick={onFork}>
            Fork here
          </button>
        </div>
        <ul className="facts">
          <li>
            Started <Time value={created_at} />
          </li>
          {ended_at && <li>Took {formatDuration(Date.parse(ended_at) - Date.parse(created_at))}</li>}
          <li>{count(usage.steps, 'step')}</li>
          <li>{count(usage.calls, 'call')}</li>
          {usage.total_tokens > 0 && <li>{count(usage.total_tokens, 'token')}</li>}
          {usage.cost !== null && (
            <li>
              {usage.cost.toLocaleString('en', { style: 'currency', currency: 'USD', maximumSignificantDigits: 3 })}
            </li>
          )}
          <li title={run.version}>Version {run.version.slice(0, 8)}</li>
          <li className="clip">
            Conversation <Link href={`/runs?${new URLSearchParams({ conversation_id })}`}>{conversation_id}</Link>
          </li>
        </ul>
      </div>
      <ErrorBox error={action.error} />
      {isAsking && <RetryDialog unknown={unknown} onRetry={retry} onClose={() => setIsAsking(false)} />}
    </>
  )
}
