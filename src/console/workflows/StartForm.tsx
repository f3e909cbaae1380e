import { useLocation } from 'wouter'
import { isObject } from '../../base/json.ts'
import type { Definition, Json } from '../../client/index.ts'
import { api } from '../api.ts'
import { SchemaForm } from '../forms/SchemaForm.tsx'

export function StartForm({ published, isEdited }: { published?: Definition; isEdited: boolean }) {
  const [, navigate] = useLocation()
  const schema = isObject(published?.definition) ? published.definition.input : undefined

  async function start(input: Json) {
    if (!published) return
    // By version, since a bare name can mean the previous one for a few seconds.
    const run = await api.runs.start({ workflow: published.name, version: published.version, input })
    navigate(`/runs/${run.id}`)
  }

  return (
    <section className="card stack workflow-start">
      <h2>Run it</h2>
      {!published && <p className="muted">Publish the workflow, and a form for its input appears here.</p>}
      {published && isEdited && <p className="muted">This runs the published version, without your changes.</p>}
      {published && (
        <SchemaForm
          schema={schema}
          label="Input"
          initial={schema ? undefined : {}}
          submitLabel="Start run"
          onSubmit={start}
        />
      )}
    </section>
  )
}
