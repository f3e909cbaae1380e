import { useEffect } from 'react'
import { Link } from 'wouter'
import type { Definition } from '../../client/index.ts'
import { caller } from '../caller.ts'
import { GraphView } from '../graph/GraphView.tsx'
import { Empty } from '../ui/Empty.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { ConflictDialog } from './ConflictDialog.tsx'
import { readable } from './catalog.ts'
import { Heading } from './Heading.tsx'
import { OtherDrafts } from './OtherDrafts.tsx'
import { SourceEditor } from './SourceEditor.tsx'
import { StartForm } from './StartForm.tsx'
import { NEW, STARTER } from './starter.ts'
import type { Drafting } from './useDraft.ts'
import { isBehind, revisionOf, usePublishing } from './usePublishing.ts'
import { useValidation } from './validation.ts'

interface Props {
  name: string
  published?: Definition
  drafting: Drafting
}

export function Workbench({ name, published, drafting }: Props) {
  const draft = drafting.shown
  const original = readable(published?.source ?? STARTER)
  const source = draft?.source ?? original
  const isEdited = source !== original
  const { findings, drawn, isDrawnStale, isChecking } = useValidation(name === NEW ? undefined : name, source)
  const hasErrors = findings.some(({ severity }) => severity === 'error')
  const publishing = usePublishing(name, drafting)
  const { conflict } = publishing
  const mayPublish = caller().access === 'admin'

  // A draft that says what is published is no draft. While it is being published, the outcome decides.
  useEffect(() => {
    if (draft && !isEdited && !publishing.isPending && !conflict) drafting.remove(draft)
  })

  function edit(typed: string) {
    if (drafting.shown) drafting.change({ source: typed, editedAt: new Date().toISOString() })
    else drafting.begin(typed, revisionOf(published))
    if (publishing.error) publishing.reset()
  }

  function discard() {
    if (!confirm('Discard your changes?')) return
    drafting.remove()
    publishing.reset()
  }

  function status() {
    if (!isEdited) return publishing.isPublished && 'Published.'
    if (!draft?.base || publishing.isPending || !isBehind(draft, published)) return 'Unpublished changes'
    return `Unpublished changes. The workflow has ${published ? 'changed' : 'been deleted'} since they began.`
  }

  return (
    <div className="page workbench">
      <Heading name={name} published={published}>
        {published && (
          <Link href={`/workflows/${name}?version=${published.version}`} className="button">
            Versions
          </Link>
        )}
        <button type="button" disabled={!isEdited || publishing.isPending} onClick={discard}>
          Discard
        </button>
        <button
          type="button"
          className="primary"
          disabled={!mayPublish || hasErrors || (name !== NEW && !isEdited)}
          aria-disabled={publishing.isPending}
          onClick={() => publishing.isPending || publishing.publish()}
        >
          Publish
        </button>
      </Heading>
      <p className="muted workflow-status" role="status">
        {status()} {!mayPublish && <span>Publishing needs an admin key.</span>}
      </p>
      <ErrorBox error={publishing.error} />
      <OtherDrafts name={name} drafting={drafting} />
      {conflict && draft && (
        <ConflictDialog
          conflict={conflict}
          draft={draft}
          onPublish={() => publishing.publish(conflict)}
          onClose={publishing.reset}
        />
      )}
      <div className="workbench-panes">
        <section className="card flush workflow-graph" aria-label="Graph">
          {drawn ? (
            <GraphView workflow={drawn} />
          ) : (
            <Empty title="Nothing to draw yet">The graph appears once the source has no errors.</Empty>
          )}
          {drawn && isDrawnStale && <span className="badge workflow-stale">As it last compiled</span>}
        </section>
        <StartForm published={published} isEdited={isEdited} />
        <SourceEditor source={source} findings={findings} isChecking={isChecking} onChange={edit} />
      </div>
    </div>
  )
}
