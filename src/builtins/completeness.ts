import type { Handler, Json } from '../seam.ts'
import { type CheckInput, eachLeaf, type Verdict, verdict } from './check.ts'
import { counted, listed } from './text/wording.ts'

const MAX_FLAWS_TOLD = 5

const STAND_IN = /^(?:n\/a|todo|tbd|null|undefined|placeholder|\.{3}|…|\?{2,9}|x{3,9})$/i
const MARKER = /\b(?:TODO|TBD|FIXME)\b/
const TEMPLATE_GAP = /lorem ipsum|\{\{[\w .-]{1,60}\}\}|\[(?:insert|your|placeholder)\b[^[\]\n]{0,60}\](?!\()/i
/** Only words that hardly ever end a sentence, and in lower case, so that "plan A" passes. */
const DANGLING = /(?:[\p{L}\d][,:]|\p{L}(?:\.{3}|…)|\s(?:the|a|an|and|or|but|because|of))$/u
/** A line that has finished one sentence and stops in the middle of another. */
const UNFINISHED = /\p{Ll}{4}[.!?] \p{Lu}[^.!?\n]*\p{L}$/u

function completeness({ output }: CheckInput): Verdict {
  const told: string[] = []
  let values = 0
  let flawed = 0
  eachLeaf(output, ({ value, path }) => {
    values += 1
    const flaw = flawOf(value)
    if (flaw === undefined) return
    flawed += 1
    if (told.length < MAX_FLAWS_TOLD) told.push(`${path} ${flaw}`)
  })
  if (flawed === 0) return verdict(1, 'Nothing is empty, a placeholder or cut off.')
  // Rounding must not hide one flaw among thousands of values from a threshold of 1.
  const score = Math.min(0.999, 1 - flawed / values)
  return verdict(score, `${flawed} of ${counted(values, 'value')} incomplete: ${listed(told, flawed)}.`)
}

function flawOf(value: Json): string | undefined {
  if (value === null) return 'is null'
  if (typeof value === 'object') return 'is empty'
  if (typeof value !== 'string') return undefined
  const text = value.trim()
  if (text === '') return 'is empty'
  if (STAND_IN.test(text) || MARKER.test(text) || TEMPLATE_GAP.test(text)) return 'holds a placeholder'
  return isCutOff(text) ? 'looks cut off' : undefined
}

function isCutOff(text: string): boolean {
  const hasOpenFence = (text.match(/^```/gm)?.length ?? 0) % 2 === 1
  const ending = text.slice(-300)
  const isProse = ending.split(' ', 4).length === 4
  return hasOpenFence || (isProse && (DANGLING.test(ending) || UNFINISHED.test(ending)))
}

export default completeness satisfies Handler<CheckInput>
