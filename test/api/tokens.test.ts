import { describe, expect, it } from 'vitest'
import { calls, startRig, textOf } from '../support/agent-rig.ts'
import { createClient, until } from '../support/client.ts'
import { curlExamplesIn, expectExample } from '../support/readme.ts'
import { startWithSandbox } from '../support/sandbox.ts'
import { chain } from '../support/workflows.ts'

const { rondo, service, requests, script, tool, role } = await startRig({ ALLOWED_ORIGINS: 'https://shop.example' })

await tool('look')
await tool('refund', { approval: { by: ['staff'] } })
await role('support', { instructions: 'HIDDEN instructions.', tools: ['look', 'refund'], workflows: [] })
await rondo.publish(
  'workflows',
  chain('quiet', { inner: { type: 'transform', value: 'HIDDEN', set: { kept: 'HIDDEN' } } }, { state: { kept: {} } }),
)
await rondo.publish('workflows', chain('hold', { wait: { type: 'wait', signal: 'go' } }))

let users = 0
async function user(grant = {}) {
  const user_id = `user${++users}`
  const { body } = await rondo.post('/v1/tokens', {
    user_id,
    roles: ['support'],
    workflows: ['quiet', 'hold', 'ride'],
    ...grant,
  })
  const client = createClient(rondo.url, body.token)
  const say = async (text, chat = user_id) =>
    client.post(`/v1/conversations/${chat}/messages?wait=30`, { text, role: 'support' })
  return { ...client, ...body, id: user_id, say }
}

it('makes a token as the docs show', async () => {
  const { token } = JSON.parse(await expectExample(curlExamplesIn('docs/tokens.md')[0], rondo.url))
  expect((await rondo.get('/v1/conversations', { key: token })).status).toBe(200)
})

it('lets a user chat, list their conversation and see nothing of the inside', async () => {
  const asha = await user()
  script(calls(['look', { q: 1 }]), 'Found it.')
  const { body: turn } = await asha.say('Where is my order?')
  expect(turn).toMatchObject({ user_id: asha.id, output: { text: 'Found it.' } })
  const { body: quiet } = await asha.post('/v1/runs?wait=30', { workflow: 'quiet' })
  const events = await asha.events(turn.id)
  expect(events.map(({ type }) => type)).toEqual([
    'run.started',
    'model.returned',
    'tool.called',
    'tool.returned',
    'model.returned',
    'run.completed',
  ])
  const streamed = await Array.fromAsync((await asha.stream(`/v1/runs/${quiet.id}/events`)).events)
  expect(streamed.map(({ event }) => event)).toEqual(['run.started', 'run.completed'])
  expect(JSON.stringify([turn, quiet, events, streamed])).not.toMatch(/HIDDEN|usage|openai/)
  const { items } = await until(
    async () =>
      (await asha.get('/v1/conversations')).body.items.length === 2 && (await asha.get('/v1/conversations')).body,
  )
  expect(items[1]).toEqual({
    id: asha.id,
    user_id: asha.id,
    title: 'Where is my order?',
    updated_at: expect.any(String),
  })
})

it('lets staff, but not the customer, approve a refund', async () => {
  const [asha, sam] = [await user({ groups: ['staff'] }), await user({ groups: ['staff'] })]
  script(calls(['refund', { amount: 900 }]), 'Refunded.')
  const { body: turn } = await asha.say('Refund')
  expect(turn.waiting).toEqual([{ id: 'req_1', kind: 'human' }])
  const answer = (who) => who.post(`/v1/runs/${turn.id}/answers?wait=30`, { request_id: 'req_1', value: true })
  await until(async () => (await sam.get('/v1/requests')).body.total === 1)
  expect([(await asha.get('/v1/requests')).body.total, (await answer(asha)).status]).toEqual([0, 403])
  expect([(await answer(sam)).body, (await answer(sam)).status]).toEqual([{ id: turn.id, status: 'completed' }, 409])
  expect((await rondo.events(turn.id)).find(({ type }) => type === 'request.closed').data.answered_by).toBe(sam.id)
  expect(service.calls).toHaveLength(1)
})

describe('the end of a token', () => {
  it('comes at its expiry, which also ends its stream', async () => {
    const asha = await user({ expires_in: '3s' })
    const { events } = await asha.stream('/v1/runs', { method: 'POST', body: { workflow: 'hold' } })
    expect((await Array.fromAsync(events)).at(-1).event).toBe('run.waiting')
    expect((await asha.get('/v1/runs')).body).toMatchObject({ status: 401, detail: 'the token has expired' })
  })

  it("comes when its user's tokens are revoked, and not at a restart", async () => {
    const [asha, other] = [await user(), await user()]
    await rondo.delete(`/v1/users/${asha.id}/tokens`)
    await rondo.restart()
    expect([(await asha.get('/v1/runs')).status, (await other.get('/v1/runs')).status]).toEqual([401, 200])
  })
})

