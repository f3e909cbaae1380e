// The vectors are generated here with none of Rondo's code: keys by Node, and headers by ONDC's SDK, which uses libsodium.
import { createHash, generateKeyPairSync } from 'node:crypto'
import { createAuthorizationHeader, isHeaderValid } from 'ondc-crypto-sdk-nodejs'
import { afterAll, afterEach, beforeEach, describe, expect, it, vi } from 'vitest'
import { makeKeys, seedOf } from '../../src/commerce/beckn/keys.ts'
import { networkOf } from '../../src/commerce/beckn/network.ts'
import { digestOf, sign } from '../../src/commerce/beckn/signature.ts'
import type { Untyped } from '../support/client.ts'
import { startService } from '../support/service.ts'

const NOW_S = 1_800_000_000
const SELLER_URL = 'https://seller.example/beckn'

function keyPair() {
  const { d, x } = generateKeyPairSync('ed25519').privateKey.export({ format: 'jwk' })
  const [seed, publicKey] = [Buffer.from(d, 'base64url'), Buffer.from(x, 'base64url')]
  return { privateKey: Buffer.concat([seed, publicKey]).toString('base64'), publicKey: publicKey.toString('base64') }
}
const keys = { buyer: keyPair(), seller: keyPair(), rival: keyPair(), gateway: keyPair() }

/** `created` and `expires` are seconds from now. */
const sdkHeader = (body: string, { signer = 'seller', key = signer, created = 0, expires = 60 }: Untyped = {}) =>
  createAuthorizationHeader({
    body,
    privateKey: keys[key].privateKey,
    subscriberId: signer,
    subscriberUniqueKeyId: 'k1',
    created: String(NOW_S + created),
    expires: String(NOW_S + expires),
  })

const context = { action: 'on_track', transaction_id: 't', message_id: 'm', bap_id: 'buyer', bpp_id: 'seller' }
const callback = (status: string) => ({
  context: { ...context, bpp_uri: SELLER_URL },
  message: { tracking: { status } },
})
const COMPACT = JSON.stringify(callback('active'))
const BODIES = Object.entries({
  compact: COMPACT,
  'indented, with CRLF and a last newline': `${JSON.stringify(callback('active'), null, '\t').replaceAll('\n', '\r\n')}\n`,
  'beyond ASCII': JSON.stringify(callback('ಬೆಂಗಳೂರು ₹ é 🛺')),
  'escaped in a way of its own': COMPACT.replace('active', '\\u0061ctive\\/\\ud83d\\udefa'),
  long: JSON.stringify(callback('active '.repeat(10_000))),
})

const registry = await startService()
registry.on('/lookup', () =>
  Object.entries(keys).map(([id, { publicKey }]) => ({
    subscriber_id: id,
    key_id: 'k1',
    type: id === 'gateway' ? 'BG' : 'BPP',
    url: SELLER_URL,
    signing_public_key: publicKey,
  })),
)
afterAll(registry.stop)
beforeEach(() => void vi.setSystemTime(NOW_S * 1000))
afterEach(() => vi.useRealTimers())

/** Gives `accepted`, or the status and the reason of the refusal. */
async function verdict(body: string, authorization: string, headers = {}): Promise<string> {
  const network = networkOf({
    BECKN_SUBSCRIBER_ID: 'buyer',
    BECKN_KEY_ID: 'k1',
    BECKN_PRIVATE_KEY: keys.buyer.privateKey,
    BECKN_BAP_URI: 'https://buyer.example/beckn',
    BECKN_GATEWAY_URL: registry.url,
    BECKN_REGISTRY_URL: registry.url,
  } as Untyped)
  const result = await network.receive('track', new Headers({ authorization, ...headers }), Buffer.from(body))
  return result instanceof Response
    ? `${result.status} ${((await result.json()) as Untyped).error.message}`
    : 'accepted'
}

const ourHeader = (body: string, privateKey: string) =>
  sign({ subscriber: 'seller', keyId: 'k1', seed: seedOf(privateKey) }, Buffer.from(body))

