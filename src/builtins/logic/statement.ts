import { Failure } from '../../seam.ts'
import { overLimit } from '../limits.ts'

/** A fact, or a pattern for facts. Two with the same `key` say the same thing. */
export type Statement = { text: string; key: string; words: string[]; spellings: string[] }

/** Each variable's word, as the fact spelt it. */
export type Bindings = ReadonlyMap<string, string>

const MAX_CHARS = 500
const MAX_WORDS = 64
const VARIABLE = /\?\p{L}[\p{L}\p{N}_]*/u
const IS_VARIABLE = new RegExp(`^${VARIABLE.source}$`, 'u')
const WORD = new RegExp(`${VARIABLE.source}|[(),]|['’]s\\b|(?:(?!['’]s\\b)[^\\s(),])+`, 'giu')

export const isVariable = (word: string): boolean => word.startsWith('?') && IS_VARIABLE.test(word)

/** Case, spacing and a final full stop do not matter. `place` names the statement in errors. */
export function parseStatement(source: string, place: string): Statement {
  if (source.length > MAX_CHARS) throw overLimit(place, MAX_CHARS, 'characters')
  const text = source.trim().replace(/\s+/g, ' ').replace(/ ?\.$/, '')
  const spellings = [...(text.replaceAll('’', "'").match(WORD) ?? [])]
  if (spellings.length === 0) throw new Failure('invalid_input', `${place} is empty. Write a statement or remove it.`)
  if (spellings.length > MAX_WORDS) throw overLimit(place, MAX_WORDS, 'words')
  const words = spellings.map((word) => word.toLowerCase())
  return { text, key: words.join(' '), words, spellings }
}

/** Extends `bindings` so that the pattern reads as the fact, if that can be done. */
export function match(pattern: Statement, fact: Statement, bindings: Bindings): Bindings | undefined {
  if (pattern.words.length !== fact.words.length) return undefined
  let extended: Map<string, string> | undefined
  for (const [at, word] of pattern.words.entries()) {
    const wanted = wordFor(word, extended ?? bindings)
    if (wanted === undefined) {
      extended ??= new Map(bindings)
      extended.set(word, fact.spellings[at] ?? '')
    } else if (wanted !== fact.words[at]) return undefined
  }
  return extended ?? bindings
}

/** The word that a fact must have in this word's place; undefined for a variable that is still free. */
export const wordFor = (word: string, bindings: Bindings): string | undefined =>
  isVariable(word) ? bindings.get(word)?.toLowerCase() : word

export const substitute = (pattern: Statement, bindings: Bindings): string =>
  pattern.text.replace(WORD, (word) => bindings.get(word.toLowerCase()) ?? word)
