import { createHmac, randomUUID } from 'node:crypto'
import { verifySlackRequest } from '@slack/bolt'
import Stripe from 'stripe'
import { Webhook as Svix } from 'svix'
import { afterAll, describe, expect, it } from 'vitest'
import { inSequence } from '../support/outline.ts'
import { startRondo } from '../support/server.ts'

const whsec = (text: string) => `whsec_${btoa(text)}`
const SECRETS = {
  STRIPE: 'whsec_made-up-for-this-test',
  SVIX: whsec('a secret for svix'),
  SLACK: 'a-signing-secret-for-slack',
  TOKEN: 'a+long/token=for-this-test',
  BLANK: '',
}
const OTHER = whsec('another secret')

const rondo = await startRondo({ vars: { SECRETS: { local: SECRETS } } })
afterAll(rondo.stop)
await rondo.publish('workflows', inSequence('echo', { only: { type: 'transform' } }, { output: '${ input }' }))

const FORM = { 'content-type': 'application/x-www-form-urlencoded' }
const secondsAgo = (seconds: number) => Math.floor(Date.now() / 1000) - seconds
const form = (fields: Record<string, string>) => new URLSearchParams(fields).toString()

let hooks = 0

/** Publishes a trigger whose runs give back `{ body }`, in a conversation of their own. */
async function hook(
  verify: string,
  { webhook = {}, ...fields }: { webhook?: object; if?: string; input?: object } = {},
) {
  const name = `hook${++hooks}`
  await rondo.publish('triggers', {
    name,
    webhook: { verify, secret: verify.toUpperCase(), ...webhook },
    workflow: 'echo',
    input: { body: '${ body }' },
    conversation_id: name,
    ...fields,
  })
  const runs = async () => (await rondo.get(`/v1/conversations/${name}`)).body.runs ?? []
  return {
    name,
    runs,
    outputs: async () => Promise.all((await runs()).map(async ({ id }) => (await rondo.settled(id)).output)),
    send: (body: string, headers = {}, query = '') =>
      rondo.post(`/hooks/local/${name}${query}`, body, { headers: { 'content-type': 'application/json', ...headers } }),
  }
}

type Signing = { id?: string; secret?: string; age?: number }

function asStripe(payload: string, { secret = SECRETS.STRIPE, age = 0 }: Signing = {}) {
  return {
    'stripe-signature': Stripe.webhooks.generateTestHeaderString({ payload, secret, timestamp: secondsAgo(age) }),
  }
}

function asSvix(body: string, { id = randomUUID(), secret = SECRETS.SVIX, age = 0 }: Signing = {}) {
  const time = secondsAgo(age)
  const signature = new Svix(secret).sign(id, new Date(time * 1000), body)
  return { 'svix-id': id, 'svix-timestamp': String(time), 'svix-signature': signature }
}

/** Slack's library does not sign, so its verifier vouches for each signature. */
function asSlack(body: string, { secret = SECRETS.SLACK, age = 0 }: Signing = {}) {
  const time = secondsAgo(age)
  const signature = `v0=${createHmac('sha256', secret).update(`v0:${time}:${body}`).digest('hex')}`
  const headers = { 'x-slack-signature': signature, 'x-slack-request-timestamp': time }
  verifySlackRequest({ signingSecret: secret, body, headers, nowMilliseconds: time * 1000 })
  return { ...headers, 'x-slack-request-timestamp': String(time) }
}

