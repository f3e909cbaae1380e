import type { Definition } from '../../client/index.ts'
import { api } from '../api.ts'
import { sendOnce } from '../once.ts'
import { ChangeDialog } from './ChangeDialog.tsx'
import { shortVersion } from './catalog.ts'
import { Diff } from './Diff.tsx'

export type Rollback = { from: Definition; to: Definition }

export function RollbackDialog({ from, to: { name, version, source }, onClose }: Rollback & { onClose(): void }) {
  const send = () =>
    sendOnce(['rollback', name, from.version, version], (options) =>
      api.catalog.rollback('workflows', name, version, { ...options, ifMatch: from.version }),
    )
  return (
    <ChangeDialog
      title={`Roll ${name} back to ${shortVersion(version)}?`}
      action="Roll back"
      send={send}
      onDone={onClose}
      onClose={onClose}
    >
      <p>
        New runs will use it. Runs under way keep their version, and {shortVersion(from.version)} stays in the list of
        versions.
      </p>
      <Diff title="What rolling back changes" before={from.source} after={source} />
    </ChangeDialog>
  )
}
