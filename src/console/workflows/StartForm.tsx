import { useMutation } from '@tanstack/react-query'
import { isObject } from '../../base/json.ts'
import { type Definition, type Json, RondoError } from '../../client/index.ts'
import { api } from '../api.ts'
import { SchemaForm } from '../forms/SchemaForm.tsx'
import { openNewRun, startOnce } from '../new-run.ts'

async function startRun({ published: { name, version }, input }: { published: Definition; input: Json }) {
  try {
    // The version is given because, for a few seconds after publishing, the name alone can mean the previous one.
    return await startOnce(['start', name, input], (options) =>
      api.runs.start({ workflow: name, version, input }, options),
    )
  } catch (thrown) {
    if (!(thrown instanceof RondoError && thrown.code === 'idempotency_key_reused')) throw thrown
    throw new Error('Your earlier try did start a run, with the version of that time. It is listed under Runs.')
  }
}

export function StartForm({ published, isEdited }: { published?: Definition; isEdited: boolean }) {
  const schema = isObject(published?.definition) ? published.definition.input : undefined

  const { mutateAsync } = useMutation({ mutationFn: startRun })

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
          draftName={`start/${published.name}`}
          onSubmit={(input) => mutateAsync({ published, input }, { onSuccess: openNewRun })}
        />
      )}
    </section>
  )
}
