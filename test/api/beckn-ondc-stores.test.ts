import { afterAll, beforeEach, describe, expect, it } from 'vitest'
import { failure, inr, startOndc } from '../support/ondc-sellers.ts'
import { ACK } from '../support/sellers.ts'

const location = { gps: '12.97,77.59', area_code: '560001' }
const address = { building: '4 Lake View', locality: 'Ulsoor', city: 'Bengaluru', state: 'Karnataka' }
const BUYER = { name: 'Asha Rao', phone: '09876543210', address }
const network = await startOndc('retail', {
  search: () => ({ product: 'green tea, cup', location }),
  select: (me) => ({ items: [{ offer_id: me.offers[0].id }, { offer_id: me.offers[1].id, quantity: 2 }] }),
  init: () => BUYER,
})
const { answer, caller } = network
afterAll(network.stop)

const QUOTED = ['search', 'select', 'init']
const tag = (code, name, value) => ({ code, list: [{ code: name, value }] })
const item = (id, name, price, more = {}) => ({
  id,
  descriptor: { name },
  price: { ...inr(price), minimum_value: '1', maximum_value: '999' },
  location_id: 'shelf',
  ...more,
})
const store = (id, items, more = {}) => ({ id, descriptor: { name: `Store ${id}` }, items, ...more })
const catalog = (...stores) => ({ catalog: { 'bpp/providers': stores } })
const GOODS = [item('tea', ' Tea, GREEN ', '90'), item('cup', 'Cup', '20.0')]

const line = (id, count, price) => ({
  '@ondc/org/item_id': id,
  '@ondc/org/title_type': 'item',
  '@ondc/org/item_quantity': { count },
  title: 'Goods',
  price: inr(price),
  item: { price: inr(price), quantity: { available: { count: '99' } } },
})
const quote = (price = '200', breakup = [line('tea', 2, '180'), line('cup', 1, '20')]) => ({
  price: inr(price),
  breakup,
  ttl: 'P1D',
})
const fulfillment = (id, type, code, more = {}) => ({ id, type, state: { descriptor: { code } }, ...more })
const counted = (id, count, fulfillment_id = 'van') => ({ id, fulfillment_id, quantity: { count } })
const order = (more = {}) => ({
  order: {
    provider: { id: 7 },
    items: ['cup', 'tea'].map((id) => ({ id, fulfillment_id: 'van' })),
    fulfillments: [
      fulfillment('counter', 'Self-Pickup', 'Serviceable'),
      fulfillment('van', undefined, 'Serviceable', { tracking: true }),
    ],
    quote: quote(),
    ...more,
  },
})
const SELLER_TERMS = tag('bpp_terms', 'tax_number', '29ZYXWV9876F1Z5')
const placed = (id, more = {}) =>
  order({ id, state: 'Accepted', fulfillments: [fulfillment('van', 'Delivery', 'Packed')], ...more })

beforeEach(() => {
  answer('search', catalog(store('7', GOODS)))
  answer('select', order())
  const payment = { '@ondc/org/settlement_details': [{ upi_address: 'seller@bank' }] }
  answer('init', order({ payment, tags: [SELLER_TERMS] }))
  answer('confirm', (message) => placed(message.order.id))
})

describe('a search of stores on ONDC', () => {
  it('offers only what was asked for and can be bought with cash', async () => {
    const unfit = [
      { quantity: { available: { count: '0' } } },
      { time: { label: 'disable' } },
      { '@ondc/org/available_on_cod': false },
      { tags: [tag('type', 'type', 'customization')] },
      { tags: [tag('custom_group', 'id', 'sizes')] },
    ].map((more, index) => item(`unfit-${index}`, 'Cup', '1', more))
    const closed = store('8', GOODS, { time: { label: 'disable' } })
    answer('search', catalog(closed, store('7', [...unfit, item('black', 'Black tea', '5'), ...GOODS])))
    expect((await caller('search')).offers).toEqual([
      { id: expect.any(String), provider: 'Store 7', name: 'Cup', price: inr('20.0') },
      { id: expect.any(String), provider: 'Store 7', name: 'Tea, GREEN', price: inr('90') },
    ])
  })

  it('finds the dearest item in a catalog of seven megabytes', async () => {
    const others = Array.from({ length: 23_000 }, (_, id) => item(id, `Soap ${id}`, '1', { note: 'é'.repeat(80) }))
    answer('search', catalog(store('7', [...others, GOODS[0]])))
    expect((await caller('search')).offers).toMatchObject([{ name: 'Tea, GREEN' }])
  })

  it.each([undefined, '12.97,77.59'])('is not sent with the location %s', async (given) => {
    const me = await caller()
    expect(await me.send('search', { product: 'tea', location: given })).toMatchObject(
      failure('invalid_input', 'location'),
    )
    expect(me.sent('search')).toEqual([])
  })
})

