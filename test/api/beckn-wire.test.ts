import { createCipheriv, diffieHellman, generateKeyPairSync, randomUUID } from 'node:crypto'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, describe, expect, it, onTestFinished } from 'vitest'
import { joinSandbox, runSandbox } from '../../src/cli/dev/sandbox.ts'
import { makeKeys, seedOf } from '../../src/commerce/beckn/keys.ts'
import type { Callback } from '../../src/commerce/beckn/model.ts'
import { networkOf } from '../../src/commerce/beckn/network.ts'
import { mergeOrder } from '../../src/commerce/beckn/order.ts'
import { sign } from '../../src/commerce/beckn/signature.ts'
import geocode from '../../src/commerce/protocols/geocode.ts'
import { type Untyped, until } from '../support/client.ts'
import { startSandbox, startWithSandbox } from '../support/sandbox.ts'
import { reply, startService } from '../support/service.ts'

const customer = { name: 'Asha', phone: '+910000000002', address: '1 First Street' }
const ride = { origin: { gps: '12.9756,77.6066' }, destination: { gps: '13.1986,77.7066' } }

describe('the sandbox', async () => {
  const [sandbox, buyer] = await Promise.all([startSandbox(), startService()])
  afterAll(() => Promise.all([sandbox.stop(), buyer.stop()]))
  const env: Untyped = await joinSandbox(sandbox.url, buyer.url)
  let network = networkOf(env)
  const heard: Callback[] = []
  let isDown = false
  for (const action of 'search select init confirm status track update cancel rating support'.split(' ')) {
    buyer.on(`/beckn/on_${action}`, async ({ headers, raw }) => {
      if (isDown) return reply(503)
      const callback = await network.receive(action as Untyped, new Headers(headers as Untyped), Buffer.from(raw))
      if (callback instanceof Response) return reply(callback.status, await callback.json())
      heard.push(callback)
      return network.answer().json()
    })
  }

  function begin(domain: Untyped) {
    const transaction = randomUUID()
    return async (request: Untyped, count = 1): Promise<Untyped> => {
      const message = randomUUID()
      const send = await network.prepare({ domain, transaction, message, request })
      expect(await send()).toEqual({ status: 'acknowledged' })
      const mine = () => heard.filter((callback) => callback.message === message)
      await until(() => mine().length >= count, { timeoutMs: 30_000 })
      if (request.action === 'search') return mine().flatMap(({ offers }) => offers)
      const [callback] = mine()
      return { ...callback, order: callback.order && mergeOrder(network.asked(request), callback.order) }
    }
  }

  async function book(domain: string, query: object, sellers: number, quantity = 1) {
    const ask = begin(domain)
    const offers = await ask({ action: 'search', query }, sellers)
    const selected = await ask({ action: 'select', lines: [{ offer: offers[0], quantity }], query })
    const quoted = await ask({ action: 'init', order: selected.order, customer, query })
    const { order } = await ask({ action: 'confirm', order: quoted.order })
    return { ask, offers, order }
  }

  it.each([
    ['mobility', ride, 3, 1],
    ['retail', { product: 'iPhone 15' }, 2, 2],
    ['food', { dish: 'pizzas', restaurant: "Domino's" }, 1, 3],
  ])('serves all ten actions for %s', async (domain, query, sellers, quantity) => {
    const { ask, offers, order } = await book(domain, query, sellers, quantity)
    expect(new Set(offers.map(({ seller }) => seller)).size).toBe(sellers)
    expect(order).toMatchObject({ id: expect.any(String), status: 'ACTIVE', items: [{ quantity }] })
    expect(Number(order.price.value)).toBeGreaterThanOrEqual(quantity * Number(offers[0].price.value))
    expect((await ask({ action: 'status', order })).order).toEqual(order)
    expect((await ask({ action: 'track', order })).info.status).toBe('active')
    const { transaction, error } = await ask({ action: 'update', order, changes: { phone: '+91003' } })
    expect(error).toBeUndefined()
    expect(await sandbox.requests({ action: 'update', transaction })).toMatchObject([
      { body: { message: { order: { billing: { phone: '+91003' } } } } },
    ])
    expect((await ask({ action: 'support', order })).info.ref_id).toBe(order.id)
    expect((await ask({ action: 'rating', order, value: 5 })).error).toBeUndefined()
    expect((await ask({ action: 'cancel', order, reason: 'late' })).order.status).toBe('CANCELLED')
  })

  it('prices a ride by its distance', async () => {
    const { ask, order } = await book('mobility', ride, 3)
    const nearer = await ask({ action: 'update', order, changes: { destination: { gps: '12.9352,77.6245' } } })
    expect(Number(nearer.order.price.value)).toBeLessThan(Number(order.price.value))
  })

  it('runs out of stock', async () => {
    const ask = begin('retail')
    const [offer] = await ask({ action: 'search', query: { product: 'PlayStation 5' } })
    expect((await ask({ action: 'select', lines: [{ offer, quantity: 1 }], query: {} })).error.code).toBe('40002')
  })

  it('keeps orders and unacknowledged updates across a restart', async () => {
    const { order } = await book('food', { dish: 'dosa' }, 1)
    isDown = true
    const before = buyer.calls.length
    await sandbox.advance(order.id)
    await until(() => buyer.calls.length > before)
    await sandbox.restart()
    isDown = false
    const update = await until(() => heard.find((news) => news.order?.id === order.id && news.action === 'status'))
    expect(update.order?.progress).toBe('PREPARING')
    expect((await sandbox.orders()).map(({ id }) => id)).toContain(order.id)
    expect(await sandbox.requests({ action: 'confirm', transaction: update.transaction })).toHaveLength(1)
  })

  it('carries an order to its end, unasked, after a restart on a new port', async () => {
    const dir = mkdtempSync(join(tmpdir(), 'rondo-sandbox-'))
    let other = await runSandbox(dir, { stageSeconds: 0 })
    onTestFinished(async () => {
      network = networkOf(env)
      await other.stop()
      rmSync(dir, { recursive: true, force: true })
    })
    network = networkOf((await joinSandbox(other.url, buyer.url)) as Untyped)
    const { ask, order } = await book('retail', { product: 'rice' }, 1)
    await other.stop()
    other = await runSandbox(dir, { stageSeconds: 0.05 })
    network = networkOf((await joinSandbox(other.url, buyer.url)) as Untyped)
    await ask({ action: 'update', order, changes: { name: 'Asha R' } })
    const isDone = (news: Callback) => news.order?.id === order.id && news.order?.status === 'COMPLETE'
    expect((await until(() => heard.find(isDone), { timeoutMs: 30_000 })).order?.progress).toBe('DELIVERED')
  })

  it('refuses a request signed with another key', async () => {
    const stranger = networkOf({ ...env, BECKN_PRIVATE_KEY: (await makeKeys('Ed25519')).privateKey })
    const request = { action: 'search', query: ride } as const
    const send = await stranger.prepare({ domain: 'mobility', transaction: 't', message: 'm', request })
    expect(await send()).toMatchObject({ status: 'refused', error: { message: expect.stringContaining('signature') } })
  })

  it('knows some places', async () => {
    const find = (name: string, given = env): Untyped => geocode({ name }, { env: given } as Untyped)
    expect((await find('the Airport')).places).toMatchObject([{ name: expect.any(String), gps: ride.destination.gps }])
    expect((await find('M.G. Road, Bengaluru')).places[0].gps).toBe(ride.origin.gps)
    expect(await find('Atlantis')).toEqual({ places: [] })
    await expect(find('MG Road', {})).rejects.toMatchObject({ error: { code: 'geocoder_not_configured' } })
  })
})