describe.each([
  { verify: 'stripe', sign: asStripe, status: 202, event: (id) => ({ id, object: 'event' }) },
  { verify: 'svix', sign: asSvix, status: 202, event: () => ({ type: 'user.created' }) },
  { verify: 'slack', sign: asSlack, status: 200, event: (id) => ({ type: 'event_callback', event_id: id }) },
])('a webhook from $verify', ({ verify, sign, status, event }) => {
  it('is verified over the bytes received', async () => {
    const { send, outputs } = await hook(verify)
    const body = '{\r\n\t"text" : "caf\\u00e9 \\/ é 🎉",  "n": 1.0 }\n'
    expect((await send(body, sign(body, { age: 240 }))).status).toBe(status)
    expect(await outputs()).toEqual([{ body: { text: 'café / é 🎉', n: 1 } }])
  })

  it('gets 401 if its signature is missing, cut short, out of date, or for another body, time or secret', async () => {
    const { send, runs } = await hook(verify)
    const altered = (change: (value: string) => string) =>
      Object.fromEntries(Object.entries<string>(sign('{}')).map(([name, value]) => [name, change(value)]))
    const forged = [
      {},
      altered((value) => value.replace(/(v\d[=,].{20})[^,]*/, '$1')),
      altered((value) => value.replace(/(?<=^|^t=)\d{10}(?=,|$)/, (time) => String(Number(time) - 1))),
      sign('{ }'),
      ...[{ secret: OTHER }, { age: 360 }, { age: -360 }].map((signing) => sign('{}', signing)),
    ]
    for (const headers of forged)
      expect(await send('{}', headers), JSON.stringify(headers)).toMatchObject({
        status: 401,
        body: { code: 'invalid_signature' },
      })
    expect(await runs()).toEqual([])
  })

  it('starts one run for an event that is signed anew, and another for an event like it', async () => {
    const { send, runs } = await hook(verify)
    const attempt = (id: string, age: number) => {
      const body = JSON.stringify({ ...event(id), pending_webhooks: age })
      return send(body, sign(body, { id, age }))
    }
    const copies = await Promise.all([60, 30, 0].map((age) => attempt('one', age)))
    expect(copies.map(({ status, body }) => [status, body.id])).toEqual(Array(3).fill([status, (await runs())[0].id]))
    await attempt('two', 0)
    expect(await runs()).toHaveLength(2)
  })

  it('starts one run for copies of a delivery whose body has no id', async () => {
    const { send, runs } = await hook(verify)
    const headers = sign('{}')
    await Promise.all([send('{}', headers), send('{}', headers), send('[]', sign('[]'))])
    expect(await runs()).toHaveLength(2)
  })
})

describe('while a secret is being replaced', () => {
  it("any of Stripe's v1 signatures will do, but not one of another version", async () => {
    const { send } = await hook('stripe')
    const timestamp = secondsAgo(0)
    const [good, old] = [SECRETS.STRIPE, OTHER].map(
      (secret) => Stripe.webhooks.generateTestHeaderString({ payload: '{}', secret, timestamp }).match(/v1=(\w+)/)[1],
    )
    const statusOf = async (signatures: string) =>
      (await send('{}', { 'stripe-signature': `t=${timestamp},${signatures}` })).status
    expect(await statusOf(`v1=${old},v1=${good},v0=${old}`)).toBe(202)
    expect(await statusOf(`v1=${good},v1=${old}`)).toBe(202)
    expect(await statusOf(`v1=${old},v0=${good}`)).toBe(401)
  })

  it("any of Svix's signatures will do, under its own header names or the standard ones", async () => {
    const { send, runs } = await hook('svix')
    const headers = asSvix('{}')
    headers['svix-signature'] = `${asSvix('{}', { secret: OTHER })['svix-signature']} ${headers['svix-signature']}`
    const unbranded = Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [name.replace('svix', 'webhook'), value]),
    )
    for (const sent of [headers, unbranded, { ...headers, 'webhook-id': 'unsigned' }])
      expect((await send('{}', sent)).status).toBe(202)
    expect((await send('{}', { ...unbranded, 'svix-id': 'unsigned' })).status).toBe(401)
    expect(await runs()).toHaveLength(1)
  })
})

