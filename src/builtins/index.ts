import { builtinDefinitions } from '../../workflows/builtins.ts'
import type { Extension } from '../seam.ts'

/** The text and reasoning protocols, the general-purpose workflows, and an `assistant` that can run them. */
export const builtins: Omit<Extension, 'objects' | 'orchestratorContext'> = {
  name: 'builtins',
  ...builtinDefinitions,
  handlers: {
    emotion: () => import('./emotion.ts'),
    entities: () => import('./entities.ts'),
    forward_chain: () => import('./forward-chain.ts'),
    summarize_reasoning: () => import('./summarize-reasoning.ts'),
    split_diff: () => import('./split-diff.ts'),
    completeness: () => import('./completeness.ts'),
    relevance: () => import('./relevance.ts'),
    coherence: () => import('./coherence.ts'),
  },
}
