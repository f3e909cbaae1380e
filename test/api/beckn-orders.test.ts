import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, afterEach, describe, expect, it } from 'vitest'
import { until } from '../support/client.ts'
import { ACK, startSellers } from '../support/sellers.ts'

const network = await startSellers({ BECKN_TIMEOUT: '1500ms', BECKN_SEARCH_WINDOW: '250ms' })
const { script } = network
afterEach(() => network.reset())
afterAll(() => network.stop())

const inr = (value) => ({ value, currency: 'INR' })
const quoted = (value, more = {}) => ({ quote: { price: inr(value), ...more } })
const listed = (id, name, price) => ({ id, descriptor: { name }, price: { ...inr(price), maximum_value: '99' } })
const line = (id, count?) => ({ id, quantity: { selected: { count } } })
const ending = (location) => ({ fulfillments: [{ stops: [{ type: 'end', location }] }] })
const states = (...codes) => ({ fulfillments: codes.map((code) => ({ state: { descriptor: { code } } })) })
const failure = (code, text = '') => ({ status: 'failed', error: { code, message: expect.stringContaining(text) } })
const answering = (order) => async (request) =>
  (await network.callBack(request, { message: { order: typeof order === 'function' ? order(request) : order } })) && ACK

const STORES = [
  { id: 'hut', descriptor: { name: 'Hut' }, items: [listed('idli', 'Idli', '30'), listed('vada', 'Vada', '40')] },
  { id: 'inn', descriptor: { name: 'Inn' }, items: [listed('upma', 'Upma', '50')] },
]
const WANTED = [{ name: 'idli', quantity: 2 }]
const SEARCH = { dish: 'idli, vada', items: WANTED, location: { gps: '13.05,80.25', area_code: '600004' } }
const ADDRESS = { building: '14 Palm Court', locality: 'Mylapore', city: 'Chennai', state: 'Tamil Nadu' }
const BUYER = { name: 'Test Buyer', phone: '9000000001', address: ADDRESS }
const [QUOTED, PLACED] = [
  ['search', 'select', 'init'],
  ['search', 'select', 'init', 'confirm'],
]

/** A buyer of two idlis and a vada, who sends the given operations first. */
async function buyer(operations) {
  script.search = async (request) =>
    (await network.callBack(request, { message: { catalog: { providers: STORES } } })) && ACK
  for (const action of ['select', 'init']) script[action] = answering(quoted('100'))
  for (const action of ['confirm', 'status']) script[action] = answering({ id: 'K-1' })
  const context = { conversation_id: randomUUID() }
  let last = { transaction_id: '', run_id: '', results: null }
  let offers = []
  const me = {
    choose: (...indexes) => ({ items: indexes.map((index) => ({ offer_id: offers[index]?.id })) }),
    async send(operation, parameters = { search: SEARCH, select: me.choose(0, 1), init: BUYER }[operation] ?? {}) {
      last = (await network.rondo.post('/v1/intents', { domain: 'food', operation, parameters, context })).body
      offers = last.results?.offers ?? offers
      return last
    },
    sent: (action) => network.sent(action, last.transaction_id),
    hear: (action, order) => network.unasked(me.sent('select')[0], action, { message: { order } }),
    state: async () => (await network.rondo.get(`/v1/runs/${last.run_id}`)).body.state,
  }
  for (const operation of operations) expect(await me.send(operation)).toMatchObject({ status: 'completed' })
  return me
}

