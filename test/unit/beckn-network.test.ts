import {
  createCipheriv,
  createHash,
  createPrivateKey,
  diffieHellman,
  generateKeyPairSync,
  sign as signBytes,
} from 'node:crypto'
import { afterAll, afterEach, beforeEach, describe, expect, it, vi } from 'vitest'
import { makeKeys, seedOf } from '../../src/commerce/beckn/keys.ts'
import { networkOf } from '../../src/commerce/beckn/network.ts'
import { sign } from '../../src/commerce/beckn/signature.ts'
import type { Untyped } from '../support/client.ts'
import { reply, startService } from '../support/service.ts'

const [buyer, seller, rival, gateway] = await Promise.all([1, 2, 3, 4].map(() => makeKeys('Ed25519')))
const keys = { seller, rival, gateway }
const service = await startService()
afterAll(service.stop)

const env: Untyped = {
  BECKN_SUBSCRIBER_ID: 'bap.example',
  BECKN_KEY_ID: 'k1',
  BECKN_PRIVATE_KEY: buyer.privateKey,
  BECKN_BAP_URI: 'https://bap.example/beckn',
  BECKN_GATEWAY_URL: service.url,
  BECKN_REGISTRY_URL: `${service.url}/`,
}
const ack = { message: { ack: { status: 'ACK' } } }
const lookups = () => service.callsTo('/lookup').length
let records: Untyped[]
let network: ReturnType<typeof networkOf>

beforeEach(() => {
  records = Object.entries(keys).map(([id, { publicKey }]) => ({
    subscriber_id: id,
    key_id: 'k1',
    type: id === 'gateway' ? 'BG' : 'BPP',
    url: `${service.url}/${id}`,
    signing_public_key: publicKey,
  }))
  service.on('/lookup', () => records)
  service.calls.length = 0
  network = networkOf({ ...env })
})
afterEach(() => vi.useRealTimers())

function bodyOf(context: object = {}) {
  const ids = { transaction_id: 't', message_id: 'm', bap_id: 'bap.example', bpp_id: 'seller' }
  const heading = { action: 'on_track', ...ids, bpp_uri: `${service.url}/seller/`, ...context }
  return JSON.stringify({ context: heading, message: { tracking: { status: 'é/' } } })
}

const signed = (id: string, body: string, aheadMs = 0, key = keys[id].privateKey) =>
  sign({ subscriber: id, keyId: 'k1', seed: seedOf(key) as Uint8Array }, Buffer.from(body), Date.now() + aheadMs)

async function receive(body = bodyOf(), headers: Record<string, string> = {}): Promise<Untyped> {
  const all = new Headers({ authorization: await signed('seller', body), ...headers })
  const result = await network.receive('track', all, Buffer.from(body))
  if (!(result instanceof Response)) return { status: 200, ...result }
  const { message, error }: Untyped = await result.json()
  expect(message.ack.status).toBe('NACK')
  return { status: result.status, cause: error.message, headers: Object.fromEntries(result.headers) }
}

const refused = (status: number, cause: string) => ({ status, cause: expect.stringContaining(cause) })

describe('a callback', () => {
  it('verifies over its own bytes when pretty-printed or oddly escaped', async () => {
    const body = `${JSON.stringify(JSON.parse(bodyOf()), null, 2).replace('é/', '\\u00e9\\/')}\n`
    expect(await receive(body)).toMatchObject({ status: 200, info: { status: 'é/' } })
  })

  it.each([
    [3, { status: 200 }],
    [120, refused(401, 'future')],
    [-600, refused(401, 'expired')],
  ])('from a clock %i s ahead of ours', async (seconds, outcome) => {
    vi.setSystemTime(Date.now())
    // Two more undo our own backdating.
    const authorization = await signed('seller', bodyOf(), (seconds + 2) * 1000)
    expect(await receive(bodyOf(), { authorization })).toMatchObject(outcome)
  })

  it('signed by anyone but context.bpp_id gets 401 and a NACK', async () => {
    const answer = await receive(bodyOf(), { authorization: await signed('rival', bodyOf()) })
    expect(answer).toMatchObject(refused(401, 'bpp_id'))
    expect(answer.headers['www-authenticate']).toContain('realm="bap.example"')
  })

  it.each([
    [{ bpp_uri: 'https://elsewhere.example' }, refused(401, 'bpp_uri')],
    [{ action: 'on_status' }, refused(400, 'action')],
    [{ bap_id: 'other' }, refused(400, 'bap_id')],
    [{ message_id: null }, refused(400, 'message_id')],
    [
      { transaction_id: 7, timestamp: 'soon', extra: true },
      { status: 200, transaction: '7' },
    ],
  ])('with %j', async (context, outcome) => {
    expect(await receive(bodyOf(context))).toMatchObject(outcome)
  })

  it.each(['x-gateway-authorization', 'proxy-authorization'])('has its %s verified', async (name) => {
    expect((await receive(bodyOf(), { [name]: await signed('gateway', bodyOf()) })).status).toBe(200)
    for (const header of [await signed('gateway', 'other bytes'), await signed('rival', bodyOf())]) {
      const answer = await receive(bodyOf(), { [name]: header })
      expect(answer).toMatchObject(refused(401, 'gateway'))
      expect(answer.headers).toHaveProperty('proxy-authenticate')
    }
  })
})

