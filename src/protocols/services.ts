import { fitRequest } from '../agent/history.ts'
import type { Json } from '../base/json.ts'
import {
  type ModelRequest,
  type RankRequest,
  type RecallRequest,
  SERVICES,
  type StoreRequest,
} from '../engine/dialogue.ts'
import { type MemoryContext, recall, store } from '../memory/recall.ts'
import { embed, similarity } from '../models/embed.ts'
import type { Generation } from '../models/generate.ts'
import { modelSettingsOf, settingsOf } from '../platform/settings.ts'
import type { FileStore } from './files.ts'
import { askModel } from './model.ts'
import { withFiles } from './model-files.ts'

/** Makes one of the engine's internal calls: a model request, a memory read or write, or a ranking by similarity. */
export async function viaService(
  name: string,
  input: Json,
  key: string,
  generation: Generation,
  files: FileStore,
  memory: MemoryContext,
): Promise<Json> {
  if (name === SERVICES.model) {
    const request = input as ModelRequest
    // After a failover, the model may have a smaller window than the request was made for.
    const { context_tokens } = modelSettingsOf(settingsOf(generation.env), generation.model)
    const window = Math.min(context_tokens, request.contextTokens ?? context_tokens)
    return withFiles(request, files, window, (whole) => askModel(fitRequest(whole, window), generation))
  }
  if (name === SERVICES.recall) return recall(input as RecallRequest, memory)
  if (name === SERVICES.store) return store(input as StoreRequest, key, memory)
  const { query, texts } = input as RankRequest
  const [wanted, ...vectors] = (await embed(generation.env, [query, ...texts], generation.signal))?.vectors ?? []
  return wanted ? vectors.map((vector) => Math.round(similarity(wanted, vector) * 1e4) / 1e4 || 0) : []
}
