import { once } from 'node:events'
import { connect } from 'node:net'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { type Rondo, startRondo } from '../support/server.ts'
import { reply, type Service, startService } from '../support/service.ts'

const PAY = 'sk/live+9f8e7d6c 5b4a'
const LONG = `tok_${'q7w8e9r0'.repeat(30)}`
const HOOK_PATH = '/services/T0123/B0456/abcdefgh'
const MIB = 1024 * 1024

let rondo: Rondo
let service: Service
let other: Service
let count = 0

beforeAll(async () => {
  ;[service, other] = await Promise.all([startService(), startService()])
  rondo = await startRondo({
    vars: { SECRETS: { local: { PAY, LONG, BLANK: '     ', HOOK: service.url + HOOK_PATH } } },
  })
})
afterAll(() => Promise.all([rondo.stop(), service.stop(), other.stop()]))

async function workflowOf(node: object) {
  const name = `w${count++}`
  const edges = [{ from: 'start', to: 'call' }]
  await rondo.publish('workflows', { name, nodes: { call: node }, edges, output: '${ outputs.call }' })
  return name
}

const call = async (protocol: string, input: unknown = {}, node: object = {}) =>
  rondo.run(await workflowOf({ type: 'compute', protocol, with: '${ input }', ...node }), input)

async function protocolOf(http: object, manifest: object = {}): Promise<string> {
  return (await rondo.publish('protocols', { name: `p${count++}`, http, ...manifest })).name
}

/** A new path of the service, and its URL. */
function serve(handler: Parameters<Service['on']>[1]) {
  const path = `/r${count++}`
  service.on(path, handler)
  return { url: service.url + path, calls: () => service.callsTo(path) }
}

const retry = { on_failure: [{ retry: { times: 2, delay: '1ms' } }] }

describe('http', () => {
  it('posts the input with its defaults, and gives the parsed answer', async () => {
    const { url } = serve(({ method, body }) => ({ method, body }))
    const input = { type: 'object', properties: { currency: { default: 'EUR' } } }
    const run = await call(await protocolOf({ url }, { input }), { amount: 5 })
    expect(run.output).toEqual({ method: 'POST', body: { amount: 5, currency: 'EUR' } })
  })

  it('builds the query, headers, body and result from expressions', async () => {
    const { url, calls } = serve(() => reply(201, { id: 7 }, { 'x-rest': '9' }))
    const http = {
      url: `${url}?fixed=1`,
      method: 'PUT',
      query: { q: '${ input.q }', none: null },
      headers: { 'x-list': "${ ['a', 'b'] }", 'content-type': 'application/x-www-form-urlencoded' },
      body: { text: '${ input.q }' },
      result: ['${ response.status }', '${ response.body.id }', "${ response.headers['x-rest'] }"],
    }
    expect((await call(await protocolOf(http), { q: 'a&b=é' })).output).toEqual([201, 7, '9'])
    expect(calls()).toMatchObject([{ method: 'PUT', raw: 'text=a%26b%3D%C3%A9', headers: { 'x-list': 'a, b' } }])
    expect(calls()[0]?.query).toEqual({ fixed: '1', q: 'a&b=é' })
  })

  it('encodes every expression of a URL but the first and those in raw()', async () => {
    const protocol = await protocolOf({ url: '${ input.base }/u/${ input.id }/${ raw(input.rest) }', method: 'GET' })
    await call(protocol, { base: other.url, id: 'a/b?c#d é', rest: 'x/y' })
    expect(other.calls.at(-1)).toMatchObject({ path: '/u/a%2Fb%3Fc%23d%20%C3%A9/x/y', raw: '' })
    expect((await call(protocol, { base: other.url, id: '..', rest: 'x' })).error.code).toBe('invalid_url')
  })

  it('checks the input before the call and the output after it', async () => {
    const { url, calls } = serve(() => ({ id: 7 }))
    const protocol = await protocolOf({ url }, { input: { required: ['n'] }, output: { required: ['receipt'] } })
    expect((await call(protocol, {})).error).toMatchObject({ code: 'invalid_input', retryable: false })
    expect(calls()).toHaveLength(0)
    const { error } = await call(protocol, { n: 1 }, retry)
    expect(error).toMatchObject({ code: 'invalid_output', message: expect.stringContaining('receipt') })
    expect(calls()).toHaveLength(1)
  })

  it('refuses a line break in a header', async () => {
    const { url, calls } = serve(() => ({}))
    expect((await call('http_request', { url, headers: { a: 'x\r\nb: y' } })).error.code).toBe('invalid_input')
    expect(calls()).toHaveLength(0)
  })
})

