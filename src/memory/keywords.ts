import { eng, jpn, tha, zho } from 'stopword'

// FTS5 finds words between spaces, which Chinese, Japanese, Thai, Lao, Khmer and Burmese do not have. Their text is
// indexed with each character as a token, and a query's words are looked for as phrases of such tokens. So a word is
// found wherever it occurs, and the index does not depend on a dictionary that may change.
const UNSPACED =
  /(?:[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ーｰﾞﾟ]|\u3099|\u309a)+/gu
const PRIVATE_USE_PLANE = 0xf0000
const MAX_QUERY_LENGTH = 10_000
const MAX_TERMS = 24
const STOP_WORDS = new Set([eng, jpn, tha, zho].flat())

/** FTS5 drops combining marks, such as Thai's vowels and tones, so each is replaced by a private-use character. */
const asToken = (character: string) =>
  /\p{M}/u.test(character) ? String.fromCodePoint(PRIVATE_USE_PLANE + (character.codePointAt(0) ?? 0)) : character

/** A text as FTS5 is given it. The stored index depends on this, so it must not change. */
export const indexedForm = (text: string): string =>
  text.replace(UNSPACED, (run) => ` ${Array.from(run.normalize('NFKC'), asToken).join(' ')} `)

let segmenter: Intl.Segmenter | undefined

function withSpaces(run: string): string {
  segmenter ??= new Intl.Segmenter('und', { granularity: 'word' })
  return ` ${Array.from(segmenter.segment(run), ({ segment }) => segment).join(' ')} `
}

/** An FTS5 query that matches any of the words. Each is quoted, so that none is read as FTS5 syntax. */
export function matchAny(query: string): string {
  const spaced = query.slice(0, MAX_QUERY_LENGTH).toLowerCase().replace(UNSPACED, withSpaces)
  const words = [...new Set(spaced.match(/[\p{L}\p{N}\p{M}]+/gu))]
  const keywords = words.filter((word) => !STOP_WORDS.has(word))
  return (keywords.length > 0 ? keywords : words)
    .slice(0, MAX_TERMS)
    .map((word) => `"${indexedForm(word)}"`)
    .join(' OR ')
}
