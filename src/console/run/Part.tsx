import type { ReactNode } from 'react'
import { JsonView } from '../ui/JsonView.tsx'
import type { Attempt } from './attempt.ts'

/** A titled piece of the inspector: its children, or else `value` as JSON. With neither it shows nothing. */
export function Part({ title, value, children }: { title: string; value?: unknown; children?: ReactNode }) {
  if (value === undefined && !children) return null
  return (
    <section className="part" aria-label={title}>
      <h3>{title}</h3>
      {children ?? <JsonView value={value} />}
    </section>
  )
}

const SHOWN_CHARACTERS = 20_000

const endOf = (text: string) => (text.length > SHOWN_CHARACTERS ? `…${text.slice(-SHOWN_CHARACTERS)}` : text)

export function StreamedText({ attempt: { path, reasoning, texts } }: { attempt: Attempt }) {
  return (
    <>
      {reasoning.size > 0 && (
        <Part title={`Reasoning of ${path}`}>
          <p className="text muted streamed reasoning">{endOf([...reasoning.values()].join('\n\n'))}</p>
        </Part>
      )}
      {[...texts].map(([path, text]) => (
        <Part key={path} title={`Streaming from ${path}`}>
          <p className="text streamed">{endOf(text)}</p>
        </Part>
      ))}
    </>
  )
}
