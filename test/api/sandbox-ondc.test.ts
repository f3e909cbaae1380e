import { randomUUID } from 'node:crypto'
import { afterAll, describe, expect, it, onTestFinished } from 'vitest'
import { joinSandbox } from '../../src/cli/dev/sandbox.ts'
import { seedOf } from '../../src/commerce/beckn/keys.ts'
import { sign } from '../../src/commerce/beckn/signature.ts'
import type { Untyped } from '../support/client.ts'
import { MEAL, RIDE } from '../support/ondc-requests.ts'
import { startSandbox } from '../support/sandbox.ts'
import { startService } from '../support/service.ts'

const STEPS = ['search', 'select', 'init', 'confirm', 'cancel']
const acknowledge = () => ({ message: { ack: { status: 'ACK' } } })
const [sandbox, buyer] = await Promise.all([
  startSandbox({ network: 'ondc' }),
  startService(
    Object.fromEntries([...STEPS, 'status', 'update'].map((action) => [`/beckn/on_${action}`, acknowledge])),
  ),
])
afterAll(() => Promise.all([sandbox.stop(), buyer.stop()]))
const env = await joinSandbox(sandbox.url, buyer.url, 'ondc')
const signer = {
  subscriber: env.BECKN_SUBSCRIBER_ID,
  keyId: env.BECKN_KEY_ID,
  seed: seedOf(env.BECKN_PRIVATE_KEY) as Uint8Array,
}

async function post(path: string, value: object, { signed = true } = {}): Promise<Untyped> {
  const body = Buffer.from(JSON.stringify(value))
  const headers = signed ? { authorization: await sign(signer, body) } : undefined
  const response = await fetch(sandbox.url + path, { method: 'POST', headers, body })
  return { status: response.status, body: await response.json() }
}

const KINDS = {
  ride: {
    requests: RIDE,
    seller: 'garden-cabs.sandbox',
    context: {
      domain: 'ONDC:TRV10',
      version: '2.0.1',
      location: { country: { code: 'IND' }, city: { code: 'std:080' } },
    },
  },
  meal: {
    requests: MEAL,
    seller: 'dominos.sandbox',
    context: { domain: 'ONDC:RET11', core_version: '1.2.5', country: 'IND', city: 'std:080' },
  },
}

/** Takes a transaction up to a step. What it returns sends a request, with the values at some paths changed. */
async function upTo(kind: string, step: string) {
  const { requests, seller, context } = KINDS[kind]
  const [transaction_id, heard] = [randomUUID(), {}]
  async function send(action: string, changes = {}) {
    const [message_id, timestamp] = [randomUUID(), new Date().toISOString()]
    const path = action === 'search' ? '/gateway' : `/sellers/${seller}`
    const to = action !== 'search' && { bpp_id: seller, bpp_uri: sandbox.url + path }
    const from = { bap_id: signer.subscriber, bap_uri: env.BECKN_BAP_URI }
    const request = JSON.parse(
      JSON.stringify({
        context: { ...context, ...from, ...to, action, transaction_id, message_id, timestamp, ttl: 'PT30S' },
        message: requests[action](heard, timestamp),
      }),
    )
    for (const [where, value] of Object.entries(changes)) {
      const keys = where.split('.')
      keys.slice(0, -1).reduce((inner, key) => inner[key], request)[keys.at(-1) as string] = value
    }
    const { body } = await post(`${path}/${action}`, request)
    const callback = (await sandbox.callbacks()).find(
      ({ context }) => context.message_id === message_id && context.bpp_id === seller,
    )
    if (callback?.message) heard[action] = callback.message.order
    return { ack: body.message.ack.status, fault: body.error?.message, error: callback?.error, ...callback?.message }
  }
  for (const action of STEPS.slice(0, STEPS.indexOf(step)))
    expect(await send(action)).toMatchObject({ ack: 'ACK', error: undefined })
  return send
}

const END = 'message.order.fulfillments.0.end'

