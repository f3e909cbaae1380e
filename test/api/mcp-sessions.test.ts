import { randomUUID } from 'node:crypto'
import { afterEach, describe, expect, it, onTestFinished } from 'vitest'
import { calls, startRig } from '../support/agent-rig.ts'
import { until } from '../support/client.ts'
import { type Call, type Handler, reply, startService } from '../support/service.ts'

const { rondo, service, script, role, run, define } = await startRig({
  SECRETS: { local: { TOKEN: 'a-token-for-tests' } },
})

const VERSION = '2025-06-18'
const kindOf = ({ method, body }: Call): string => body?.method ?? method
const answer = ({ body }: Call, result: object, headers = {}) =>
  reply(200, { jsonrpc: '2.0', id: body.id, result }, headers)
const hang: Handler = () => undefined
const hangInStream: Handler = (_, res) =>
  void res.writeHead(200, { 'content-type': 'text/event-stream' }).write(': \n\n')
const usual: Record<string, Handler> = {
  'tools/list': (call) => answer(call, { tools: [{ name: 'work', inputSchema: { type: 'object' } }] }),
  'tools/call': (call) => answer(call, { content: [{ type: 'text', text: 'done' }] }),
  GET: hangInStream,
}

const violations: string[] = []
afterEach(() => expect(violations.splice(0)).toEqual([]))

let count = 0
async function publish(handle: Handler, rest = {}) {
  const name = `remote${++count}`
  service.on(`/${name}`, handle)
  const mcp = { url: `${service.url}/${name}`, tool: 'work', headers: { authorization: 'Bearer ${ secrets.TOKEN }' } }
  await rondo.publish('protocols', { name, mcp, ...rest })
  const seen = (kind: string) => service.callsTo(`/${name}`).filter((call) => kindOf(call) === kind)
  return { name, seen, node: { type: 'compute', protocol: name } }
}

/** A server of 2025 that counts its sessions and notes each breach of the protocol. `special` may take over a request. */
async function strictServer(special: Record<string, Handler> = {}, { hasSessions = true, ...rest } = {}) {
  const sessions = { open: new Set<unknown>(), ended: 0, cancelled: 0 }
  const requests = new Set<string>()
  const refuse = (status: number, why: string) => violations.push(why) && reply(status, why)
  const handle: Handler = async (call, res) => {
    const [kind, { headers, body }] = [kindOf(call), call]
    const id = headers['mcp-session-id']
    if (headers.authorization !== 'Bearer a-token-for-tests') return refuse(401, `${kind} without the key`)
    if (kind === 'server/discover') {
      if (!special[kind]) return reply(400, 'no session')
      // As some versions of the Python SDK do.
      const stray = randomUUID()
      sessions.open.add(stray)
      await special[kind](call, res)
      return reply(400, 'no session', { 'mcp-session-id': stray })
    }
    if (kind === 'initialize') {
      const opened = hasSessions ? { 'mcp-session-id': randomUUID() } : {}
      if (hasSessions) sessions.open.add(opened['mcp-session-id'])
      const result = { protocolVersion: VERSION, capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } }
      return answer(call, { ...result, ...((await special.initialize?.(call, res)) as object) }, opened)
    }
    // The optional stream may be overtaken by the end of its session.
    if (hasSessions && !sessions.open.has(id)) return kind === 'GET' ? reply(404) : refuse(404, `${kind} in no session`)
    const isAgreed = !special.initialize && !special['server/discover']
    if (isAgreed && headers['mcp-protocol-version'] !== VERSION) return refuse(400, `${kind} with no version`)
    if (body?.id !== undefined) requests.add(`${id} ${body.id}`)
    if (kind === 'notifications/cancelled') {
      if (!requests.delete(`${id} ${body.params.requestId}`)) return refuse(400, 'cancelled no open request')
      sessions.cancelled++
    }
    if (kind === 'DELETE') {
      if (!sessions.open.delete(id)) return refuse(400, 'ended no session')
      sessions.ended++
    }
    return (special[kind] ?? usual[kind] ?? (() => reply(202)))(call, res)
  }
  const published = await publish(handle, rest)
  async function expectEnded(ended: number, cancelled = 0) {
    await until(() => sessions.ended >= ended && sessions.cancelled >= cancelled, { timeoutMs: 30_000 })
    expect(sessions).toEqual({ open: new Set(), ended, cancelled })
  }
  return { ...published, expectEnded }
}

async function cancelAt(kind: string, { node, seen }) {
  const { id } = await rondo.start(await define(node))
  await until(() => seen(kind).length > 0, { timeoutMs: 30_000 })
  const { body } = await rondo.post(`/v1/runs/${id}/cancel?wait=30`)
  expect(body.status).toBe('cancelled')
  return body
}