describe('a callback that also signs the signature of its request', () => {
  function header(body: string, request: string) {
    const now = Math.floor(Date.now() / 1000)
    const digest = createHash('blake2b512').update(body).digest('base64')
    const text = `(created): ${now}\n(expires): ${now + 60}\ndigest: BLAKE-512=${digest}\nrequest-signature: ${request}`
    const [d, x] = [seedOf(seller.privateKey) ?? [], Buffer.from(seller.publicKey, 'base64')].map((bytes) =>
      Buffer.from(bytes).toString('base64url'),
    )
    const key = createPrivateKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', d, x } })
    const signature = signBytes(null, Buffer.from(text), key).toString('base64')
    return `Signature keyId="seller|k1|ed25519",algorithm="ed25519",created="${now}",expires="${now + 60}",headers="(created) (expires) digest request-signature",signature="${signature}"`
  }

  it('is accepted only over the signature that was sent under its message_id', async () => {
    service.on('/seller/track', () => ack)
    const request: Untyped = { action: 'track', order: { id: 'o', seller: 'seller', ref: {} } }
    const send = await network.prepare({ domain: 'food', transaction: 't', message: 'm', request })
    await send()
    const [, sent] = /signature="(.+)"/.exec(String(service.callsTo('/seller/track')[0].headers.authorization))
    const recall = async (_, message) => (message === 'm' ? { signatures: [send.signature] } : undefined)
    const receiveOver = (line: string, body = bodyOf()) =>
      network.receive('track', new Headers({ authorization: header(body, line) }), Buffer.from(body), recall)
    expect(await receiveOver(sent)).toMatchObject({ action: 'track', info: { status: 'é/' } })
    for (const other of ['', 'undefined', `${sent}x`]) expect(await receiveOver(other)).toHaveProperty('status', 401)
    expect(await receiveOver(sent, bodyOf({ message_id: 'another' }))).toHaveProperty('status', 401)
  })
})

describe('the registry', () => {
  it('is asked once, and again when its answer is old', async () => {
    vi.setSystemTime(Date.now())
    await receive()
    await receive()
    expect(lookups()).toBe(1)
    vi.setSystemTime(Date.now() + 301_000)
    await receive()
    expect(lookups()).toBe(2)
  })

  it('is asked again for a changed key, but not for every forgery', async () => {
    vi.setSystemTime(Date.now())
    await receive()
    records[0].signing_public_key = rival.publicKey
    const authorization = await signed('seller', bodyOf(), 0, rival.privateKey)
    expect((await receive(bodyOf(), { authorization })).status).toBe(200)
    for (let count = 0; count < 5; count++) expect((await receive()).status).toBe(401)
    expect(lookups()).toBe(2)
  })

  it.each([
    [{ status: 'UNSUBSCRIBED' }, 401],
    [{ valid_until: '2020-01-01T00:00:00Z' }, 401],
    [{ key_id: 'k2' }, 401],
    [{ type: 'BAP' }, 401],
    [{ key_id: undefined, ukId: 'k1', valid_from: 'always', status: 'SUBSCRIBED' }, 200],
  ])('with a record of %j', async (fields, status) => {
    Object.assign(records[0], fields)
    expect((await receive()).status).toBe(status)
  })

  it('being down is no verdict on a signature', async () => {
    service.on('/lookup', () => reply(500))
    await expect(receive()).rejects.toMatchObject({ error: { code: 'registry_unavailable', retryable: true } })
  })
})

