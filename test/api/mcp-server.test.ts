import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import { createClient, type Untyped, until } from '../support/client.ts'
import { startWithSandbox } from '../support/sandbox.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { startService } from '../support/service.ts'
import { refusalsOf } from '../support/tool-rules.ts'
import { chain } from '../support/workflows.ts'

const clients: Client[] = []
let rondo: Rondo
let mcp: Awaited<ReturnType<typeof connect>>

async function connect(url: string, { key = '', modern = true } = {}) {
  const client = new Client({ name: 'test', version: '1' }, modern ? { versionNegotiation: { mode: 'auto' } } : {})
  const requestInit = { headers: key ? { authorization: `Bearer ${key}` } : undefined }
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit }))
  clients.push(client)
  return {
    client,
    tools: async (): Promise<Untyped[]> => (await client.listTools()).tools,
    async call(
      name: string,
      input: Record<string, unknown> = {},
      onprogress?: (update: Untyped) => void,
    ): Promise<Untyped> {
      const {
        structuredContent,
        content,
        isError = false,
      }: Untyped = await client.callTool({ name, arguments: input }, { onprogress })
      expect(JSON.parse(content[0].text)).toEqual(structuredContent)
      return { ...structuredContent, isError }
    },
  }
}

const doubling = { type: 'object', required: ['n'], properties: { n: { type: 'number' } } }
const pause = { type: 'wait', for: '50ms' }

beforeAll(async () => {
  rondo = await startRondo()
  await rondo.publish(
    'workflows',
    chain(
      'double',
      { sum: { type: 'transform', value: '${ input.n * 2 }' } },
      { input: doubling, output: '${ outputs.sum }' },
    ),
  )
  await rondo.publish(
    'workflows',
    chain(
      'ask',
      { ask: { type: 'human', prompt: 'Go?', schema: { type: 'boolean' } } },
      { output: '${ outputs.ask }' },
    ),
  )
  await rondo.publish(
    'workflows',
    chain('test_error_handling', { stop: { type: 'fail', code: 'broken', message: 'It broke' } }),
  )
  await rondo.publish(
    'workflows',
    chain('test_tool_with_progress', { a: pause, b: pause }, { intents: [{ domain: 'slow', operation: 'go' }] }),
  )
  mcp = await connect(rondo.url)
})
afterAll(async () => {
  await Promise.all(clients.map((client) => client.close()))
  await rondo.stop()
})

describe.each([true, false])('with the newest protocol: %s', (modern) => {
  it('offers each workflow with its input schema, and runs it', async () => {
    const { tools, call } = await connect(rondo.url, { modern })
    const listed = await tools()
    expect(listed.slice(0, 4).map(({ name }) => name)).toEqual([
      'send_intent',
      'get_run',
      'answer_request',
      'cancel_run',
    ])
    expect(listed.find(({ name }) => name === 'double').inputSchema).toEqual(doubling)
    expect(await call('double', { n: 21 })).toMatchObject({ status: 'completed', output: 42, isError: false })
  })

  it('lets a run go on when its call is cancelled', async () => {
    const name = `patient_${modern}`
    const service = await startService()
    onTestFinished(service.stop)
    const held = service.hold('/work')
    await rondo.publish('protocols', { name, http: { url: `${service.url}/work` } })
    await rondo.publish('workflows', chain(name, { work: { type: 'compute', protocol: name } }))
    const { client, call } = await connect(rondo.url, { modern })
    const [stop, errors] = [new AbortController(), []]
    client.onerror = (error) => errors.push(error)
    const calling = client.callTool({ name }, { signal: stop.signal })
    await held.arrived()
    stop.abort('no longer wanted')
    await expect(calling).rejects.toThrow('no longer wanted')
    const [{ id }] = await until(async () => {
      const { items } = (await rondo.get(`/v1/runs?workflow=${name}`)).body
      return items.length > 0 && items
    })
    expect([(await call('get_run', { run_id: id })).status, errors]).toEqual(['running', []])
    held.release()
    expect((await call('get_run', { run_id: id, wait: 30 })).status).toBe('completed')
  })

  it.each([
    ['test_tool_with_progress', {}],
    ['send_intent', { domain: 'slow', operation: 'go' }],
  ])('reports the progress of %s', async (name, input) => {
    const updates: Untyped[] = []
    const { call } = await connect(rondo.url, { modern })
    expect((await call(name, input, (update) => updates.push(update))).status).toBe('completed')
    expect(updates.map(({ message }) => message)).toContain('node.started: a')
    const values = updates.map(({ progress }) => progress)
    expect(values).toEqual([...new Set(values)].sort((a, b) => a - b))
  })
})

