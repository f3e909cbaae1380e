import type { Handler, Json } from '../seam.ts'
import { type CheckInput, type Verdict, verdict } from './check.ts'
import { overLimit } from './limits.ts'
import { type Claim, eachClaim } from './text/claims.ts'
import { Vocabulary } from './text/vocabulary.ts'
import { clip, counted, listed } from './text/wording.ts'

const MAX_CLAIMS = 100_000
const MAX_CONTRADICTIONS_TOLD = 3
/** What an output scores when it contradicts nothing and shares nothing. Any contradiction scores lower. */
const UNRELATED_SCORE = 0.4

function coherence({ output, outputs, node }: CheckInput): Verdict {
  // A node's own output from an earlier round is what it is meant to revise.
  const earlier = Object.entries(outputs).filter(([name, value]) => name !== node && value !== null)
  if (earlier.length === 0) return verdict(1, 'There are no earlier outputs to compare with.')

  const vocabulary = new Vocabulary()
  const overlap = overlapOf(vocabulary.of(output), vocabulary.of(earlier.map(([, value]) => value)))
  const found = contradictions(output, earlier, vocabulary)
  const score = (UNRELATED_SCORE + (1 - UNRELATED_SCORE) * (overlap ?? 1)) / (1 + 2 * found.length)

  const shared =
    overlap === undefined
      ? 'There are no content words to compare.'
      : `Vocabulary shared with earlier outputs: ${Math.round(overlap * 100)}%.`
  if (found.length === 0) return verdict(score, `No contradiction found. ${shared}`)
  const told = listed(found.slice(0, MAX_CONTRADICTIONS_TOLD), found.length)
  return verdict(score, `${counted(found.length, 'contradiction')}: ${told}. ${shared}`)
}

/** Measured against the smaller side, so that neither a summary nor an expansion is marked down for its length. */
function overlapOf(now: Map<string, string>, before: Map<string, string>): number | undefined {
  const smaller = Math.min(now.size, before.size)
  return smaller === 0 ? undefined : [...now.keys()].filter((stem) => before.has(stem)).length / smaller
}

function contradictions(output: Json, earlier: [string, Json][], vocabulary: Vocabulary): string[] {
  const claims = new Map<string, Claim>()
  eachClaim(output, vocabulary, (claim) => {
    claims.set(claim.subject, claim)
    if (claims.size > MAX_CLAIMS) throw overLimit('The output to check', MAX_CLAIMS, 'fields and clauses')
  })
  const found = new Map<string, string>()
  for (const [name, value] of earlier) {
    eachClaim(value, vocabulary, ({ subject, stance, wording }) => {
      const claim = claims.get(subject)
      if (claim === undefined) return
      if (claim.stance !== stance) {
        found.set(subject, `${clip(claim.wording, 160)} (in ${name}, ${clip(wording, 160)})`)
        return
      }
      // Where earlier outputs disagree among themselves, siding with one of them is no contradiction.
      claims.delete(subject)
      found.delete(subject)
    })
  }
  return [...found.values()]
}

export default coherence satisfies Handler<CheckInput>
