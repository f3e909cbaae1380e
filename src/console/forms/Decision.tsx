import { useId, useState } from 'react'
import { formatIssue } from '../../base/issue.ts'
import { canonical, defined } from '../../base/json.ts'
import type { Json, OpenRequest } from '../../client/index.ts'
import { Fault } from './Fault.tsx'
import { refusalOf } from './refusal.ts'
import { requestDraft } from './request-drafts.ts'
import { type KeptEntry, SchemaForm } from './SchemaForm.tsx'

interface Props {
  runId: string
  request: OpenRequest
  answer(value: Json): Promise<void>
}

const MAX_REASON = 2000

/** Approve and Reject. A tool's approval also takes a reason and, if it is editable, another input. */
export function Decision({ runId, request: { id, tool, editable, input_schema }, answer }: Props) {
  const keptReason = requestDraft<string>(runId, id, 'reason')
  const keptInput = requestDraft<KeptEntry>(runId, id, 'answer')
  const [reason, setReason] = useState(() => keptReason.read() ?? '')
  const [isEditing, setEditing] = useState(() => keptInput.read() !== undefined)
  const [failure, setFailure] = useState<string>()
  const [isBusy, setBusy] = useState(false)
  const reasonId = useId()

  async function send(approved: boolean, input?: Json) {
    const more = defined({ reason: reason.trim() || undefined, input })
    setBusy(true)
    setFailure(undefined)
    await answer(Object.keys(more).length > 0 ? ({ approved, ...more } as Json) : approved).finally(() =>
      setBusy(false),
    )
  }

  const choice = (approved: boolean) => (
    <button
      type="button"
      className={approved ? 'primary' : undefined}
      aria-disabled={isBusy}
      onClick={() =>
        isBusy || send(approved).catch((thrown) => setFailure(refusalOf(thrown).map(formatIssue).join(' ')))
      }
    >
      {approved ? 'Approve' : 'Reject'}
    </button>
  )

  function toggleEditing() {
    keptInput.write(undefined)
    setEditing(!isEditing)
  }

  return (
    <div className="request-decision">
      {tool && (
        <div className="form-field">
          <div className="field-label">
            <label htmlFor={reasonId}>Reason</label>
            <span>optional, and told to the model</span>
            {editable && (
              <button type="button" className="link" aria-expanded={isEditing} onClick={toggleEditing}>
                {isEditing ? 'Discard the changes' : 'Change the input'}
              </button>
            )}
          </div>
          <input
            id={reasonId}
            type="text"
            maxLength={MAX_REASON}
            value={reason}
            onChange={({ target }) => {
              setReason(target.value)
              keptReason.write(target.value || undefined)
            }}
          />
        </div>
      )}
      {tool && isEditing ? (
        <SchemaForm
          schema={input_schema}
          label="Input"
          initial={tool.input}
          store={keptInput}
          errorRoot={/^value(\.input\b)?\.?/}
          submitLabel="Approve as changed"
          onSubmit={(input) => send(true, canonical(input) === canonical(tool.input) ? undefined : input)}
        >
          {choice(false)}
        </SchemaForm>
      ) : (
        <div className="form-actions">
          {choice(true)}
          {choice(false)}
        </div>
      )}
      <Fault text={failure} />
    </div>
  )
}