it('completes a booking', async () => {
  const network = await startWithSandbox({ BECKN_SEARCH_WINDOW: '3s' })
  onTestFinished(network.stop)
  const { call } = await connect(network.rondo.url)
  const { conversation_id } = await call('send_intent', { query: 'Book me a cab from MG Road to the airport' })
  const send = async (intent: object) =>
    (await call('send_intent', { ...intent, context: { conversation_id } }, () => {})).state
  expect(await send({ query: "I'll take the cheapest" })).toBe('selection_completed')
  const parameters = { name: 'Asha', phone: '9876543210' }
  expect(await send({ domain: 'mobility', operation: 'init', parameters })).toBe('initialization_completed')
  expect(await send({ query: 'Confirm' })).toBe('confirmation_completed')
  expect(await network.sandbox.orders()).toHaveLength(1)

  const { transaction_id } = await call('food', { dish: 'pizza' })
  const chosen = await call('send_intent', { query: 'the first one', context: { transaction_id } })
  expect(chosen.state).toBe('selection_completed')
})

it('reads, answers and cancels runs', async () => {
  const { id: run_id, waiting } = await mcp.call('ask')
  expect(await mcp.call('get_run', { run_id })).toMatchObject({ status: 'waiting', waiting: [{ prompt: 'Go?' }] })
  const answer = { run_id, request_id: waiting[0].id, value: true }
  expect((await mcp.call('answer_request', { ...answer, value: 'maybe' })).isError).toBe(true)
  expect(await mcp.call('answer_request', answer)).toMatchObject({ status: 'completed', output: true })
  const other = await mcp.call('ask')
  expect(await mcp.call('cancel_run', { run_id: other.id })).toMatchObject({ status: 'cancelled', isError: false })
})

it.each([
  ['double', { n: 'x' }, 'invalid_input'],
  ['test_error_handling', {}, 'broken'],
  ['get_run', { run_id: 'none' }, 'run_not_found'],
  ['get_run', {}, 'invalid_request'],
  ['send_intent', { domain: 'slow' }, 'invalid_request'],
  ['send_intent', { query: 'What is the weather like today?' }, 'unknown_intent'],
])('gives a failure of %s %j as a tool error with its code', async (name, input, code) => {
  expect(await mcp.call(name, input)).toMatchObject({ isError: true, error: { code } })
})

it('refuses an unknown tool', () => expect(mcp.call('nothing')).rejects.toThrow('no tool'))

it('acts once for an idempotency key', async () => {
  const input = { domain: 'slow', operation: 'go', idempotency_key: 'k' }
  expect(await mcp.call('send_intent', input)).toEqual(await mcp.call('send_intent', input))
  expect((await mcp.call('send_intent', { ...input, parameters: { a: 1 } })).error.code).toBe('idempotency_key_reused')
})

it("renames a workflow that has a fixed tool's name, and wraps an input that is not a map", async () => {
  await rondo.publish(
    'workflows',
    chain('get_run', { same: { type: 'transform' } }, { input: { type: 'string' }, output: '${ input }' }),
  )
  const names = (await mcp.tools()).map(({ name }) => name)
  expect(names).toEqual([...new Set(names)])
  expect((await mcp.call('Workflow_get_run', { input: 'hi' })).output).toBe('hi')
})

