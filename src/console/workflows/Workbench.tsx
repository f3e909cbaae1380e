import { useMutation, useQueryClient } from '@tanstack/react-query'
import { Link, useLocation } from 'wouter'
import { parseJson, stringifyJson } from '../../base/json-text.ts'
import type { Definition } from '../../client/index.ts'
import { api } from '../api.ts'
import { GraphView } from '../graph/GraphView.tsx'
import { Empty } from '../ui/Empty.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { SourceEditor } from './SourceEditor.tsx'
import { StartForm } from './StartForm.tsx'
import { NEW, STARTER } from './starter.ts'
import { useUnsaved } from './unsaved.ts'
import { compileAs, useValidation } from './validation.ts'
import { listWorkflows } from './WorkflowList.tsx'

/** Indents JSON that is all on one line, as programs publish it. Any other source is left as it was typed. */
function readable(source: string): string {
  try {
    return source.trim().includes('\n') ? source : stringifyJson(parseJson(source), null, 2)
  } catch {
    return source
  }
}

export function Workbench({ published }: { published?: Definition }) {
  const [, navigate] = useLocation()
  const queries = useQueryClient()
  const original = readable(published?.source ?? STARTER)
  const [unsaved, keep] = useUnsaved(published?.name ?? NEW, original)
  const source = unsaved ?? original
  const isEdited = source !== original
  const { findings, drawn, isDrawnStale, isChecking } = useValidation(published?.name, source)
  const hasErrors = findings.some(({ severity }) => severity === 'error')

  const publishing = useMutation({
    async mutationFn() {
      const compiled = compileAs(published?.name, source)
      if (!compiled.ok) throw new Error('Nothing was published. Mend the errors in the source first.')
      const { name } = compiled.value
      const isTaken = name !== published?.name && (await listWorkflows()).some((other) => other.name === name)
      if (isTaken && !confirm(`There is already a workflow named ${name}. Replace it?`)) return
      const { version } = await api.catalog.publish('workflows', name, source)
      const stored = await api.catalog.get('workflows', name, version)
      queries.setQueryData(['workflows', 'one', name], stored)
      if (name === published?.name) return
      keep(undefined)
      navigate(`/workflows/${name}`, { replace: !published })
    },
  })

  function edit(typed: string | undefined) {
    keep(typed)
    if (publishing.isError) publishing.reset()
  }

  function discard() {
    if (confirm('Discard your changes?')) edit(undefined)
  }

  return (
    <div className="page workbench">
      <header className="row spread">
        <div>
          <div className="row">
            <h1>{published?.name ?? 'New workflow'}</h1>
            {published && (
              <span className="badge mono" title={published.version}>
                version {published.version.slice(0, 8)}
              </span>
            )}
            {published?.bundled && <span className="badge">bundled</span>}
          </div>
          <p className="muted">{published?.description}</p>
        </div>
        <div className="row">
          <span className="muted" role="status">
            {isEdited ? 'Unpublished changes' : publishing.isSuccess && published && 'Published.'}
          </span>
          {published && (
            <Link href={`/runs?workflow=${published.name}`} className="button">
              Runs
            </Link>
          )}
          {isEdited && (
            <button type="button" onClick={discard}>
              Discard
            </button>
          )}
          <button
            type="button"
            className="primary"
            disabled={hasErrors || publishing.isPending || (published && !isEdited)}
            onClick={() => publishing.mutate()}
          >
            Publish
          </button>
        </div>
      </header>
      <ErrorBox error={publishing.error} />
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
