import { useState } from 'react'
import { Link } from 'wouter'
import type { Run } from '../../client/index.ts'
import { unknownCallsIn } from '../../client/unknown-calls.ts'
import { useIsRepeat } from '../new-run.ts'
import { StatusBadge } from '../ui/StatusBadge.tsx'
import { ActionError } from './ActionError.tsx'
import { useAction } from './actions.ts'
import { CancelDialog } from './CancelDialog.tsx'
import { useDefinition, useNewerVersion } from './definitions.ts'
import { Facts } from './Facts.tsx'
import { MigrateDialog } from './MigrateDialog.tsx'
import { RetryDialog } from './RetryDialog.tsx'

/** A dialog keeps the action and the version that it was opened for, whatever becomes of the run meanwhile. */
type Question = { type: 'retry'; version?: string } | { type: 'migrate'; version: string } | { type: 'cancel' }

export function Heading({ run, isCompensated, onFork }: { run: Run; isCompensated: boolean; onFork?: () => void }) {
  const { workflow, status, conversation_id, ended_at } = run
  const definition = useDefinition(workflow, run.version).data
  const latest = useNewerVersion(run)
  const newer = isCompensated ? undefined : latest
  const action = useAction(run)
  const isRepeat = useIsRepeat()
  const [question, setQuestion] = useState<Question>()
  const close = () => setQuestion(undefined)
  const source = definition?.isChat
    ? `/chat/${encodeURIComponent(conversation_id)}`
    : `/workflows/${encodeURIComponent(workflow)}`

  function retry() {
    if (unknownCallsIn(run.error).paths.length > 0) setQuestion({ type: 'retry' })
    else action.mutate({ type: 'retry' })
  }

  return (
    <>
      <div className="run-heading">
        <div className="row" aria-live="polite">
          <h1>{definition ? <Link href={source}>{workflow}</Link> : workflow}</h1>
          <StatusBadge status={status} />
        </div>
        {/* Every button is always there, so that a change of status never puts one where another was. */}
        <div className="row run-actions">
          <button
            type="button"
            className={status === 'failed' && !isCompensated ? 'primary' : undefined}
            disabled={action.isPending || status !== 'failed' || isCompensated}
            onClick={retry}
          >
            Retry
          </button>
          <button
            type="button"
            disabled={action.isPending || !newer}
            onClick={() => newer && setQuestion({ type: status === 'failed' ? 'retry' : 'migrate', version: newer })}
          >
            Use latest version
          </button>
          <button type="button" disabled={!onFork} onClick={onFork}>
            Fork here
          </button>
          <button
            type="button"
            className="danger"
            disabled={action.isPending || ended_at !== null || status === 'compensating'}
            onClick={() => setQuestion({ type: 'cancel' })}
          >
            Cancel run
          </button>
        </div>
        <Facts run={run} hasNewer={newer !== undefined} isCompensated={isCompensated} />
      </div>
      {isRepeat && (
        <p role="status">
          An earlier try got no reply, so the two count as one, and this is their run. If you want another, go back and
          start it.
        </p>
      )}
      {status === 'failed' && <ActionError error={action.error} />}
      {question?.type === 'retry' && <RetryDialog run={run} version={question.version} onClose={close} />}
      {question?.type === 'migrate' && <MigrateDialog run={run} version={question.version} onClose={close} />}
      {question?.type === 'cancel' && <CancelDialog run={run} onClose={close} />}
    </>
  )
}