describe('a cart', () => {
  it('is shown with the place that was searched in, if its address names another', async () => {
    const me = await buyer([])
    await me.send('search', { ...SEARCH, location: { ...SEARCH.location, name: 'Adyar' } })
    await me.send('select')
    expect((await me.send('init')).results.summary).toContain('Mylapore, Chennai, Tamil Nadu (in Adyar), for')
  })

  it('is shown with its address and total, and ordered whole', async () => {
    const me = await buyer(['search', 'select'])
    const { results } = await me.send('init')
    expect(results.summary).toBe(
      'Quote: 2 × Idli and 1 × Vada from Hut, delivered to 14 Palm Court, Mylapore, Chennai, Tamil Nadu, for 100 INR in all.',
    )
    expect(results.order.delivery.location).toEqual(SEARCH.location)
    expect(await me.state()).toMatchObject({
      wanted: WANTED,
      cart: [{ quantity: 2 }, { quantity: 1 }],
      customer: BUYER,
    })
    await me.send('confirm')
    expect(me.sent('confirm')[0].message.order.items).toMatchObject([line('idli', 2), line('vada', 1)])
  })

  it('is replaced by a select, which needs a new init', async () => {
    const me = await buyer(QUOTED)
    expect((await me.send('select', me.choose(1, 1))).results.order.items).toEqual([{ name: 'Vada', quantity: 2 }])
    expect(await me.send('confirm')).toMatchObject(failure('out_of_order'))
  })

  it('is confirmed or cancelled only as it was `shown`, though another at the same price has replaced it', async () => {
    const me = await buyer(QUOTED)
    const shown = async () => ({ shown: (await me.state()).order })
    const first = await shown()
    await me.send('init', { ...BUYER, address: { ...ADDRESS, building: '2 Elm Road' } })
    expect(await me.send('confirm', first)).toMatchObject(failure('order_changed'))
    await me.send('select', me.choose(1))
    await me.send('init')
    expect(await me.send('confirm', first)).toMatchObject(failure('order_changed'))
    expect(await me.send('confirm', { shown: { items: [null] } })).toMatchObject(failure('invalid_input', 'shown'))
    const draft = await shown()
    expect((await me.send('confirm', draft)).status).toBe('completed')
    expect(await me.send('cancel', draft)).toMatchObject(failure('order_changed'))
    expect([me.sent('confirm').length, me.sent('cancel').length, (await me.state()).stage]).toEqual([1, 0, 'placed'])
  })

  it('is kept when a select cannot be sent', async () => {
    const me = await buyer(QUOTED)
    const before = await me.state()
    expect(await me.send('select', me.choose(0, 2))).toMatchObject(failure('invalid_input', 'one store'))
    expect(await me.send('select', { items: [] })).toMatchObject(failure('invalid_input', 'items'))
    expect(await me.send('select', { items: [{ offer_id: 'x' }] })).toMatchObject(failure('unknown_offer'))
    expect(await me.state()).toEqual(before)
    expect((await me.send('confirm')).status).toBe('completed')
  })
})

describe('a seller who changes what was chosen', () => {
  const CHANGES = [
    ['swaps an item', { items: [line('idli', 2), line('bonda', 1)] }, 'bonda'],
    ['drops an item', { items: [line('idli', 2)] }, 'lacks "Vada"'],
    ['lists an item twice', { items: [line('idli', 2), line('vada', 1), line('vada', 1)] }, '2 of "Vada"'],
    ['names another store', { provider: { id: 'inn' } }, 'inn'],
    ['moves the delivery', ending({ gps: '13.06,80.25' }), '13.06'],
    ['changes the house', ending({ address: '41 Palm Court, Mylapore, Chennai' }), '41 Palm'],
    ['changes the street', ending({ address: '14 Lake View, Mylapore, Chennai, Tamil Nadu' }), 'Lake View'],
  ]

  it.each(CHANGES)('and %s gets no confirm, whether asked or not', async (_, change, named) => {
    const me = await buyer(QUOTED)
    await me.hear('on_init', { ...change, ...quoted('100') })
    expect(await me.send('confirm')).toMatchObject(failure('order_changed', named))
    await me.hear('on_init', quoted('100'))
    expect(await me.send('confirm')).toMatchObject(failure('order_changed', named))
    script.init = answering({ ...change, ...quoted('100') })
    expect(await me.send('init')).toMatchObject(failure('order_changed', named))
    expect(await me.send('confirm')).toMatchObject(failure('out_of_order'))
    expect(me.sent('confirm')).toEqual([])
    script.init = answering(quoted('100'))
    await me.send('init')
    expect((await me.send('confirm')).status).toBe('completed')
  })

  it('is caught in on_select', async () => {
    const me = await buyer(['search'])
    script.select = answering({ items: [line('idli', 1), line('vada', 1)], ...quoted('70') })
    expect(await me.send('select')).toMatchObject(failure('order_changed', '1 of "Idli" (idli), and not 2'))
    expect(await me.send('init')).toMatchObject(failure('out_of_order'))
  })

  it('is caught by a quantity that only its quote gives', async () => {
    const me = await buyer(['search'])
    const breakup = [{ item: line('idli', 1), price: inr('30') }]
    script.select = answering({ items: [line('idli'), line('vada')], ...quoted('70', { breakup }) })
    expect(await me.send('select')).toMatchObject(failure('order_changed', '1 of "Idli" (idli), and not 2'))
  })

  it('is not one who only respells it, and the confirm keeps our spelling', async () => {
    const me = await buyer(['search', 'select'])
    const location = { gps: '13.050400, 80.250000', address: { door: '14', street: 'PALM CT', city: 'Chennai' } }
    script.init = answering({ items: [line('vada'), line('idli', '2')], ...ending(location), ...quoted('100.0') })
    expect((await me.send('init')).results.price_changed).toBe(false)
    await me.send('confirm')
    expect(me.sent('confirm')[0].message.order.fulfillments[0].stops[0].location.gps).toBe(SEARCH.location.gps)
  })

  it('after placing it is shown and reported', async () => {
    const me = await buyer(QUOTED)
    script.confirm = answering({ id: 'K-1', items: [line('idli', 1)], ...ending({ gps: '13.06,80.25' }) })
    expect((await me.send('confirm')).results).toMatchObject({
      order: { items: [{ name: 'Idli', quantity: 1 }], delivery: { location: { gps: '13.06,80.25' } } },
      problems: [expect.stringContaining('lacks "Vada"')],
    })
  })
})

