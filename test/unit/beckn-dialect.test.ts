import { randomUUID } from 'node:crypto'
import { Validator } from '@cfworker/json-schema'
import { describe, expect, it } from 'vitest'
import { parse } from 'yaml'
import { coreDialect } from '../../src/commerce/beckn/core/dialect.ts'
import { ACTIONS, DOMAINS } from '../../src/commerce/beckn/model.ts'
import { cheapest, matcherFor } from '../../src/commerce/beckn/offers.ts'
import { mergeOrder } from '../../src/commerce/beckn/order.ts'
import { becknSettings } from '../../src/commerce/beckn/settings.ts'
import type { Untyped } from '../support/client.ts'
import { hasReference, referenceFiles, referenceJson, referenceText } from './beckn-reference.ts'

const url = 'https://network.example'
const dialect = coreDialect(
  becknSettings({
    BECKN_SUBSCRIBER_ID: 'bap.example',
    BECKN_KEY_ID: 'k1',
    BECKN_PRIVATE_KEY: Buffer.alloc(32).toString('base64'),
    BECKN_BAP_URI: url,
    BECKN_GATEWAY_URL: url,
    BECKN_REGISTRY_URL: url,
  } as Untyped),
)

const read = (action: Untyped, message: Untyped, error?: Untyped): Untyped =>
  dialect.readContent(action, { message, error }, 'seller')
function write(request: Untyped, domain: Untyped = 'retail'): Untyped {
  const seller = request.action === 'search' ? undefined : { id: 'seller', url }
  return dialect.write({ domain, transaction: randomUUID(), message: randomUUID(), request }, seller, 0).body
}

const inr = (value: unknown) => ({ value, currency: 'INR' })
const catalog = (items: object[]) => ({ catalog: { providers: [{ id: 'p', items }] } })
const at = (code: string) => [{ state: { descriptor: { code } } }]
const customer = { name: 'Asha', phone: '+910000000002', email: 'asha@example.com', address: '1 First Street' }
const place = { gps: '12.97,77.60' }

describe('a catalog', () => {
  it.each([['1,200'], ['10 - 20'], ['-5'], ['1e3'], [''], [null], [{}]])('reports a price of %j', (value) => {
    const { offers, problems } = read(
      'search',
      catalog([
        { id: 'a', price: inr(value) },
        { id: 2, price: inr(9.5) },
      ]),
    )
    expect(offers.map(({ price }) => price)).toEqual([inr('9.5')])
    expect(problems).toEqual(['the item "a" has no readable price'])
  })

  it.each([[{ catalog: { 'bpp/providers': [{}] } }], [{ catalogs: [] }], [{ catalog: { providers: 'all' } }], [null]])(
    'reports %j as unreadable',
    (message) => expect(read('search', message).problems).toHaveLength(1),
  )

  it('gives the range of an estimate', () => {
    const price = { ...inr(70), minimum_value: 60, maximum_value: '85.5' }
    const [offer] = read('search', catalog([{ id: 'a', price }])).offers
    expect(offer.price_range).toEqual({ minimum: '60', maximum: '85.5' })
  })

  it('is matched by whole words, in the singular or the plural', () => {
    const names = ['Green Tea', 'Steak', 'TEAS', 'Mango Lassi', 'Lassi', 'Egg curry']
    const matched = names.filter(matcherFor({ dish: 'tea, lassi mango, curries' }))
    expect(matched).toEqual(['Green Tea', 'TEAS', 'Mango Lassi', 'Egg curry'])
  })

  it('keeps a dear thing that was asked for among many cheap ones', () => {
    const cheap = Array.from({ length: 300 }, () => ({ name: 'Pen', price: inr('5') }))
    const kept = cheapest([{ name: 'Desk', price: inr('900') }, ...cheap] as Untyped, { product: 'pen, desk' })
    expect([kept.length, kept.at(-1).name]).toEqual([200, 'Desk'])
  })

  it('may be empty', () => {
    expect(read('search', { catalog: { providers: [] } })).toEqual({ offers: [], problems: [] })
  })

  it('is cut to its cheapest offers, and stays small', () => {
    const long = '₹'.repeat(220)
    const descriptor = { name: long, short_desc: long }
    const items = Array.from({ length: 3000 }, (_, id) => ({ id, descriptor, price: inr(id % 2 ? 3000 - id : 'ask') }))
    const content = read('search', catalog(items))
    expect([content.offers.length, content.offers[0].price.value]).toEqual([200, '1'])
    expect(content.problems.at(-1)).toBe('only the 200 cheapest of 1500 offers are kept')
    expect(Buffer.byteLength(JSON.stringify(content))).toBeLessThan(400_000)
  })
})

