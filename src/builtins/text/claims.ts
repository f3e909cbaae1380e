import type { Json } from '../../seam.ts'
import { stringifyJson } from '../../seam.ts'
import { eachLeaf, type Leaf } from '../check.ts'
import { endsClause, isNegator, tokens } from './tokens.ts'
import type { Vocabulary } from './vocabulary.ts'

/** Two claims contradict each other when they take different stances on one subject. */
export type Claim = { subject: string; stance: string; wording: string }

/** Longer clauses are hardly ever restated word for word. */
const MAX_CLAUSE_WORDS = 24
const MAX_LABEL_CHARS = 40

export function eachClaim(value: Json, vocabulary: Vocabulary, visit: (claim: Claim) => void): void {
  eachLeaf(value, (leaf) => {
    if (isComparableField(leaf)) {
      const stance = String(leaf.value).trim().toLowerCase()
      visit({ subject: `field ${leaf.path}`, stance, wording: `${leaf.path} is ${stringifyJson(leaf.value)}` })
    }
    if (typeof leaf.value === 'string') eachClause(leaf.value, vocabulary, visit)
  })
}

/** Free text is expected to differ between nodes, and the items of two lists need not line up. */
function isComparableField({ value, path, inList }: Leaf): boolean {
  if (inList || path === 'output' || path.endsWith('.text') || typeof value === 'object') return false
  return typeof value !== 'string' || (value.length <= MAX_LABEL_CHARS && value.split(' ').length <= 3)
}

function eachClause(text: string, vocabulary: Vocabulary, visit: (claim: Claim) => void): void {
  let words: string[] = []
  function close(): void {
    if (words.length < 2 || words.length > MAX_CLAUSE_WORDS) return
    const stems = words.flatMap((word) => vocabulary.stem(word) ?? [])
    if (stems.length < 2) return
    const stance = words.some(isNegator) ? 'denied' : 'asserted'
    visit({ subject: `clause ${stems.join(' ')}`, stance, wording: `"${words.join(' ')}"` })
  }
  for (const token of tokens(text)) {
    if (endsClause(token)) {
      // A question claims nothing.
      if (token !== '?') close()
      words = []
    } else if (words.length <= MAX_CLAUSE_WORDS) words.push(token)
  }
  close()
}
