import { useState } from 'react'
import { caller } from '../caller.ts'
import { Time } from '../ui/Time.tsx'
import type { Drafting } from './useDraft.ts'

/** Offers a draft from a console that kept no tenant with it. Only the person can tell whose it is. */
function DraftWithoutTenant({ name, onClaim }: { name: string; onClaim(source: string): void }) {
  const key = `rondo.unsaved.${name}`
  const [source, setSource] = useState(() => sessionStorage.getItem(key))
  if (source === null) return null
  function claim(text: string) {
    onClaim(text)
    sessionStorage.removeItem(key)
    setSource(null)
  }
  return (
    <div className="workflow-notice row spread">
      <p>An earlier console left a draft in this tab, and did not note its tenant.</p>
      <button type="button" onClick={() => claim(source)}>
        Open it as a draft of {caller().tenant}
      </button>
    </div>
  )
}

/** The drafts of a workflow that are not in the editor. Opening one keeps the one that was there. */
export function OtherDrafts({ name, drafting }: { name: string; drafting: Drafting }) {
  return (
    <>
      {drafting.others.map((draft) => (
        <div key={draft.id} className="workflow-notice row spread">
          <p>
            This browser has another draft, last edited <Time value={draft.editedAt} />.
          </p>
          <button type="button" onClick={() => drafting.show(draft)}>
            Open that draft
          </button>
        </div>
      ))}
      <DraftWithoutTenant name={name} onClaim={drafting.begin} />
    </>
  )
}