describe('an order from a store on ONDC', () => {
  it("is confirmed under the buyer app's own id, with the seller's quote and terms", async () => {
    const me = await caller(...QUOTED)
    const { results } = await me.send('confirm')
    const { context, message } = me.last('confirm')
    const [init, confirm] = [me.last('init').message.order, message.order]
    const full = { ...address, name: 'Asha Rao', country: 'IND', area_code: '560001' }
    expect(context).toMatchObject({ domain: 'ONDC:RET10', core_version: '1.2.5', country: 'IND', city: 'std:080' })
    expect(init).toMatchObject({ billing: { phone: '9876543210', address: full }, payment: { type: 'ON-FULFILLMENT' } })
    expect(confirm.billing).toEqual(init.billing)
    expect(confirm).toMatchObject({
      state: 'Created',
      created_at: context.timestamp,
      provider: { id: '7', locations: [{ id: 'shelf' }] },
      items: [counted('cup', 1), counted('tea', 2)],
      fulfillments: [
        {
          id: 'van',
          type: 'Delivery',
          tracking: true,
          end: { location: { gps: '12.970000,77.590000', address: full } },
        },
      ],
      payment: {
        collected_by: 'BPP',
        params: { amount: '200', currency: 'INR' },
        '@ondc/org/settlement_details': [{ upi_address: 'buyer@bank' }],
      },
      tags: [SELLER_TERMS, tag('bap_terms', 'tax_number', '29ABCDE1234F1Z5')],
    })
    const breakup = quote().breakup.map((entry) => ({ ...entry, item: { price: entry.price } }))
    expect(confirm.quote).toEqual({ ...quote(), breakup })
    expect(results.order).toMatchObject({ id: confirm.id, status: 'ACTIVE', progress: 'Packed', price: inr('200') })
    expect(results.order.items).toEqual(
      expect.arrayContaining([
        { name: 'Cup', quantity: 1 },
        { name: 'Tea, GREEN', quantity: 2 },
      ]),
    )
  })

  it('takes an address as text, and writes out the parts that are too short for ONDC', async () => {
    const me = await caller('search', 'select')
    expect(await me.send('init', { ...BUYER, address: 'Ulsoor' })).toMatchObject(failure('invalid_input', 'address'))
    await me.send('init', { ...BUYER, name: 'Raj', address: '12, HSR, Bengaluru, Karnataka' })
    expect(me.sent('init').map(({ message }) => message.order.billing)).toMatchObject([
      { name: 'Raj', address: { name: 'For Raj', building: 'No. 12', locality: 'HSR, Bengaluru' } },
    ])
  })

  it.each([
    ['another quantity', { quote: quote('110', [line('tea', 1, '90'), line('cup', 1, '20')]) }, 'order_changed'],
    ['another quantity in its items only', { items: [counted('tea', 1), counted('cup', 1)] }, 'order_changed'],
    ['another item', { quote: quote('200', [...quote().breakup, line('spoon', 1, '0')]) }, 'order_changed'],
    ['no line for an item', { quote: quote('180', [line('tea', 2, '180')]) }, 'order_changed'],
    ['no delivery there', { fulfillments: [fulfillment('van', 'Delivery', 'Non-serviceable')] }, 'seller_error'],
    ['only collection', { fulfillments: [fulfillment('van', 'Self-Pickup', 'Serviceable')] }, 'seller_error'],
  ])('is not confirmed after a quote with %s', async (_, more, code) => {
    answer('init', order(more))
    const me = await caller('search', 'select')
    expect(await me.send('init')).toMatchObject(failure(code))
    await me.send('confirm')
    expect(me.sent('confirm')).toEqual([])
  })

  it('is asked for by its id when the confirm was not answered', async () => {
    network.script.confirm = async () => ACK
    answer('status', (message) => placed(message.order_id))
    const me = await caller(...QUOTED)
    await me.send('confirm')
    const { results } = await me.send('status')
    expect(results.order).toMatchObject({ id: me.last('confirm').message.order.id, status: 'ACTIVE' })
    expect(me.sent('confirm')).toHaveLength(1)
  })

  it('goes on when a part is cancelled, and ends at once when the rest is sent back', async () => {
    const me = await caller(...QUOTED, 'confirm')
    const delivery = fulfillment('van', 'Delivery', 'Out-for-delivery')
    const items = [counted('tea', 1, 'c1'), counted('tea', 1), counted('cup', 1)]
    const fulfillments = [fulfillment('c1', 'Cancel', 'Cancelled'), delivery]
    answer('status', (message) => placed(message.order_id, { items, fulfillments, quote: quote('110') }))
    expect((await me.send('status')).results.order).toMatchObject({
      status: 'ACTIVE',
      progress: 'Out-for-delivery',
      price: inr('110'),
      items: expect.arrayContaining([{ name: 'Tea, GREEN', quantity: 1 }]),
    })
    const returned = [delivery, fulfillment('r1', 'RTO', 'RTO-Initiated')]
    answer('cancel', (message) =>
      placed(message.order_id, { state: 'Cancelled', fulfillments: returned, quote: quote('0.00', []) }),
    )
    const { results } = await me.send('cancel')
    expect(results.order).toMatchObject({ status: 'CANCELLED', progress: 'RTO-Initiated', price: inr('0.00') })
    expect(me.sent('cancel')).toMatchObject([{ message: { cancellation_reason_id: '053' } }])
  })
})
