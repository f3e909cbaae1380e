import { randomUUID } from 'node:crypto'
import { afterAll, afterEach, describe, expect, it } from 'vitest'
import { until } from '../support/client.ts'
import { setFormat, whileStopped } from '../support/remains.ts'
import { ACK, catalog, nack, order, startSellers } from '../support/sellers.ts'

const network = await startSellers({ BECKN_TIMEOUT: '3s' })
afterEach(() => network.reset())
afterAll(() => network.stop())

const RIDE = { origin: '12.97,77.59', destination: { lat: 13.2, lng: 77.7 } }
const RIDER = { name: 'Test Rider', phone: '+91 99999 00000' }

/** A caller in a conversation of its own, who sends the given operations first. */
async function caller(...operations) {
  const context = { conversation_id: randomUUID() }
  const me = {
    context,
    async send(operation, parameters, query = '') {
      parameters ??= { search: RIDE, select: { offer_id: me.offers?.[0]?.id }, init: RIDER }[operation] ?? {}
      const { body } = await network.rondo.post(`/v1/intents${query}`, {
        domain: 'mobility',
        operation,
        parameters,
        context,
      })
      Object.assign(me, {
        transaction: body.transaction_id,
        run: body.run_id,
        offers: body.results?.offers ?? me.offers,
      })
      return body
    },
    sent: (action) => network.sent(action, me.transaction),
    state: async (run = me.run) => (await network.rondo.get(`/v1/runs/${run}`)).body.state,
  }
  for (const operation of operations) expect(await me.send(operation)).toMatchObject({ status: 'completed' })
  return me
}

const QUOTED = ['search', 'select', 'init']
const failure = (code) => ({ status: 'failed', error: { code } })
const answering = (content) => async (request) => {
  expect(await network.callBack(request, content)).toEqual({ status: 200, ack: 'ACK' })
  return ACK
}

describe('scenarios', () => {
  it('three sellers answer one search with the same message_id', async () => {
    const prices = { alpha: '120', beta: '90.50', gamma: '1000' }
    network.script.search = async (request) => {
      await Promise.all(
        Object.entries(prices).map(([seller, price]) =>
          network.callBack(request, { message: catalog(seller, price) }, { seller }),
        ),
      )
      return ACK
    }
    const me = await caller()
    const { state, results } = await me.send('search')
    expect(state).toBe('search_completed')
    expect(results.offers).toEqual(
      ['beta', 'alpha', 'gamma'].map((seller) => ({
        id: expect.any(String),
        provider: seller,
        name: `${seller} ride`,
        price: { value: prices[seller], currency: 'INR' },
      })),
    )
    expect(results.sandbox).toBe(false)
    await me.send('select')
    expect(me.sent('select')[0].context.bpp_id).toBe('beta')
  })

  it('two on_select arrive back to back', async () => {
    network.script.select = async (request) => {
      for (const price of ['100', '100', '999'])
        expect((await network.callBack(request, { message: order(price) })).ack).toBe('ACK')
      return ACK
    }
    const me = await caller('search', 'select')
    const replies = (await network.rondo.events(me.run)).filter(({ type }) => type === 'intent.replied')
    expect(replies.map(({ data }) => data.operation)).toEqual(['search', 'select'])
    expect(await me.state()).toMatchObject({ stage: 'selected', order: { price: { value: '100' } } })
  })

  it('on_select carries an out-of-stock error', async () => {
    network.script.select = answering({ message: order(), error: { code: '40002', message: 'Out of stock' } })
    const me = await caller('search')
    const answer = await me.send('select')
    expect(answer).toMatchObject(failure('seller_error'))
    expect(answer.error.message).toMatch(/Out of stock.*40002/)
    expect(await me.send('init')).toMatchObject(failure('out_of_order'))
    network.reset()
    expect((await me.send('select')).state).toBe('selection_completed')
  })

  it('on_confirm does not come in time', async () => {
    network.script.confirm = () => ACK
    const me = await caller(...QUOTED)
    expect(await me.send('confirm')).toMatchObject(failure('outcome_unknown'))
    expect(await me.send('confirm')).toMatchObject(failure('out_of_order'))
    expect(await me.send('status')).toMatchObject(failure('outcome_unknown'))
    await network.callBack(me.sent('confirm')[0], { message: order('100', { id: 'late' }) })
    expect((await me.send('status')).results.order).toMatchObject({ id: 'late', status: 'ACTIVE' })
    expect(me.sent('confirm')).toHaveLength(1)
  })

  it("a cancelled attempt's on_confirm arrives after a newer booking", async () => {
    network.script.confirm = () => ACK
    const me = await caller(...QUOTED)
    await me.send('confirm')
    await me.send('cancel')
    const old = { run: me.run, transaction: me.transaction, confirm: me.sent('confirm')[0] }
    network.reset()
    for (const operation of [...QUOTED, 'confirm'])
      expect(await me.send(operation)).toMatchObject({ status: 'completed' })
    const before = await me.state()
    expect(me.transaction).not.toBe(old.transaction)

    expect((await network.callBack(old.confirm, { message: order('100', { id: 'stale' }) })).ack).toBe('ACK')
    await until(async () => (await me.state(old.run)).order?.status === 'CANCELLED')
    expect(network.sent('cancel', old.transaction).map(({ message }) => message.order_id)).toEqual(['stale'])
    expect(await me.state()).toEqual(before)
    expect(me.sent('cancel')).toEqual([])
  })
})

