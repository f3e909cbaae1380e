import { createHmac } from 'node:crypto'
import { createMcpHandler, Server } from '@modelcontextprotocol/server'
import { afterAll, describe, expect, it } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { until } from '../support/client.ts'
import { startScriptedModel } from '../support/scripted-model.ts'
import { startRondo } from '../support/server.ts'
import { reply, startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

// Both round to the double 1234567890123456800.
const [ID, NEXT] = ['1234567890123456789', '1234567890123456790']
const [id, next] = [JSON.rawJSON(ID), JSON.rawJSON(NEXT)]

const [service, model] = await Promise.all([startService(), startScriptedModel()])
const rondo = await startRondo({
  entry: 'test/support/integers-worker.ts',
  vars: {
    ...model.vars,
    ANTHROPIC_BASE_URL: service.url,
    ANTHROPIC_API_KEY: 'anthropic-test-key',
    SECRETS: { local: { HUB: 'a secret of the hub', PIN: NEXT } },
  },
})
afterAll(() => Promise.all([rondo.stop(), service.stop(), model.stop()]))

const exact = createClient({ url: rondo.url, exactIntegers: true })
const WAIT = { wait: 30 }

/** The text of a response, which nothing has parsed. */
async function textOf(path: string, body?: unknown, headers = {}) {
  const init = {
    method: body ? 'POST' : 'GET',
    body: JSON.stringify(body),
    headers: { connection: 'close', ...headers },
  }
  return (await fetch(rondo.url + path, init)).text()
}

let count = 0
async function define(nodes: Record<string, object>, rest = {}) {
  const name = `flow${++count}`
  await rondo.publish('workflows', chain(name, nodes, { output: '${ outputs.last }', ...rest }))
  return name
}
async function outputOf(workflow: string, input = {}) {
  const { output, error } = await exact.runs.start({ workflow, input }, WAIT)
  return error ?? output
}
const echoing = (rest = {}) => define({ last: { type: 'transform', value: '${ input }' } }, rest)
const echo = await echoing()

it("puts a service's id into the next call's URL, query, header and body", async () => {
  service.on('/create', () => ({ id }))
  await rondo.publish('protocols', { name: 'create', http: { url: `${service.url}/create` } })
  const given = '${ outputs.made.id }'
  const request = {
    url: `${service.url}/orders/${given}`,
    query: { id: given },
    headers: { 'x-id': given },
    body: { id: given, text: `#${given}`, json: '${ toJson(outputs.made) }' },
  }
  const workflow = await define({
    made: { type: 'compute', protocol: 'create' },
    last: { type: 'compute', protocol: 'http_request', with: request },
  })
  expect(await outputOf(workflow)).toMatchObject({ status: 200 })
  expect(service.callsTo(`/orders/${ID}`)).toMatchObject([
    { query: { id: ID }, headers: { 'x-id': ID }, raw: `{"id":${ID},"text":"#${ID}","json":"{\\"id\\":${ID}}"}` },
  ])
})

it("keeps the digits in an error's details, and masks a secret made of them", async () => {
  service.on('/refuse', () => reply(409, { id }))
  service.on('/tell', () => [id, next])
  const refused = await define({
    last: { type: 'compute', protocol: 'http_request', with: { url: `${service.url}/refuse` } },
  })
  expect((await outputOf(refused)).details.body).toEqual({ id: BigInt(ID) })
  await rondo.publish('protocols', {
    name: 'tell',
    http: { url: `${service.url}/tell`, headers: { pin: '${ secrets.PIN }' } },
  })
  expect(await outputOf(await define({ last: { type: 'compute', protocol: 'tell' } }))).toEqual([
    BigInt(ID),
    '[redacted]',
  ])
})

it('carries input, an answer and a signal through restarts, events, a callback and a fork', async () => {
  const workflow = await define(
    {
      ask: {
        type: 'human',
        prompt: 'Is it ${ input.id }?',
        schema: { enum: [next] },
        set: { ids: '${ [input.id, output] }' },
      },
      told: { type: 'wait', signal: 'told', set: { ids: '${ [output.data, input.id] }' } },
    },
    { state: { ids: { reducer: 'union' } }, output: '${ state.ids }' },
  )
  const run = await rondo.run(workflow, { id }, { callback_url: `${service.url}/notice` })
  await rondo.restart()
  const [request] = (await exact.runs.get(run.id)).waiting
  expect(request).toMatchObject({ prompt: `Is it ${ID}?`, schema: { enum: [BigInt(NEXT)] } })
  expect((await exact.runs.list({ workflow })).items).toHaveLength(1)
  await expect(exact.runs.answer(run.id, request.id, BigInt(ID))).rejects.toMatchObject({ code: 'invalid_answer' })
  await exact.runs.answer(run.id, request.id, BigInt(NEXT), WAIT)
  await rondo.restart()
  await rondo.post(`/v1/runs/${run.id}/signals?wait=30`, { name: 'told', data: JSON.rawJSON(`-${ID}`) })

  const output = `"output":[${ID},${NEXT},-${ID}]`
  expect(await textOf(`/v1/runs/${run.id}`)).toContain(output)
  expect(await textOf(`/v1/runs/${run.id}/events`)).toContain(output)
  expect(await textOf(`/v1/runs/${run.id}/events`, undefined, { accept: 'text/event-stream' })).toContain(output)
  await until(() => service.callsTo('/notice').some(({ raw }) => raw.includes(output)))

  const events = await Array.fromAsync(exact.runs.events(run.id))
  expect(events.at(-1).data.output).toEqual([BigInt(ID), BigInt(NEXT), -BigInt(ID)])
  const at = events.findLast(({ type }) => type === 'request.opened').seq
  expect((await exact.runs.state(run.id, at)).state).toEqual({ ids: [BigInt(ID), BigInt(NEXT)] })
  const fork = await exact.runs.fork(run.id, { at, state: { ids: [BigInt(NEXT)] } }, WAIT)
  expect((await exact.runs.signal(fork.id, 'told', 1, WAIT)).output).toEqual([BigInt(NEXT), 1, BigInt(ID)])
})

it('keeps them in a value large enough to be sent in pieces, and in snapshots', async () => {
  const ids = Array.from({ length: 20_000 }, (_, index) => BigInt(ID) + BigInt(index) * 100n)
  const steps = Array.from({ length: 10 }, (_, index) => [`wait${index}`, { type: 'wait', for: '1ms' }])
  const workflow = await define({ ...Object.fromEntries(steps), last: { type: 'transform', value: '${ input }' } })
  const run = await exact.runs.start({ workflow, input: { ids } })
  await until(async () => (await rondo.settled(run.id)).status === 'completed')
  await rondo.restart()
  expect(await textOf(`/v1/runs/${run.id}`)).toContain(`"output":{"ids":[${ids}]}`)
})

it('tells two requests apart under one Idempotency-Key', async () => {
  const start = (id) =>
    rondo.post('/v1/runs', { workflow: echo, input: { id } }, { headers: { 'idempotency-key': 'k' } })
  const first = await start(id)
  expect((await start(id)).body.id).toBe(first.body.id)
  expect((await start(next)).body.code).toBe('idempotency_key_reused')
})

it('checks bounds, and fills in a default, that a definition writes', async () => {
  const workflow = await echoing({ input: { properties: { id: { type: 'integer', maximum: id, default: id } } } })
  await rondo.restart()
  expect(await outputOf(workflow)).toEqual({ id: BigInt(ID) })
  const { body } = await rondo.post('/v1/runs', { workflow, input: { id: next } })
  expect(body.detail).toContain(`${NEXT} is greater than ${ID}`)
  expect(await textOf(`/v1/workflows/${workflow}`)).toContain(`"maximum":${ID}`)
})

it('refuses an integer too large for any double, and one where a small number belongs', async () => {
  expect((await rondo.post('/v1/runs', `{"workflow":"${echo}","input":${'7'.repeat(3_000_000)}}`)).body.code).toBe(
    'not_json',
  )
  const run = await rondo.run(echo)
  expect((await rondo.post(`/v1/runs/${run.id}/fork`, { at: id })).body.detail).toBe('at: is too large a number')
})

it("takes them from a webhook, as input and as a conversation's id", async () => {
  const webhook = { verify: 'github', secret: 'HUB' }
  await rondo.publish('triggers', {
    name: 'hub',
    workflow: echo,
    webhook,
    input: '${ body }',
    conversation_id: '${ body.id }',
  })
  const body = `{"id": ${ID}}`
  const signature = `sha256=${createHmac('sha256', 'a secret of the hub').update(body).digest('hex')}`
  const started = await rondo.post('/hooks/local/hub', body, { headers: { 'x-hub-signature-256': signature } })
  expect(await exact.runs.get(started.body.id, WAIT)).toMatchObject({ conversation_id: ID, output: { id: BigInt(ID) } })
})

it("takes them from an intent, and from our MCP server's arguments", async () => {
  const input = { properties: { id: { const: id } } }
  const workflow = await echoing({ input, intents: [{ domain: 'ids', operation: 'echo' }] })
  const intent = { domain: 'ids', operation: 'echo', parameters: { id } }
  expect(await textOf('/v1/intents', intent)).toContain(`"results":{"id":${ID}}`)

  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' }
  const send = (method, params) => textOf('/mcp', { jsonrpc: '2.0', id: 1, method, params }, headers)
  expect(await send('tools/list', {})).toContain(`"const":${ID}`)
  const answer = await send('tools/call', { name: workflow, arguments: { id } })
  expect(answer).toContain(`"output":{"id":${ID}}`)
  expect(answer).toContain(`\\"output\\":{\\"id\\":${ID}}`)
  expect(await send('tools/call', { name: 'send_intent', arguments: intent })).toContain(`"results":{"id":${ID}}`)
})

it.each(['json', 'sse'])('sends them to an MCP tool, and reads them from its answer as %s', async (responseMode) => {
  const handler = createMcpHandler(
    () => {
      const server = new Server({ name: 'test', version: '1' }, { capabilities: { tools: {} } })
      server.setRequestHandler('tools/list', () => ({ tools: [{ name: 'after', inputSchema: { type: 'object' } }] }))
      server.setRequestHandler('tools/call', () => ({ content: [], structuredContent: { id: next } }))
      return server
    },
    { responseMode },
  )
  const name = `mcp_${responseMode}`
  service.on(`/${name}`, async ({ method, headers, raw }) => {
    const response = await handler.fetch(new Request(service.url, { method, headers, body: raw || undefined }))
    return reply(response.status, await response.text(), Object.fromEntries(response.headers))
  })
  await rondo.publish('protocols', { name, mcp: { url: `${service.url}/${name}`, tool: 'after' } })
  const workflow = await define({ last: { type: 'compute', protocol: name, with: { id } } })
  expect(await outputOf(workflow)).toEqual({ id: BigInt(NEXT) })
  expect(service.callsTo(`/${name}`).at(-1).raw).toContain(`"arguments":{"id":${ID}}`)
})

describe('an agent', async () => {
  service.on('/after', () => ({ id: next }))
  const input = { type: 'object', properties: { id: { type: 'integer', minimum: id } } }
  await rondo.publish('protocols', { name: 'after', input, http: { url: `${service.url}/after`, body: '${ input }' } })
  await rondo.publish('roles', { name: 'counter', instructions: 'Count on.', tools: ['after'] })
  const agent = (rest) =>
    define({ last: { type: 'agent', role: 'counter', goal: 'What follows ${ input }?', ...rest } })

  it('keeps them in its prompt, tool arguments, history and structured answer', async () => {
    model.next([{ tool: 'after', input: { id } }], [`{"id": ${NEXT}}`])
    const workflow = await agent({ output_schema: { type: 'object', properties: { id: { const: next } } } })
    expect(await outputOf(workflow, { id })).toMatchObject({ data: { id: BigInt(NEXT) } })
    expect(service.callsTo('/after').at(-1).raw).toBe(`{"id":${ID}}`)
    const { raw, body } = model.service.calls.at(-1)
    expect(raw).toContain(`"minimum":${ID}`)
    expect(body.messages.slice(-3)).toMatchObject([
      { content: expect.stringContaining(`What follows {"id":${ID}}?`) },
      { tool_calls: [{ function: { arguments: `{"id":${ID}}` } }] },
      { content: `{"id":${NEXT}}` },
    ])
  })

  it("does so in Anthropic's format", async () => {
    const turns = [
      [
        { type: 'tool_use', id: 'call', name: 'after', input: {} },
        { type: 'input_json_delta', partial_json: `{"id": ${ID}}` },
        'tool_use',
      ],
      [{ type: 'text', text: '' }, { type: 'text_delta', text: 'Done' }, 'end_turn'],
    ]
    service.on('/v1/messages', () => {
      const [content_block, delta, stop_reason] = turns.shift()
      const events = [
        { type: 'message_start', message: { usage: { input_tokens: 1 } } },
        { type: 'content_block_start', index: 0, content_block },
        { type: 'content_block_delta', index: 0, delta },
        { type: 'content_block_stop', index: 0 },
        { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 1 } },
        { type: 'message_stop' },
      ]
      const text = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('')
      return reply(200, text, { 'content-type': 'text/event-stream' })
    })
    expect(await outputOf(await agent({ model: 'anthropic:scripted' }))).toMatchObject({ text: 'Done' })
    expect(service.callsTo('/after').at(-1).raw).toBe(`{"id":${ID}}`)
    expect(service.callsTo('/v1/messages').at(-1).raw).toContain(`"input":{"id":${ID}}`)
  })
})