it.each([
  ['ride', 'search', 'context.domain', 'mobility', 'no such seller'],
  ['ride', 'search', 'context.version', '1.1.0', 'context.version'],
  ['ride', 'search', 'context.ttl', 'PT3S', 'context.ttl'],
  ['ride', 'search', 'context.timestamp', '2024-01-01T00:00:00.000Z', 'stale'],
  ['ride', 'search', 'message.intent.fulfillment.stops.0.location.gps', '12.9756,77.6066', 'six decimals'],
  ['ride', 'search', 'message.intent.fulfillment.stops.0.type', 'start', 'stops.0.type'],
  ['ride', 'search', 'message.intent.payment.tags', [], 'BUYER_FINDER_FEES'],
  ['ride', 'select', 'context.bpp_uri', undefined, 'bpp_uri'],
  ['ride', 'init', 'message.order.fulfillments.0.customer.contact.phone', '+919999900000', 'ten digits'],
  ['ride', 'init', 'message.order.fulfillments.0.id', 'f1', 'fulfillments.id: must equal'],
  ['ride', 'init', 'message.order.fulfillments.0.vehicle.variant', undefined, 'variant: must equal'],
  ['ride', 'init', 'message.order.payments.0.tags.1.list.length', 4, 'SETTLEMENT_TYPE'],
  ['ride', 'init', 'message.order.payments.0.params.bank_code', undefined, 'bank_code'],
  ['ride', 'confirm', 'message.order.id', 'mine', 'order.id: must be left out'],
  ['ride', 'confirm', 'message.order.payments.0.id', undefined, 'payments.0.id'],
  ['ride', 'confirm', 'message.order.fulfillments.0.stops.1.location.gps', '13.198600,77.706600', 'stops: must equal'],
  ['ride', 'cancel', 'message.descriptor', undefined, 'descriptor'],
  ['ride', 'cancel', 'message.cancellation_reason_id', '053', 'cancellation_reason_id'],
  ['meal', 'search', 'context.core_version', '1.2.0', 'core_version'],
  ['meal', 'search', 'message.intent.payment', undefined, 'intent.payment'],
  ['meal', 'search', 'message.intent.tags.0.list.2.value', '2024-01-01T00:00:00.000Z', 'future'],
  ['meal', 'select', 'message.order.items.0.quantity.count', '2', 'quantity.count'],
  ['meal', 'select', 'message.order.provider.locations', undefined, 'provider.locations'],
  ['meal', 'select', `${END}.location.address`, {}, 'area_code'],
  ['meal', 'init', `${END}.location.address`, '12 Palm Court', 'location.address'],
  ['meal', 'init', 'message.order.billing.address.building', '12', 'building'],
  ['meal', 'init', 'message.order.billing.address.building', 'Koramangala', 'must differ'],
  ['meal', 'init', 'message.order.items.0.fulfillment_id', 'courier', 'fulfillment_id: must equal'],
  ['meal', 'init', 'message.order.items.0.quantity.count', 3, 'items: must equal'],
  ['meal', 'confirm', 'message.order.id', undefined, 'order.id'],
  ['meal', 'confirm', 'message.order.billing.updated_at', '2024-01-01T00:00:00.000Z', 'billing: must equal'],
  ['meal', 'confirm', 'message.order.created_at', '2024-01-01T00:00:00.000Z', 'must equal context.timestamp'],
  ['meal', 'confirm', 'message.order.quote.price.value', '1.00', 'quote: must equal'],
  ['meal', 'confirm', 'message.order.quote.breakup.0.item.quantity', {}, 'quantity: must be left out'],
  ['meal', 'confirm', 'message.order.fulfillments.0.tracking', false, 'tracking: must equal'],
  ['meal', 'confirm', 'message.order.payment.@ondc/org/buyer_app_finder_fee_amount', '3', 'fee_amount: must equal'],
  ['meal', 'confirm', 'message.order.tags.length', 1, 'bap_terms'],
  ['meal', 'cancel', 'message.cancellation_reason_id', '005', 'cancellation_reason_id'],
])('refuses a %s whose %s has %s set to %j', async (kind, action, path, value, fault) => {
  const send = await upTo(kind, action)
  expect(await send(action, { [path]: value })).toEqual({ ack: 'NACK', fault: expect.stringContaining(fault) })
  expect(await send(action)).toMatchObject({ ack: 'ACK', error: undefined })
})

it('refuses a confirm after a new select, until there has been a new init', async () => {
  const send = await upTo('meal', 'confirm')
  await send('select')
  expect((await send('confirm')).fault).toBe('confirm must follow an answered init')
})

it('refuses an init that swaps the quantities of two items', async () => {
  const send = await upTo('meal', 'init')
  const swapped = { 'message.order.items.0.quantity.count': 1, 'message.order.items.1.quantity.count': 2 }
  expect((await send('init', swapped)).ack).toBe('NACK')
})

it('cancels a ride only after a preview, and charges a fee once the driver is on the way', async () => {
  const send = await upTo('ride', 'confirm')
  const { id } = (await send('confirm')).order
  await sandbox.advance(id)
  expect((await send('cancel', { 'message.descriptor.code': 'CONFIRM_CANCEL' })).error.code).toBe('50001')
  expect((await send('cancel')).order).toMatchObject({ status: 'SOFT_CANCEL', quote: { price: { value: '30.00' } } })
  expect((await sandbox.orders()).find((order) => order.id === id)?.status).toBe('ACTIVE')
  expect((await send('cancel')).order).toMatchObject({ status: 'CANCELLED', quote: { price: { value: '30.00' } } })
})

it.each(['ride', 'meal'])('does not place a %s whose price has changed since the init', async (kind) => {
  const send = await upTo(kind, 'confirm')
  onTestFinished(() => sandbox.surcharge(0))
  await sandbox.surcharge(10)
  expect((await send('confirm')).error.code).toBe('40003')
})

it('sends a whole menu, declines what is too far or too many, and places a repeated order once', async () => {
  const send = await upTo('meal', 'search')
  expect((await send('search')).catalog['bpp/providers'][0].items).toHaveLength(3)
  expect((await send('select', { [`${END}.location.gps`]: '28.613900,77.209000' })).error.code).toBe('30010')
  expect((await send('select', { 'message.order.items.0.quantity.count': 21 })).error.code).toBe('40002')
  await send('select')
  await send('init')
  const { order } = await send('confirm')
  expect(order.quote.price.value).toBe((2 * 239 + 129 + 35).toFixed(2))
  await sandbox.advance(order.id)
  expect((await send('confirm')).order).toMatchObject({ id: order.id, state: 'Accepted' })
})

describe('the registry', () => {
  const filter = { subscriber_id: 'dominos.sandbox', country: 'IND' }

  it('answers a signed look-up by two fields', async () => {
    const subscriber_url = `${sandbox.url}/sellers/dominos.sandbox`
    expect((await post('/registry/v2.0/lookup', filter)).body).toMatchObject([
      { subscriber_url, ukId: 'k1', domain: 'ONDC:RET11' },
    ])
  })

  it('refuses one field, no signature, and the old path', async () => {
    expect((await post('/registry/v2.0/lookup', { subscriber_id: 'dominos.sandbox' })).status).toBe(400)
    expect((await post('/registry/v2.0/lookup', filter, { signed: false })).status).toBe(401)
    expect((await post('/registry/lookup', filter)).status).toBe(404)
  })
})
