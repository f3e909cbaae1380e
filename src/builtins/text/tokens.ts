// The pattern limits a word's length, so one very long word costs no more than many short ones.
const TOKEN =
  /[\p{L}\p{N}][\p{L}\p{M}\p{N}]{0,63}(?:(?:['’ʼ-]|(?<=\d)[.,](?=\d))[\p{L}\p{M}\p{N}]{1,64}){0,4}|\p{Extended_Pictographic}|[.,;:!?()\n—–…]|(?<=\s)--?(?=\s)/gu
const WORD = /^[\p{L}\p{N}]/u
const BREAK = /^[.,;:!?()\n—–…-]/
const CONTRASTS = new Set(['but', 'however', 'although', 'though', 'whereas', 'because', 'while'])
const NEGATORS = new Set([
  ...['not', 'no', 'never', 'neither', 'nor', 'none', 'nothing', 'nobody', 'without', 'cannot', 'hardly', 'barely'],
  ...['dont', 'doesnt', 'didnt', 'isnt', 'arent', 'wasnt', 'werent', 'cant', 'wont', 'couldnt', 'wouldnt', 'aint'],
])

/** Words, emoji and the punctuation that ends a clause, in lower case and with plain apostrophes. */
export function* tokens(text: string): Generator<string> {
  for (const [token] of text.matchAll(TOKEN)) yield token.toLowerCase().replace(/[’ʼ]/g, "'")
}

export const isWord = (token: string): boolean => WORD.test(token)
export const endsClause = (token: string): boolean => BREAK.test(token) || CONTRASTS.has(token)
export const isNegator = (token: string): boolean => NEGATORS.has(token) || token.endsWith("n't")
