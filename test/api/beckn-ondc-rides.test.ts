import { afterAll, beforeEach, describe, expect, it } from 'vitest'
import { failure, inr, startOndc } from '../support/ondc-sellers.ts'
import { ACK } from '../support/sellers.ts'

const network = await startOndc('mobility', {
  search: () => ({ origin: '12.9,77.5', destination: '12.95,77.55' }),
  select: (me) => ({ offer_id: me.offers[0].id }),
  init: () => ({ name: 'Asha Rao', phone: '+91 98765-43210' }),
})
const { answer, caller } = network
afterAll(network.stop)

const QUOTED = ['search', 'select', 'init']
const tag = (code, values) => ({
  descriptor: { code },
  list: Object.entries(values).map(([name, value]) => ({ descriptor: { code: name }, value })),
})
const termsIn = ({ tags }) =>
  Object.fromEntries(tags.flatMap(({ list }) => list.map(({ descriptor, value }) => [descriptor.code, value])))
const stop = (type, gps, more = {}) => ({ type, location: { gps }, ...more })
const STOPS = [stop('START', '12.900000,77.500000'), stop('END', '12.950000,77.550000')]
const vehicle = { category: 'AUTO_RICKSHAW', variant: 'EV' }

const CATALOG = {
  catalog: {
    providers: [
      {
        id: 'p1',
        descriptor: { name: 'Lantern Autos' },
        items: [
          {
            id: 'auto',
            descriptor: { name: 'Auto' },
            price: { ...inr('120'), minimum_value: '110', maximum_value: '145' },
          },
        ],
        payments: [{ collected_by: 'BAP', tags: [tag('SETTLEMENT_TERMS', { COURT_JURISDICTION: 'Mysuru' })] }],
      },
    ],
  },
}
const ride = (fulfillment, more = {}) => ({
  order: { items: [{ id: 'auto' }], fulfillments: [fulfillment], quote: { price: inr('120') }, ...more },
})
const placed = (code, more = {}) =>
  ride({ id: 'f3', state: { descriptor: { code } } }, { id: 'R-7', status: 'ACTIVE', ...more })

beforeEach(() => {
  answer('search', CATALOG)
  answer('select', ride({ id: 'f1', vehicle: { ...vehicle, make: 'Any' } }))
  const payments = [{ id: 'pay-1', collected_by: 'BPP', tags: [tag('SETTLEMENT_TERMS', { DELAY_INTEREST: '5' })] }]
  answer('init', ride({ id: 'f2', stops: STOPS.toReversed() }, { id: 'R-7', payments }))
  answer('confirm', placed('RIDE_CONFIRMED'))
})

describe('a ride on ONDC', () => {
  it('repeats in each request what the seller said last', async () => {
    const me = await caller(...QUOTED, 'confirm')
    expect(me.offers).toMatchObject([{ price: inr('120'), price_range: { minimum: '110', maximum: '145' } }])
    expect(me.last('search')).toMatchObject({
      context: { domain: 'ONDC:TRV10', version: '2.0.1', ttl: 'PT30S', location: { city: { code: 'std:080' } } },
      message: { intent: { fulfillment: { stops: STOPS }, payment: { collected_by: 'BPP' } } },
    })
    const [init, confirm] = ['init', 'confirm'].map((action) => me.last(action).message.order)
    const customer = { person: { name: 'Asha Rao' }, contact: { phone: '9876543210' } }
    expect(init.fulfillments).toEqual([{ id: 'f1', vehicle, stops: STOPS, customer }])
    expect(confirm.fulfillments).toEqual([{ id: 'f2', vehicle, stops: STOPS, customer }])
    expect(confirm).not.toHaveProperty('id')
    expect(termsIn(init.payments[0])).toEqual({
      BUYER_FINDER_FEES_PERCENTAGE: '2.5',
      DELAY_INTEREST: '0',
      STATIC_TERMS: 'https://buyer.example/terms',
      SETTLEMENT_WINDOW: 'PT60M',
      SETTLEMENT_BASIS: 'DELIVERY',
      SETTLEMENT_TYPE: 'UPI',
      MANDATORY_ARBITRATION: 'true',
      COURT_JURISDICTION: 'Mysuru',
      SETTLEMENT_AMOUNT: '3.00',
    })
    expect(termsIn(confirm.payments[0])).toEqual({ ...termsIn(init.payments[0]), DELAY_INTEREST: '5' })
    expect(confirm.payments).toMatchObject([
      {
        id: 'pay-1',
        collected_by: 'BPP',
        status: 'NOT-PAID',
        params: { bank_code: '', virtual_payment_address: 'buyer@bank' },
      },
    ])
    expect(network.service.callsTo('/registry/lookup')[0].body).toEqual({ subscriber_id: 'alpha', country: 'IND' })
  })

  it('waits past the search window for the first offer', async () => {
    network.script.search = async (request) => {
      setTimeout(() => network.callBack(request, { message: CATALOG }), 900)
      return ACK
    }
    expect((await caller('search')).offers).toHaveLength(1)
  })

  it('sends no init with a phone of another country', async () => {
    const me = await caller('search', 'select')
    const result = await me.send('init', { name: 'Asha Rao', phone: '+1 212 555 0100' })
    expect(result).toMatchObject(failure('invalid_input', 'phone'))
    expect(me.sent('init')).toEqual([])
  })

  it('is not confirmed once the seller has moved its end', async () => {
    answer('init', ride({ id: 'f1', stops: [STOPS[0], stop('END', '12.995000,77.550000')] }))
    const me = await caller('search', 'select')
    expect(await me.send('init')).toMatchObject(failure('order_changed'))
    await me.send('confirm')
    expect(me.sent('confirm')).toEqual([])
  })

  it('is cancelled in two steps, and with a fee only once the buyer has been told of it', async () => {
    const breakup = [
      { title: 'BASE_FARE', price: inr('120') },
      { title: 'CANCELLATION_CHARGES', price: inr('25') },
    ]
    answer('cancel', ({ descriptor }) =>
      descriptor.code === 'SOFT_CANCEL'
        ? placed('RIDE_ASSIGNED', { status: 'SOFT_CANCEL', quote: { price: inr('145'), breakup } })
        : placed('RIDE_CANCELLED', { status: 'CANCELLED', quote: { price: inr('25') } }),
    )
    const me = await caller(...QUOTED, 'confirm')
    expect(await me.send('cancel', { reason_id: '7' })).toMatchObject(failure('invalid_input', '005'))
    expect(await me.send('cancel')).toMatchObject({ status: 'failed', error: { message: expect.stringMatching(/25/) } })
    expect((await me.send('cancel')).results.order).toMatchObject({ status: 'CANCELLED', price: inr('25') })
    expect(me.sent('cancel')[0].message.descriptor.code).toBe('SOFT_CANCEL')
    expect(me.last('cancel').message).toEqual({
      order_id: 'R-7',
      cancellation_reason_id: '005',
      descriptor: { code: 'CONFIRM_CANCEL' },
    })
  })

  it('is complete when it has ended, though the seller still calls it active', async () => {
    answer('status', placed('RIDE_ENDED', { quote: { price: inr('237.285') } }))
    const me = await caller(...QUOTED, 'confirm')
    expect(await me.send('update', { name: 'Someone Else' })).toMatchObject(failure('invalid_input', 'ONDC'))
    const { results } = await me.send('status')
    expect(results.order).toMatchObject({ status: 'COMPLETE', progress: 'RIDE_ENDED', price: inr('237.285') })
  })
})
