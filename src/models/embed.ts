import { LRUCache } from 'lru-cache'
import { Failure } from '../base/failure.ts'
import type { Env } from '../platform/env.ts'
import { settingsOf } from '../platform/settings.ts'
import { modelFailure } from './errors.ts'
import { providerOf } from './providers.ts'

/** Embeddings, normalised to unit length. Vectors from different models cannot be compared. */
export type Embedded = { model: string; vectors: Float32Array[] }

const MAX_TEXT_LENGTH = 8_000
const BATCH = 96
// A cache of embeddings, mostly for tool descriptions, which every turn would otherwise embed again.
const recent = new LRUCache<string, Float32Array>({
  maxSize: 4_000_000,
  sizeCalculation: (vector, key) => vector.byteLength + key.length,
})

export const similarity = (a: Float32Array, b: Float32Array): number =>
  a.reduce((sum, value, index) => sum + value * (b[index] ?? 0), 0)

function normalised(values: number[]): Float32Array {
  const vector = Float32Array.from(values)
  const length = Math.sqrt(similarity(vector, vector)) || 1
  return vector.map((value) => value / length)
}

async function embedWith(env: Env, model: string, texts: string[], signal: AbortSignal): Promise<Float32Array[]> {
  const found = new Map(texts.map((text) => [text, recent.get(`${model} ${text}`)]))
  const missing = [...found.keys()].filter((text) => !found.get(text))
  const { provider, id } = await providerOf(env, model)
  for (let at = 0; at < missing.length; at += BATCH) {
    const values = missing.slice(at, at + BATCH)
    const { embeddings } = await provider.embeddingModel(id).doEmbed({ values, abortSignal: signal })
    if (embeddings.length !== values.length)
      throw new Error(`it gave ${embeddings.length} embeddings for ${values.length} texts`)
    for (const [index, text] of values.entries()) {
      found.set(text, normalised(embeddings[index] ?? []))
      recent.set(`${model} ${text}`, found.get(text))
    }
  }
  return texts.map((text) => found.get(text) as Float32Array)
}

/** Embeds with the first of `EMBEDDING_MODEL` that works. Undefined if that is not set; throws a `Failure` if none works. */
export async function embed(env: Env, texts: string[], signal: AbortSignal): Promise<Embedded | undefined> {
  const clipped = texts.map((text) => text.slice(0, MAX_TEXT_LENGTH).toWellFormed())
  let failure: Failure | undefined
  for (const model of settingsOf(env).embeddingModels) {
    try {
      return { model, vectors: await embedWith(env, model, clipped, signal) }
    } catch (thrown) {
      failure = thrown instanceof Failure ? thrown : modelFailure(env, model, thrown)
    }
  }
  if (failure) throw failure
  return undefined
}
