import { useId } from 'react'
import { formatPath, type Issue, type Path } from '../../base/issue.ts'
import { type Json, toText } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'
import { type Draft, draftOf, partsOf } from './draft.ts'
import type { Field } from './field.ts'

interface Props {
  field: Field
  label: string
  at: Path
  draft: Draft
  /** The issues of this field and of the fields inside it. */
  issues: Issue[]
  onChange(draft: Draft): void
}

function within(issues: Issue[], at: Path) {
  const prefix = formatPath(at)
  return issues.filter(({ path }) => path === prefix || path.startsWith(`${prefix}.`) || path.startsWith(`${prefix}[`))
}

const nameOf = (option: Json) => (typeof option === 'boolean' ? (option ? 'Yes' : 'No') : toText(option))

function Notes({ id, field, issues }: { id: string; field: Field; issues: Issue[] }) {
  return (
    <div id={id} className="field-notes">
      {field.description && <p>{field.description}</p>}
      {issues.length > 0 && (
        <p className="field-error" role="alert">
          {issues.map(({ message }) => message).join(' ')}
        </p>
      )}
    </div>
  )
}

function Group({ field, label, at, draft, issues, onChange }: Props) {
  const id = useId()
  const parts = partsOf(draft)
  const members: [string | number, Field][] =
    field.kind === 'list' ? parts.map((_, index) => [index, field.item]) : field.kind === 'map' ? field.members : []
  const placed = new Set(members.flatMap(([key]) => within(issues, [...at, key])))
  const isWhole = at.length === 0 && field.kind === 'map'
  return (
    <fieldset className={isWhole ? 'field-group field-whole' : 'field-group'} aria-describedby={id}>
      <legend className="field-label">
        {label}
        {!field.isRequired && <span>optional</span>}
      </legend>
      {members.map(([key, member], index) => {
        const name = typeof key === 'number' ? `${label} ${key + 1}` : (member.title ?? key)
        return (
          <div className="field-member" key={key}>
            <FieldInput
              field={member}
              label={name}
              at={[...at, key]}
              draft={parts[index] ?? ''}
              issues={within(issues, [...at, key])}
              onChange={(part) => onChange(parts.with(index, part))}
            />
            {field.kind === 'list' && (
              <button type="button" aria-label={`Remove ${name}`} onClick={() => onChange(parts.toSpliced(index, 1))}>
                Remove
              </button>
            )}
          </div>
        )
      })}
      {field.kind === 'list' && (
        <button type="button" onClick={() => onChange([...parts, draftOf(field.item)])}>
          Add to {label}
        </button>
      )}
      <Notes id={id} field={field} issues={issues.filter((issue) => !placed.has(issue))} />
    </fieldset>
  )
}

function Single({ field, label, draft, issues, onChange }: Props) {
  const id = useId()
  const common = { id, 'aria-invalid': issues.length > 0, 'aria-describedby': `${id}-notes` }
  const typed = {
    ...common,
    'aria-required': field.isRequired,
    value: String(draft),
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  }

  function control() {
    if (field.kind === 'flag')
      return (
        <input
          {...common}
          type="checkbox"
          checked={draft === 'true'}
          onChange={({ target }) => onChange(String(target.checked))}
        />
      )
    if (field.kind === 'choice')
      return (
        <select {...typed}>
          <option value="">{field.isRequired ? 'Choose…' : 'Not given'}</option>
          {field.options.map((option) => (
            <option key={stringifyJson(option)} value={stringifyJson(option)}>
              {nameOf(option)}
            </option>
          ))}
        </select>
      )
    if (field.kind === 'json')
      return <textarea {...typed} className="field-json" rows={4} spellCheck={false} placeholder="JSON" />
    if (field.kind === 'text' && field.isLong) return <textarea {...typed} rows={3} />
    return <input {...typed} type="text" inputMode={field.kind === 'number' ? 'decimal' : undefined} />
  }

  return (
    <div className={`form-field form-field-${field.kind}`}>
      <div className="field-label">
        <label htmlFor={id}>{label}</label>
        {!field.isRequired && field.kind !== 'flag' && <span>optional</span>}
      </div>
      {control()}
      <Notes id={`${id}-notes`} field={field} issues={issues} />
    </div>
  )
}

export function FieldInput(props: Props) {
  return props.field.kind === 'map' || props.field.kind === 'list' ? <Group {...props} /> : <Single {...props} />
}