describe('limits', () => {
  it("count every POST of all of a user's tokens, across a restart", async () => {
    const rate_limit = { calls: 2, per: '1h' }
    const asha = await user({ rate_limit })
    const again = await user({ user_id: asha.id, rate_limit })
    for (const each of [asha, again]) await each.post('/v1/runs', { workflow: 'nonsense' })
    await rondo.restart()
    const { status, headers } = await asha.post('/v1/runs', { workflow: 'quiet' })
    expect([status, Number(headers.get('retry-after')) > 3_000, (await asha.get('/v1/runs')).status]).toEqual([
      429,
      true,
      200,
    ])
  })

  it('bound the unfinished runs and the open streams', async () => {
    const asha = await user({ rate_limit: { calls: 1_000, per: '1m' } })
    const start = () => asha.post('/v1/runs', { workflow: 'hold', conversation_id: asha.id })
    const runs = await Promise.all(Array.from({ length: 50 }, start))
    await until(async () => (await start()).body.limit === 'user_runs')
    const path = `/v1/runs/${runs[0].body.id}/events`
    const open = () =>
      fetch(rondo.url + path, { headers: { authorization: `Bearer ${asha.token}`, accept: 'text/event-stream' } })
    const streams = await Promise.all(Array.from({ length: 21 }, open))
    expect(streams.map(({ status }) => status).filter((status) => status !== 200)).toEqual([429])
    await asha.delete(`/v1/conversations/${asha.id}`)
    await Promise.all(streams.map((stream) => stream.text()))
    await until(async () => (await open()).status === 404)
    expect((await start()).status).toBe(202)
  })
})

it('lets the pages of ALLOWED_ORIGINS call, and no others', async () => {
  const { token } = await user()
  const allowed = async (origin, init) =>
    (await fetch(`${rondo.url}/v1/runs`, { ...init, headers: { origin, ...init.headers } })).headers.get(
      'access-control-allow-origin',
    )
  const preflight = { method: 'OPTIONS', headers: { 'access-control-request-method': 'POST' } }
  for (const init of [
    preflight,
    { headers: { authorization: `Bearer ${token}` } },
    { headers: { authorization: `Bearer ${token}x` } },
  ])
    expect([await allowed('https://shop.example', init), await allowed('https://evil.example', init)]).toEqual([
      'https://shop.example',
      null,
    ])
})

it('adds a sentence and its answer to the messages once, where a turn sees them', async () => {
  const nodes = {
    quote: { type: 'reply', value: { price: 3 }, state: 'quoted' },
    accept: { type: 'wait', signal: 'accept' },
  }
  await rondo.publish(
    'workflows',
    chain('tea', nodes, { description: 'Quote tea.', intents: [{ domain: 'tea', operation: 'quote' }] }),
  )
  const asha = await user({ workflows: ['tea'] })
  script('Three.')
  const send = () =>
    asha.post(
      '/v1/intents',
      { query: 'Quote tea', context: { conversation_id: asha.id } },
      { headers: { 'idempotency-key': 'once' } },
    )
  expect([(await send()).body.state, (await send()).body.state]).toEqual(['quoted', 'quoted'])
  expect((await asha.get(`/v1/conversations/${asha.id}/messages`)).body.items).toMatchObject([
    { role: 'user', text: 'Quote tea', from_intent: true },
    { role: 'assistant', text: 'quoted: {"price":3}' },
  ])
  await asha.say('How much was it?')
  expect(textOf(requests.at(-1))).toMatch(/Quote tea\s+quoted: \{"price":3\}/)
})

it.each([
  ['/v1/runs', { workflow: 'echo' }],
  ['/v1/runs', { workflow: 'quiet', user_id: 'another' }],
  ['/v1/runs', { workflow: 'quiet', version: 'abc' }],
  ['/v1/runs', { workflow: 'quiet', callback_url: 'http://127.0.0.1:1/' }],
  ['/v1/runs', { workflow: 'quiet', conversation_id: 'c', debounce: { key: 'k', for: '1s' } }],
  ['/v1/conversations/c/messages', { text: 'Hello' }],
  ['/v1/conversations/c/messages', { text: 'Hello', role: 'support', model: 'openai:dear' }],
  ['/v1/intents', { domain: 'web', operation: 'check', parameters: { urls: [] } }],
  ['/v1/intents', { query: 'Hello', context: { user_id: 'another' } }],
])('refuses a token at %s with %j', async (path, body) => {
  expect((await (await user()).post(path, body)).body.code).toBe('forbidden')
})

