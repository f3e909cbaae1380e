import type { HandlerLoader } from '../protocols/handler.ts'

export const builtinHandlers: Record<string, HandlerLoader> = {
  emotion: () => import('./emotion.ts'),
  entities: () => import('./entities.ts'),
  forward_chain: () => import('./forward-chain.ts'),
  http_request: () => import('./http-request.ts'),
  summarize_reasoning: () => import('./summarize-reasoning.ts'),
  beckn_search: () => import('../commerce/protocols/beckn-search.ts'),
  beckn_request: () => import('../commerce/protocols/beckn-request.ts'),
  geocode: () => import('../commerce/protocols/geocode.ts'),
  split_diff: () => import('./split-diff.ts'),
  completeness: () => import('./completeness.ts'),
  relevance: () => import('./relevance.ts'),
  coherence: () => import('./coherence.ts'),
}
