import { createMcpHandler, Server } from '@modelcontextprotocol/server'
import { describe, expect, it } from 'vitest'
import { calls, codesIn, outage, startRig, textOf } from '../support/agent-rig.ts'
import { reply } from '../support/service.ts'

const { rondo, service, requests, script, tool, role, run, define } = await startRig()

await tool('charge', { idempotent: true })
await tool('pay')
await tool('undo')
await tool('status', { http: { url: `${service.url}/status`, method: 'GET' } })
await role('clerk', { tools: ['charge', 'pay', 'status'] })

const clerk = (keys = {}) => ({ type: 'agent', role: 'clerk', goal: 'Work.', ...keys })
const compensate = { type: 'compute', protocol: 'undo' }
const AGAIN = [{ retry: { times: 1, delay: '1ms' }, codes: ['model_error'] }]
const keysOf = (path) => service.callsTo(path).map(({ headers }) => headers['idempotency-key'])
const charge = (cents) => calls(['charge', { cents }])

describe("an agent's idempotent tool", () => {
  it('keeps its key when the call is repeated, in that attempt or the next', async () => {
    script(charge(1), charge(1), outage(400), charge(1), charge(2), 'Done.')
    expect((await run(clerk({ on_failure: AGAIN }))).status).toBe('completed')
    const [first, ...later] = keysOf('/charge')
    expect(later.map((key) => key === first)).toEqual([true, true, false])
  })

  it('is compensated', async () => {
    script(charge(1), outage(400))
    await run(clerk({ compensate }))
    expect(keysOf('/undo')).toHaveLength(1)
  })
})

it('lets an agent poll a read-only tool as its budget allows', async () => {
  script(...Array(5).fill(calls(['status'])), 'Done.')
  expect((await run(clerk({ tool_budget: 6 }))).output.stop_reason).toBe('done')
  expect(new Set(keysOf('/status')).size).toBe(5)
})

it("refuses an agent the repeat of a payment that got a gateway's status, and lists it", async () => {
  service.on('/pay', () => reply(504))
  script(calls(['pay']), calls(['pay']), outage(400))
  const { error } = await run(clerk())
  service.on('/pay', () => ({}))
  expect(codesIn(requests.at(-1))).toEqual(['outcome_unknown', 'repeated_call'])
  expect(error.details.unknown).toEqual([{ node: 'work', path: 'work/pay[0]' }])
})

it("refuses a team's member the repeat of another's payment under effects: once", async () => {
  const members = ['ann', 'bob'].map((name) => ({ name, role: 'clerk' }))
  script(calls(['pay']), 'Paid.', calls(['pay']), 'Done.')
  await rondo.run(
    await define({ type: 'team', members, goal: 'Pay.', turns: 'round_robin', max_turns: 2 }, { effects: 'once' }),
  )
  expect([keysOf('/pay').length, codesIn(requests.at(-1))]).toEqual([1, ['repeated_call']])
})

it("keeps an agent's payment through a retry of the group around it under effects: once", async () => {
  script(calls(['pay']), outage(400), calls(['pay']), 'Done.')
  const { status } = await rondo.run(
    await define({ type: 'map', over: [1], each: clerk(), on_failure: AGAIN }, { effects: 'once' }),
  )
  expect([status, keysOf('/pay').length]).toEqual(['completed', 1])
})

it.each([
  ['the same tools', ['pay'], 'completed'],
  ['another way to pay', ['charge'], 'failed'],
])('under effects: once, an agent that has paid and has a fallback with %s: %j, %s', async (_, tools, status) => {
  await role('deputy', { tools: [...tools, 'status'] })
  script(calls(['pay']), outage(400), calls([tools[0]]), 'Done.')
  const node = clerk({ allowed_tools: ['pay'], on_failure: [{ fallback: clerk({ role: 'deputy' }) }] })
  const ended = await rondo.run(await define(node, { effects: 'once' }))
  expect([ended.status, service.calls.length]).toEqual([status, 1])
})

it('gives a model no say in whether its http_request is safe to repeat', async () => {
  await role('browser', { tools: ['http_request'] })
  const post = (keys) => calls(['http_request', { url: `${service.url}/post`, body: {}, ...keys }])
  script(post({ read_only: true }), post({ idempotent: true }), outage(400))
  await run(clerk({ role: 'browser', compensate }))
  expect(service.calls.map(({ path }) => path)).toEqual(['/post', '/undo'])
  expect(JSON.stringify(requests[0].tools)).not.toMatch(/read_only|idempotent/)
})

it.each([1, 2, 3])('gives a fork of a chat turn, at event %i, the history of its own time', async (at) => {
  const say = async (text) =>
    (await rondo.post(`/v1/conversations/chat${at}/messages?wait=30`, { text, role: 'clerk' })).body
  script('Noted.')
  await say('First words')
  const { id } = await say('Second words')
  await say('Later words')
  const before = requests.length
  await rondo.post(`/v1/runs/${id}/fork?wait=30`, { at })
  expect(textOf(requests[before]).match(/\w+ words/g)).toEqual(['First words', 'Second words'])
})

describe('an MCP tool', () => {
  const handler = createMcpHandler(() => {
    const server = new Server({ name: 'test', version: '1' }, { capabilities: { tools: {} } })
    server.setRequestHandler('tools/call', () => ({ content: [] }))
    return server
  })

  /** Runs a call to a server that gives `answer` to the tool call, or else already to the handshake. */
  async function callWith(answer, stage: 'call' | 'handshake', keys = {}) {
    service.on('/mcp', async ({ method, path, headers, raw, body }) => {
      if (stage === 'handshake' || body?.method === 'tools/call') return answer
      const response = await handler.fetch(new Request(service.url + path, { method, headers, body: raw || undefined }))
      return reply(response.status, await response.text(), Object.fromEntries(response.headers))
    })
    await rondo.publish('protocols', { name: 'remote', mcp: { url: `${service.url}/mcp`, tool: 'pay' } })
    const { error } = await run({ type: 'compute', protocol: 'remote', compensate, ...keys })
    return { error, undone: keysOf('/undo').length }
  }

  it("has an unknown outcome after a gateway's status", async () => {
    expect(await callWith(reply(504, 'too slow'), 'call', { on_failure: 'pay' })).toMatchObject({
      error: { code: 'outcome_unknown', details: { status: 504, body: 'too slow' } },
      undone: 1,
    })
    expect(keysOf('/pay')).toEqual([])
  })

  it.each([
    ['gets that status', reply(504), 'http_error'],
    ['times out', undefined, 'timeout'],
  ])('was not sent if the handshake %s', async (_, answer, code) => {
    const { error, undone } = await callWith(answer, 'handshake', { timeout: '2s' })
    expect([error.code, error.retryable, error.details?.unknown, undone]).toEqual([code, true, undefined, 0])
  })
})
