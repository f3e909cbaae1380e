import type { Run } from '../../client/index.ts'
import { ActionDialog } from './ActionDialog.tsx'
import { useAction } from './actions.ts'
import { shortVersion } from './definitions.ts'

export function MigrateDialog({ run, version, onClose }: { run: Run; version: string; onClose: () => void }) {
  const action = useAction(run)
  return (
    <ActionDialog
      title="Migrate to the latest version"
      verb="Migrate run"
      isDisabled={action.isPending}
      error={action.error}
      onAct={() => action.mutate({ type: 'migrate', version }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p>
        The run goes on under version <code>{shortVersion(version)}</code>, with today's protocols and roles. Finished
        steps and open requests are kept.
      </p>
    </ActionDialog>
  )
}