describe('a price', () => {
  it('in another currency needs a new confirm', async () => {
    const me = await buyer(QUOTED)
    await me.hear('on_init', { quote: { price: { value: '100', currency: 'USD' } } })
    expect(await me.send('confirm')).toMatchObject(failure('price_changed', '100 USD'))
    expect((await me.send('confirm')).results.price_changed).toBe(false)
  })

  it('that changes unasked is told once, even after the order has ended', async () => {
    const me = await buyer(PLACED)
    await me.hear('on_status', states('Order-delivered'))
    await me.hear('on_update', quoted('125'))
    expect((await me.send('status')).results).toMatchObject({
      order: { status: 'COMPLETE', price: inr('125') },
      price_changed: true,
      previous_price: inr('100'),
      summary: expect.stringContaining('it was 100 INR'),
    })
    expect((await me.send('status')).results.price_changed).toBe(false)
  })

  it('that cannot be read is reported until it can', async () => {
    const me = await buyer(PLACED)
    await me.hear('on_update', quoted('1.2k'))
    const problems = [expect.stringContaining('total could not be read')]
    expect((await me.send('status')).results).toMatchObject({ order: { price: null }, problems })
  })

  it('that has expired needs a new init', async () => {
    const me = await buyer(['search', 'select'])
    script.init = answering(quoted('100', { ttl: 'PT0.05S' }))
    await me.send('init')
    await new Promise((resolve) => setTimeout(resolve, 100))
    expect(await me.send('confirm')).toMatchObject(failure('quote_expired'))
    await me.hear('on_init', quoted('100', { ttl: 'PT5M' }))
    expect(await me.send('confirm')).toMatchObject(failure('quote_expired'))
    expect(me.sent('confirm')).toEqual([])
    script.init = answering(quoted('100', { ttl: 'soon' }))
    await me.send('init')
    expect((await me.send('confirm')).status).toBe('completed')
  })
})

describe('cancelling', () => {
  const steps = (me) => me.sent('cancel').map(({ message }) => message.descriptor?.code)
  const inTwoSteps = (...breakup) =>
    answering(({ message }) =>
      message.descriptor?.code ? { status: 'Cancelled' } : { status: 'Soft-Cancel', ...quoted('100', { breakup }) },
    )
  const [fare, fee] = [
    { title: 'Meal', price: inr('100') },
    { title: 'Cancellation charges', price: inr('15') },
  ]

  it('goes through both steps if it is free', async () => {
    const me = await buyer(PLACED)
    script.cancel = inTwoSteps(fare)
    expect((await me.send('cancel')).results.order.status).toBe('CANCELLED')
    expect(steps(me)).toEqual([undefined, 'CONFIRM_CANCEL'])
  })

  it('stops at a fee, which a second cancel accepts', async () => {
    const me = await buyer(PLACED)
    script.cancel = inTwoSteps(fare, fee)
    expect(await me.send('cancel')).toMatchObject(failure('cancellation_fee', '15 INR'))
    expect((await me.state()).order).toMatchObject({ status: 'ACTIVE', price: inr('100') })
    expect((await me.send('cancel')).results.order.status).toBe('CANCELLED')
    expect(steps(me)).toEqual([undefined, 'CONFIRM_CANCEL'])
  })

  it.each([
    ['in a line of another name', quoted('30', { breakup: [{ title: 'Penalty', price: inr('30') }] }), '30 INR'],
    [
      'in several lines',
      quoted('100', {
        breakup: [
          { title: 'Free cancellation', price: inr('0') },
          fee,
          { title: 'Cancellation tax', price: inr('2.70') },
        ],
      }),
      '17.70 INR',
    ],
  ])('stops at a fee %s', async (_, quote, named) => {
    const me = await buyer(PLACED)
    script.cancel = answering({ status: 'SOFT_CANCEL', ...quote })
    expect(await me.send('cancel')).toMatchObject(failure('cancellation_fee', named))
    expect(steps(me)).toEqual([undefined])
  })

  it('names the fee again if it has risen as the order went on', async () => {
    const me = await buyer(PLACED)
    script.cancel = inTwoSteps(fee)
    await me.send('cancel')
    await me.hear('on_status', states('Packed'))
    script.cancel = inTwoSteps({ ...fee, price: inr('60') })
    expect(await me.send('cancel')).toMatchObject(failure('cancellation_fee', '60 INR'))
  })

  const STEP = readFileSync('workflows/beckn_step.yaml', 'utf8')
  it.each([
    ["a step that does not say so, as the first release's did not", STEP.replace(/^ +unattended:.*\n/m, '')],
    ["today's step", STEP],
  ])('accepts no fee that the buyer has not seen, with %s', async (_, step) => {
    await network.rondo.publish('workflows', step)
    const me = await buyer(QUOTED)
    Object.assign(script, { confirm: () => ACK, cancel: inTwoSteps(fee) })
    await me.send('confirm')
    await me.send('cancel')
    await me.hear('on_confirm', { id: 'K-1' })
    await until(async () => (await me.state()).stage === 'placed')
    expect(await me.send('cancel')).toMatchObject(failure('cancellation_fee'))
  })

  it.each([
    [{ status: 'Cancel-initiated' }, { stage: 'placed', order: { status: 'ACTIVE', progress: 'Cancel-initiated' } }],
    [states('DELIVERED'), { stage: 'closed', order: { status: 'COMPLETE' } }],
  ])('fails if the answer is %j', async (order, state) => {
    const me = await buyer(PLACED)
    script.cancel = answering(order)
    expect(await me.send('cancel')).toMatchObject(failure('not_cancelled'))
    expect(await me.state()).toMatchObject(state)
  })
})

