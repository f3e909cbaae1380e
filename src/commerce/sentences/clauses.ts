import { isConditional, isInquiry, isNegated, phrases, Sentence, type Span } from '../../seam.ts'

const JOINERS = phrases(
  'but, so, because, since, for which, and i, and im, and we, and need, and please, and then, and buy, and order, and purchase',
)
/** Dictated sentences have no punctuation, so these words start a clause too. */
const RESTARTS =
  phrases(`can you, could you, will you, would you, can i, could i, i need, i want, id like, i would like,
  i also, im going, i am going, book a, book an, book me, order me, order more, order some, buy me, buy more,
  please order, please buy, need you to, get me more, get me some`)
const DOUBTING = phrases('what, how, where, why, whether, which, should, would i, will i, do i, did, say, said')
const LACKING = phrases('dont have any, do not have any, no more')
const SHORTENED = ['st', 'dr', 'mt', 'mr', 'mrs', 'ste', 'apt', 'bldg', 'opp', 'jr']

/** Whether a new sentence begins at a word. The dots of "St. Marks", "M.G. Road" and "12.97" begin none. */
export function followsFullStop(sentence: Sentence, index: number): boolean {
  const [gap, before = '', word = ''] = [sentence.gapBefore(index), sentence.words[index - 1], sentence.words[index]]
  if (/[!?;\n]/.test(gap)) return true
  const isShortened = SHORTENED.includes(before) || /^\p{L}$/u.test(before) || (before === 'no' && /^\d/.test(word))
  return gap.includes('.') && (gap === '.' ? word === 'i' : !isShortened)
}

export function followsPause(sentence: Sentence, index: number): boolean {
  const gap = sentence.gapBefore(index)
  const isInNumber =
    gap === ',' && /^\d/.test(sentence.words[index] ?? '') && /\d$/.test(sentence.words[index - 1] ?? '')
  return followsFullStop(sentence, index) || (/,|:\s|\s-\s|[–—]/.test(gap) && !isInNumber)
}

/** A part of a sentence, which can be searched without going through all the rest. */
export const partOf = (sentence: Sentence, { from, to }: Span): Sentence => new Sentence(sentence.slice(from, to))

export const isCapitalised = (sentence: Sentence, index: number): boolean =>
  /^\P{L}*\p{Lu}/u.test(sentence.slice(index, index + 1))

export function cut({ from, to }: Span, startsAt: (index: number) => boolean): Span[] {
  const starts = [from]
  for (let index = from + 1; index < to; index++) if (startsAt(index)) starts.push(index)
  return starts.map((start, order) => ({ from: start, to: starts[order + 1] ?? to }))
}

/** The stretches that each say one thing, so that the "not" of "Not now, but get me a cab" stays in its own. */
export function clausesOf(sentence: Sentence): Span[] {
  const isJoint = (index: number) => followsPause(sentence, index) || sentence.at(JOINERS, index) !== undefined
  return cut({ from: 0, to: sentence.length }, isJoint).flatMap((span) => {
    const parts = cut(span, (index) => sentence.at(RESTARTS, index) !== undefined)
    // In "how do I book a cab" and "don't order me a pizza", the opening governs all that follows.
    const opening = partOf(sentence, { from: span.from, to: Math.min(span.to, (parts[0]?.to ?? 0) + 1) })
    const isHarmless = (opening.words[0] === 'no' && opening.length <= 3) || opening.has(LACKING)
    const isRefusal = isNegated(opening) && !isHarmless
    return isInquiry(opening) || isRefusal || isConditional(opening) || opening.has(DOUBTING) ? [span] : parts
  })
}