describe('Slack', () => {
  it('gets its challenge back as text, only if it is signed, and starts nothing', async () => {
    const { send, runs } = await hook('slack', { if: "body.event.type == 'app_mention'" })
    const body = JSON.stringify({ type: 'url_verification', challenge: '<b>abc</b>' })
    const answer = await send(body, asSlack(body))
    expect(answer).toMatchObject({ status: 200, body: '<b>abc</b>' })
    expect(Object.fromEntries(answer.headers)).toMatchObject({
      'content-type': 'text/plain; charset=utf-8',
      'x-content-type-options': 'nosniff',
    })
    expect((await send(body)).status).toBe(401)
    expect(await runs()).toEqual([])
  })

  it('gets 200 for its unsigned check of the certificate, which starts nothing', async () => {
    const { send, runs } = await hook('slack')
    for (const body of ['ssl_check=1&token=abc', 'token=abc&ssl_check=1', 'ssl_check=1&payload=%7B%7D'])
      expect(await send(body, FORM)).toMatchObject({ status: 200, body: '' })
    expect(await runs()).toEqual([])
    for (const body of ['{"text":"&ssl_check=1&"}', form({ text: '&ssl_check=1&' })]) await send(body, asSlack(body))
    expect(await runs()).toHaveLength(2)
  })

  it('starts a run for each command and click, and shows the user nothing', async () => {
    const { send, outputs } = await hook('slack')
    const commands = ['1.1', '1.2'].map((trigger_id) => ({ command: '/deploy', text: 'a + b', trigger_id }))
    const click = { type: 'block_actions', trigger_id: '1.3', actions: [{ value: 'yes' }] }
    for (const body of [...commands.map(form), form({ payload: JSON.stringify(click) })])
      for (const age of [10, 0])
        expect(await send(body, { ...FORM, ...asSlack(body, { age }) })).toMatchObject({ status: 200, body: '' })
    const started = await outputs()
    expect(started).toHaveLength(3)
    expect(started).toEqual(expect.arrayContaining([...commands, click].map((body) => ({ body }))))
  })

  it('gets 200 when `if` is false', async () => {
    const { send, runs } = await hook('slack', { if: 'false' })
    expect(await send('{}', asSlack('{}'))).toMatchObject({ status: 200, body: '' })
    expect(await runs()).toEqual([])
  })
})

const { TOKEN } = SECRETS
const BEARER = { authorization: `Bearer ${TOKEN}` }

describe('a token', () => {
  const input = { body: '${ body }', headers: '${ headers }', query: '${ query }' }

  it.each([
    [BEARER, ''],
    [{ authorization: TOKEN }, ''],
    [{ 'X-Webhook-Token': TOKEN }, ''],
    [{ 'X-Gitlab-Token': TOKEN, authorization: 'Basic for-a-proxy' }, ''],
    [{ 'X-Telegram-Bot-Api-Secret-Token': TOKEN }, ''],
    [{}, `&token=${encodeURIComponent(TOKEN)}`],
    [{}, `&token=${TOKEN}`],
  ])('is taken from %o %s, and reaches no run or log', async (headers, query) => {
    const { send } = await hook('token', { input })
    const copies = { 'x-original-url': `/?token=${encodeURIComponent(TOKEN)}`, 'x-kept': 'yes' }
    const { status, body } = await send(
      JSON.stringify({ token: TOKEN }),
      { ...copies, ...headers },
      `?team=web${query}`,
    )
    expect(status).toBe(202)
    const run = await rondo.settled(body.id)
    expect(run.output).toMatchObject({ body: { token: '[redacted]' }, headers: { 'x-kept': 'yes' } })
    expect(run.output.query).toEqual({ team: 'web' })
    expect(JSON.stringify([run, await rondo.events(run.id), rondo.logs])).not.toContain('for-this-test')
  })

  it('gets 401 if it is missing, wrong or in another place, or the secret is blank or unset', async () => {
    const { send, runs } = await hook('token')
    for (const token of ['', TOKEN.slice(0, -1), `${TOKEN}x`, TOKEN.toUpperCase()]) {
      expect((await send('{}', { authorization: `Bearer ${token}` })).status).toBe(401)
      expect((await send('{}', {}, `?${form({ token })}`)).status).toBe(401)
    }
    expect((await send('{}', { 'x-other': TOKEN })).body.detail).toBe('the token is missing or wrong')
    expect(await runs()).toEqual([])
    for (const secret of ['BLANK', 'UNSET'])
      expect((await (await hook('token', { webhook: { secret } })).send('{}', {}, '?token=')).status).toBe(401)
  })

  it('is taken only from the header that the trigger names', async () => {
    const { send, outputs } = await hook('token', { input, webhook: { header: 'X-Api-Key' } })
    expect((await send('{}', BEARER, `?${form({ token: TOKEN })}`)).status).toBe(401)
    await send('{}', { 'x-api-key': TOKEN })
    expect((await outputs()).map(({ headers }) => 'x-api-key' in headers)).toEqual([false])
  })

  it.each([
    ['no id', 3, () => ['{}', BEARER]],
    ['an Idempotency-Key', 2, (id) => ['{}', { ...BEARER, 'idempotency-key': `key-${id}` }]],
    ['a webhook-id', 2, (id) => ['{}', { ...BEARER, 'webhook-id': `key-${id}` }]],
    ["Telegram's id", 2, (id) => [`{"update_id":${id}}`, { 'x-telegram-bot-api-secret-token': TOKEN }]],
    ["another sender's update_id", 3, (id) => [`{"update_id":${id}}`, BEARER]],
  ])(
    'with %s starts %i runs for two deliveries and a copy',
    async (_, count, delivery: (id: number) => [string, object]) => {
      const { send, runs } = await hook('token')
      await Promise.all([1, 1, 2].map((id) => send(...delivery(id))))
      expect(await runs()).toHaveLength(count)
    },
  )
})

