import { stemmer } from 'stemmer'
import { eng } from 'stopword'
import type { Json } from '../../seam.ts'
import { eachLeaf } from '../check.ts'
import { overLimit } from '../limits.ts'
import { isNegator, isWord, tokens } from './tokens.ts'

const MAX_WORDS = 100_000

// The package's list is short, and lacks some of the words that questions and negations add.
const STOP_WORDS = new Set([...eng, 'does', 'will', 'shall', 'its', 'she', 'so', 'us', 'when', 'why', 'please'])

/** Stems content words, each only once. */
export class Vocabulary {
  readonly #stems = new Map<string, string>()

  /** Undefined for anything that is not a content word. */
  stem(token: string): string | undefined {
    const known = this.#stems.get(token)
    if (known !== undefined) return known
    if (!isWord(token) || isNegator(token)) return undefined
    const word = token.replace(/'(?:s|m|d|re|ve|ll)$/, '')
    if (STOP_WORDS.has(word)) return undefined
    if (this.#stems.size >= MAX_WORDS) throw overLimit('The text to check', MAX_WORDS, 'different words')
    const stem = stemmer(word)
    this.#stems.set(token, stem)
    return stem
  }

  /** The stems in a value's strings and numbers, each with the word that first gave it. Keys are not read. */
  of(value: Json): Map<string, string> {
    const words = new Map<string, string>()
    eachLeaf(value, (leaf) => {
      if (typeof leaf.value !== 'string' && typeof leaf.value !== 'number') return
      for (const token of tokens(String(leaf.value))) {
        const stem = this.stem(token)
        if (stem !== undefined && !words.has(stem)) words.set(stem, token)
      }
    })
    return words
  }
}