describe('an order', () => {
  it.each([
    ['init', { id: 'o', status: 'ACTIVE' }, { id: null, status: 'DRAFT' }],
    ['confirm', { id: 7 }, { id: '7', status: 'ACTIVE' }],
    ['status', { id: 'o', status: 'Completed' }, { status: 'COMPLETE' }],
    ['status', { id: 'o', fulfillments: at('Order-delivered') }, { status: 'COMPLETE' }],
    ['status', { id: 'o', fulfillments: [...at('DELIVERED'), ...at('PACKED')] }, { status: 'ACTIVE' }],
    ['status', { id: 'o', status: 'Active', fulfillments: at('ride-ended') }, { status: 'COMPLETE' }],
    ['status', { id: 'o', status: 'ACTIVE', fulfillments: at('RIDE_CANCELLED') }, { status: 'ACTIVE' }],
    ['status', { id: 'o', fulfillments: [...at('Cancelled'), {}, ...at('Packed')] }, { progress: 'Packed' }],
    ['status', { id: 'o', fulfillments: [...at('Cancelled'), ...at('Delivered')] }, { status: 'COMPLETE' }],
    ['update', { id: 'o', state: 'Expired' }, { status: 'CANCELLED', progress: 'Expired' }],
    ['cancel', { id: 'o', fulfillments: at('Cancel-Initiated') }, { status: 'ACTIVE', progress: 'Cancel-Initiated' }],
    ['init', { payment: { type: 'PRE-ORDER' } }, { details: { payments: [{ type: 'PRE-ORDER' }] } }],
    ['cancel', undefined, { status: 'CANCELLED' }],
    ['cancel', { id: 'o', status: 'SOFT_CANCEL', quote: { price: inr('5') } }, { status: 'ACTIVE', price: null }],
  ])('in on_%s of %j', (action, order, expected) => {
    expect(read(action, { order }).order).toMatchObject(expected)
  })

  it('is not cancelled by an on_cancel with an error', () => {
    const content = read('cancel', { order: { id: 'o' } }, { code: 50001, message: 'no' })
    expect(content).toMatchObject({ order: { status: 'ACTIVE' }, error: { code: '50001' } })
  })

  it.each([
    ['PT7.5S', 7500],
    ['PT90s', 90_000],
    ['P45S', 45_000],
    ['P1DT2M', 86_520_000],
    ['P1M', undefined],
    ['PT', undefined],
    [30, undefined],
  ])('has a quote whose ttl %j lasts %j ms', (ttl, ms) => {
    expect(read('init', { order: { quote: { price: inr(1), ttl } } }).quoteTtlMs).toBe(ms)
  })

  it('keeps each code whole, or says that it could not', () => {
    const tokens = ['a'.repeat(4000), 'b'.repeat(4001), '4821']
    const fulfillments = tokens.map((token) => ({ stops: [{}, { authorization: { token } }] }))
    const { order, problems } = read('confirm', { order: { id: 'o', fulfillments } })
    expect([order.details.codes, problems.length]).toEqual([[tokens[0], '4821'], 1])
  })

  it('keeps 500 lines of a quote, and says if there were more', () => {
    const breakup = Array(501).fill({ price: inr(1) })
    const { order, problems } = read('init', { order: { quote: { price: inr(501), breakup } } })
    expect([order.breakup.length, problems]).toEqual([500, [expect.stringContaining('501')]])
  })

  it('holds only what the callback mentions', () => {
    const { ref, details } = read('status', { order: { id: 'o' } }).order
    expect([ref, details]).toEqual([{}, {}])
  })

  it('stays small and shallow', () => {
    const deep = JSON.parse(`${'{"a":'.repeat(5000)}1${'}'.repeat(5000)}`)
    const wide = Array(2000).fill({ id: 'x'.repeat(150), title: 'x'.repeat(500), price: inr(1), deep })
    const order = { id: 'o', items: wide, payments: wide, cancellation: deep, quote: { price: inr(1), breakup: wide } }
    const text = JSON.stringify(read('status', { order }))
    expect(text.length).toBeLessThan(250_000)
    expect(text).not.toContain('{"a":'.repeat(8))
  })

  it('keeps what was asked for when the seller repeats none of it', () => {
    const [offer] = read('search', catalog([{ id: 'i', price: inr(1) }])).offers
    const told = read('select', { order: { items: [{ id: 'i' }], quote: { price: inr(3) } } }).order
    const query = { location: place }
    const selected = mergeOrder(dialect.asked({ action: 'select', lines: [{ offer, quantity: 3 }], query }), told)
    const order = mergeOrder(dialect.asked({ action: 'init', order: selected, customer, query }), told)
    expect(write({ action: 'confirm', order }).message.order).toMatchObject({
      provider: { id: 'p' },
      items: [{ id: 'i', quantity: { selected: { count: 3 } } }],
      billing: customer,
      payments: [{ params: { amount: '3' } }],
    })
  })
})

