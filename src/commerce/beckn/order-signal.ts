import { type Env, Failure, signalRun, stringifyJson } from '../../seam.ts'
import type { Callback } from './model.ts'
import { present } from './order.ts'

/** The signal that tells a run of a callback for which no request was waiting. */
export const ORDER_SIGNAL = 'on_order'

/** `key` is the same each time that one callback is sent, so the run takes it once. */
export type OrderNews = { tenant: string; run: string; key: string; revision: number; callback: Callback }

/**
 * Whether a run can never take this signal. A run whose queue of signals is full, by count or by size, has room again
 * once a `wait` takes one, so a limit is final only if the signal exceeds it by itself.
 */
function isPermanent({ error: { code, details } }: Failure, data: object): boolean {
  if (code !== 'limit_exceeded') return ['run_ended', 'run_not_found', 'not_json'].includes(code)
  const { limit, max } = details as { limit: string; max: number }
  return limit === 'size' ? Buffer.byteLength(stringifyJson(data)) > max : limit !== 'queued_signals'
}

/**
 * Tells a run what the seller has said. Throws if it must be tried again. News that the run refuses for good is logged
 * and dropped, so that it does not hold up later news.
 */
export async function signalOrder(env: Env, { callback, revision, ...target }: OrderNews): Promise<void> {
  const { action, order, error = null } = callback
  const data = { action, error, revision, ...(order ? present(order) : { order: null, ref: null }) }
  try {
    await signalRun(env, { ...target, name: ORDER_SIGNAL, data })
  } catch (thrown) {
    if (!(thrown instanceof Failure && isPermanent(thrown, data))) throw thrown
    console.warn({
      message: 'a Beckn callback was dropped, since its run cannot take it',
      action: `on_${action}`,
      run: target.run,
      error: thrown.message,
    })
  }
}
