import { createMcpHandler, Server } from '@modelcontextprotocol/server'
import { expect, it } from 'vitest'
import { calls, codesIn, offeredIn, resultsIn, startRig } from '../support/agent-rig.ts'
import { until } from '../support/client.ts'
import { type Handler, reply } from '../support/service.ts'

const TOKEN = 'a-token-for-tests'
const { rondo, service, requests, script, tool, role, run, define } = await startRig({ SECRETS: { local: { TOKEN } } })

const text = (...texts: string[]) => ({ content: texts.map((text) => ({ type: 'text', text })) })
const IMAGE = { type: 'image', data: 'AAAA', mimeType: 'image/png' }
const TOOLS = {
  add: ({ a, b }) => ({ ...text('ignored'), structuredContent: { sum: a + b } }),
  'notes.read': () => text('one', 'two'),
  picture: () => ({ content: [IMAGE] }),
  broken: () => ({ ...text(`no access for ${TOKEN}`), isError: true }),
  dangling: () => text('called'),
}
const SCHEMAS = {
  add: {
    required: ['a', 'b'],
    properties: { a: { type: 'number' }, b: { type: 'number' }, note: { pattern: '^(a+)+$' } },
  },
  dangling: { properties: { a: { $ref: '#/nowhere' } } },
}

const handler = createMcpHandler(() => {
  const server = new Server({ name: 'test', version: '1' }, { capabilities: { tools: {} } })
  server.setRequestHandler('tools/list', ({ params }) => {
    const names = Object.keys(TOOLS)
    const at = Number(params?.cursor ?? 0)
    return {
      tools: names
        .slice(at, at + 2)
        .map((name) => ({ name, description: `Does ${name}.`, inputSchema: { type: 'object', ...SCHEMAS[name] } })),
      ...(at + 2 < names.length && { nextCursor: String(at + 2) }),
    }
  })
  server.setRequestHandler('tools/call', ({ params }) => {
    if (!TOOLS[params.name]) throw new Error(`no tool ${params.name}`)
    return TOOLS[params.name](params.arguments)
  })
  return server
})

const serve: Handler = async ({ method, path, headers, raw }) => {
  const response = await handler.fetch(new Request(service.url + path, { method, headers, body: raw || undefined }))
  return reply(response.status, await response.text(), Object.fromEntries(response.headers))
}
service.on('/mcp', serve)

let count = 0
async function publish(mcp: object, rest = {}, handle?: Handler) {
  const name = `remote${++count}`
  if (handle) service.on(`/${name}`, handle)
  await rondo.publish('protocols', { name, mcp: { url: `${service.url}/${handle ? name : 'mcp'}`, ...mcp }, ...rest })
  return name
}
const compute = (protocol: string, rest = {}) => run({ type: 'compute', protocol, with: { a: 1, b: 2 }, ...rest })
const onCall =
  (act: Handler): Handler =>
  (call, res) =>
    (call.body?.method === 'tools/call' ? act : serve)(call, res)
const toolCalls = () => service.calls.filter(({ body }) => body?.method === 'tools/call')
async function agentWith(tools: string[], rest = {}) {
  await role(`user${++count}`, { tools })
  return run({ type: 'agent', role: `user${count}`, goal: 'Go.', ...rest })
}

it.each([
  ['add', { sum: 3 }],
  ['notes.read', 'one\ntwo'],
  ['picture', [IMAGE]],
])('calls the tool %s as a node', async (name, output) => {
  expect(await compute(await publish({ tool: name }))).toMatchObject({ error: null, output })
})

it('speaks to a server that only knows the older handshake', async () => {
  const old: Handler = (call, res) => (call.body?.method === 'server/discover' ? reply(400, 'no') : serve(call, res))
  expect(await compute(await publish({ tool: 'add' }, {}, old))).toMatchObject({ error: null, output: { sum: 3 } })
  expect(service.calls.map(({ body }) => body?.method)).toContain('initialize')
})

it('sends headers with secrets, leaves out null ones, and masks a secret that comes back', async () => {
  const headers = { authorization: 'Bearer ${ secrets.TOKEN }', 'x-user': '${ run.user_id }', 'Idempotency-Key': 'own' }
  const { id, error } = await compute(await publish({ tool: 'broken', headers }))
  expect(error).toMatchObject({ code: 'tool_error', message: 'broken failed: no access for [redacted]' })
  expect(toolCalls()[0].headers).toMatchObject({ authorization: `Bearer ${TOKEN}`, 'idempotency-key': 'own' })
  expect(toolCalls()[0].headers).not.toHaveProperty('x-user')
  expect(JSON.stringify(await rondo.events(id))).not.toContain(TOKEN)
})

const drop: Handler = (_, res) => void res.destroy()
const streamThen =
  (end: 'destroy' | 'end'): Handler =>
  (_, res) =>
    void res.writeHead(200, { 'content-type': 'text/event-stream' }).write(': wait\n\n', () => res[end]())

it.each([
  ['refuses the caller', () => reply(401), 'http_error', false],
  ['is busy', onCall(() => reply(429)), 'http_error', true],
  ['fails in the call', onCall(() => reply(500)), 'http_error', false],
  ['drops the connection before the call', drop, 'network_error', true],
  ['drops the connection in the call', onCall(drop), 'outcome_unknown', false],
  ["cuts its answer's stream", onCall(streamThen('destroy')), 'outcome_unknown', false],
  ['ends its stream with no answer', onCall(streamThen('end')), 'outcome_unknown', false],
])('reports a server that %s', async (_, handle, code, retryable) => {
  const { error } = await compute(await publish({ tool: 'add' }, {}, handle), { timeout: '20s' })
  expect(error).toMatchObject({ code, retryable })
  expect(error.details?.cause).not.toBe('timeout')
})

