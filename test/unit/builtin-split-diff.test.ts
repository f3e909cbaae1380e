import { expect, it } from 'vitest'
import splitDiff from '../../src/builtins/split-diff.ts'

const split = (diff: string) => splitDiff({ diff }).files
const hunk = '@@ -1 +1 @@\n-a\n+b\n'

it.each([
  ['git', `Message\ndiff --git a/x y.js b/x y.js\n${hunk}diff --git a/old b/new\nrename to new\n`, ['x y.js', 'new']],
  ['plain', `--- a/x\t2020\n+++ b/x\t2020\n${hunk}--- gone\n+++ /dev/null\n${hunk}`, ['x', 'gone']],
  ['headless', hunk, ['(unnamed)']],
])('splits a %s diff by file, and drops no line', (_, diff, paths) => {
  const files = split(diff)
  expect(files.map(({ path }) => path)).toEqual(paths)
  expect(files.map(({ patch }) => `${patch}\n`).join('')).toBe(diff)
})

it('finds no file in an empty diff', () => expect(split(' \n')).toEqual([]))

it.each([
  ['lines', '+a line\n'.repeat(12_000).trim()],
  ['wide characters', '+漢字漢字\n'.repeat(9_000).trim()],
  ['one line of emoji', `+${'🎉'.repeat(30_000)}`],
])('cuts a long patch of %s into whole characters that fit a context window', (_, diff) => {
  const parts = split(diff).map(({ patch }) => patch)
  expect(parts.join('')).toBe(diff)
  expect(parts.filter((part) => Buffer.byteLength(part) > 40_000 || !part.isWellFormed())).toEqual([])
})
