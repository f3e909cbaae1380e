import { Failure } from '../base/failure.ts'
import { exceeded, formatCount, LIMITS } from '../base/limits.ts'
import { fuseRankings } from '../base/ranking.ts'
import type { Memory, RecallRequest, StoreRequest } from '../engine/dialogue.ts'
import type { MemoryScope } from '../graph/memory-use.ts'
import { embed } from '../models/embed.ts'
import type { Env } from '../platform/env.ts'
import { systemOf } from '../platform/principal.ts'
import { userPart } from '../platform/rpc.ts'
import type { Embedding, Memories } from './memories.ts'
import type { UserMemories } from './user-memory.ts'

export interface MemoryContext {
  env: Env
  tenant: string
  conversation: string
  user: string | null
  /** The conversation's own memories. */
  local: Memories
  signal: AbortSignal
  /** Called when an embedding model is set but fails, so that only keywords are used. */
  onDegraded(reason: string): void
}

const EMBEDDING_TIMEOUT_MS = 10_000

function storeFor(scope: MemoryScope, { env, tenant, user, local }: MemoryContext) {
  if (scope === 'conversation') return local
  if (user === null) throw new Failure('user_required', 'memory with `scope: user` needs a run that has a `user_id`')
  return userPart<UserMemories>(env, systemOf(tenant), user, { search: true, write: true })
}

async function embeddingOf(text: string, { env, signal, onDegraded }: MemoryContext): Promise<Embedding | undefined> {
  try {
    const { model, vectors: [vector] = [] } =
      (await embed(env, [text], AbortSignal.any([signal, AbortSignal.timeout(EMBEDDING_TIMEOUT_MS)]))) ?? {}
    return model && vector ? { model, vector } : undefined
  } catch (thrown) {
    if (!(thrown instanceof Failure)) throw thrown
    onDegraded(thrown.message)
    return undefined
  } finally {
    // The conversation may have been erased during the embedding request, and must not be written to again.
    signal.throwIfAborted()
  }
}

export async function recall(
  { query, limit, scopes, since }: RecallRequest,
  context: MemoryContext,
): Promise<Memory[]> {
  const stores = scopes
    .filter((scope) => scope === 'user' || context.local.exists)
    .map((scope) => storeFor(scope, context))
  if (stores.length === 0 || !query.trim()) return []
  const except = since === undefined ? undefined : { chat: context.conversation, since }
  const search = { query, limit, except, meaning: await embeddingOf(query, context) }
  return fuseRankings(await Promise.all(stores.map((store) => store.search(search)))).slice(0, limit)
}

/** Stores a memory once for each `key`. Returns false, and stores nothing, if the text is only white space. */
export async function store(
  { text, scope, fromChat }: StoreRequest,
  key: string,
  context: MemoryContext,
): Promise<boolean> {
  const target = storeFor(scope, context)
  if (text.length > LIMITS.memoryLength) {
    throw exceeded(
      'memory_length',
      LIMITS.memoryLength,
      `a memory is longer than the limit of ${formatCount(LIMITS.memoryLength)} characters`,
    )
  }
  if (!text.trim()) return false
  await target.write({
    key,
    text,
    chat: fromChat ? context.conversation : undefined,
    meaning: await embeddingOf(text, context),
  })
  return true
}
