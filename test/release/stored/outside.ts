import { createHash, createPrivateKey, createPublicKey, sign } from 'node:crypto'
import type { Client, Untyped } from '../../support/client.ts'
import { type Answer, startScriptedModel } from '../../support/scripted-model.ts'
import { ACK, catalog, order } from '../../support/sellers.ts'
import { reply, type Service } from '../../support/service.ts'

/** The one host that the stored data names. The Worker's requests all go to a loopback server instead. */
export const OUTSIDE = 'http://outside.test'
export const HOOK_SECRET = 'hook-secret'
export const SUMMARY = 'They have talked about tea.'

/** The paths whose calls were in flight at the kill. */
export const HELD = ['/safe/held', '/unsafe/held', '/map/2', '/map/3', '/undo/b', '/fallback/spare', '/tool/held']

const PKCS8_ED25519 = Buffer.from('302e020100300506032b657004220420', 'hex')
const seedOf = (name: string) => createHash('sha256').update(name).digest()
const sellerKey = createPrivateKey({
  key: Buffer.concat([PKCS8_ED25519, seedOf('seller')]),
  format: 'der',
  type: 'pkcs8',
})

export const VARS = {
  ALLOWED_HOSTS: 'outside.test',
  SECRETS: { local: { HOOK_SECRET } },
  MODEL: 'openai:scripted',
  EMBEDDING_MODEL: 'openai:embedder',
  MODEL_CONTEXT_TOKENS: '2000',
  OPENAI_BASE_URL: `${OUTSIDE}/v1`,
  BECKN_GATEWAY_URL: `${OUTSIDE}/gateway`,
  BECKN_REGISTRY_URL: `${OUTSIDE}/registry`,
  BECKN_BAP_URI: 'http://buyer.test/beckn',
  BECKN_SUBSCRIBER_ID: 'buyer',
  BECKN_KEY_ID: 'k',
  BECKN_PRIVATE_KEY: seedOf('buyer').toString('base64'),
  BECKN_SEARCH_WINDOW: '2s',
}

/** A model, tools and a Beckn seller on one loopback server. Each answer depends on its request alone. */
export async function startOutside(rondo: () => Client): Promise<Service> {
  const model = await startScriptedModel()
  model.otherwise(answerTo)
  model.service.on('/v1/embeddings', ({ body }) => ({
    data: [body.input].flat().map((text, index) => ({ index, embedding: /tea|beverage/.test(text) ? [1, 0] : [0, 1] })),
  }))
  model.service.on('/always-down', () => reply(503))
  sell(model.service, rondo)
  return model.service
}

/** A goal of "Call a, b" calls those tools, one in each reply, and then answers with what they returned. */
function answerTo({ model, messages }: Untyped): Answer {
  if (model === 'broken') return 401
  if (/summar/i.test(messages[0].content.slice(0, 100))) return [SUMMARY]
  const goal = messages.findLast(({ role, content }) => role === 'user' && /Call \w/.test(content))
  if (!goal) return ['Noted.']
  const tools = /Call ([\w, ]+)/.exec(goal.content)[1].split(', ')
  const results = messages.slice(messages.indexOf(goal)).filter(({ role }) => role === 'tool')
  const tool = tools[results.length]
  if (tool) return [{ tool, input: { tool }, id: `call_${messages.length}` }]
  return [results.map(({ content }) => JSON.parse(content).error?.code ?? 'ok').join(' ')]
}

function sell(service: Service, rondo: () => Client) {
  const seller = { bpp_id: 'seller', bpp_uri: `${OUTSIDE}/seller` }
  const messages = {
    '/gateway/search': catalog('Alpha'),
    '/seller/select': order(),
    '/seller/init': order(),
    '/seller/confirm': order('100', { id: 'order-1' }),
    '/seller/cancel': order('100', { id: 'order-1', status: 'CANCELLED' }),
  }
  for (const [path, message] of Object.entries(messages)) {
    service.on(path, async ({ body: { context } }) => {
      const action = `on_${context.action}`
      const body = JSON.stringify({ context: { ...context, ...seller, action }, message })
      // Signed by the buyer's clock, which a test sets.
      const headers = { authorization: signature(body, Date.parse(context.timestamp)) }
      await rondo().post(`/beckn/${action}`, body, { headers })
      return ACK
    })
  }
  const key = Buffer.from(createPublicKey(sellerKey).export({ format: 'jwk' }).x, 'base64url').toString('base64')
  const entry = { subscriber_id: 'seller', key_id: 'k', type: 'BPP', status: 'SUBSCRIBED', url: seller.bpp_uri }
  service.on('/registry/lookup', () => [{ ...entry, signing_public_key: key }])
}

function signature(body: string, nowMs: number) {
  const created = Math.floor(nowMs / 1000)
  const expires = created + 300
  const digest = createHash('blake2b512').update(body).digest('base64')
  const text = `(created): ${created}\n(expires): ${expires}\ndigest: BLAKE-512=${digest}`
  const signed = sign(null, Buffer.from(text), sellerKey).toString('base64')
  return `Signature keyId="seller|k|ed25519",algorithm="ed25519",created="${created}",expires="${expires}",headers="(created) (expires) digest",signature="${signed}"`
}
