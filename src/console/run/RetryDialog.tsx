import { useState } from 'react'
import type { Run } from '../../client/index.ts'
import { unknownCallsIn } from '../../client/unknown-calls.ts'
import { Confirm } from '../ui/Dialog.tsx'
import { shortVersion } from '../ui/version.ts'
import { ActionError } from './ActionError.tsx'
import { useAction } from './actions.ts'

type Props = { run: Run; version?: string; onClose: () => void }

/** Asks before retrying a run on another version, or one that has calls of unknown outcome. */
export function RetryDialog({ run, version, onClose }: Props) {
  const action = useAction(run)
  const [resendUnknown, setResendUnknown] = useState(false)
  const { paths, omitted } = unknownCallsIn(run.error)
  const count = paths.length + omitted
  const warning = `${count === 1 ? 'This call' : `These ${count.toLocaleString()} calls`} may or may not have taken effect`
  return (
    <Confirm
      title={version ? 'Retry on the latest version' : 'Retry this run'}
      action="Retry run"
      isDisabled={action.isPending || run.status !== 'failed'}
      failure={<ActionError error={action.error} />}
      onConfirm={() => action.mutate({ type: 'retry', resendUnknown, version }, { onSuccess: onClose })}
      onClose={onClose}
    >
      {version && (
        <p>
          The run goes on from its failure under version <code>{shortVersion(version)}</code>, with today's protocols
          and roles. Finished steps are kept.
        </p>
      )}
      {count > 0 && (
        <>
          <strong>{warning}</strong>
          <ul className="mono unknown-calls">
            {[...Map.groupBy(paths, (path) => path)].map(([path, { length }]) => (
              <li key={path}>{length > 1 ? `${path} (${length} calls)` : path}</li>
            ))}
            {omitted > 0 && <li>and {omitted.toLocaleString()} more</li>}
          </ul>
          <p className="muted">
            Check what happened first. A retry resends the call that failed the run, and idempotent calls that the
            failure cut off. A call that is resent may act twice.
          </p>
          <label className="row resend-choice">
            <input
              type="checkbox"
              checked={resendUnknown}
              onChange={({ target }) => setResendUnknown(target.checked)}
            />
            Also resend every call that the failure cut off
          </label>
        </>
      )}
    </Confirm>
  )
}
