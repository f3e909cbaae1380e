import { type ReactNode, useEffect, useRef, useState } from 'react'
import { formatIssue, formatPath, type Issue } from '../../base/issue.ts'
import { isObject, type Json } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'
import { compileSchema } from '../../graph/schema.ts'
import { type Saved, saved } from '../saved.ts'
import { AS_JSON, type Entry, entryOf, jsonEntry, readEntry, typedIn } from './entry.ts'
import { Fault } from './Fault.tsx'
import { FieldInput, faultOf, isGroup } from './FieldInput.tsx'
import { type Field, fieldOf } from './field.ts'
import { refusalOf } from './refusal.ts'
import './forms.css'

/** What was typed, and the schema that the form had then. */
export type KeptEntry = Entry & { schema?: Json }

export interface SchemaFormProps {
  /** Without a schema, the form takes any JSON. */
  schema?: Json
  /** The label of the whole value. */
  label?: string
  initial?: Json
  /** The browser keeps what was typed under this name until it has been sent. */
  draftName?: string
  /** Where to keep what was typed, in place of `draftName`. */
  store?: Saved<KeptEntry>
  /** Matches the start of the paths in a refusal, up to the form's value. By default `input`, `value` or `parameters`. */
  errorRoot?: RegExp
  submitLabel: string
  /** Gets the value that is shown, which fits the schema. If it throws, the form shows why. */
  onSubmit(value: Json): unknown
  /** Buttons to show beside the submit button. */
  children?: ReactNode
}

const CANNOT_SHOW = 'The form cannot show this JSON as it is. Change it, or empty it to start again.'

function restore(kept: KeptEntry, schema: Json | undefined, field: Field): Entry {
  if (kept.isJson || stringifyJson(kept.schema) === stringifyJson(schema)) return kept
  return entryOf(field, typedIn(fieldOf(kept.schema), kept))
}

/** A form made from a JSON Schema. */
export function SchemaForm(props: SchemaFormProps) {
  const store = props.draftName === undefined ? props.store : saved<KeptEntry>(props.draftName)
  // A draft has the shape of its schema, so the form is remounted when the schema changes.
  return <Form key={stringifyJson([props.draftName, props.schema])} {...props} store={store} />
}

function Form({
  schema,
  label = 'Value',
  initial,
  store,
  errorRoot,
  submitLabel,
  onSubmit,
  children,
}: SchemaFormProps) {
  const [shaped] = useState(() => fieldOf(schema))
  const [checker] = useState(() => compileSchema(isObject(schema) ? schema : true))
  const [entry, setEntry] = useState(() => {
    const kept = store?.read()
    return kept ? restore(kept, schema, shaped) : entryOf(shaped, initial)
  })
  const [attempts, setAttempts] = useState(0)
  const [isBusy, setBusy] = useState(false)
  const [refusal, setRefusal] = useState<Issue[]>([])
  const form = useRef<HTMLFormElement>(null)

  useEffect(() => {
    if (attempts > 0) form.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus()
  }, [attempts])

  const field = entry.isJson ? AS_JSON : shaped
  const { value, added, issues } = readEntry(shaped, entry, checker)
  // A refusal that names no part of the value, such as a lost connection, is no fault of a field.
  const [general, placed] = [refusal.filter(({ path }) => !path), refusal.filter(({ path }) => path)]
  const shown = { field, draft: entry.draft, at: [], issues: [...(attempts > 0 ? issues : []), ...placed] }

  function edit(next: Entry) {
    setEntry(next)
    store?.write({ ...next, schema })
    setRefusal([])
  }

  function switchView() {
    const typed = typedIn(shaped, entry)
    const next = entry.isJson ? entryOf(shaped, typed) : jsonEntry(typed)
    if (next.isJson === entry.isJson) setRefusal([{ path: '', message: CANNOT_SHOW }])
    else edit(next)
  }

  async function submit() {
    if (isBusy) return
    if (value === undefined || issues.length > 0) return setAttempts(attempts + 1)
    setBusy(true)
    setRefusal([])
    try {
      await onSubmit(value)
      store?.write(undefined)
    } catch (thrown) {
      setRefusal(refusalOf(thrown, errorRoot))
      setAttempts(attempts + 1)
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
      <FieldInput {...shown} label={label} onChange={(draft) => edit({ isJson: entry.isJson, draft })} />
      {added.length > 0 && (
        <p className="field-about">
          Sent with these defaults:{' '}
          {added.map(([path, part]) => `${formatPath(path)} = ${stringifyJson(part)}`).join(', ')}
        </p>
      )}
      <div className="form-actions">
        <button type="submit" className="primary" aria-disabled={isBusy}>
          {submitLabel}
        </button>
        {children}
        {shaped.kind !== 'json' && (
          <button type="button" className="form-switch" onClick={switchView}>
            {entry.isJson ? 'Edit as a form' : 'Edit as JSON'}
          </button>
        )}
      </div>
      <Fault text={[...general.map(formatIssue), isGroup(field) ? faultOf(shown) : ''].join(' ').trim()} />
    </form>
  )
}
