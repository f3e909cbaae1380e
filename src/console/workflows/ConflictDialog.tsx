import { Confirm } from '../ui/Dialog.tsx'
import { shortVersion } from '../ui/version.ts'
import { Diff } from './Diff.tsx'
import type { Draft } from './drafts.ts'
import type { Conflict } from './usePublishing.ts'

interface Props {
  conflict: Conflict
  draft: Draft
  onPublish(): void
  onClose(): void
}

export function ConflictDialog({ conflict: { name, current }, draft, onPublish, onClose }: Props) {
  const base = draft.name === name ? draft.base : undefined
  const changed = base ? `${name} has changed since your draft began` : `There is already a workflow named ${name}`
  return (
    <Confirm
      title={current ? changed : `${name} has been deleted since your draft began`}
      action={current ? 'Replace it with mine' : 'Publish it again'}
      tone="danger"
      closeLabel="Keep editing"
      onConfirm={onPublish}
      onClose={onClose}
    >
      <p>
        Nothing was published, and your draft is kept.{' '}
        {current &&
          `If you replace version ${shortVersion(current.version)}, it stays in the list of versions, unless yours differs from it only in comments or layout.`}
      </p>
      {base && current && <Diff title="What changed meanwhile" before={base.source} after={current.source} />}
      <Diff
        title={current ? 'What publishing yours would change' : 'What your draft changed'}
        before={(current ?? base)?.source ?? ''}
        after={draft.source}
      />
    </Confirm>
  )
}
