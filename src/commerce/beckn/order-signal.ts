import { type Env, Failure, signalRun } from '../../seam.ts'
import type { Callback } from './model.ts'
import { present } from './order.ts'

/** The signal that tells a run of a callback for which no request was waiting. */
export const ORDER_SIGNAL = 'on_order'

/** `key` is the same each time that one callback is sent, so the run takes it once. */
export type OrderNews = { tenant: string; run: string; key: string; revision: number; callback: Callback }

/** Tells a run what the seller has said. Throws if it must be tried again. */
export async function signalOrder(env: Env, { callback, revision, ...target }: OrderNews): Promise<void> {
  const { action, order, error = null } = callback
  const data = { action, error, revision, ...(order ? present(order) : { order: null, ref: null }) }
  try {
    await signalRun(env, { ...target, name: ORDER_SIGNAL, data })
  } catch (thrown) {
    if (!(thrown instanceof Failure && ['run_ended', 'run_not_found'].includes(thrown.error.code))) throw thrown
    console.warn({ message: 'a Beckn callback came after its run had ended', action: `on_${action}` })
  }
}