describe('answers', () => {
  const asJson = { 'content-type': 'application/json' }

  it.each([
    ['text', reply(200, '{"a":1}'), '{"a":1}'],
    ['nothing', reply(204), null],
    ['a +json type', reply(200, '[1]', { 'content-type': 'application/hal+json; charset=utf-8' }), [1]],
  ])('reads %s', async (_, answer, body) => {
    expect((await call('http_request', { url: serve(() => answer).url })).output.body).toEqual(body)
  })

  it('honours the charset, and keeps a repeated header', async () => {
    const headers = { 'content-type': 'text/plain; charset=ISO-8859-1', 'set-cookie': ['a=1', 'b=2'] }
    const { url } = serve((_, res) => void res.writeHead(200, headers).end(Buffer.from('café', 'latin1')))
    const { output } = await call('http_request', { url })
    expect(output).toMatchObject({ status: 200, body: 'café', headers: { 'set-cookie': 'a=1, b=2' } })
  })

  it.each([
    ['broken JSON', reply(200, '{"a":', asJson), 'invalid_output'],
    ['JSON that is too deep', reply(200, '['.repeat(65) + ']'.repeat(65), asJson), 'limit_exceeded'],
    ['over 4 MiB', reply(200, 'x'.repeat(4 * MIB + 1)), 'limit_exceeded'],
  ])('refuses %s', async (_, answer, code) => {
    const { error } = await call('http_request', { url: serve(() => answer).url })
    expect(error).toMatchObject({ code, retryable: false })
  })

  it('stops reading an answer that never ends', async () => {
    const { url, calls } = serve((_, res) => void res.write('x'.repeat(5 * MIB)))
    expect((await call('http_request', { url })).error.message).toContain('4 MiB')
    await rondo.until(() => calls()[0]?.aborted)
  })

  it('keeps the status of an error page that is too large', async () => {
    const { error } = await call('http_request', { url: serve(() => reply(503, 'x'.repeat(5 * MIB))).url })
    expect(error).toMatchObject({ code: 'http_error', retryable: true, details: { status: 503 } })
  })
})

describe('errors', () => {
  it.each([
    [400, 'GET', false],
    [408, 'POST', true],
    [429, 'POST', true],
    [503, 'POST', true],
    [500, 'POST', false],
    [501, 'PUT', false],
    [500, 'GET', true],
  ])('%i to a %s: retryable is %s', async (status, method, retryable) => {
    const { url, calls } = serve(() => reply(status, { why: 'no' }))
    const { error } = await call('http_request', { url, method }, retry)
    expect(error).toMatchObject({ code: 'http_error', retryable, details: { status, body: { why: 'no' } } })
    expect(calls()).toHaveLength(retryable ? 3 : 1)
  })

  it('sends a call again after a lost connection only if it is idempotent', async () => {
    const { url, calls } = serve((_, res) => void res.destroy())
    expect((await call('http_request', { url, body: 1 }, retry)).error.code).toBe('outcome_unknown')
    expect(calls()).toHaveLength(1)
    const { error } = await call('http_request', { url, body: 1, idempotent: true }, retry)
    expect(error).toMatchObject({ code: 'network_error', retryable: true })
    expect(calls()).toHaveLength(4)
  })

  it('cannot tell a refused connection from a lost one', async ({ onTestFinished }) => {
    // The near end of a connection holds a port on which nothing listens.
    const socket = connect({ host: '127.0.0.1', port: Number(new URL(service.url).port), localAddress: '127.0.0.1' })
    onTestFinished(() => void socket.destroy())
    await once(socket, 'connect')
    const url = `http://127.0.0.1:${socket.localPort}`
    expect((await call('http_request', { url })).error.code).toBe('network_error')
    const { error } = await call('http_request', { url, body: 1 })
    expect(error).toMatchObject({ code: 'outcome_unknown', details: { cause: 'network_error' } })
  })

  it('does not repeat a POST when the page that it redirects to is busy', async () => {
    const busy = serve(() => reply(503))
    const { url, calls } = serve(() => reply(303, undefined, { location: busy.url }))
    const { error } = await call('http_request', { url, body: 1 }, retry)
    expect(error).toMatchObject({ code: 'http_error', retryable: false })
    expect(calls()).toHaveLength(1)
  })
})

