import { Failure } from '../../base/failure.ts'
import { quote } from '../../base/issue.ts'
import type { Json } from '../../base/json.ts'
import { LIMITS } from '../../base/limits.ts'
import type { ConversationService } from '../../conversation/service.ts'
import type { Remote } from '../../platform/rpc.ts'
import type { OrchestratorStorage } from './interface.ts'
import { plainCopy } from './plain.ts'

export type Values = Pick<Remote<ConversationService>, 'getValue' | 'putValue'>

const MAX_KEY_LENGTH = 512
const MAX_ATTEMPTS = 50
const BACKOFF_STEP_MS = 10

/** The values of a conversation under `prefix`. Once `signal` aborts, an abandoned call can no longer touch them. */
export function storageOf(values: Values, prefix: string, signal?: AbortSignal): OrchestratorStorage {
  function address(key: string): string {
    signal?.throwIfAborted()
    if (typeof key === 'string' && key.length > 0 && key.length <= MAX_KEY_LENGTH && key.isWellFormed())
      return prefix + key
    throw new Failure('invalid_storage_key', `a storage key is text of 1 to ${MAX_KEY_LENGTH} characters`)
  }
  const checked = (value: Json) => plainCopy(value, 'a stored value', LIMITS.valueBytes)
  const get = async <T extends Json>(key: string) => (await values.getValue(address(key))) as T | null
  const put = async (key: string, value: Json) => void (await values.putValue(address(key), checked(value)))

  async function update<T extends Json>(key: string, change: (current: T | null) => T): Promise<T> {
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const current = await get<T>(key)
      // A copy, since `change` may edit it in place and the original is what the write is conditional on.
      const next = checked(change(structuredClone(current)))
      if (await values.putValue(address(key), next, current)) return next as T
      await scheduler.wait(Math.random() * attempt * BACKOFF_STEP_MS)
    }
    throw new Failure('storage_contended', `other requests kept changing ${quote(key)}`, { retryable: true })
  }

  return { get, put, update, delete: (key) => put(key, null) }
}