describe('the built Worker', async () => {
  const [ours, theirs] = [generateKeyPairSync('x25519'), generateKeyPairSync('x25519')]
  const { privateKey, publicKey } = await makeKeys('Ed25519')
  const record = { subscriber_id: 'seller', key_id: 'k', url: 'https://seller.example', signing_public_key: publicKey }
  const registry = await startService({ '/lookup': () => [record] })
  afterAll(registry.stop)
  const { rondo, stop } = await startWithSandbox({
    BECKN_REGISTRY_URL: registry.url,
    BECKN_ENCRYPTION_PRIVATE_KEY: ours.privateKey.export({ format: 'der', type: 'pkcs8' }).toString('base64'),
    BECKN_REGISTRY_ENCRYPTION_KEY: theirs.publicKey.export({ format: 'der', type: 'spki' }).toString('base64'),
  })
  afterAll(stop)

  it("answers the registry's challenge", async () => {
    const secret = diffieHellman({ privateKey: theirs.privateKey, publicKey: ours.publicKey })
    const cipher = createCipheriv('aes-256-ecb', secret, null)
    const challenge = Buffer.concat([cipher.update('open sesame'), cipher.final()]).toString('base64')
    const ask = (body: object) => rondo.request('POST', '/beckn/on_subscribe', { body })
    expect((await ask({ challenge })).body).toEqual({ answer: 'open sesame' })
    expect((await ask({ challenge: 'AAAA' })).status).toBe(400)
  })

  it('verifies a callback over the bytes received', async () => {
    const ids = { bap_id: 'rondo.sandbox', bpp_id: 'seller', transaction_id: randomUUID(), message_id: 'é' }
    const body = JSON.stringify({ context: { action: 'on_status', bpp_uri: record.url, ...ids } }, null, 2)
    const signer = { subscriber: 'seller', keyId: 'k', seed: seedOf(privateKey) as Uint8Array }
    const headers = { authorization: await sign(signer, Buffer.from(body)) }
    const post = (text: string) => rondo.request('POST', '/beckn/on_status', { body: text, headers })
    expect((await post(body)).body.error.message).toBe('no such transaction')
    expect((await post(JSON.stringify(JSON.parse(body)))).status).toBe(401)
  })

  it('refuses an unsigned callback', async () => {
    const { status, headers, body } = await rondo.request('POST', '/beckn/on_search', { body: {} })
    expect([status, body.message.ack.status]).toEqual([401, 'NACK'])
    expect(headers.get('www-authenticate')).toContain('realm="rondo.sandbox"')
  })
})