describe('ids that a user chooses', () => {
  it('let nobody into a conversation that the server later uses for someone else', async () => {
    const [squatter, asha] = [await user(), await user()]
    const conversation_id = `orders-of-${asha.id}`
    await squatter.start('quiet', {}, { conversation_id })
    for (const user_id of [asha.id, undefined]) {
      const { body } = await rondo.post('/v1/runs', { workflow: 'quiet', conversation_id, user_id })
      expect([body.status, body.code]).toEqual([409, 'conversation_owned'])
    }
    expect((await rondo.start('quiet', {}, { conversation_id, user_id: squatter.id })).user_id).toBe(squatter.id)
  })

  it('hide a conversation from tokens once it has a second user, or if it has none', async () => {
    const asha = await user()
    const { id } = await rondo.run('quiet', {}, { conversation_id: 'both', user_id: asha.id })
    expect((await asha.get(`/v1/runs/${id}`)).status).toBe(200)
    await rondo.run('quiet', {}, { conversation_id: 'both', user_id: 'another' })
    await rondo.run('quiet', {}, { conversation_id: 'nobodys' })
    for (const path of [`/v1/runs/${id}`, '/v1/conversations/both', '/v1/conversations/nobodys'])
      expect((await asha.get(path)).status, path).toBe(404)
    await until(async () => (await asha.get('/v1/runs')).body.items.length === 0)
  })

  it("keep each user's idempotency keys apart, and apart from the server's", async () => {
    const callers = [await user(), await user(), rondo]
    const start = async (caller) =>
      (await caller.post('/v1/runs', { workflow: 'quiet' }, { headers: { 'idempotency-key': 'same' } })).body.id
    const first = await Promise.all(callers.map(start))
    expect(new Set(first).size).toBe(3)
    expect(await Promise.all(callers.map(start))).toEqual(first)
  })

  it("keep each user's transactions apart, and reach only a wait with `by: user`", async () => {
    const nodes = {
      quote: { type: 'reply', value: 3, state: 'quoted' },
      accept: { type: 'wait', signal: 'accept', by: 'user' },
      thank: { type: 'reply', value: '${ run.user_id }', state: 'accepted' },
      paid: { type: 'wait', signal: 'paid' },
    }
    await rondo.publish('workflows', chain('cake', nodes, { intents: [{ domain: 'cake', operation: 'quote' }] }))
    const [asha, ben] = [await user({ workflows: ['cake'] }), await user({ workflows: ['cake'] })]
    const send = async (caller, operation, transaction_id = 'order-1') =>
      (await caller.post('/v1/intents', { domain: 'cake', operation, context: { transaction_id } })).body

    const servers = await send(rondo, 'quote')
    expect((await send(asha, 'accept')).code).toBe('transaction_not_found')
    const [hers, his] = [await send(asha, 'quote'), await send(ben, 'quote')]
    expect(new Set([servers.run_id, hers.run_id, his.run_id]).size).toBe(3)
    expect(hers.transaction_id).toBe('order-1')
    const { transaction_id: inner } = (await asha.get(`/v1/runs/${hers.run_id}`)).body
    expect((await send(ben, 'accept', inner)).code).toBe('transaction_not_found')
    expect(await send(asha, 'accept')).toMatchObject({ run_id: hers.run_id, results: asha.id })
    expect((await send(asha, 'paid')).code).toBe('forbidden')
    expect((await rondo.get(`/v1/runs/${hers.run_id}`)).body.status).toBe('waiting')
  })
})

it("recalls a user's memories for them alone", async () => {
  const [asha, ben] = [await user(), await user()]
  script('Noted.')
  await asha.say('My parrot is Polly')
  await ben.say('Name my parrot')
  expect(textOf(requests.at(-1))).not.toContain('Polly')
  await asha.say('Name my parrot', `${asha.id}-2`)
  expect(textOf(requests.at(-1))).toContain('Polly')
})

