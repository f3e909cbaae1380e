// Rondo's MCP client and server against the official Python SDK: npm run test:mcp-python
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { calls, codesIn, offeredIn, startRig } from '../support/agent-rig.ts'
import { until } from '../support/client.ts'
import { refusalsOf } from '../support/tool-rules.ts'
import { chain } from '../support/workflows.ts'
import { install, runClient, startServer } from './python.ts'

const { rondo, requests, script, role, run, define } = await startRig()
const patiently = { timeoutMs: 30_000 }

// Version 1 speaks only the protocols of 2025. Version 2 also speaks 2026-07-28, which has no sessions in any mode.
// 1.26.0 keeps a session for each request that it refuses.
describe.each(['1.26.0', '1.30.0', '2.4.1'])('mcp %s', (version) => {
  const isOld = version.startsWith('1.')
  let python: string
  beforeAll(async () => {
    python = await install(version)
  })

  describe.each([
    { stateless_http: false, json_response: false },
    { stateless_http: false, json_response: true },
    { stateless_http: true, json_response: false },
    { stateless_http: true, json_response: true },
  ])('a server with %j', (options) => {
    let server: Awaited<ReturnType<typeof startServer>>
    beforeAll(async () => {
      server = await startServer(python, options)
    })
    afterAll(() => server?.stop())

    async function nodeFor(tool: string, input = {}) {
      await rondo.publish('protocols', { name: 'remote', mcp: { url: server.url, tool } })
      return { type: 'compute', protocol: 'remote', with: input }
    }
    const slowCalls = (state: string) => server.notes.filter(({ slow }) => slow === state).length

    it.each([
      ['greet', { name: 'Asha' }, { result: 'नमस्ते Asha' }],
      ['plain', {}, 'just text'],
      ['nothing', {}, { result: null }],
      ['picture', {}, [{ type: 'image', data: 'iVBORw==', mimeType: 'image/png' }]],
      ['steps', {}, { result: 3 }],
    ])('gives the output of %s', async (tool, input, expected) => {
      const { error, output } = await run(await nodeFor(tool, input))
      expect([error, output]).toEqual([null, expected])
    })

    it('gives structured output with all its digits', async () => {
      const node = await nodeFor('send', { to: { city: 'Pune' } })
      const name = await define(node, { output: ['${ string(outputs.work.id) }', '${ outputs.work.to }'] })
      expect((await rondo.run(name)).output).toEqual(['1234567890123456789', { city: 'Pune', floor: null }])
    })

    it.each([
      ['broken', 'out of stock'],
      ['send', 'Field required'],
      ['missing', 'Unknown tool'],
    ])('reports the error of %s', async (tool, reason) => {
      const { error } = await run(await nodeFor(tool))
      expect(error).toMatchObject({ code: 'tool_error', message: expect.stringContaining(reason) })
    })

    it('gives its tools to an agent', async () => {
      await rondo.publish('protocols', { name: 'whole', mcp: { url: server.url } })
      await role('courier', { tools: ['whole'] })
      script(calls(['send', { to: { city: 'Pune' } }], ['send', { to: {} }], ['broken']), 'done')
      expect((await run({ type: 'agent', role: 'courier', goal: 'Go.' })).error).toBeNull()
      expect(offeredIn(requests[0])).toHaveLength(8)
      expect(codesIn(requests[1])).toEqual(['ok', 'invalid_arguments', 'tool_error'])
    })

    it.each(['cancel', 'timeout'])('gives up a slow tool at a %s', async (cause) => {
      const [before, noted] = [slowCalls('started'), server.notes.length]
      const { id } = await rondo.start(
        await define({ ...(await nodeFor('slow')), timeout: cause === 'cancel' ? '60s' : '3s' }),
      )
      await until(() => slowCalls('started') > before, patiently)
      if (cause === 'cancel') await rondo.post(`/v1/runs/${id}/cancel`)
      expect((await rondo.settled(id)).error.code).toBe(cause === 'cancel' ? 'cancelled' : 'outcome_unknown')
      // With no session, version 1 cannot tell which call a notice means, and only 1.30.0 heeds a closed stream. The
      // server accepts two notifications, `initialized` and `cancelled`, and the tool goes on.
      const accepted = () => server.notes.slice(noted).filter(({ status }) => status === 202).length
      const cannotStop = isOld && options.stateless_http && (options.json_response || version === '1.26.0')
      await until(() => (cannotStop ? accepted() === 2 : slowCalls('stopped') > before), patiently)
    })

    it('is left with no session', async () => {
      const sessionsOf = (method: string) =>
        new Set(server.notes.filter((note) => note.method === method && note.session).map(({ session }) => session))
      await expect.poll(() => sessionsOf('DELETE'), { timeout: 30_000 }).toEqual(sessionsOf('POST'))
      expect(sessionsOf('DELETE').size > 0).toBe(isOld && !options.stateless_http)
    })
  })

  it.each(isOld ? ['legacy'] : ['legacy', 'auto'])("its client uses Rondo's server in the mode %s", async (mode) => {
    const input = {
      anyOf: [{ required: ['a b'] }, { required: ['pair'] }],
      properties: { 'a b': { type: 'string' }, pair: { items: [{ type: 'string' }, { type: 'number' }] } },
    }
    await rondo.publish(
      'workflows',
      chain('echo', { pause: { type: 'wait', for: '50ms' } }, { input, output: '${ input }' }),
    )
    await rondo.publish('workflows', chain('slow', { pause: { type: 'wait', for: '5s' } }))
    const seen = await runClient(python, `${rondo.url}/mcp`, mode)
    expect(seen).toMatchObject({
      version: mode === 'auto' ? '2026-07-28' : '2025-11-25',
      echoed: { isError: false, structuredContent: { output: { 'a b': 'नमस्ते' } } },
      progress: expect.arrayContaining(['node.started: pause']),
      refused: { isError: true, structuredContent: { error: { code: 'invalid_input' } } },
      missing: -32602,
      afterwards: { structuredContent: { status: 'completed' } },
      stderr: '',
    })
    expect(seen.tools.flatMap(refusalsOf)).toEqual([])
    const { id } = await until(async () => (await rondo.get('/v1/runs?workflow=slow')).body.items[0], patiently)
    expect((await rondo.settled(id)).status).toBe('completed')
  })
})
