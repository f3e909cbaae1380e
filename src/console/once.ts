import { stringifyJson } from '../base/json-text.ts'
import { isTransient } from '../client/transport.ts'
import { saved } from './saved.ts'

// `randomUUID` is missing from pages served over plain HTTP.
export const newId = (): string =>
  [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join('')

const keyOf = (what: unknown[]) => saved<string>(`unanswered/${stringifyJson(what)}`, 'sessionStorage')

/** Whether `sendOnce` would send this as a repeat of an earlier request. */
export const isUnanswered = (what: unknown[]): boolean => keyOf(what).read() !== undefined

/**
 * Sends a request that must act once. `what` is all that sets it apart, such as `['signal', run, name, data]`. Until the
 * server has answered it, the same request goes under the same idempotency key, even after a reload.
 */
export async function sendOnce<T>(
  what: unknown[],
  send: (options: { idempotencyKey: string }) => Promise<T>,
): Promise<T> {
  const unanswered = keyOf(what)
  const idempotencyKey = unanswered.read() ?? newId()
  unanswered.write(idempotencyKey)
  try {
    const answer = await send({ idempotencyKey })
    unanswered.write(undefined)
    return answer
  } catch (thrown) {
    if (!isTransient(thrown)) unanswered.write(undefined)
    throw thrown
  }
}
