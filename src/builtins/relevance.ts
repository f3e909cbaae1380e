import type { Handler } from '../seam.ts'
import { type CheckInput, type Verdict, verdict } from './check.ts'
import { Vocabulary } from './text/vocabulary.ts'
import { counted, listed } from './text/wording.ts'

const MAX_MISSING_TOLD = 8

function relevance({ input, output }: CheckInput): Verdict {
  const vocabulary = new Vocabulary()
  const asked = vocabulary.of(input)
  if (asked.size === 0) return verdict(1, 'The input has no content words to compare with.')
  const answered = vocabulary.of(output)
  const missing = [...asked].filter(([stem]) => !answered.has(stem)).map(([, word]) => `"${word}"`)
  const used = asked.size - missing.length
  const gaps = missing.length > 0 ? ` It lacks ${listed(missing.slice(0, MAX_MISSING_TOLD), missing.length)}.` : ''
  return verdict(
    used / asked.size,
    `The output takes up ${used} of the input's ${counted(asked.size, 'content word')}.${gaps}`,
  )
}

export default relevance satisfies Handler<CheckInput>
