import { randomUUID } from 'node:crypto'
import { expect } from 'vitest'
import type { Untyped } from './client.ts'
import { ACK, startSellers } from './sellers.ts'

export const ONDC_SETTINGS = {
  BECKN_NETWORK: 'ondc',
  BECKN_FINDER_FEE: '2.5',
  BECKN_TERMS_URL: 'https://buyer.example/terms',
  BECKN_UPI_ADDRESS: 'buyer@bank',
  BECKN_TAX_NUMBER: '29ABCDE1234F1Z5',
}

export const inr = (value) => ({ currency: 'INR', value })
export const failure = (code, words = '') => ({
  status: 'failed',
  error: { code, message: expect.stringContaining(words) },
})

/** Rondo on ONDC, with scripted sellers. `usual` has each operation's parameters, given the caller. */
export async function startOndc(domain: string, usual: Record<string, (me: Untyped) => object>) {
  const network = await startSellers({ ...ONDC_SETTINGS, BECKN_SEARCH_WINDOW: '300ms', BECKN_TIMEOUT: '2s' })

  /** Has the seller answer an action with this message, or with what it makes of the request's. */
  function answer(action: string, message: Untyped, more = {}) {
    network.script[action] = async (request) => {
      await network.callBack(request, {
        message: typeof message === 'function' ? message(request.message) : message,
        ...more,
      })
      return ACK
    }
  }

  /** A caller in a conversation of its own, who sends the given operations first. */
  async function caller(...operations: string[]) {
    const context = { conversation_id: randomUUID() }
    const me: Untyped = {
      async send(operation: string, parameters = usual[operation]?.(me) ?? {}) {
        const { body } = await network.rondo.post('/v1/intents', { domain, operation, parameters, context })
        Object.assign(me, { transaction: body.transaction_id, offers: body.results?.offers ?? me.offers })
        return body
      },
      sent: (action: string) => network.sent(action, me.transaction),
      last: (action: string) => me.sent(action).at(-1),
    }
    for (const operation of operations) expect(await me.send(operation)).toMatchObject({ status: 'completed' })
    return me
  }
  return { ...network, answer, caller }
}
