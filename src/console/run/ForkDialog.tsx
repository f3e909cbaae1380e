import { useMutation, useQuery } from '@tanstack/react-query'
import { stringifyJson } from '../../base/json-text.ts'
import type { JsonObject } from '../../client/index.ts'
import { api } from '../api.ts'
import { openNewRun, startOnce } from '../new-run.ts'
import { useSaved } from '../saved.ts'
import { Confirm } from '../ui/Dialog.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import { ActionError } from './ActionError.tsx'
import { editsIn } from './state-edits.ts'

export function ForkDialog({ runId, at, onClose }: { runId: string; at: number; onClose: () => void }) {
  const [text, setText] = useSaved<string>(`fork/${runId}/${at}`)
  const past = useQuery({ queryKey: ['run-state', runId, at], queryFn: () => api.runs.state(runId, at) })
  const state = past.data?.state
  const typed = state && (text === undefined ? { edits: {} } : editsIn(text, state))
  const edits = typed && 'edits' in typed ? typed.edits : undefined
  const fork = useMutation({
    mutationFn: (state: JsonObject) =>
      startOnce(['fork', runId, at, state], (options) => api.runs.fork(runId, { at, state }, options)),
    onSuccess(run) {
      setText(undefined)
      openNewRun(run)
    },
  })
  return (
    <Confirm
      title={`Fork at event ${at}`}
      action="Start fork"
      isDisabled={!edits || fork.isPending}
      failure={<ActionError error={fork.error} />}
      onConfirm={() => edits && fork.mutate(edits)}
      onClose={onClose}
    >
      <p className="muted">
        A new run goes on from here, and this one stays as it is. Later calls are sent again, so their effects happen
        again.
      </p>
      {past.isPending && <Loading />}
      <ErrorBox error={past.error} onRetry={past.refetch} />
      {state && Object.keys(state).length > 0 && (
        <>
          <label className="field">
            State
            <textarea
              className="mono"
              rows={12}
              spellCheck={false}
              readOnly={fork.isPending}
              aria-invalid={!edits}
              value={text ?? stringifyJson(state, null, 2)}
              onChange={({ target }) => setText(target.value)}
            />
          </label>
          <div className="fork-check">
            <p aria-live="polite" data-status={edits ? undefined : 'failed'}>
              {typed && 'fault' in typed ? typed.fault : `Changed: ${Object.keys(edits ?? {}).join(', ') || 'nothing'}`}
            </p>
            <button type="button" disabled={text === undefined} onClick={() => setText(undefined)}>
              Undo edits
            </button>
          </div>
        </>
      )}
    </Confirm>
  )
}