describe('a request', () => {
  function prepare(id = 'seller') {
    const request: Untyped = { action: 'status', order: { id: 'o', seller: id, ref: {} } }
    return network.prepare({ domain: 'food', transaction: 't', message: 'm', request })
  }
  const nack = { ack: { status: 'NACK' } }
  const because = (code: string) => ({ status: 'refused', error: { code, message: 'no' } })

  it.each([
    [202, { ...ack, error: { code: null, message: null } }, { status: 'acknowledged' }],
    [202, { message: nack, error: { code: 30000, message: 'no' } }, because('30000')],
    [500, { message: { ...nack, error: { code: 'Bad Request', message: 'no' } } }, because('Bad Request')],
    [200, { message: nack }, { status: 'refused' }],
    [500, ack, { status: 'lost' }],
    [502, 'Bad gateway', { status: 'lost' }],
    [200, {}, { status: 'lost' }],
  ])('answered %i %j', async (status, body, delivery) => {
    service.on('/seller/status', () => reply(status, body))
    expect(await (await prepare())()).toMatchObject(delivery)
  })

  it('is lost if its connection is', async () => {
    service.on('/seller/status', (_, response) => void response.destroy())
    expect(await (await prepare())()).toMatchObject({ status: 'lost' })
  })

  it('is not sent to a seller that the registry does not know', async () => {
    await expect(prepare('nobody')).rejects.toMatchObject({ error: { code: 'unknown_seller' } })
  })
})

describe('settings', () => {
  it('say what to set when there are none', () => {
    expect(() => networkOf({} as Untyped)).toThrow(/no Beckn network is set.*BECKN_REGISTRY_URL/)
  })

  it.each([
    ['BECKN_KEY_ID', ''],
    ['BECKN_PRIVATE_KEY', 'c2VjcmV0'],
    ['BECKN_BAP_URI', 'bap.example'],
    ['BECKN_SUBSCRIBER_ID', 'a|b'],
    ['BECKN_SEARCH_WINDOW', '61s'],
    ['BECKN_TIMEOUT', 'long'],
    ['BECKN_ENCRYPTION_PRIVATE_KEY', 'AAAA'],
  ])('name a bad %s', (name, value) => {
    expect(() => networkOf({ ...env, [name]: value })).toThrow(name)
    expect(() => networkOf({ ...env, [name]: value })).not.toThrow('c2VjcmV0')
  })

  const ondc = { ...env, BECKN_NETWORK: 'ondc', BECKN_TERMS_URL: 'https://bap.example/t', BECKN_UPI_ADDRESS: 'a@b' }

  it.each([
    ['BECKN_NETWORK', 'other'],
    ['BECKN_TERMS_URL', ''],
    ['BECKN_UPI_ADDRESS', 'nobody'],
    ['BECKN_FINDER_FEE', '3%'],
    ['BECKN_TAX_NUMBER', '123'],
    ['BECKN_BANK_ACCOUNT', '12345'],
  ])('name a bad %s for ONDC', (name, value) => {
    expect(() => networkOf({ ...ondc, [name]: value })).toThrow(name)
  })

  it('need a tax number on ONDC for goods, and not for rides', async () => {
    const place = { gps: '12.9,77.5', area_code: '560001' }
    const request = { action: 'search', query: { origin: place, destination: place, location: place } } as const
    const search = (domain) => networkOf(ondc).prepare({ domain, transaction: 't', message: 'm', request })
    await expect(search('mobility')).resolves.toBeTypeOf('function')
    await expect(search('food')).rejects.toThrow('BECKN_TAX_NUMBER')
  })

  it('take raw encryption keys for on_subscribe', async () => {
    const [ours, theirs] = [generateKeyPairSync('x25519'), generateKeyPairSync('x25519')]
    const secret = diffieHellman({ privateKey: theirs.privateKey, publicKey: ours.publicKey })
    const cipher = createCipheriv('aes-256-ecb', secret, null)
    const challenge = Buffer.concat([cipher.update('hello'), cipher.final()]).toString('base64')
    const bytes = Buffer.from(JSON.stringify({ challenge }))
    expect((await network.subscribe(bytes)).status).toBe(501)
    const keyed = networkOf({
      ...env,
      BECKN_ENCRYPTION_PRIVATE_KEY: ours.privateKey.export({ format: 'jwk' }).d,
      BECKN_REGISTRY_ENCRYPTION_KEY: theirs.publicKey.export({ format: 'jwk' }).x,
    })
    expect(await (await keyed.subscribe(bytes)).json()).toEqual({ answer: 'hello' })
  })
})
