/** Alternatives, each a run of whole words. */
export type Phrases = string[][]

/** Words `from` up to, but not including, `to`. */
export type Span = { from: number; to: number }

type Token = { word: string; start: number; end: number }

// Nothing follows the repetition, so a match never fails part way and never backtracks.
const WORD = /[\p{L}\p{N}][\p{L}\p{M}\p{N}'’]*/gu
const PUNCTUATION = ' \t\r\n,.;:!?"“”\'‘’=–—'

const tokensOf = (text: string): Token[] =>
  [...text.matchAll(WORD)].map(({ 0: raw, index }) => ({
    word: raw.toLowerCase().replace(/['’]/g, ''),
    start: index,
    end: index + raw.length,
  }))

/** In lower case and without apostrophes, so that "Domino's" is "dominos" and "don't" is "dont". */
export const wordsOf = (text: string): string[] => tokensOf(text).map(({ word }) => word)

/** From comma-separated lists. The longest come first, so that "thank you" wins over "thank". */
export const phrases = (...lists: string[]): Phrases =>
  lists
    .flatMap((list) => list.split(','))
    .map(wordsOf)
    .filter((phrase) => phrase.length > 0)
    .sort((a, b) => b.length - a.length)

export function trimPunctuation(text: string): string {
  let [start, end] = [0, text.length]
  while (start < end && PUNCTUATION.includes(text.charAt(start))) start++
  while (end > start && PUNCTUATION.includes(text.charAt(end - 1))) end--
  return text.slice(start, end)
}

const SHORT_LIST = 24
const byEdge = {
  first: new WeakMap<Phrases, Map<string, Phrases>>(),
  last: new WeakMap<Phrases, Map<string, Phrases>>(),
}

/** Narrows a long list to the phrases with this first or last word, so that a vocabulary's size costs no time. */
function candidates(list: Phrases, edge: 'first' | 'last', word = ''): Phrases {
  if (list.length <= SHORT_LIST) return list
  const known = byEdge[edge]
  if (!known.has(list))
    known.set(
      list,
      Map.groupBy(list, (phrase) => phrase.at(edge === 'first' ? 0 : -1) ?? ''),
    )
  return known.get(list)?.get(word) ?? []
}

/** A text as whole words, which can give back any part as it was written. */
export class Sentence {
  readonly text: string
  readonly words: string[]
  readonly #tokens: Token[]

  constructor(text: string) {
    this.text = text
    this.#tokens = tokensOf(text)
    this.words = this.#tokens.map(({ word }) => word)
  }

  get length(): number {
    return this.words.length
  }

  /** Where the phrase that begins at `index` ends, if one does. */
  at(list: Phrases, index: number): number | undefined {
    const phrase = candidates(list, 'first', this.words[index]).find((words) =>
      words.every((word, offset) => this.words[index + offset] === word),
    )
    return phrase && index + phrase.length
  }

  /** The first place from `index` on where none of the phrases begins. */
  skip(list: Phrases, index = 0): number {
    let place = index
    for (let next = this.at(list, place); next !== undefined; next = this.at(list, place)) place = next
    return place
  }

  /** `skip`, from the end backwards. */
  skipBack(list: Phrases, { from, to }: Span): number {
    let end = to
    const endsHere = (phrase: string[]) => end - phrase.length >= from && this.at([phrase], end - phrase.length) === end
    const next = () => candidates(list, 'last', this.words[end - 1]).find(endsHere)
    for (let phrase = next(); phrase; phrase = next()) end -= phrase.length
    return end
  }

  all(list: Phrases, index = 0): Span[] {
    const spans: Span[] = []
    for (let from = index; from < this.length; ) {
      const to = this.at(list, from)
      if (to !== undefined) spans.push({ from, to })
      from = to ?? from + 1
    }
    return spans
  }

  find(list: Phrases, index = 0): Span | undefined {
    return this.all(list, index)[0]
  }

  has(list: Phrases): boolean {
    return this.find(list) !== undefined
  }

  /** What stands between a word and the one before it. */
  gapBefore(index: number): string {
    return this.text.slice(this.#tokens[index - 1]?.end ?? 0, this.#tokens[index]?.start)
  }

  /** As written, with any sign or bracket that clings to the words. */
  slice(from: number, to = this.length): string {
    if (from >= to) return ''
    return trimPunctuation(this.text.slice(this.#tokens[from - 1]?.end ?? 0, this.#tokens[to]?.start))
  }
}

const NUMBERS = wordsOf(`zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
  sixteen seventeen eighteen nineteen twenty`)

export function numberOf(word = ''): number | undefined {
  if (/^\d{1,6}$/.test(word)) return Number(word)
  return NUMBERS.includes(word) ? NUMBERS.indexOf(word) : undefined
}
