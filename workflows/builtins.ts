import { markPrechecked } from '../src/catalog/prechecked.ts'
import analyzeOnly from './analyze_only.yaml'
import codeReview from './code_review.yaml'
import fullReasoning from './full_reasoning.yaml'
import coherence from './protocols/coherence.yaml'
import completeness from './protocols/completeness.yaml'
import emotion from './protocols/emotion.yaml'
import entities from './protocols/entities.yaml'
import explainReasoning from './protocols/explain_reasoning.yaml'
import forwardChain from './protocols/forward_chain.yaml'
import relevance from './protocols/relevance.yaml'
import splitDiff from './protocols/split_diff.yaml'
import summarizeReasoning from './protocols/summarize_reasoning.yaml'
import release from './release.yaml'
import research from './research.yaml'
import assistant from './roles/assistant.yaml'
import siteCheck from './site_check.yaml'
import writingTeam from './writing_team.yaml'

/** What `rondo/builtins` brings. Its `assistant` replaces the core's, and can run these workflows. */
export const builtinDefinitions = markPrechecked({
  workflows: [analyzeOnly, codeReview, fullReasoning, release, research, siteCheck, writingTeam],
  manifests: [
    coherence,
    completeness,
    emotion,
    entities,
    explainReasoning,
    forwardChain,
    relevance,
    splitDiff,
    summarizeReasoning,
  ],
  roles: [assistant],
})
