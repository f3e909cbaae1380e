import type { Run } from '../../client/index.ts'
import { Confirm } from '../ui/Dialog.tsx'
import { shortVersion } from '../ui/version.ts'
import { ActionError } from './ActionError.tsx'
import { useAction } from './actions.ts'

export function MigrateDialog({ run, version, onClose }: { run: Run; version: string; onClose: () => void }) {
  const action = useAction(run)
  return (
    <Confirm
      title="Migrate to the latest version"
      action="Migrate run"
      isDisabled={action.isPending}
      failure={<ActionError error={action.error} />}
      onConfirm={() => action.mutate({ type: 'migrate', version }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p>
        The run goes on under version <code>{shortVersion(version)}</code>, with today's protocols and roles. Finished
        steps and open requests are kept.
      </p>
    </Confirm>
  )
}
