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
    // The version is given because, for a few seconds after publishing, the name alone can mean the previous one.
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
