import { useId } from 'react'
import { formatIssue, formatPath, type Issue, type Path } from '../../base/issue.ts'
import { Control } from './Control.tsx'
import { type Draft, draftOf, membersOf, partsOf } from './draft.ts'
import { isWithin } from './entry.ts'
import { Fault } from './Fault.tsx'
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

const within = (issues: Issue[], at: Path) => issues.filter(({ path }) => isWithin(path, formatPath(at)))

/** The issues that no field inside this one shows. One about a part of the value names that part. */
export function faultOf({ field, draft, at, issues }: Pick<Props, 'field' | 'draft' | 'at' | 'issues'>): string {
  const placed = new Set(membersOf(field, draft).flatMap(([key]) => within(issues, [...at, key])))
  const below = (path: string) => path.slice(formatPath(at).length).replace(/^\./, '')
  return issues
    .filter((issue) => !placed.has(issue))
    .map(({ path, message }) => formatIssue({ path: below(path), message }))
    .join(' ')
}

function About({ id, field }: { id: string; field: Field }) {
  return (
    <p id={`${id}-about`} className="field-about">
      {field.description}
    </p>
  )
}

function Group(props: Props) {
  const { field, label, at, draft, issues, onChange } = props
  const id = useId()
  const parts = partsOf(draft)
  const isFolded = draft === ''
  const isWhole = at.length === 0 && field.kind === 'map' && !field.folds
  return (
    <fieldset
      className={isWhole ? 'field-group field-whole' : 'field-group'}
      aria-describedby={`${id}-about ${id}-fault`}
    >
      <legend className="field-label">
        {label}
        {field.blank === 'absent' && <span>optional</span>}
        {field.blank === 'null' && isFolded && <span>null</span>}
      </legend>
      <About id={id} field={field} />
      {field.folds && (
        <button type="button" onClick={() => onChange(isFolded ? draftOf(field, field.kind === 'list' ? [] : {}) : '')}>
          {isFolded ? 'Fill in' : 'Leave out'} {label}
        </button>
      )}
      {membersOf(field, draft).map(([key, member], index) => {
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
      {field.kind === 'list' && !isFolded && (
        <button type="button" data-repeats onClick={() => onChange([...parts, draftOf(field.item)])}>
          Add to {label}
        </button>
      )}
      {/* The form shows the faults of its outermost group under its buttons. */}
      {at.length > 0 && <Fault id={`${id}-fault`} text={faultOf(props)} />}
    </fieldset>
  )
}

function Single(props: Props) {
  const { field, label, draft, issues, onChange } = props
  const id = useId()
  return (
    <div className={`form-field form-field-${field.kind}`}>
      <div className="field-label">
        <label htmlFor={id}>{label}</label>
        {field.blank === 'absent' && <span>optional</span>}
      </div>
      <About id={id} field={field} />
      <Control id={id} field={field} text={String(draft)} isInvalid={issues.length > 0} onChange={onChange} />
      <Fault id={`${id}-fault`} text={faultOf(props)} />
    </div>
  )
}

export const isGroup = ({ kind }: Field): boolean => kind === 'map' || kind === 'list'

export function FieldInput(props: Props) {
  return isGroup(props.field) ? <Group {...props} /> : <Single {...props} />
}
