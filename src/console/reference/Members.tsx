import { stringifyJson } from '../../base/json-text.ts'
import { objectSchemaIn, type Schema, typeOf } from './document.ts'

type Named = Record<string, Schema>

function notesOn({ description, default: preset, maximum, maxLength }: Schema): string {
  return [
    description?.replace(/\.?$/, '.'),
    preset !== undefined && `Default: ${stringifyJson(preset)}.`,
    maximum !== undefined && maximum < Number.MAX_SAFE_INTEGER && `At most ${maximum}.`,
    maxLength !== undefined && `At most ${maxLength} characters.`,
  ]
    .filter(Boolean)
    .join(' ')
}

interface Props {
  schema: Schema
  named: Named
  /** Most members of a response are always there, so the others are marked. */
  isResponse?: boolean
}

export function Member({ name, mark, ...props }: Props & { name: string; mark?: string }) {
  return (
    <li>
      <code className="member-name">{name}</code> <code className="muted">{typeOf(props.schema)}</code>{' '}
      {mark && <span className="member-mark">{mark}</span>} <span className="small">{notesOn(props.schema)}</span>
      <Members {...props} />
    </li>
  )
}

export function Members({ schema, ...props }: Props) {
  const { properties = {}, required = [] } = objectSchemaIn(schema, props.named) ?? {}
  const [ifRequired, otherwise] = props.isResponse ? ['', 'optional'] : ['required', '']
  const members = Object.entries(properties)
  if (members.length === 0) return null
  return (
    <ul className="members">
      {members.map(([name, member]) => (
        <Member
          key={name}
          name={name}
          schema={member}
          mark={required.includes(name) ? ifRequired : otherwise}
          {...props}
        />
      ))}
    </ul>
  )
}
