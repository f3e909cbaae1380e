import { expect, it } from 'vitest'
import { diffLines } from '../../src/console/workflows/diff-lines.ts'
import { seeded } from './simulation.ts'

it('numbers each line rightly, and hides only lines that are the same', () => {
  const random = seeded(16)
  const lines = () => Array.from({ length: random.below(40) }, () => (random.chance(0.9) ? 'a' : ' b'))
  for (let round = 0; round < 300; round++) {
    const [before, after] = [lines(), lines()]
    const shown = diffLines(before.join('\n'), after.join('\n'))
    const rebuilt: string[] = []
    let read = 0
    for (const line of shown) {
      if (line.kind === 'gap') {
        rebuilt.push(...before.slice(read, read + line.count))
        read += line.count
        continue
      }
      if (line.kind !== 'added') expect(line.text).toBe(before[read++])
      if (line.kind !== 'removed') rebuilt.push(line.text)
      expect(line.number).toBe(line.kind === 'removed' ? read : rebuilt.length)
    }
    expect(shown.length === 0 ? before : rebuilt).toEqual(after)
  }
})

it('shows a text with very many changes as replaced', () => {
  const text = (word: string) => ['kept', ...Array.from({ length: 1500 }, (_, index) => word + index)].join('\n')
  const kinds = diffLines(text('old'), text('new')).map(({ kind }) => kind)
  expect(kinds).toEqual([...Array(1501).fill('removed'), ...Array(1501).fill('added')])
})