describe('what Rondo signs', () => {
  it("has OpenSSL's digest at every length up to three blocks", () => {
    for (let length = 0; length <= 3 * 128; length++) {
      const bytes = Uint8Array.from({ length }, (_, index) => index * 7 + length)
      expect(digestOf(bytes), `${length} bytes`).toBe(createHash('blake2b512').update(bytes).digest('base64'))
    }
  })

  // Ed25519 is deterministic, so the whole header can be compared.
  it.each(BODIES)("has the SDK's header, byte for byte, for a body that is %s", async (_, body) => {
    const expected = await sdkHeader(body, { created: -2, expires: 298 })
    const seedOnly = Buffer.from(keys.seller.privateKey, 'base64').subarray(0, 32).toString('base64')
    for (const key of [keys.seller.privateKey, seedOnly]) expect(await ourHeader(body, key)).toBe(expected)
  })

  it('with keys of its own making passes the SDK', async () => {
    const { privateKey, publicKey } = await makeKeys('Ed25519')
    const header = await ourHeader(COMPACT, privateKey)
    expect(await isHeaderValid({ header, body: COMPACT, publicKey })).toBe(true)
    expect(await isHeaderValid({ header, body: `${COMPACT} `, publicKey })).toBe(false)
  })
})

describe('what the SDK signs', () => {
  const accepted = /^accepted$/
  const mismatch = /^401 .*does not match the body/

  it.each(BODIES)('is accepted for a body that is %s, and for no other bytes', async (_, body) => {
    const header = await sdkHeader(body)
    expect(await verdict(body, header)).toMatch(accepted)
    expect(await verdict(JSON.stringify(JSON.parse(body), null, 1), header)).toMatch(mismatch)
  })

  it.each([
    [{ created: 5 }, accepted],
    [{ created: 6 }, /^401 .*future/],
    [{ created: -60, expires: 0 }, accepted],
    [{ created: -60, expires: -1 }, /^401 .*expired/],
    [{ key: 'rival' }, mismatch],
    [{ signer: 'rival' }, /^401 .*not context.bpp_id/],
  ])('with %j gives %s', async (options, expected) => {
    expect(await verdict(COMPACT, await sdkHeader(COMPACT, options))).toMatch(expected)
  })

  it.each([
    ['spaces after its commas', /",/g, '", ', accepted],
    ['no spaces in its list of headers', /\) /g, ')', accepted],
    ['unquoted times', /"(\d+)"/g, '$1', accepted],
    ['no key id', '|k1|', '|', accepted],
    ['an unknown key id', '|k1|', '|k2|', /^401 .*no such valid key/],
    ['another algorithm', 'algorithm="ed25519"', 'algorithm="rsa"', /^401 .*algorithm/],
    ['another algorithm in its keyId', '|ed25519', '|rsa', /^401 .*algorithm/],
    ['a list of headers without the digest', ' digest"', '"', /^401 .*does not cover/],
    ['an earlier creation', `created="${NOW_S}"`, `created="${NOW_S - 1}"`, mismatch],
    ['a later expiry', `expires="${NOW_S + 60}"`, `expires="${NOW_S + 61}"`, mismatch],
    ['a shortened signature', /signature=".{4}/, 'signature="', mismatch],
  ])('is judged after its header is given %s', async (_, old, replacement, expected) => {
    const header = await sdkHeader(COMPACT)
    const changed = header.replace(old, replacement)
    expect(changed).not.toBe(header)
    expect(await verdict(COMPACT, changed)).toMatch(expected)
  })

  it.each([
    ['the same body', COMPACT, accepted],
    ['another body', '{}', /^401 .*gateway.*does not match the body/],
  ])("is judged with a gateway's signature over %s", async (_, signed, expected) => {
    const relayed = { 'x-gateway-authorization': await sdkHeader(signed, { signer: 'gateway' }) }
    expect(await verdict(COMPACT, await sdkHeader(COMPACT), relayed)).toMatch(expected)
  })
})
