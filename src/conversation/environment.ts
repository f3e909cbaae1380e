import { EMPTY_ENVIRONMENT, type RunEnvironment } from '../engine/dialogue.ts'
import { parseModels } from '../graph/fields.ts'
import { healthiestFirst } from '../models/health.ts'
import type { Settings } from '../platform/settings.ts'
import type { Store } from './storage/store.ts'

/** What every run of a conversation may read. A run adds what is its own. */
export type SharedEnvironment = Omit<RunEnvironment, 'conversationChannels' | 'streamed' | 'openQuestions'>

export function sharedEnvironment(store: Store, settings: Settings): SharedEnvironment {
  return {
    models: (choice) => healthiestFirst(parseModels(choice) ?? settings.models),
    contextTokens: settings.contextTokens,
    hasEmbeddings: settings.embeddingModels.length > 0,
    chatWindow: () => store.chat?.window ?? { ...EMPTY_ENVIRONMENT.chatWindow(), since: Date.now() },
    chatMessages: (from, to) => store.chat?.between(from, to) ?? [],
  }
}
