import { saved } from '../saved.ts'

/** A published text. Its version alone does not identify it, since an edit to comments makes no new version. */
export type Revision = { version: string; source: string }

/** Source that has not been published. A workflow has several if it was edited in several tabs. */
export interface Draft {
  id: string
  /** The workflow's name in the URL. */
  name: string
  source: string
  editedAt: string
  /** What was published when the draft began, if anything was. */
  base?: Revision
  /** The text that was last sent to be published. It may have arrived though no reply came. */
  sent?: string
}

// Each draft is stored by itself, so one that is too large for the browser's storage does not take the others with it.
const ids = () => saved<string[]>('workflow-drafts')
const entry = (id: string) => saved<Draft>(`workflow-drafts/${id}`)

export const readDraft = (id: string): Draft | undefined => entry(id).read()

/** All of the tenant's drafts in this browser, the latest first. */
export function listDrafts(): Draft[] {
  const all = (ids().read() ?? []).flatMap((id) => readDraft(id) ?? [])
  return all.sort((a, b) => b.editedAt.localeCompare(a.editedAt))
}

export function writeDraft(draft: Draft): void {
  entry(draft.id).write(draft)
  const known = ids().read() ?? []
  if (!known.includes(draft.id)) ids().write([...known, draft.id])
}

/** Whether another tab has since stored other text under this draft's id. */
export const isTakenOver = ({ id, source }: Draft): boolean => (readDraft(id)?.source ?? source) !== source

/** Leaves the draft alone if another tab has changed it. */
export function removeDraft(draft: Draft): void {
  if (isTakenOver(draft)) return
  entry(draft.id).write(undefined)
  const known = ids().read() ?? []
  ids().write(known.filter((id) => id !== draft.id))
}
