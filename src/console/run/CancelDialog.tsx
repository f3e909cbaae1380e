import type { Run } from '../../client/index.ts'
import { Confirm } from '../ui/Dialog.tsx'
import { ActionError } from './ActionError.tsx'
import { useAction } from './actions.ts'

export function CancelDialog({ run, onClose }: { run: Run; onClose: () => void }) {
  const action = useAction(run)
  const hasEnded = run.ended_at !== null
  return (
    <Confirm
      title="Cancel this run?"
      action="Yes, cancel it"
      tone="danger"
      isDisabled={action.isPending || hasEnded}
      failure={
        hasEnded ? <p role="status">The run has ended, as {run.status}.</p> : <ActionError error={action.error} />
      }
      onConfirm={() => action.mutate({ type: 'cancel' }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p>It stops for good, and cannot be retried. Steps that have a compensation are undone.</p>
    </Confirm>
  )
}
