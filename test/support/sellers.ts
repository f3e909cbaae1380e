import { createHash, generateKeyPairSync, randomUUID, sign } from 'node:crypto'
import { startRondo } from './server.ts'
import { startService } from './service.ts'

export const ACK = { message: { ack: { status: 'ACK' } } }
export const nack = (code, message) => ({ message: { ack: { status: 'NACK' } }, error: { code, message } })

const raw = (key, part) => Buffer.from(key.export({ format: 'jwk' })[part], 'base64url').toString('base64')
const money = (value) => ({ value, currency: 'INR' })

export const catalog = (provider, price = '100') => ({
  catalog: {
    providers: [
      {
        id: 'p1',
        descriptor: { name: provider },
        items: [{ id: 'i1', descriptor: { name: `${provider} ride` }, price: money(price) }],
      },
    ],
  },
})

export const order = (price = '100', more = {}) => ({
  order: { provider: { id: 'p1' }, items: [{ id: 'i1' }], quote: { price: money(price) }, ...more },
})

/**
 * Rondo on a network whose sellers a test scripts, and which shares no code with Rondo's side. Each action is answered
 * by `script[action](request, headers)`, which returns the ACK or NACK; the default is a seller who agrees to all.
 */
export async function startSellers(vars = {}) {
  const keys = Object.fromEntries(['alpha', 'beta', 'gamma', 'buyer'].map((id) => [id, generateKeyPairSync('ed25519')]))
  const service = await startService()
  const requests = []
  const rondo = await startRondo()

  /** Sends the callback to a request. `action` and `message_id` in `context` make it one that nobody asked for. With `answering`, the signature has that as its fourth line. */
  async function callBack(
    request,
    content,
    { seller = request.context.bpp_id ?? 'alpha', answering = '', ...context } = {},
  ) {
    const action = context.action ?? `on_${request.context.action}`
    const ids = { bpp_id: seller, bpp_uri: `${service.url}/${seller}` }
    const body = JSON.stringify({ context: { ...request.context, ...ids, ...context, action }, ...content })
    const created = Math.floor(Date.now() / 1000)
    const signed = `(created): ${created}\n(expires): ${created + 300}\ndigest: BLAKE-512=${createHash('blake2b512').update(body).digest('base64')}${answering && `\nrequest-signature: ${answering}`}`
    const signature = sign(null, Buffer.from(signed), keys[seller].privateKey).toString('base64')
    const authorization = `Signature keyId="${seller}|k|ed25519",algorithm="ed25519",created="${created}",expires="${created + 300}",headers="(created) (expires) digest${answering && ' request-signature'}",signature="${signature}"`
    const answer = await rondo.post(`/beckn/${action}`, body, {
      headers: { authorization, 'content-type': 'application/json' },
    })
    return { status: answer.status, ack: answer.body.message?.ack?.status }
  }

  const agree = (message) => async (request) => {
    await callBack(request, { message: message(request) })
    return ACK
  }
  const usual = {
    search: agree(() => catalog('Alpha')),
    select: agree(() => order()),
    init: agree(() => order()),
    confirm: agree(({ context }) => order('100', { id: `order-${context.transaction_id}` })),
    status: agree(({ message }) => order('100', { id: message.order_id })),
    track: agree(() => ({ tracking: { status: 'active' } })),
    update: agree(({ message }) => order('100', { id: message.order.id })),
    cancel: agree(({ message }) => order('100', { id: message.order_id, status: 'CANCELLED' })),
  }
  const script = { ...usual }
  for (const action of Object.keys(usual)) {
    for (const to of ['gateway', 'alpha', 'beta', 'gamma']) {
      service.on(`/${to}/${action}`, ({ body, headers }) => {
        requests.push(body)
        return script[action](body, headers)
      })
    }
  }
  service.on('/registry/lookup', ({ body: { subscriber_id: id } }) => [
    {
      subscriber_id: id,
      key_id: 'k',
      type: 'BPP',
      status: 'SUBSCRIBED',
      url: `${service.url}/${id}`,
      signing_public_key: raw(keys[id].publicKey, 'x'),
    },
  ])

  const network = {
    BECKN_GATEWAY_URL: `${service.url}/gateway`,
    BECKN_REGISTRY_URL: `${service.url}/registry`,
    BECKN_BAP_URI: `${rondo.url}/beckn`,
  }
  const identity = {
    BECKN_SUBSCRIBER_ID: 'buyer',
    BECKN_KEY_ID: 'k',
    BECKN_PRIVATE_KEY: raw(keys.buyer.privateKey, 'd'),
  }
  await rondo.restart({ vars: { ...network, ...identity, BECKN_SEARCH_WINDOW: '1s', ...vars } })

  return {
    rondo,
    service,
    script,
    callBack,
    unasked: (request, action, content) => callBack(request, content, { action, message_id: randomUUID() }),
    sent: (action, transaction) =>
      requests.filter(({ context }) => context.action === action && context.transaction_id === transaction),
    reset: () => Object.assign(script, usual),
    stop: () => Promise.all([rondo.stop(), service.stop()]),
  }
}
