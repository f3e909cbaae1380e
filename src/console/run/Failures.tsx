import { useState } from 'react'
import { type Attempt, dataOf } from './attempt.ts'
import { Part } from './Part.tsx'

const SHOWN_AT_FIRST = 5
const SHOWN_LATER = 100

type Props = { title: string; attempts: Attempt[]; onSelect: (attempt: Attempt) => void }

/** Failed steps, each with its error and a way to open it. */
export function Failures({ title, attempts, onSelect }: Props) {
  const [shown, setShown] = useState(SHOWN_AT_FIRST)
  if (attempts.length === 0) return null
  return (
    <Part title={title}>
      <ul className="entries">
        {attempts.slice(0, shown).map((attempt) => (
          <li key={attempt.seq} className="failure">
            <span className="dot" data-status="failed" />
            <button type="button" className="link text" onClick={() => onSelect(attempt)}>
              {attempt.path}
            </button>
            <span className="muted clip">{dataOf(attempt, 'node.failed')?.error.message}</span>
          </li>
        ))}
      </ul>
      {attempts.length > shown && (
        <p>
          <button type="button" className="link" data-repeats onClick={() => setShown(shown + SHOWN_LATER)}>
            {(attempts.length - shown).toLocaleString()} more
          </button>
        </p>
      )}
    </Part>
  )
}
