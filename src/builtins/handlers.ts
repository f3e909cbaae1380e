import type { HandlerLoader } from '../seam.ts'

/** None of these reaches outside the Worker, so `runWorkflow` runs them unscripted. */
export const builtinHandlers: Record<string, HandlerLoader> = {
  emotion: () => import('./emotion.ts'),
  entities: () => import('./entities.ts'),
  forward_chain: () => import('./forward-chain.ts'),
  summarize_reasoning: () => import('./summarize-reasoning.ts'),
  split_diff: () => import('./split-diff.ts'),
  completeness: () => import('./completeness.ts'),
  relevance: () => import('./relevance.ts'),
  coherence: () => import('./coherence.ts'),
}