describe.skipIf(!hasReference)('against the specification', () => {
  it.each(DOMAINS)('our ten %s requests are valid', (domain) => {
    const { paths, components } = parse(referenceText('spec/transaction-1.1.1.yaml'))
    const folder = domain === 'mobility' ? 'examples/mobility-1.1' : 'examples/retail-1.1'
    const listing = `${folder}/on_search${domain === 'mobility' ? '_single_provider' : ''}.json`
    const [offer] = read('search', referenceJson(listing).message).offers
    const { order } = read('confirm', referenceJson(`${folder}/on_confirm.json`).message)
    const query = domain === 'mobility' ? { origin: place, destination: place } : { dish: 'tea', location: place }
    const changes = { ...customer, destination: place }
    const fields = {
      query,
      lines: [{ offer, quantity: 2 }],
      order,
      customer,
      changes,
      value: 5,
      reason: 'late',
      reason_id: '1',
    }
    for (const action of ACTIONS) {
      const { schema } = paths[`/${action}`].post.requestBody.content['application/json']
      const validator = new Validator(structuredClone({ ...schema, $defs: components.schemas, components }), '7', false)
      const body = write({ action, ...fields }, domain)
      expect(validator.validate(body).errors, action).toEqual([])
      expect(validator.validate({ ...body, context: { ...body.context, message_id: 1 } }).valid).toBe(false)
    }
  })

  it('every example callback is read, or refused with its cause', () => {
    const files = ['mobility', 'retail'].flatMap((name) => referenceFiles(`examples/${name}-1.1`))
    const callbacks = files.filter((file) => file.includes('/on_'))
    expect(callbacks.length).toBeGreaterThan(20)
    for (const file of callbacks) {
      const body = referenceJson(file)
      const { action } = dialect.readHeading(body)
      const { offers, order, info, problems } = read(action, body.message)
      expect(file).toContain(`/on_${action}`)
      if (file.endsWith('on_search_with_tags.json')) {
        expect([offers, problems]).toEqual([[], [expect.stringContaining('has no usable id')]])
        continue
      }
      expect(problems, file).toEqual([])
      if (action === 'search') {
        const prices = body.message.catalog.providers.flatMap(({ items }) => items.map(({ price }) => price.value))
        expect(offers.map(({ price }) => price.value).sort(), file).toEqual(prices.sort())
        expect(new Set(offers.map(({ id }) => id)).size, file).toBe(prices.length)
      } else if (body.message.order) {
        const { id = null, quote, provider, fulfillments } = body.message.order
        const progress = fulfillments[0].state?.descriptor.code ?? null
        const placed = action === 'cancel' ? 'CANCELLED' : progress === 'RIDE_ENDED' ? 'COMPLETE' : 'ACTIVE'
        const expected = { id, progress, price: quote.price, status: id ? placed : 'DRAFT' }
        expect(order, file).toMatchObject({ ...expected, ref: { provider_id: provider.id } })
        expect(order.breakup, file).toHaveLength(quote.breakup?.length ?? 0)
      } else expect(info, file).toEqual(Object.values(body.message)[0])
    }
  })
})
