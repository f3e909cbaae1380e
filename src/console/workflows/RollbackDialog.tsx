import { useState } from 'react'
import type { Definition } from '../../client/index.ts'
import { api } from '../api.ts'
import { newId } from '../once.ts'
import { shortVersion } from '../ui/version.ts'
import { ChangeDialog } from './ChangeDialog.tsx'
import { Diff } from './Diff.tsx'

export type Rollback = { from: Definition; to: Definition }

export function RollbackDialog({ from, to: { name, version, source }, onClose }: Rollback & { onClose(): void }) {
  // The key ends with the dialog, since the same rollback may be wanted again later. From then on, `ifMatch` guards it.
  const [idempotencyKey] = useState(newId)
  const send = () => api.catalog.rollback('workflows', name, version, { idempotencyKey, ifMatch: from.version })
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
