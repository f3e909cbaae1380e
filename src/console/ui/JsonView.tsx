import { useState } from 'react'
import { stringifyJson } from '../../base/json-text.ts'

const ENTRIES = 50
const CHARACTERS = 2000
/** About how many rows are open at first. */
const ROWS = 120

/** A JSON tree that renders only what is open, and long lists and strings a piece at a time. */
export function JsonView({ value }: { value: unknown }) {
  return (
    <div className="json">
      {/* The clipboard is there only on HTTPS and loopback. */}
      {navigator.clipboard && (
        <button
          type="button"
          className="json-copy"
          onClick={() => navigator.clipboard.writeText(stringifyJson(value ?? null, null, 2)).catch(() => undefined)}
        >
          Copy
        </button>
      )}
      <Value value={value} rows={ROWS} isRoot />
    </div>
  )
}

type Props = { name?: string; value: unknown; rows: number; isRoot?: boolean }

function Value({ name, value, rows, isRoot }: Props) {
  if (typeof value === 'object' && value !== null) return <Branch {...{ name, value, rows, isRoot }} />
  return (
    <div className="json-row">
      <Key name={name} />
      {typeof value === 'string' ? <Text text={value} /> : <span className="json-atom">{String(value ?? null)}</span>}
    </div>
  )
}

const Key = ({ name }: { name?: string }) => name !== undefined && <span className="json-key">{name}: </span>

function Text({ text }: { text: string }) {
  const [shown, setShown] = useState(CHARACTERS)
  return (
    <>
      <span className="json-string">"{text.length > shown ? `${text.slice(0, shown)}…` : `${text}"`}</span>
      {text.length > shown && (
        <button type="button" className="link" onClick={() => setShown(shown + CHARACTERS * 25)}>
          {(text.length - shown).toLocaleString()} more characters
        </button>
      )}
    </>
  )
}

function Branch({ name, value, rows, isRoot }: Props & { value: object }) {
  const keys = Array.isArray(value) ? undefined : Object.keys(value)
  const size = keys?.length ?? (value as unknown[]).length
  const [toggled, setToggled] = useState<boolean>()
  const [shown, setShown] = useState(ENTRIES)
  const count = Math.min(size, shown)
  const isOpen = isRoot || (toggled ?? size <= rows)
  if (size === 0)
    return (
      <div className="json-row">
        <Key name={name} />
        {keys ? '{}' : '[]'}
      </div>
    )
  return (
    <div>
      {!isRoot && (
        <button type="button" className="json-toggle" aria-expanded={isOpen} onClick={() => setToggled(!isOpen)}>
          <Key name={name} />
          <span className="muted">{keys ? `{${size}}` : `[${size}]`}</span>
        </button>
      )}
      {isOpen && (
        <div className={isRoot ? undefined : 'json-children'}>
          {Array.from({ length: count }, (_, index) => keys?.[index] ?? String(index)).map((key) => (
            <Value key={key} name={key} value={(value as Record<string, unknown>)[key]} rows={rows / count - 1} />
          ))}
          {size > count && (
            <button type="button" className="link" onClick={() => setShown(shown + ENTRIES * 10)}>
              {(size - count).toLocaleString()} more
            </button>
          )}
        </div>
      )}
    </div>
  )
}
