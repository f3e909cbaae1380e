import { type ReactNode, useEffect, useMemo, useRef, useState } from 'react'
import { messageOf } from '../../base/failure.ts'
import { formatIssue, type Issue } from '../../base/issue.ts'
import { canonical, isObject, type Json } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'
import { RondoError } from '../../client/index.ts'
import { compileSchema } from '../../graph/schema.ts'
import { saved } from '../saved.ts'
import { type Draft, draftOf, readDraft } from './draft.ts'
import { FieldInput } from './FieldInput.tsx'
import { type Field, fieldOf } from './field.ts'
import './forms.css'

export interface SchemaFormProps {
  /** Without a schema, the form takes any JSON. */
  schema?: Json
  /** The label of the whole value. */
  label?: string
  initial?: Json
  /** The browser keeps what was typed under this name until it has been sent. */
  draftName?: string
  submitLabel: string
  /** Gets a value that fits the schema. If it throws, the form shows why. */
  onSubmit(value: Json): unknown
  /** Buttons to show beside the submit button. */
  children?: ReactNode
}

const RAW: Field = { kind: 'json', isRequired: true }

/** A form made from a JSON Schema. */
export function SchemaForm(props: SchemaFormProps) {
  // A draft has the shape of its schema, so the form is remounted when the schema changes.
  return <Form key={stringifyJson([props.draftName, props.schema])} {...props} />
}

function Form({ schema, label = 'Value', initial, draftName, submitLabel, onSubmit, children }: SchemaFormProps) {
  const [shaped] = useState(() => fieldOf(schema))
  const checker = useMemo(() => compileSchema(isObject(schema) ? schema : true), [schema])
  const store = draftName === undefined ? undefined : saved<{ schema?: Json; isRaw: boolean; draft: Draft }>(draftName)
  const [{ field, draft }, setEntry] = useState(() => {
    const kept = store?.read()
    if (kept && stringifyJson(kept.schema) === stringifyJson(schema))
      return { field: kept.isRaw ? RAW : shaped, draft: kept.draft }
    return { field: shaped, draft: draftOf(shaped, initial) }
  })
  const [attempts, setAttempts] = useState(0)
  const [isBusy, setBusy] = useState(false)
  const [refusal, setRefusal] = useState<string>()
  const form = useRef<HTMLFormElement>(null)

  useEffect(() => {
    if (attempts > 0) form.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus()
  }, [attempts])

  const unreadable: Issue[] = []
  const value = readDraft(field, draft, [], unreadable)
  function check(): Issue[] {
    if (unreadable.length > 0 || value === undefined) return unreadable
    const problems = checker.problems(checker.withDefaults(value))
    return field.kind === 'json' ? problems.map((issue) => ({ path: '', message: formatIssue(issue) })) : problems
  }

  function edit(next: Draft, as = field) {
    setEntry({ field: as, draft: next })
    store?.write({ schema, isRaw: as === RAW, draft: next })
    setRefusal(undefined)
  }

  function switchView() {
    if (field !== RAW) return edit(draftOf(RAW, value), RAW)
    const next = draftOf(shaped, value)
    const kept = readDraft(shaped, next, [], [])
    const whole = (part: Json | undefined) => canonical(checker.withDefaults(part ?? null))
    if (draft === '' || (value !== undefined && whole(kept) === whole(value))) edit(next, shaped)
    else setRefusal('The form cannot show this JSON as it is. Change it, or empty it to start again.')
  }

  async function submit() {
    if (isBusy) return
    if (value === undefined || check().length > 0) return setAttempts(attempts + 1)
    setBusy(true)
    setRefusal(undefined)
    try {
      await onSubmit(value)
      store?.write(undefined)
    } catch (thrown) {
      const errors = thrown instanceof RondoError ? thrown.problem.errors : undefined
      setRefusal(errors?.map(formatIssue).join(' ') || messageOf(thrown))
    } finally {
      setBusy(false)
    }
  }

  return (
    <form
      ref={form}
      className="schema-form"
      noValidate
      onSubmit={(event) => {
        event.preventDefault()
        void submit()
      }}
    >
      <FieldInput field={field} label={label} at={[]} draft={draft} issues={attempts ? check() : []} onChange={edit} />
      {refusal && (
        <p className="field-error" role="alert">
          {refusal}
        </p>
      )}
      <div className="form-actions">
        <button type="submit" className="primary" aria-disabled={isBusy}>
          {submitLabel}
        </button>
        {children}
        {shaped.kind !== 'json' && (
          <button type="button" className="form-switch" onClick={switchView}>
            {field === RAW ? 'Edit as a form' : 'Edit as JSON'}
          </button>
        )}
      </div>
    </form>
  )
}