it('calls a 500 retryable if the tool is idempotent', async () => {
  const name = await publish(
    { tool: 'add' },
    { idempotent: true },
    onCall(() => reply(500)),
  )
  expect((await compute(name)).error).toMatchObject({ code: 'http_error', retryable: true })
})

it('reports an unknown tool, and refuses a whole server as a node', async () => {
  expect((await compute(await publish({ tool: 'missing' }))).error.code).toBe('tool_error')
  await expect(compute(await publish({}))).rejects.toThrow('whole MCP server')
})

it.each([
  [true, 'timeout'],
  [false, 'outcome_unknown'],
])('aborts a call that runs out of time (idempotent: %s)', async (idempotent, code) => {
  const protocol = await publish(
    { tool: 'add' },
    { idempotent },
    onCall(() => undefined),
  )
  expect((await compute(protocol, { timeout: '2s' })).error.code).toBe(code)
  await until(() => toolCalls().every(({ aborted }) => aborted))
})

it("gives an agent every page of a server's tools, listed once, under names that do not clash", async () => {
  await tool('picture')
  const server = await publish({})
  script(calls(['add', { a: 1 }], ['add', { a: 1, b: 2 }], ['notes_read'], ['broken'], ['dangling', { a: 1 }]), 'done')
  expect(await agentWith([server, 'picture'])).toMatchObject({ error: null, output: { text: 'done' } })
  expect(offeredIn(requests[0])).toEqual(['add', 'notes_read', `${server}_picture`, 'broken', 'dangling', 'picture'])
  expect(codesIn(requests[1])).toEqual(['invalid_arguments', 'ok', 'ok', 'tool_error', 'invalid_arguments'])
  expect(resultsIn(requests[1]).slice(1, 3)).toEqual(['{"sum":3}', 'one\ntwo'])
  expect(service.calls.filter(({ body }) => body?.method === 'tools/list')).toHaveLength(3)
})

it.each([{}, { tool: 'picture' }])("makes a file of the image from an agent's tool, with %j", async (mcp) => {
  const server = await publish(mcp)
  script(calls([mcp.tool ? server : 'picture']), 'done')
  const { id, conversation_id } = await agentWith([server])
  const events = await rondo.events(id)
  const { result } = events.find(({ type }) => type === 'tool.returned').data
  expect(result).toEqual([{ type: 'file', id: expect.any(String), name: 'picture', media_type: 'image/png', size: 3 }])
  expect(JSON.stringify(events)).not.toContain('"AAAA"')
  expect((await rondo.get(`/v1/conversations/${conversation_id}/files/${result[0].id}`)).body).toBe('\0\0\0')
})

it("checks arguments against a server's pattern without backtracking", async () => {
  script(calls(['add', { a: 1, b: 2, note: `${'a'.repeat(200)}!` }], ['add', { a: 1, b: 2, note: 'aaa' }]), 'done')
  expect((await agentWith([await publish({})])).error).toBeNull()
  expect(codesIn(requests[1])).toEqual(['invalid_arguments', 'ok'])
})

it("narrows a server's tools by allowed_tools, and holds each for approval", async () => {
  script(calls(['broken'], ['add', { a: 1, b: 2 }]))
  const { waiting } = await agentWith([await publish({}, { approval: true })], { allowed_tools: ['add'] })
  expect([offeredIn(requests[0]), toolCalls()]).toEqual([['add'], []])
  expect(waiting).toMatchObject([{ tool: { name: 'add' } }])
})

it("offers one tool with the server's schema, and lists again after a passing fault", async () => {
  let faults = 1
  const shaky: Handler = (call, res) =>
    call.body?.method === 'tools/list' && faults-- > 0 ? reply(500) : serve(call, res)
  script('done')
  const name = await publish({ tool: 'add' }, {}, shaky)
  expect((await agentWith([name])).error).toBeNull()
  expect(requests[0].tools).toMatchObject([{ function: { name, description: 'Does add.', parameters: SCHEMAS.add } }])
})

it('reaches only ALLOWED_HOSTS', async ({ onTestFinished }) => {
  const [one, all] = [await publish({ tool: 'add' }), await publish({})]
  await role('fenced', { tools: [all] })
  const nodes = { a: { type: 'compute', protocol: one }, b: { type: 'agent', role: 'fenced', goal: 'Go.' } }
  const key = 'a-key-for-this-test-only'
  const API_KEYS = { [key]: { tenant: 'local', access: 'admin' } }
  const name = await define({ type: 'parallel', join: 'settled', branches: nodes })
  await rondo.restart({ vars: { RONDO_DEV: undefined, API_KEYS } })
  onTestFinished(() => rondo.restart({ vars: { RONDO_DEV: 'true', API_KEYS: undefined } }))
  const { body } = await rondo.post('/v1/runs?wait=30', { workflow: name }, { key })
  const refused = { error: { code: 'host_not_allowed' } }
  expect([body.output, service.calls]).toMatchObject([{ a: refused, b: refused }, []])
})