describe('order of intents', () => {
  it('refuses one that does not fit the stage, and does not keep it', async () => {
    const me = await caller('search')
    const refusal = await me.send('confirm')
    expect(refusal).toMatchObject({
      ...failure('out_of_order'),
      error: { details: { expected: ['search', 'select', 'cancel'] } },
    })
    await me.send('select')
    await me.send('init')
    expect((await me.state()).stage).toBe('quoted')
    expect(me.sent('confirm')).toEqual([])
  })

  it('places one order for a double click', async () => {
    const me = await caller(...QUOTED)
    const answers = await Promise.all([me.send('confirm'), me.send('confirm'), me.send('confirm')])
    expect(answers.map(({ status }) => status).sort()).toEqual(['completed', 'failed', 'failed'])
    expect(me.sent('confirm')).toHaveLength(1)
  })

  it('lets a new search replace the old, even while that one gathers', async () => {
    const me = await caller('search', 'select')
    const stale = me.offers[0].id
    network.script.search = () => ACK
    const first = me.send('search')
    await until(() => me.sent('search').length === 2)
    network.script.search = async (request) =>
      (await network.callBack(request, { message: catalog('Beta') }, { seller: 'beta' })) && ACK
    expect((await me.send('search')).results.offers).toMatchObject([{ provider: 'Beta' }])
    await first
    expect(await me.send('init')).toMatchObject(failure('out_of_order'))
    expect(await me.send('select', { offer_id: stale })).toMatchObject(failure('unknown_offer'))
  })

  it('says which detail is missing, and stays open', async () => {
    const me = await caller('search', 'select')
    const answer = await me.send('init', { name: 'Test Rider' })
    expect(answer).toMatchObject(failure('invalid_input'))
    expect(answer.error.message).toContain('phone')
    expect((await me.send('init')).state).toBe('initialization_completed')
    expect(JSON.stringify(me.sent('init')[0].message)).toContain(RIDER.phone)
  })

  it('repeats the quantity and the buyer to a seller that does not echo them', async () => {
    const me = await caller('search')
    await me.send('select', { offer_id: me.offers[0].id, quantity: 3 })
    await me.send('init')
    await me.send('confirm')
    expect(me.sent('confirm')[0].message.order).toMatchObject({
      items: [{ id: 'i1', quantity: { selected: { count: 3 } } }],
      billing: RIDER,
    })
  })

  it('ends a transaction that is cancelled before it is confirmed, telling no seller', async () => {
    const me = await caller(...QUOTED, 'cancel')
    expect((await network.rondo.settled(me.run)).status).toBe('completed')
    expect(me.sent('cancel')).toEqual([])
  })
})

describe('a changed price needs a new confirm', () => {
  it('when init quotes it, the caller is told', async () => {
    network.script.init = answering({ message: order('130') })
    const me = await caller('search', 'select')
    expect((await me.send('init')).results).toMatchObject({ price_changed: true, order: { price: { value: '130' } } })
    expect(await me.send('confirm', { price: { value: '100', currency: 'INR' } })).toMatchObject(
      failure('price_changed'),
    )
    expect(me.sent('confirm')).toEqual([])
    expect(await me.send('confirm', { price: { value: '130.00', currency: 'INR' } })).toMatchObject({
      status: 'completed',
    })
  })

  it.each(['on_init', 'on_update'])('when an %s brings it after the quote', async (action) => {
    const me = await caller(...QUOTED)
    await network.unasked(me.sent('init')[0], action, { message: order('150') })
    const refusal = await me.send('confirm')
    expect(refusal).toMatchObject(failure('price_changed'))
    expect(refusal.error.message).toContain('150 INR')
    expect(me.sent('confirm')).toEqual([])
    expect((await me.send('confirm')).state).toBe('confirmation_completed')
  })

  it('when the seller turns the confirm down with it', async () => {
    network.script.confirm = answering({ message: order('170'), error: { code: '40003', message: 'Quote expired' } })
    const me = await caller(...QUOTED)
    expect(await me.send('confirm')).toMatchObject(failure('price_changed'))
    expect(await me.state()).toMatchObject({ stage: 'quoted', order: { id: null, price: { value: '170' } } })
  })
})