it('books a ride in sentences with a token', async ({ onTestFinished }) => {
  const sandbox = await startWithSandbox({}, { entry: 'src/worker.ts' })
  onTestFinished(sandbox.stop)
  const workflows = (await sandbox.rondo.get('/v1/workflows')).body.items.map(({ name }) => name)
  const { token } = (await sandbox.rondo.post('/v1/tokens', { user_id: 'rider', workflows })).body
  const states = []
  for (const query of [
    'Book me a cab from MG Road to the airport',
    "I'll take the cheapest",
    'My name is Test Rider and my phone is +91 99999 00000',
    'Confirm',
  ]) {
    const sent = { query, context: { conversation_id: 'ride' } }
    states.push((await sandbox.rondo.post('/v1/intents', sent, { key: token })).body.state)
  }
  expect(states).toEqual([
    'search_completed',
    'selection_completed',
    'initialization_completed',
    'confirmation_completed',
  ])
})

it("gives a user who guessed a conversation's id no intent that is meant for another", async () => {
  const nodes = {
    hear: { type: 'wait', signal: 'details', by: 'user' },
    echo: { type: 'reply', value: '${ outputs.hear }' },
  }
  await rondo.publish('workflows', chain('form', nodes, { intents: [{ domain: 'form', operation: 'open' }] }))
  const squatter = await user({ workflows: ['form'] })
  const conversation_id = 'of-ben'
  const opened = await squatter.post('/v1/intents', { domain: 'form', operation: 'open', context: { conversation_id } })
  for (const user_id of ['ben', undefined]) {
    for (const intent of [{ domain: 'form', operation: 'details' }, { query: 'details' }]) {
      const { body } = await rondo.post('/v1/intents', { ...intent, context: { conversation_id, user_id } })
      expect(body.code).toBe('conversation_owned')
    }
  }
  const { transaction_id, status } = (await rondo.get(`/v1/runs/${opened.body.run_id}`)).body
  const named = await rondo.post('/v1/intents', { domain: 'form', operation: 'details', context: { transaction_id } })
  expect([status, named.status]).toEqual(['waiting', 200])
})

it('takes `use` for an escalation from no token, by either route', async () => {
  const charge = { type: 'compute', protocol: 'throws', on_failure: [{ escalate: { by: 'user' } }] }
  await rondo.publish('protocols', { name: 'throws', code: 'throws' })
  await rondo.publish('workflows', chain('charge', { charge }))
  const asha = await user({ workflows: ['charge'] })
  const { id } = await asha.run('charge', {}, { conversation_id: asha.id })
  const value = { action: 'use', output: { paid: true } }
  script('No.')
  expect((await asha.post(`/v1/runs/${id}/answers`, { request_id: 'req_1', value })).status).toBe(403)
  await asha.say(JSON.stringify(value))
  expect((await asha.get(`/v1/runs/${id}`)).body.status).toBe('waiting')
})

it("tells a token's model no prompt that the token cannot read, whoever made the conversation", async () => {
  await rondo.publish('workflows', chain('vet', { ask: { type: 'human', prompt: 'HIDDEN fraud score' } }))
  const asha = await user()
  await rondo.run('vet', {}, { conversation_id: asha.id, user_id: asha.id })
  script('Pending.')
  await asha.say('Any news?')
  expect(textOf(requests.at(-1))).toContain('a decision by staff')
  expect(textOf(requests.at(-1))).not.toContain('fraud')
})

it('lets staff read the whole of a request that the list has cut', async () => {
  const [asha, sam] = [await user(), await user({ groups: ['staff'] })]
  script(calls(['refund', { note: 'x'.repeat(17_000), amount: 9_000 }]))
  const { id } = (await asha.say('Refund')).body
  expect((await sam.get(`/v1/runs/${id}/requests/req_1`)).body.tool.input.amount).toBe(9_000)
})

it('calls no model for a token that grants nothing', async () => {
  const nobody = await user({ roles: [], workflows: [] })
  expect([(await nobody.post('/v1/intents', { query: 'Write me a poem' })).status, requests]).toEqual([403, []])
})

it('counts a long poll as an open stream', async () => {
  await rondo.publish('workflows', chain('slow', { work: { type: 'compute', protocol: 'look' } }))
  const asha = await user({ workflows: ['slow'] })
  const held = service.hold('/look')
  const { id } = await asha.start('slow')
  await held.arrived()
  const polls = Array.from({ length: 21 }, () => asha.get(`/v1/runs/${id}?wait=30`))
  expect((await Promise.race(polls)).body.limit).toBe('user_streams')
  await asha.post(`/v1/runs/${id}/cancel`)
  await Promise.all(polls)
  service.on('/look', () => ({}))
})
