import { useState } from 'react'
import { stringifyJson } from '../../base/json-text.ts'
import type { Field } from './field.ts'
import { exampleOf, namesOf } from './sentences.ts'

interface Props {
  id: string
  field: Field
  text: string
  isInvalid: boolean
  onChange(text: string): void
}

/** The input, select or text area of a field that is not a group. */
export function Control({ id, field, text, isInvalid, onChange }: Props) {
  // An input would hide line breaks. The text area stays when the last one is deleted, to keep the focus.
  const [hadLines, setHadLines] = useState(false)
  if (!hadLines && /[\r\n]/.test(text)) setHadLines(true)
  const common = { id, 'aria-invalid': isInvalid, 'aria-describedby': `${id}-about ${id}-fault` }
  const typed = {
    ...common,
    'aria-required': field.blank === 'fault',
    value: text,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  }
  if (field.kind === 'flag')
    return (
      <input
        {...common}
        type="checkbox"
        checked={text === 'true'}
        onChange={({ target }) => onChange(String(target.checked))}
      />
    )
  if (field.kind === 'choice') {
    const names = namesOf(field.options)
    return (
      <select {...typed}>
        <option value="">{field.blank === 'fault' ? 'Choose…' : 'Not given'}</option>
        {field.options.map((option, index) => (
          <option key={stringifyJson(option)} value={stringifyJson(option)}>
            {names[index]}
          </option>
        ))}
      </select>
    )
  }
  if (field.kind === 'json')
    return <textarea {...typed} className="field-json" rows={4} spellCheck={false} placeholder="JSON" />
  const example = field.kind === 'text' && exampleOf(field.format)
  const placeholder = field.blank === 'null' ? 'null' : example ? `Such as ${example}` : undefined
  if (field.kind === 'text' && (field.isLong || hadLines))
    return <textarea {...typed} rows={3} placeholder={placeholder} />
  return (
    <input
      {...typed}
      type="text"
      placeholder={placeholder}
      inputMode={field.kind === 'number' ? 'decimal' : undefined}
    />
  )
}
