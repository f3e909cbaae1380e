import { type Env, Failure, readBytes, sha256 } from '../seam.ts'
import { mailboxOf } from './beckn/address.ts'
import { ACTIONS } from './beckn/model.ts'

const REFUSALS = {
  unknown_transaction: { status: 404, code: '20008', message: 'no such transaction' },
  wrong_seller: { status: 401, code: '20001', message: 'the sender is not the seller of this transaction' },
  too_many: { status: 429, code: '20006', message: 'this transaction has had too many callbacks' },
}

/** A callback is acknowledged only once it is stored. From then on, its mailbox sees to it that the run is told. */
export async function receiveBeckn(request: Request, name: string, env: Env): Promise<Response> {
  const action = ACTIONS.find((known) => name === `on_${known}`)
  if (!action && name !== 'on_subscribe') throw new Failure('not_found', 'no such Beckn callback')
  const network = (await import('./beckn/network.ts')).networkOf(env)
  try {
    const bytes = await readBytes(
      request,
      'the request body',
      action === 'search' ? network.maxCatalogBytes : undefined,
    )
    if (!action) return await network.subscribe(bytes)
    const callback = await network.receive(action, request.headers, bytes, (transaction, message) =>
      mailboxOf(env, transaction).recall(message),
    )
    if (callback instanceof Response) return callback

    const digest = sha256(`${callback.seller}\n${action}\n${bytes.toString('latin1')}`)
    const refusal = await mailboxOf(env, callback.transaction).file(callback, digest)
    return network.answer(refusal ? REFUSALS[refusal] : undefined)
  } catch (thrown) {
    if (thrown instanceof Failure && thrown.error.code === 'limit_exceeded')
      return network.answer({ status: 413, code: '20006', message: thrown.message })
    console.warn({ message: 'a Beckn callback could not be stored', action: name, error: String(thrown) })
    return network.answer({ status: 503, code: '23001', message: 'it could not be stored. Send it again' })
  }
}
