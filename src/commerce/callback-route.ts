import { type Env, Failure, readBytes, sha256, signalRun } from '../seam.ts'
import { mailboxOf } from './beckn/address.ts'
import { ACTIONS } from './beckn/model.ts'
import { present } from './beckn/order.ts'

/** The signal that tells a run of a callback for which no request was waiting. */
export const ORDER_SIGNAL = 'on_order'

const REFUSALS = {
  unknown_transaction: { status: 404, code: '20008', message: 'no such transaction' },
  wrong_seller: { status: 401, code: '20001', message: 'the sender is not the seller of this transaction' },
  too_many: { status: 429, code: '20006', message: 'this transaction has had too many callbacks' },
}

/** A callback is acknowledged only once it is stored, and its run, if it is news to that, has been told. */
export async function receiveBeckn(request: Request, name: string, env: Env): Promise<Response> {
  const action = ACTIONS.find((known) => name === `on_${known}`)
  if (!action && name !== 'on_subscribe') throw new Failure('not_found', 'no such Beckn callback')
  const network = (await import('./beckn/network.ts')).networkOf(env)
  try {
    const bytes = await readBytes(request, 'the request body')
    if (!action) return await network.subscribe(bytes)
    const callback = await network.receive(action, request.headers, bytes)
    if (callback instanceof Response) return callback

    const digest = sha256(`${callback.seller}\n${action}\n${bytes.toString('latin1')}`)
    const filing = await mailboxOf(env, callback.transaction).file(callback, digest)
    if ('refusal' in filing) return network.answer(REFUSALS[filing.refusal])
    if (filing.tell) {
      const { tenant, run, filed } = filing.tell
      const { order, error = null } = filed.callback
      const data = { action, error, revision: filed.number, ...(order ? present(order) : { order: null, ref: null }) }
      await signalRun(env, { tenant, run, name: ORDER_SIGNAL, data, key: digest })
    }
    return network.answer()
  } catch (thrown) {
    const code = thrown instanceof Failure ? thrown.error.code : undefined
    if (code === 'limit_exceeded')
      return network.answer({ status: 413, code: '20006', message: (thrown as Failure).message })
    const isTooLate = code === 'run_ended' || code === 'run_not_found'
    console.warn({
      message: isTooLate ? 'a Beckn callback came after its run had ended' : 'a Beckn callback could not be stored',
      action: name,
      error: String(thrown),
    })
    return isTooLate
      ? network.answer()
      : network.answer({ status: 503, code: '23001', message: 'it could not be stored. Send it again' })
  }
}
