import { randomUUID } from 'node:crypto'
import { afterAll, expect, it } from 'vitest'
import { type Untyped, until } from '../support/client.ts'
import { startWithSandbox } from '../support/sandbox.ts'

const { rondo, sandbox, stop } = await startWithSandbox({}, { network: 'ondc' })
afterAll(stop)

const BUYER = { name: 'Asha Rao', phone: '+91 99999 00000' }
const address = { building: '12 Palm Court', locality: 'Koramangala', city: 'Bengaluru', state: 'Karnataka' }

function booking(domain: string) {
  const context = { conversation_id: randomUUID() }
  let run: string
  const ask = async (operation: string, parameters = {}): Promise<Untyped> =>
    (await rondo.post('/v1/intents', { domain, operation, parameters, context })).body
  async function send(operation: string, parameters = {}) {
    const body = await ask(operation, parameters)
    expect(body, JSON.stringify(body.error)).toMatchObject({ status: 'completed', results: { sandbox: true } })
    run = body.run_id
    return body.results
  }
  /** Has the seller move the order on, and waits for the run to hear of each stage. */
  async function advance(id: string, ...stages: string[]) {
    for (const stage of stages) {
      await sandbox.advance(id)
      await until(async () => (await rondo.get(`/v1/runs/${run}`)).body.state.order.progress === stage)
    }
    return (await rondo.get(`/v1/runs/${run}`)).body.state.order
  }
  return { ask, send, advance }
}

const offerOf = (offers: Untyped[], name: string) => offers.find((offer) => offer.name === name).id

async function bookRide() {
  const { ask, send, advance } = booking('mobility')
  const { offers } = await send('search', { origin: 'MG Road', destination: 'Koramangala' })
  expect(offers.map(({ name }) => name)).toEqual(['Auto', 'Mini', 'Sedan', 'Electric SUV'])
  await send('select', { offer_id: offerOf(offers, 'Mini') })
  await send('init', BUYER)
  const { order } = await send('confirm')
  expect(order).toMatchObject({ status: 'ACTIVE', progress: 'RIDE_ASSIGNED', price: offers[1].price })
  return { ask, send, advance, order }
}

it('books a ride and follows it to its end', async () => {
  const { send, advance, order } = await bookRide()
  expect((await send('track')).tracking.status).toBe('active')
  const ended = await advance(order.id, 'RIDE_ENROUTE_PICKUP', 'RIDE_ARRIVED_PICKUP', 'RIDE_STARTED', 'RIDE_ENDED')
  expect(ended.status).toBe('COMPLETE')
  expect((await send('status')).order).toMatchObject({ id: order.id, status: 'COMPLETE' })
})

it('cancels a ride in two steps', async () => {
  const { send, order } = await bookRide()
  expect((await send('cancel')).order).toMatchObject({ id: order.id, status: 'CANCELLED', price: { value: '0.00' } })
  const cancels = (await sandbox.requests({ action: 'cancel' })).filter(
    ({ body }) => body.message.order_id === order.id,
  )
  expect(cancels.map(({ body }) => body.message.descriptor.code)).toEqual(['SOFT_CANCEL', 'CONFIRM_CANCEL'])
})

it('names the fee before it cancels a ride whose driver is on the way', async () => {
  const { ask, send, advance, order } = await bookRide()
  await advance(order.id, 'RIDE_ENROUTE_PICKUP')
  expect((await ask('cancel')).error).toMatchObject({
    code: 'cancellation_fee',
    message: expect.stringContaining('30.00'),
  })
  expect((await sandbox.orders()).find(({ id }) => id === order.id)?.status).toBe('ACTIVE')
  expect((await send('cancel')).order).toMatchObject({ status: 'CANCELLED', price: { value: '30.00' } })
})

it.each([
  ['food', { dish: 'margherita, garlic bread' }, ['Margherita Pizza', 'Garlic Bread'], 2 * 239 + 129 + 35],
  ['retail', { product: 'rice, shoes' }, ['Basmati Rice 5 kg', 'Running Shoes'], 2 * 640 + 2999 + 49],
])('orders two items of %s and follows them to the door', async (domain, query, names, total) => {
  const { send, advance } = booking(domain)
  const { offers } = await send('search', { ...query, location: 'Koramangala' })
  expect(offers.map(({ name }) => name).sort()).toEqual(names.toSorted())
  await send('select', {
    items: [{ offer_id: offerOf(offers, names[0]), quantity: 2 }, { offer_id: offerOf(offers, names[1]) }],
  })
  await send('init', { ...BUYER, address })
  const { order } = await send('confirm')
  const items = [
    { name: names[0], quantity: 2 },
    { name: names[1], quantity: 1 },
  ]
  expect(order).toMatchObject({ status: 'ACTIVE', items, price: { value: total.toFixed(2) } })
  await advance(order.id, 'Pending', 'Packed', 'Agent-assigned', 'Order-picked-up')
  expect((await send('track')).tracking.status).toBe('active')
  expect(await advance(order.id, 'Out-for-delivery', 'Order-delivered')).toMatchObject({ status: 'COMPLETE', items })
})

it('changes a cart after the address is given, and cancels the order in one step', async () => {
  const { send } = booking('retail')
  const { offers } = await send('search', {
    product: 'rice',
    location: { gps: '12.9352,77.6245', area_code: '560034' },
  })
  await send('select', { offer_id: offers[0].id })
  await send('init', { ...BUYER, address })
  await send('select', { offer_id: offers[0].id, quantity: 3 })
  await send('init', { ...BUYER, address: '12 Palm Court, Koramangala, Bengaluru, Karnataka' })
  const { order } = await send('confirm')
  expect(order).toMatchObject({ items: [{ quantity: 3 }], price: { value: (3 * 640 + 49).toFixed(2) } })
  expect((await send('cancel')).order).toMatchObject({ id: order.id, status: 'CANCELLED', price: { value: '0.00' } })
})