describe('idempotency keys', () => {
  const keys = (calls: Service['calls']) => new Set(calls.map(({ headers }) => headers['idempotency-key'])).size

  it('stay the same over retries, and are new for a fallback and for another run', async () => {
    const { url, calls } = serve(() => reply(503))
    const protocol = await protocolOf({ url })
    await call(protocol, {}, { on_failure: [...retry.on_failure, { fallback: protocol }] })
    expect([calls().length, keys(calls().slice(0, 3)), keys(calls())]).toEqual([4, 1, 2])
    await call(protocol)
    expect(keys(calls())).toBe(3)
  })

  it('are new when a retry changes the input', async () => {
    const { url, calls } = serve(() => reply(503))
    await call(await protocolOf({ url }), {}, { ...retry, with: { again: '${ error != null }' } })
    expect([calls().length, keys(calls())]).toEqual([3, 2])
  })

  it('are new for each item, visit and compensation', async () => {
    const { url, calls } = serve(() => ({}))
    const send = { type: 'compute', protocol: await protocolOf({ url }) }
    await rondo.publish('workflows', {
      name: 'keyed',
      state: { n: { reducer: 'sum', default: 0 } },
      nodes: {
        all: { type: 'map', over: [1, 1], each: { ...send, compensate: send }, set: { n: 1 } },
        stop: { type: 'fail', code: 'stop', message: 'stop' },
      },
      edges: [
        { from: 'start', to: 'all' },
        { from: 'all', if: 'state.n < 2', to: 'all', else: 'stop' },
      ],
    })
    await rondo.run('keyed')
    expect([calls().length, keys(calls())]).toEqual([8, 8])
  })
})

describe('secrets', () => {
  const headers = { authorization: 'Bearer ${ secrets.PAY }' }

  async function expectHidden(run: { id: string }, part = '9f8e7d6c') {
    expect(JSON.stringify([run, await rondo.events(run.id), rondo.logs]).toLowerCase()).not.toContain(part)
  }

  it.each([200, 400])('are sent, and masked when a %i echoes them', async (status) => {
    const { url, calls } = serve((seen, res) => {
      const { authorization = '' } = seen.headers
      return reply(status, { [authorization]: [authorization, res.req.url] }, { 'x-echo': authorization })
    })
    const run = await call(
      await protocolOf({ url: `${url}?a=\${ secrets.PAY }`, headers, query: { b: '${ secrets.PAY }' } }),
    )
    expect(calls()).toMatchObject([{ headers: { authorization: `Bearer ${PAY}` }, query: { a: PAY, b: PAY } }])
    expect(JSON.stringify(run)).toContain('Bearer [redacted]')
    await expectHidden(run)
  })

  it('are masked before `result` can change them', async () => {
    const { url } = serve((seen) => ({ auth: seen.headers.authorization }))
    const run = await call(await protocolOf({ url, headers, result: '${ response.body.auth.upperAscii() }' }))
    expect(run.output).toBe('BEARER [REDACTED]')
  })

  it('are masked in a message that cuts them short', async () => {
    const run = await call(await protocolOf({ url: '${ secrets.LONG }' }))
    expect(run.error.code).toBe('invalid_url')
    await expectHidden(run, 'q7w8e9r0')
  })

  it('are masked when the server echoes the path of a secret URL', async () => {
    service.on(HOOK_PATH, ({ path }) => reply(404, `Cannot POST ${path}`))
    expect((await call(await protocolOf({ url: '${ secrets.HOOK }' }))).error.details.body).toBe(
      'Cannot POST [redacted]',
    )
  })

  it('leave the answer alone when blank', async () => {
    const { url } = serve(() => ({ ok: 'yes' }))
    expect((await call(await protocolOf({ url, query: { k: '${ secrets.BLANK }' } }))).output).toEqual({ ok: 'yes' })
  })

  it('are masked across the chunks of a stream', async () => {
    const held = service.hold('/pause')
    const chunks = ['key: ', PAY.slice(0, 12), { fetch: `${service.url}/pause` }, PAY.slice(12), '!']
    const workflow = await workflowOf({ type: 'compute', protocol: 'speak', with: { secret: 'PAY', chunks } })
    const { events } = await rondo.stream('/v1/runs', { body: { workflow } })
    let text = ''
    for await (const { event, data } of events) {
      if (event !== 'node.delta') continue
      text += data.data.text
      held.release()
    }
    expect(text).toBe('key: [redacted]!')
  })

  it('warn at publishing and fail the call when missing; a workflow cannot name one', async () => {
    const manifest = { name: 'lacking', http: { url: service.url, headers: { a: '${ secrets.NONE }' } } }
    expect((await rondo.publish('protocols', manifest)).warnings[0].message).toContain('NONE')
    expect((await call('lacking')).error.code).toBe('secret_missing')
    await expect(workflowOf({ type: 'transform', value: '${ secrets.PAY }' })).rejects.toThrow('422')
  })
})