it('keeps an order that the seller declined, and then placed just as the buyer chose again', async () => {
  const step = readFileSync('workflows/beckn_step.yaml', 'utf8')
  const slow = "step_back:\n    type: wait\n    for: \"${ has(state.intent.data.slowly) ? '1s' : '0s' }\""
  await network.rondo.publish('workflows', step.replace('step_back:\n    type: transform', slow))
  const me = await buyer(QUOTED)
  script.confirm = async (request) => (await network.callBack(request, { error: { code: '1', message: 'No' } })) && ACK
  await me.send('confirm')
  const choosing = me.send('select', { ...me.choose(0), slowly: true })
  await sleep(300)
  await me.hear('on_confirm', { id: 'K-1' })
  expect(await choosing).toMatchObject(failure('out_of_order'))
  await until(async () => (await me.state()).order?.id === 'K-1')
  await network.rondo.publish('workflows', step)
})

describe('a status', () => {
  it('says in its summary how far the order has got', async () => {
    const me = await buyer(PLACED)
    script.status = answering({ id: 'K-1', ...states('Out-for-delivery') })
    expect((await me.send('status')).results.summary).toMatch(/^Ordered \(out for delivery\): 2 × Idli/)
  })

  it('settles a confirm that had no answer, also under a new message_id', async () => {
    const me = await buyer(QUOTED)
    Object.assign(script, {
      confirm: () => ACK,
      status: async () => (await me.hear('on_status', { id: 'K-2' })) && ACK,
    })
    const { transaction_id } = await me.send('confirm')
    expect((await me.send('status')).results.order).toMatchObject({ id: 'K-2', status: 'ACTIVE' })
    expect(me.sent('status')[0].message).toEqual({ ref_id: transaction_id })
    expect(me.sent('confirm')).toHaveLength(1)
  })

  it('that finds an order which the buyer gave up cancels it', async () => {
    const me = await buyer(QUOTED)
    Object.assign(script, { confirm: () => ACK, cancel: answering({ status: 'CANCELLED' }) })
    await me.send('confirm')
    await me.send('cancel')
    expect((await me.send('status')).results.order).toMatchObject({ id: 'K-1', status: 'CANCELLED' })
  })
})

it('shows an accepted update, though the seller does not repeat it', async () => {
  const me = await buyer(PLACED)
  script.update = answering({ id: 'K-1' })
  expect((await me.send('update', { address: '2 Lake View' })).results.order.delivery.address).toBe('2 Lake View')
})

it('takes a callback that signs the signature of its request, and of no other', async () => {
  const me = await buyer(['search'])
  const statuses = []
  script.select = async (request, { authorization }) => {
    for (const answering of ['c29tZSBvdGhlcg==', /signature="([^"]+)"/.exec(authorization)[1]])
      statuses.push((await network.callBack(request, { message: { order: quoted('100') } }, { answering })).status)
    return ACK
  }
  expect((await me.send('select')).status).toBe('completed')
  expect(statuses).toEqual([401, 200])
})
