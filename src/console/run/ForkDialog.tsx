import { useMutation, useQuery } from '@tanstack/react-query'
import { useState } from 'react'
import { useLocation } from 'wouter'
import { canonical, isObject, own } from '../../base/json.ts'
import { parseJson, stringifyJson } from '../../base/json-text.ts'
import type { Json, JsonObject } from '../../client/index.ts'
import { api } from '../api.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'

/** The channels that the user changed. Others are not sent, since replacing a channel drops its branches' updates. */
function editsIn(text: string, state: JsonObject): JsonObject {
  const edited: Json = parseJson(text)
  if (!isObject(edited)) throw new Error('The state must be a JSON object of channels.')
  const isChanged = ([name, value]: [string, Json]) =>
    !Object.hasOwn(state, name) || canonical(value) !== canonical(own(state, name) ?? null)
  return Object.fromEntries(Object.entries(edited).filter(isChanged))
}

const show = (dialog: HTMLDialogElement | null) => dialog?.showModal()

export function ForkDialog({ runId, at, onClose }: { runId: string; at: number; onClose: () => void }) {
  const [, navigate] = useLocation()
  const [text, setText] = useState<string>()
  const past = useQuery({ queryKey: ['run-state', runId, at], queryFn: () => api.runs.state(runId, at) })
  const state = past.data?.state
  const fork = useMutation({
    mutationFn: () => api.runs.fork(runId, { at, state: text === undefined ? {} : editsIn(text, state ?? {}) }),
    onSuccess: ({ id }) => navigate(`/runs/${encodeURIComponent(id)}`),
  })
  return (
    <dialog ref={show} className="card run-dialog" aria-labelledby="fork-title" onClose={onClose}>
      <form method="dialog" className="stack">
        <h2 id="fork-title">Fork at event {at}</h2>
        <p className="muted">
          A new run goes on from here, and this one stays as it is. Later calls are sent again, so their effects happen
          again.
        </p>
        {past.isPending && <Loading />}
        {state && Object.keys(state).length > 0 && (
          <label className="field">
            State
            <textarea
              className="mono"
              rows={12}
              spellCheck={false}
              value={text ?? stringifyJson(state, null, 2)}
              onChange={({ target }) => setText(target.value)}
            />
          </label>
        )}
        <ErrorBox error={past.error ?? fork.error} />
        <div className="row">
          <button type="button" className="primary" disabled={!state || fork.isPending} onClick={() => fork.mutate()}>
            Start fork
          </button>
          <button type="submit">Close</button>
        </div>
      </form>
    </dialog>
  )
}