describe('a server of 2025', () => {
  it.each<[string, Handler, string | undefined, number]>([
    ['succeeds', usual['tools/call'], undefined, 0],
    ['fails', (call) => answer(call, { content: [], isError: true }), 'tool_error', 0],
    ['is refused', () => reply(429), 'http_error', 0],
    ['loses its connection', (_, res) => void res.destroy(), 'outcome_unknown', 1],
  ])('has its session ended after a call that %s', async (_, handle, code, cancelled) => {
    const server = await strictServer({ 'tools/call': handle })
    expect((await run(server.node)).error?.code).toBe(code)
    await server.expectEnded(1, cancelled)
  })

  it.each([
    [false, 'outcome_unknown', hang],
    [true, 'timeout', hangInStream],
  ])('is told of a call that ran out of time (idempotent: %s)', async (idempotent, code, handle) => {
    const server = await strictServer({ 'tools/call': handle }, { idempotent })
    expect((await run({ ...server.node, timeout: '3s' })).error.code).toBe(code)
    await server.expectEnded(1, 1)
    expect(server.seen('notifications/cancelled')[0].body.params.reason).toContain('timed out')
  })

  it.each([true, false])('is told of a cancelled call, which stays unknown (sessions: %s)', async (hasSessions) => {
    const server = await strictServer({ 'tools/call': hangInStream }, { hasSessions })
    expect((await cancelAt('tools/call', server)).error.details.unknown).toHaveLength(1)
    await server.expectEnded(Number(hasSessions), 1)
    await until(() => server.seen('tools/call')[0].aborted)
  })

  it("has the sessions of an agent's list and calls ended", async () => {
    const server = await strictServer()
    await role('worker', { tools: [server.name] })
    script(calls([server.name, { a: 1 }], [server.name, { a: 2 }]), 'done')
    expect((await run({ type: 'agent', role: 'worker', goal: 'Go.' })).error).toBeNull()
    await server.expectEnded(3)
  })

  it.each<[string, Record<string, Handler>]>([
    ['is refused', { 'notifications/initialized': () => reply(500) }],
    ['names an unknown version', { initialize: () => ({ protocolVersion: '1999-01-01' }) }],
  ])('has its session ended after a handshake that %s', async (_, special) => {
    const server = await strictServer(special)
    expect((await run(server.node)).status).toBe('failed')
    await server.expectEnded(1)
  })

  it('has a session ended that it opens while refusing the newer handshake', async () => {
    const server = await strictServer({ 'server/discover': () => undefined })
    expect((await run(server.node)).output).toBe('done')
    await server.expectEnded(2)
  })

  it.each(['server/discover', 'initialize'])(
    'has a session ended that it opens for %s after a cancel',
    async (kind) => {
      const late = Promise.withResolvers()
      const server = await strictServer({ [kind]: () => late.promise })
      expect((await cancelAt(kind, server)).error.details?.unknown ?? []).toEqual([])
      late.resolve({})
      await server.expectEnded(1)
      expect(server.seen('tools/call')).toEqual([])
    },
  )

  it('holds up no run by not answering, and is given up on', async () => {
    const mute = await publish(hang)
    await cancelAt('server/discover', mute)
    const [quick, slow] = [
      await strictServer({ DELETE: hang }),
      await strictServer({ 'tools/call': hang, 'notifications/cancelled': hang }),
    ]
    await cancelAt('tools/call', slow)
    expect(await run(quick.node)).toMatchObject({ error: null, output: 'done' })
    expect(quick.seen('DELETE').filter(({ aborted }) => aborted)).toEqual([])
    await slow.expectEnded(1, 1)
    await until(() => quick.seen('DELETE')[0]?.aborted && mute.seen('server/discover')[0].aborted, {
      timeoutMs: 30_000,
    })
  })

  it('cannot redirect a cancellation to another origin', async () => {
    const elsewhere = await startService()
    onTestFinished(elsewhere.stop)
    const away: Handler = () => reply(307, undefined, { location: elsewhere.url })
    const server = await strictServer({ 'tools/call': hang, 'notifications/cancelled': away })
    await cancelAt('tools/call', server)
    await server.expectEnded(1, 1)
    expect(elsewhere.calls).toEqual([])
  })
})

describe('a server of 2026-07-28', () => {
  it.each(['cancel', 'timeout'])('sees the request closed at a %s, and is sent nothing else', async (cause) => {
    const discovery = {
      resultType: 'complete',
      supportedVersions: ['2026-07-28'],
      capabilities: { tools: {} },
      ttlMs: 0,
      cacheScope: 'private',
    }
    const server = await publish((call, res) =>
      kindOf(call) === 'server/discover' ? answer(call, discovery) : hangInStream(call, res),
    )
    if (cause === 'cancel') await cancelAt('tools/call', server)
    else expect((await run({ ...server.node, timeout: '3s' })).error.code).toBe('outcome_unknown')
    await until(() => server.seen('tools/call')[0].aborted)
    expect(service.calls.map(kindOf)).toEqual(['server/discover', 'tools/call'])
  })
})