describe('code that expects plain numbers', () => {
  it('gets them in a code protocol, which can ask for the digits and return a bigint', async () => {
    const workflow = await define({ last: { type: 'compute', protocol: 'halve', with: { id } } })
    expect(await outputOf(workflow)).toEqual({ type: 'number', half: Number(ID) / 2, exact: BigInt(ID), small: 5 })
  })

  it('gets them from the client, unless it asks for the digits', async () => {
    const { runs } = createClient({ url: rondo.url })
    const run = await runs.start({ workflow: echo, input: { id: BigInt(ID) } }, WAIT)
    expect(run.output).toEqual({ id: Number(ID) })
    expect((await Array.fromAsync(runs.events(run.id))).at(-1).data.output).toEqual({ id: Number(ID) })
    expect((await exact.runs.get(run.id)).output).toEqual({ id: BigInt(ID) })
  })

  it('gets them in an orchestrator, which can ask for the digits, store them and return them', async () => {
    await rondo.restart({ vars: { ORCHESTRATOR_TYPE: 'keeper' } })
    const send = () =>
      exact.intents.send({ domain: 'a', operation: 'b', parameters: { id } }, { idempotencyKey: 'once' })
    const results = { type: 'number', half: Number(ID) / 2, stored: [BigInt(ID), 1] }
    expect([(await send()).results, (await send()).results]).toEqual([results, results])
  })
})
