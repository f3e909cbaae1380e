import { useLocation } from 'wouter'
import type { Definition } from '../../client/index.ts'
import { api } from '../api.ts'
import { shortVersion } from '../ui/version.ts'
import { ChangeDialog } from './ChangeDialog.tsx'

const ALREADY_GONE = ['workflow_not_found', 'bundled_definition']

export function DeleteDialog({ shown, onClose }: { shown: Definition; onClose(): void }) {
  const [, navigate] = useLocation()
  const { name, version, replaces_bundled } = shown
  const send = () =>
    api.catalog.delete('workflows', name, { ifMatch: version }).catch((thrown) => {
      // An earlier try may have deleted it, with only its reply lost.
      if (!ALREADY_GONE.includes(thrown.code)) throw thrown
    })
  return (
    <ChangeDialog
      title={`Delete ${name}?`}
      action="Delete all versions"
      send={send}
      onDone={() => navigate(replaces_bundled ? `/workflows/${name}` : '/workflows', { replace: true })}
      onClose={onClose}
    >
      <p>This deletes version {shortVersion(version)} and every other that was published. It cannot be undone.</p>
      <p>
        {replaces_bundled
          ? 'The bundled workflow of this name comes back, and new runs will use it.'
          : 'No new run of it can start, whether from a person, a trigger or another workflow.'}{' '}
        Runs under way go on with their version.
      </p>
    </ChangeDialog>
  )
}
