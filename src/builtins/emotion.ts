import type { Handler } from '../seam.ts'
import { requireShortText } from './limits.ts'
import { type ScoredTerm, scoredTerms } from './text/sentiment.ts'

export type Emotion = {
  valence: number
  intensity: number
  label: 'positive' | 'negative' | 'mixed' | 'neutral'
  negation: { present: boolean; terms: string[] }
  terms: ScoredTerm[]
  term_count: number
}

const MAX_LISTED_TERMS = 1000
const TOP_RATING = 5
/** Keeps one mild word from reading as wholly positive or negative. */
const DAMPING = 2

const round = (value: number) => Math.round(value * 1000) / 1000

function emotion({ text }: { text: string }): Emotion {
  requireShortText(text)
  const terms = scoredTerms(text)
  const positive = terms.reduce((sum, { score }) => sum + Math.max(0, score), 0)
  const negative = terms.reduce((sum, { score }) => sum + Math.max(0, -score), 0)
  const negated = new Set(terms.filter((term) => term.negated).map(({ term }) => term))
  return {
    valence: round((positive - negative) / (positive + negative + DAMPING)),
    intensity: round(intensityOf(terms, text)),
    label: labelOf(positive, negative),
    negation: { present: negated.size > 0, terms: [...negated] },
    terms: terms.slice(0, MAX_LISTED_TERMS),
    term_count: terms.length,
  }
}

function intensityOf(terms: ScoredTerm[], text: string): number {
  if (terms.length === 0) return 0
  const strengths = terms.map(({ score }) => Math.abs(score))
  const peak = strengths.reduce((a, b) => Math.max(a, b))
  const mean = strengths.reduce((a, b) => a + b) / strengths.length
  return Math.min(1, (peak + mean) / 2 / TOP_RATING + (text.includes('!') ? 0.1 : 0))
}

function labelOf(positive: number, negative: number): Emotion['label'] {
  if (positive + negative === 0) return 'neutral'
  if (positive > 1.5 * negative) return 'positive'
  return negative > 1.5 * positive ? 'negative' : 'mixed'
}

export default emotion satisfies Handler<{ text: string }>