describe('the seller', () => {
  it('may update an order unasked, but never undo its ending or change its id', async () => {
    const me = await caller(...QUOTED, 'confirm')
    const [confirm] = me.sent('confirm')
    const { id } = (await me.state()).order
    const tell = (action, more) => network.unasked(confirm, action, { message: order('100', { id, ...more }) })
    await tell('on_status', { fulfillments: [{ state: { descriptor: { code: 'DRIVER_AT_PICKUP' } } }] })
    await tell('on_status', { id: 'another', status: 'COMPLETE' })
    expect((await me.state()).order).toMatchObject({ id, status: 'ACTIVE', progress: 'DRIVER_AT_PICKUP' })
    await tell('on_cancel', { status: 'CANCELLED' })
    await tell('on_status', { status: 'ACTIVE' })
    expect(await me.state()).toMatchObject({ stage: 'closed', order: { status: 'CANCELLED' } })
    expect(await me.send('cancel')).toMatchObject(failure('out_of_order'))
  })

  it('cannot place an order that was not confirmed, and no other seller can speak for it', async () => {
    const me = await caller(...QUOTED)
    const [init] = me.sent('init')
    await network.unasked(init, 'on_confirm', { message: order('100', { id: 'pushed' }) })
    const intruder = await network.callBack(init, { message: order('1') }, { seller: 'beta', action: 'on_update' })
    expect(intruder).toEqual({ status: 401, ack: 'NACK' })
    expect(await me.state()).toMatchObject({ stage: 'quoted', order: { id: null, price: { value: '100' } } })
  })

  it('may refuse a confirm, which can then be sent again', async () => {
    network.script.confirm = () => nack('40004', 'Payment not supported')
    const me = await caller(...QUOTED)
    expect(await me.send('confirm')).toMatchObject(failure('request_refused'))
    network.reset()
    expect((await me.send('confirm')).state).toBe('confirmation_completed')
  })

  it('is reported if its catalog cannot be read', async () => {
    network.script.search = answering({
      message: { catalog: { 'bpp/providers': [{ id: 'p', items: [{ id: 'i' }] }] } },
    })
    const answer = await (await caller()).send('search')
    expect(answer).toMatchObject(failure('unusable_catalog'))
    expect(answer.error.message).toContain('alpha')
  })
})

describe('no order is placed or cancelled by a side door', () => {
  it.each(['confirm', 'on_order'])('a signal %s is refused like an early intent', async (name) => {
    const me = await caller('search', 'select')
    expect((await network.rondo.post(`/v1/runs/${me.run}/signals`, { name, data: {} })).status).toBe(409)
    expect(await me.send(name)).toMatchObject(failure('out_of_order'))
    await me.send('init')
    expect((await me.state()).stage).toBe('quoted')
  })

  it('a repeated cancel does not reach an older order', async () => {
    const me = await caller(...QUOTED, 'confirm', ...QUOTED, 'confirm', 'cancel')
    expect(await me.send('cancel')).toMatchObject(failure('out_of_order'))
  })

  it('a fork does not repeat a confirm', async () => {
    const me = await caller(...QUOTED, 'confirm')
    const at = (await network.rondo.events(me.run)).findLast(({ node }) => node === 'step_back').seq
    const { body } = await network.rondo.post(`/v1/runs/${me.run}/fork?wait=30`, { at })
    expect(body.state).toMatchObject({ stage: 'quoted', order: { id: null } })
  })

  it("an earlier attempt's on_confirm does not take over a booking that reuses the transaction's id", async () => {
    network.script.confirm = () => ACK
    const me = await caller(...QUOTED)
    await me.send('confirm')
    await network.rondo.post(`/v1/runs/${me.run}/cancel`)
    me.context.transaction_id = me.transaction
    for (const operation of QUOTED) await me.send(operation)
    await network.callBack(me.sent('confirm')[0], { message: order('100', { id: 'old' }) })
    expect(await me.state()).toMatchObject({ stage: 'quoted', order: { id: null } })
  })
})

