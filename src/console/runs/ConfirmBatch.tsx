import { useQuery } from '@tanstack/react-query'
import { useId, useState } from 'react'
import type { BatchRequest, RunListing } from '../../client/index.ts'
import { api } from '../api.ts'
import { Confirm } from '../ui/Dialog.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { ACTIONS, type Choice, countRuns, filterFor, findTargets } from './actions.ts'

/** Counts the runs once and asks. `onClose` is given the request if the answer is yes. */
export function ConfirmBatch({ choice, onClose }: { choice: Choice; onClose: (request?: BatchRequest) => void }) {
  const { action } = choice
  const { verb } = ACTIONS[action]
  const [version, setVersion] = useState(action === 'migrate' ? 'latest' : '')
  const [resends, setResends] = useState(false)
  const counting = useQuery({
    queryKey: ['batch-targets', useId()],
    queryFn: ({ signal }) => findTargets(choice, signal),
    staleTime: 'static',
    gcTime: 0,
  })
  const targets = counting.data ?? []
  const deed = counting.data ? `${verb} ${countRuns(targets.length)}` : `${verb} runs`
  const request = () => ({
    action,
    filter: filterFor(choice, targets),
    version: version || undefined,
    resend_unknown: resends || undefined,
  })
  return (
    <Confirm
      title={`${deed}?`}
      action={deed}
      closeLabel="Go back"
      isDisabled={targets.length === 0}
      onConfirm={() => onClose(request())}
      onClose={() => onClose()}
    >
      <div className="stack batch-scope" role="status">
        {counting.isPending && <p className="muted">Counting…</p>}
        {counting.data && <Scope choice={choice} targets={targets} />}
        <ErrorBox error={counting.error} onRetry={counting.refetch} />
      </div>
      {action !== 'cancel' && (
        <label className="field">
          Version
          <select value={version} onChange={({ target }) => setVersion(target.value)}>
            {action === 'retry' && <option value="">The one each run has</option>}
            <option value="latest">The latest</option>
            <Versions targets={targets} />
          </select>
        </label>
      )}
      {action === 'retry' && (
        <label className="batch-choice">
          <input type="checkbox" checked={resends} onChange={({ target }) => setResends(target.checked)} />
          <span>
            Resend calls of unknown outcome
            <span className="muted">. They may act twice. Without this, a run that has one is refused.</span>
          </span>
        </label>
      )}
      <p className="muted">Once started, this cannot be stopped.</p>
    </Confirm>
  )
}

function Scope({ choice: { action, ticked }, targets }: { choice: Choice; targets: RunListing[] }) {
  const { only } = ACTIONS[action]
  const groups = [...Map.groupBy(targets, ({ workflow }) => workflow)]
  const others = ticked ? ticked.length - targets.length : 0
  return (
    <>
      <p className="text">{groups.map(([name, { length }]) => `${length.toLocaleString()} of ${name}`).join(', ')}</p>
      {ticked ? (
        others > 0 && <p>{`${only} That leaves out ${others} of the ${ticked.length} selected.`}</p>
      ) : (
        <p>{only} These are the ones that match now. A run that matches later is left alone.</p>
      )}
    </>
  )
}

/** A version belongs to one workflow, so none is offered for a mix. */
function Versions({ targets }: { targets: RunListing[] }) {
  const [workflow = '', ...others] = new Set(targets.map((run) => run.workflow))
  const { data } = useQuery({
    queryKey: ['batch-versions', workflow],
    queryFn: () => api.catalog.versions('workflows', workflow),
    enabled: workflow !== '' && others.length === 0,
    gcTime: 0,
  })
  return [...new Set(data?.items.map(({ version }) => version))].map((version) => (
    <option key={version}>{version}</option>
  ))
}
