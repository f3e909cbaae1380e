import { diffArrays } from 'diff'

/** `number` counts in the old text for a removed line, and otherwise in the new. */
export type DiffLine = { kind: 'same' | 'added' | 'removed'; number: number; text: string }

/** Stands for a run of unchanged lines that are far from any change. */
export type Gap = { kind: 'gap'; number: number; count: number }

const CONTEXT_LINES = 3
// Comparing takes time in the square of the changes. With more than this, the whole text is shown as replaced.
const MAX_CHANGED_LINES = 2000

const linesOf = (text: string) => (text === '' ? [] : text.replace(/\n$/, '').split('\n'))

/** The lines that differ, with a few around each. It is empty if none does. */
export function diffLines(before: string, after: string): (DiffLine | Gap)[] {
  const [old, fresh] = [linesOf(before), linesOf(after)]
  const parts = diffArrays(old, fresh, { maxEditLength: MAX_CHANGED_LINES }) ?? [
    { value: old, added: false, removed: true },
    { value: fresh, added: true, removed: false },
  ]
  if (!parts.some(({ added, removed }) => added || removed)) return []
  let [oldNumber, newNumber] = [0, 0]
  return parts.flatMap(({ value, added, removed }, index): (DiffLine | Gap)[] => {
    const kind = added ? 'added' : removed ? 'removed' : 'same'
    const lines = value.map(
      (text, at): DiffLine => ({ kind, number: (removed ? oldNumber : newNumber) + at + 1, text }),
    )
    if (!added) oldNumber += value.length
    if (!removed) newNumber += value.length
    const head = index === 0 ? 0 : CONTEXT_LINES
    const count = lines.length - head - (index === parts.length - 1 ? 0 : CONTEXT_LINES)
    if (kind !== 'same' || count < 2) return lines
    return [...lines.slice(0, head), { kind: 'gap', number: newNumber, count }, ...lines.slice(head + count)]
  })
}