describe('a sloppy seller', () => {
  it('who sends on_confirm and then a NACK has placed the order', async () => {
    network.script.confirm = async (request) =>
      (await network.callBack(request, { message: order('100', { id: 'o' }) })) && nack('40000', 'Oops')
    expect((await (await caller(...QUOTED)).send('confirm')).results.order.id).toBe('o')
  })

  it('who answers a confirm with an on_status of its own has placed it too', async () => {
    network.script.confirm = async (request) =>
      (await network.unasked(request, 'on_status', { message: order('100', { id: 'o' }) })) && ACK
    expect((await (await caller(...QUOTED)).send('confirm')).results.order.id).toBe('o')
  })

  it('whose final quote cannot be read gets no confirm at the earlier price', async () => {
    network.script.init = answering({ message: order('1,200.00') })
    const me = await caller('search', 'select')
    expect(await me.send('init')).toMatchObject(failure('unusable_answer'))
    expect(await me.send('confirm')).toMatchObject(failure('out_of_order'))
  })

  it('who cancels while being asked for tracking is heard', async () => {
    const me = await caller(...QUOTED, 'confirm')
    network.script.track = async (request) => {
      await network.unasked(request, 'on_cancel', { message: order('100', { id: request.message.order_id }) })
      return answering({ message: { tracking: { status: 'inactive' } } })(request)
    }
    expect((await me.send('track')).results.order.status).toBe('CANCELLED')
  })

  it('who cancels an order that has no id settles an unknown confirm', async () => {
    network.script.confirm = () => ACK
    const me = await caller(...QUOTED)
    await me.send('confirm')
    await network.unasked(me.sent('confirm')[0], 'on_cancel', { message: order() })
    network.reset()
    expect((await me.send('confirm')).state).toBe('confirmation_completed')
  })
})

it('streams offers while the search still gathers', async () => {
  const { events } = await network.rondo.stream('/v1/intents', {
    body: { domain: 'mobility', operation: 'search', parameters: RIDE },
  })
  const seen = []
  for await (const { event, data } of events) {
    if (event === 'node.delta') seen.push(JSON.parse(data.data.text).provider)
    if (event === 'intent.replied') break
  }
  expect(seen).toEqual(['Alpha'])
})

it("uses the tenant's own protocol named geocode", async () => {
  const { rondo, service } = network
  service.on('/places', ({ query }) => ({ places: query.q === 'Home' ? [{ name: 'Home', gps: '1.5,2.5' }] : [] }))
  await rondo.publish('protocols', {
    name: 'geocode',
    http: { url: `${service.url}/places`, method: 'GET', query: { q: '${ input.name }' } },
  })
  const me = await caller()
  expect(await me.send('search', { ...RIDE, origin: 'Atlantis' })).toMatchObject(failure('unknown_place'))
  expect((await me.send('search', { ...RIDE, origin: 'Home' })).results.query.origin).toEqual({
    name: 'Home',
    gps: '1.5,2.5',
  })
  await rondo.delete('/v1/protocols/geocode')
})

it('does not send a confirm again after a crash in the middle of it', async () => {
  network.script.confirm = () => new Promise(() => {})
  const me = await caller(...QUOTED)
  await me.send('confirm', {}, '?wait=0')
  await until(() => me.sent('confirm').length === 1)
  await network.rondo.restart()
  await network.callBack(me.sent('confirm')[0], { message: order('100', { id: 'once' }) })
  await until(async () => (await me.state()).order.id === 'once')
  expect(me.sent('confirm')).toHaveLength(1)
})

it("acknowledges a seller's news while its run cannot be reached, and passes it on later by itself", async () => {
  const { rondo } = network
  const me = await caller(...QUOTED, 'confirm')
  const { id } = (await me.state()).order
  await whileStopped(rondo, (dir) => setFormat(dir, 'Conversation', 99))
  const news = { message: order('100', { id, status: 'CANCELLED' }) }
  expect(await network.unasked(me.sent('confirm')[0], 'on_cancel', news)).toEqual({ status: 200, ack: 'ACK' })
  await whileStopped(rondo, (dir) => setFormat(dir, 'Conversation', 2))
  await until(async () => (await me.state()).order.status === 'CANCELLED', { timeoutMs: 30_000 })
})

it("forgets a transaction's callbacks with its conversation", async () => {
  const me = await caller(...QUOTED, 'confirm')
  expect((await network.rondo.delete(`/v1/conversations/${me.context.conversation_id}`)).status).toBe(204)
  expect(await network.unasked(me.sent('confirm')[0], 'on_status', { message: order() })).toEqual({
    status: 404,
    ack: 'NACK',
  })
})