it.each([
  [{ verify: 'paypal', secret: 'TOKEN' }, 'webhook.verify'],
  [{ verify: 'svix', secret: 'TOKEN' }, 'webhook.secret'],
  [{ verify: 'stripe', secret: 'STRIPE', header: 'X-Key' }, 'webhook.header'],
  [{ verify: 'token', secret: 'TOKEN', header: 'X Key' }, 'webhook.header'],
])('refuses to publish %o', async (webhook, path) => {
  const { body } = await rondo.put('/v1/triggers/bad', { webhook, workflow: 'echo' })
  expect(body).toMatchObject({ status: 422, errors: [{ path }] })
})

describe('a body', async () => {
  const { name, send } = await hook('token')
  const bodyOf = async ({ id }) => (await rondo.settled(id)).output.body

  it.each([
    ['a=1&b=two', '{"a":"1","b":"two"}'],
    ['a=1+%2B+%C3%A9&b=&c[d]=x=y&e', '{"a":"1 + é","b":"","c[d]":"x=y","e":""}'],
    ['a=1&b=2&a=3', '{"a":["1","3"],"b":"2"}'],
    ['__proto__=1&__proto__=2&constructor=3', '{"__proto__":["1","2"],"constructor":"3"}'],
    ['payload=%7B%22a%22%3A1%7D&b=2', '{"a":1}'],
    ['b=2&payload=%7B%22a%22%3A1%7D', '{"a":1}'],
    ['payload=7', '7'],
    ['b=2&payload=7', '{"b":"2","payload":"7"}'],
    ['payload=%7Bword&b=2', '{"payload":"{word","b":"2"}'],
    ['{"a":"b=1&c=2"}', '{"a":"b=1&c=2"}'],
    ['"a=1"', '"a=1"'],
    ['', '{}'],
  ])('of %s is read as %s, whatever its content type', async (text, expected) => {
    for (const type of [FORM, {}])
      expect(JSON.stringify(await bodyOf((await send(text, { ...BEARER, ...type })).body))).toBe(expected)
  })

  it.each(['{"a":"b=1"', '{a=1}', 'words', '<a b="c"/>'])('of %s gets 400', async (text) => {
    expect((await send(text, { ...BEARER, ...FORM })).body).toMatchObject({ status: 400, code: 'malformed_request' })
  })

  it('is refused if it has too many fields, or its payload is too deep', async () => {
    expect((await send('a=&'.repeat(1_000_000), BEARER)).body).toMatchObject({ limit: 'form_fields', max: 10_000 })
    expect((await send(form({ payload: '['.repeat(99) + ']'.repeat(99) }), BEARER)).body.limit).toBe('json_depth')
  })

  it('may be a multipart form, whose files are only described', async () => {
    const body = new FormData()
    for (const to of ['ann', 'bö']) body.append('to', to)
    body.append('photo', new File([new Uint8Array([0xff, 0xfe, 0])], 'a.png', { type: 'image/png' }))
    const answer = await fetch(`${rondo.url}/hooks/local/${name}`, { method: 'POST', headers: BEARER, body })
    expect(await bodyOf(await answer.json())).toEqual({
      to: ['ann', 'bö'],
      photo: { name: 'a.png', type: 'image/png', size: 3 },
    })
    const broken = await send('--x\r\nbroken', { ...BEARER, 'content-type': 'multipart/form-data; boundary=x' })
    expect(broken.body).toMatchObject({ status: 400, detail: expect.stringContaining('multipart') })
  })
})