it("lists only tools that Claude's clients accept, and still checks arguments against the whole schema", async () => {
  const name = 'n'.repeat(64)
  const inputs = {
    either: { oneOf: [{ required: ['a'] }, { required: ['b'] }] },
    referred: { $ref: '#/$defs/it', $defs: { it: doubling } },
    colour: { enum: ['red', 'green'] },
    nullable: { ...doubling, type: ['object', 'null'] },
    [name]: { required: ['first name'], properties: { 'first name': { type: 'string' } } },
  }
  for (const [name, input] of Object.entries(inputs))
    await rondo.publish('workflows', chain(name, { same: { type: 'transform' } }, { input, output: '${ input }' }))
  const tools = await mcp.tools()
  expect(tools.flatMap(refusalsOf)).toEqual([])
  expect(tools.find(({ name }) => name === 'food').description).toContain('{"anyOf":[{"required":["dish"]}')
  for (const [tool, good, bad] of [
    ['either', { a: 1 }, { a: 1, b: 2 }],
    ['referred', { n: 1 }, { n: 'x' }],
    ['colour', { input: 'red' }, { input: 'blue' }],
    ['nullable', { n: 1 }, {}],
    [name, { 'first name': 'Asha' }, {}],
  ] as Untyped) {
    expect((await mcp.call(tool, good)).output).toEqual(good.input ?? good)
    expect((await mcp.call(tool, bad)).error.code).toBe('invalid_input')
  }
})

it('accepts a notice of cancellation, and has no session to end', async () => {
  const notice = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } }
  const headers = { accept: 'application/json, text/event-stream', 'mcp-protocol-version': '2025-11-25' }
  expect((await rondo.post('/mcp', notice, { headers })).status).toBe(202)
  expect((await rondo.delete('/mcp', { headers })).status).toBe(405)
})

it('has the limits and the admission of the other routes', async () => {
  const headers = { 'content-type': 'application/json' }
  expect((await rondo.post('/mcp', { pad: 'x'.repeat(4_200_000) })).status).toBe(413)
  expect((await rondo.post('/mcp', `${'['.repeat(99)}${']'.repeat(99)}`, { headers })).body.code).toBe('limit_exceeded')
  expect((await rondo.post('/mcp', '{', { headers })).status).toBe(400)
  expect((await rondo.post('/mcp', {}, { headers: { origin: 'https://other.test' } })).status).toBe(403)
})

it('needs a key where keys are set, and keeps tenants apart', async () => {
  const [mine, theirs] = ['the-key-of-tenant-one', 'the-key-of-tenant-two']
  const API_KEYS = { [mine]: { tenant: 'one', access: 'admin' }, [theirs]: { tenant: 'two', access: 'run' } }
  const keyed = await startRondo({ vars: { API_KEYS } })
  onTestFinished(keyed.stop)
  await createClient(keyed.url, mine).publish('workflows', chain('private', { a: { type: 'transform' } }))
  expect((await keyed.post('/mcp', {})).status).toBe(401)
  const [one, two] = [await connect(keyed.url, { key: mine }), await connect(keyed.url, { key: theirs })]
  expect((await two.tools()).map(({ name }) => name)).not.toContain('private')
  expect((await two.call('get_run', { run_id: (await one.call('private')).id })).error.code).toBe('run_not_found')
})

// The other scenarios need what this server does not offer; docs/mcp.md lists them.
describe('conformance', () => {
  beforeAll(async () => {
    const input = {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      $defs: { address: { type: 'object', properties: { city: { type: 'string' } } } },
      properties: { address: { $ref: '#/$defs/address' } },
      additionalProperties: false,
    }
    await rondo.publish('workflows', chain('test_simple_text', { a: { type: 'transform' } }))
    await rondo.publish('workflows', chain('json_schema_2020_12_tool', { a: { type: 'transform' } }, { input }))
  })

  it.each([
    'server-initialize',
    'ping',
    'tools-list',
    'tools-call-simple-text',
    'tools-call-error',
    'tools-call-with-progress',
    'json-schema-2020-12',
    'dns-rebinding-protection',
  ])('passes %s', async (scenario) => {
    const suite = 'node_modules/@modelcontextprotocol/conformance/dist/index.js'
    const { stdout } = await promisify(execFile)(process.execPath, [
      suite,
      'server',
      '--url',
      `${rondo.url}/mcp`,
      '--scenario',
      scenario,
    ])
    expect(stdout).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/)
  })
})
