import { useState } from 'react'
import type { RequestGroup } from '../../client/index.ts'
import type { Filter } from './waits.ts'

interface Props {
  filter: Filter
  /** Left out for signals, which have neither groups nor prompts. */
  groups?: RequestGroup[]
  onSearch(filter: Filter): void
}

/** Applies what is typed only on Enter or Search, so that the list never changes a moment after a key was pressed. */
export function Search({ filter, groups, onSearch }: Props) {
  const [edit, setEdit] = useState<{ of: Filter; typed: Filter }>()
  const typed = edit?.of === filter ? edit.typed : filter
  const isUnlisted = filter.group !== undefined && !groups?.some(({ name }) => name === filter.group)
  const text = (name: keyof Filter, label: string, placeholder: string) => (
    <label className="field">
      {label}
      <input
        type="search"
        placeholder={placeholder}
        value={typed[name] ?? ''}
        onChange={({ target }) => setEdit({ of: filter, typed: { ...typed, [name]: target.value } })}
      />
    </label>
  )
  return (
    <search>
      <form
        className="inbox-search"
        onSubmit={(event) => {
          event.preventDefault()
          onSearch(typed)
        }}
      >
        {text('q', 'Find', groups ? 'Words, id or label' : 'Id or label')}
        {groups && (
          <label className="field">
            Group
            <select value={filter.group ?? ''} onChange={({ target }) => onSearch({ ...typed, group: target.value })}>
              <option value="">Any</option>
              {[...groups, ...(isUnlisted ? [{ name: filter.group, total: undefined }] : [])].map(({ name, total }) => (
                <option key={name} value={name}>
                  {name}
                  {total !== undefined && ` (${total})`}
                </option>
              ))}
            </select>
          </label>
        )}
        {text('workflow', 'Workflow', 'Any')}
        {text('user_id', 'User', 'Any')}
        <button type="submit">Search</button>
      </form>
    </search>
  )
}
