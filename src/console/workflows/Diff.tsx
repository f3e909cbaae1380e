import { useMemo, useState } from 'react'
import { readable } from './catalog.ts'
import { type DiffLine, diffLines } from './diff-lines.ts'

const PAGE_LINES = 1000
const LOOKS = { same: ['div', ''], added: ['ins', '+'], removed: ['del', '−'] } as const

function Line({ kind, number, text }: DiffLine) {
  const [Tag, sign] = LOOKS[kind]
  return (
    <Tag className="diff-line">
      <span className="muted">{number}</span>
      <span>{sign}</span>
      <span className="text">{text}</span>
    </Tag>
  )
}

/** How one source differs from another, line by line. */
export function Diff({ title, before, after }: { title: string; before: string; after: string }) {
  const lines = useMemo(() => diffLines(readable(before), readable(after)), [before, after])
  const [limit, setLimit] = useState(PAGE_LINES)
  const count = (wanted: DiffLine['kind']) => lines.filter(({ kind }) => kind === wanted).length
  return (
    <>
      <div className="row spread">
        <h3>{title}</h3>
        <span className="muted small">
          {lines.length === 0
            ? 'No line differs.'
            : `Lines: ${count('added')} added (+), ${count('removed')} removed (−)`}
        </span>
      </div>
      {lines.length > 0 && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        <section className="diff mono" aria-label={title} tabIndex={0}>
          {lines.slice(0, limit).map((line) =>
            line.kind === 'gap' ? (
              <div key={`gap ${line.number}`} className="diff-gap muted">
                {line.count} unchanged lines
              </div>
            ) : (
              <Line key={`${line.kind} ${line.number}`} {...line} />
            ),
          )}
          {lines.length > limit && (
            <button type="button" className="link" data-repeats onClick={() => setLimit(limit + PAGE_LINES)}>
              Show more lines
            </button>
          )}
        </section>
      )}
    </>
  )
}