describe('code', () => {
  it('turns a throw into protocol_error', async () => {
    const { error } = await call('throws', { message: 'boom' })
    expect(error).toMatchObject({ code: 'protocol_error', retryable: false, message: expect.stringContaining('boom') })
  })

  it('keeps the code of a Failure', async () => {
    const { error } = await call('speak', { chunks: [{ fetch: serve(() => reply(500)).url }] })
    expect(error).toMatchObject({ code: 'cut', retryable: true })
  })

  it('treats a connection that its fetch loses as http does', async () => {
    const { error } = await call('speak', { chunks: [{ fetch: serve((_, res) => void res.destroy()).url }] })
    expect(error).toMatchObject({ code: 'network_error', retryable: true })
  })

  it('gives a handler a copy of its input, and stores its output as JSON', async () => {
    const run = await call('mutates', { list: ['a'] })
    expect(run.input).toEqual({ list: ['a'] })
    expect(run.output).toEqual({ list: ['a', 'added'], at: '1970-01-01T00:00:00.000Z' })
  })
})

describe('redirects', () => {
  it('keep headers within an origin and drop them on leaving it', async () => {
    const last = serve(() => reply(307, undefined, { location: `${other.url}/landed` }))
    const { url } = serve(() => reply(308, undefined, { location: last.url }))
    const run = await call('http_request', { url, body: { n: 1 }, headers: { 'x-key': 'k' } })
    expect(run.output.body).toEqual({ n: 1 })
    expect(last.calls()[0]?.headers['x-key']).toBe('k')
    expect(other.callsTo('/landed')[0]?.headers).not.toHaveProperty('x-key')
  })

  it('end after five', async () => {
    const { url, calls } = serve(({ path }) => reply(302, undefined, { location: path }))
    expect((await call('http_request', { url })).error.code).toBe('too_many_redirects')
    expect(calls()).toHaveLength(6)
  })
})

describe('ALLOWED_HOSTS', () => {
  async function allowing(hosts: string | undefined) {
    const vars = { RONDO_DEV: undefined, API_KEYS: { k: { tenant: 't', access: 'run' } }, ALLOWED_HOSTS: hosts }
    await rondo.restart({ vars })
    return async (...urls: string[]) => {
      const { body } = await rondo.post('/v1/runs?wait=30', { workflow: 'site_check', input: { urls } }, { key: 'k' })
      return body.output.results.map(({ error }: { error?: { code: string } }) => error?.code ?? 'ok')
    }
  }

  it('allows nothing when unset', async () => {
    expect(await (await allowing(undefined))(`${other.url}/barred`)).toEqual(['host_not_allowed'])
  })

  it('holds for the port, the name and each redirect', async () => {
    const reach = await allowing(new URL(service.url).host)
    const away = serve(() => reply(302, undefined, { location: `${other.url}/barred` }))
    const byName = `${service.url.replace('127.0.0.1', 'localhost')}/barred`
    const withPassword = `${service.url.replace('//', '//me:pw@')}/barred`
    expect(await reach(service.url, `${other.url}/barred`, byName, away.url, withPassword, 'data:,x')).toEqual([
      'ok',
      ...Array(3).fill('host_not_allowed'),
      ...Array(2).fill('invalid_url'),
    ])
    expect([...service.callsTo('/barred'), ...other.callsTo('/barred')]).toEqual([])
  })

  it('matches a wildcard by whole labels', async () => {
    const [port, otherPort] = [service, other].map(({ url }) => new URL(url).port)
    const reach = await allowing(`*.0.0.1:${port}, *.27.0.0.1:${otherPort}, *.localhost`)
    const byName = other.url.replace('127.0.0.1', 'localhost')
    expect(await reach(service.url, other.url, byName)).toEqual(['ok', 'host_not_allowed', 'host_not_allowed'])
    expect(await (await allowing(`*:${otherPort}`))(service.url, other.url)).toEqual(['host_not_allowed', 'ok'])
  })
})
