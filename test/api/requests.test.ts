import { request } from 'node:http'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import type { Untyped } from '../support/client.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { type Service, startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'
import { startWrangler } from '../support/wrangler.ts'

const MIB = 1024 * 1024
const echo = chain('echo', { a: { type: 'transform' } }, { output: '${ input }' })
const asking = chain('asking', { ask: { type: 'human', prompt: 'Go?' } })
const keyed = (key: string) => ({ headers: { 'idempotency-key': key } })
const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth)

let rondo: Rondo
let service: Service
beforeAll(async () => {
  ;[rondo, service] = await Promise.all([startRondo(), startService()])
  const call = { type: 'compute', protocol: 'http_request', with: { url: `${service.url}\${ input.path }`, body: 1 } }
  for (const workflow of [echo, asking, chain('calling', { call })]) await rondo.publish('workflows', workflow)
})
afterAll(() => Promise.all([rondo.stop(), service.stop()]))

describe('?wait', () => {
  it('gives 202 while the run is busy, and 200 once it has ended or needs a person', async () => {
    const held = service.hold('/slow')
    const started = await rondo.post('/v1/runs?wait=0.05', { workflow: 'calling', input: { path: '/slow' } })
    expect(started).toMatchObject({ status: 202, body: { status: 'running' } })
    const ended = rondo.get(`${started.headers.get('location')}?wait=30`)
    held.release()
    expect(await ended).toMatchObject({ status: 200, body: { status: 'completed' } })
    expect(await rondo.post('/v1/runs?wait=60', { workflow: 'asking' })).toMatchObject({
      status: 200,
      body: { status: 'waiting' },
    })
    expect((await rondo.post('/v1/runs', { workflow: 'echo' })).status).toBe(202)
  })
})

describe('Idempotency-Key', () => {
  it('starts one run for concurrent repeats, whatever their key order', async () => {
    const bodies = [
      { workflow: 'calling', input: { path: '/once' } },
      { input: { path: '/once' }, workflow: 'calling' },
    ]
    const repeats = Array.from({ length: 10 }, (_, n) => rondo.post('/v1/runs?wait=30', bodies[n % 2], keyed('once')))
    expect(new Set((await Promise.all(repeats)).map(({ body }) => body.id)).size).toBe(1)
    expect(service.callsTo('/once')).toHaveLength(1)
  })

  it.each([{}, { conversation_id: 'keyed' }])('refuses another body, with %o', async (extra) => {
    await rondo.post('/v1/runs', { workflow: 'echo', input: 1, ...extra }, keyed('reused'))
    for (const other of [{ workflow: 'echo', input: 2 }, { workflow: 'unknown' }]) {
      const { body } = await rondo.post('/v1/runs', { ...other, ...extra }, keyed('reused'))
      expect(body).toMatchObject({ status: 422, code: 'idempotency_key_reused' })
    }
  })

  it('is not spent by a refusal, and outlives the workflow', async () => {
    const start = async () => (await rondo.post('/v1/runs?wait=30', { workflow: 'brief' }, keyed('brief'))).body
    expect((await start()).code).toBe('workflow_not_found')
    await rondo.publish('workflows', { ...echo, name: 'brief' })
    const run = await start()
    await rondo.delete('/v1/workflows/brief')
    expect(await start()).toEqual({ ...run, status: 'completed' })
  })

  it('lets an answer be repeated', async () => {
    const { id, waiting } = await rondo.run('asking')
    const answer = (key: string) =>
      rondo.post(`/v1/runs/${id}/answers`, { request_id: waiting[0].id, value: 1 }, keyed(key))
    expect([(await answer('a')).status, (await answer('a')).status, (await answer('b')).status]).toEqual([
      200, 200, 409,
    ])
  })
})

it('lists runs newest first, filtered and in pages', async () => {
  const ids: string[] = []
  for (const workflow of ['echo', 'asking', 'echo', 'echo', 'asking']) {
    ids.unshift((await rondo.run(workflow, {}, { conversation_id: 'listed' })).id)
  }
  const list = async (query: string) => (await rondo.get(`/v1/runs?conversation_id=listed&${query}`)).body
  const idsOf = (page: Untyped) => page.items.map(({ id }: Untyped) => id)
  await expect.poll(async () => idsOf(await list('status=waiting')), { timeout: 20_000 }).toEqual([ids[0], ids[3]])
  expect(idsOf(await list('workflow=echo'))).toEqual([ids[1], ids[2], ids[4]])
  const first = await list('limit=3')
  const second = await list(`limit=3&cursor=${first.next_cursor}`)
  expect([...idsOf(first), ...idsOf(second), second.next_cursor]).toEqual([...ids, null])
})

it.each(['plain', 'a/b?c#d %2F é😀', '界'.repeat(256)])('reads and erases the conversation %s', async (id) => {
  const run = await rondo.run('echo', 1, { conversation_id: id })
  const path = `/v1/conversations/${encodeURIComponent(id)}`
  expect((await rondo.get(path)).body).toMatchObject({ id, runs: [{ id: run.id }] })
  expect((await rondo.get(`/v1/runs/${run.id}`)).body).toEqual(run)
  expect((await rondo.delete(path)).status).toBe(204)
  expect([(await rondo.get(path)).status, (await rondo.get(`/v1/runs/${run.id}`)).status]).toEqual([404, 404])
})

it('keeps odd JSON as it was sent', async () => {
  const input = '{"__proto__":{"a":1},"constructor":"\\ud800\\u0000","text":"${ 1 + 1 }"}'
  const { body } = await rondo.post('/v1/runs?wait=30', `{"workflow":"echo","input":${input}}`)
  expect(JSON.stringify(body.output)).toBe(input)
})

describe('a bad request', () => {
  const start = (members: string) => `{"workflow":"echo","conversation_id":"untouched",${members}}`

  it.each([
    ['POST /v1/runs', '{"workflow":', 400, 'malformed_request', 'JSON'],
    ['POST /v1/runs', start('"input":1e999'), 400, 'not_json', 'Infinity'],
    ['POST /v1/runs', '[]', 422, 'invalid_request', 'a map'],
    ['POST /v1/runs', '', 422, 'invalid_request', 'workflow'],
    ['POST /v1/runs', start('"inptu":1'), 422, 'invalid_request', '"input"'],
    ['POST /v1/runs', start('"on_busy":"wait"'), 422, 'invalid_request', 'enqueue'],
    ['POST /v1/runs', start('"callback_url":"nowhere"'), 422, 'invalid_url', 'nowhere'],
    ['POST /v1/runs', start(`"input":${nested(64)}`), 422, 'limit_exceeded', '64'],
    ['POST /v1/runs', start(`"input":${nested(500_000)}`), 422, 'limit_exceeded', '64'],
    ['POST /v1/runs?wait=61', start('"input":1'), 422, 'invalid_request', '60'],
    ['POST /v1/runs', '{"workflow":"ecko"}', 404, 'workflow_not_found', '"echo"'],
    ['PUT /v1/workflows/bad', nested(500_000), 422, 'invalid_definition', '64'],
    ['PUT /v1/workflows/bad', '- '.repeat(50_000), 422, 'invalid_definition', /./],
    ['PUT /v1/workflows/bad', 'a: &a [*a]', 422, 'invalid_definition', '64'],
    ['PUT /v1/workflows/bad', '', 422, 'invalid_definition', 'empty'],
    ['GET /v1/runs?status=done', undefined, 422, 'invalid_request', 'completed'],
    ['GET /v1/runs/%E0%A4%A', undefined, 404, 'run_not_found', 'run'],
    ['PATCH /v1/runs', undefined, 405, 'method_not_allowed', 'POST'],
    ['GET /v2', undefined, 404, 'not_found', 'openapi'],
  ])('%s (%#) is a problem that changes nothing', async (route, body, status, code, cause) => {
    const [method = '', path = ''] = route.split(' ')
    const answer = await rondo.request(method, path, { body })
    expect(answer).toMatchObject({ status, body: { status, code, detail: expect.stringMatching(cause) } })
    expect(answer.headers.get('content-type')).toBe('application/problem+json')
    for (const path of ['/v1/conversations/untouched', '/v1/workflows/bad'])
      expect((await rondo.get(path)).status).toBe(404)
  })

  it('is answered even if its oversized body never comes', async () => {
    const stalled = request(`${rondo.url}/v1/runs`, { method: 'POST', headers: { 'content-length': 5 * MIB } })
    const answered = new Promise((resolve, reject) => stalled.on('response', resolve).on('error', reject))
    stalled.write('{')
    expect(await answered).toHaveProperty('statusCode', 413)
    stalled.destroy()
  })

  it('is refused if it is not UTF-8', async () => {
    const response = await fetch(`${rondo.url}/v1/runs`, { method: 'POST', body: new Uint8Array([0x22, 0xff, 0x22]) })
    expect(await response.json()).toMatchObject({ status: 400, detail: expect.stringContaining('UTF-8') })
  })
})

describe.each([
  ['workerd', async () => ({ url: rondo.url, stop: async () => {} })],
  ['wrangler dev', startWrangler],
])('a large body under %s', (_, start) => {
  let server: { url: string; stop(): Promise<void> }
  beforeAll(async () => {
    server = await start()
  })
  afterAll(() => server.stop())

  const text = JSON.stringify({ workflow: 'echo', input: 'x'.repeat(12 * MIB) })

  it.each([
    ['POST /v1/runs', {}, 413, '4 MiB'],
    ['PUT /v1/workflows/big', {}, 413, '4 MiB'],
    ['POST /v1/runs', { origin: 'null' }, 403, 'other sites'],
    ['POST /nowhere', {}, 404, 'no route'],
  ])('%s %o gets its problem, with and without a length', async (route, headers, status, cause) => {
    const [method, path] = route.split(' ')
    for (const body of [text, new Blob([text]).stream(), text, new Blob([text]).stream()]) {
      const init = { method, headers, body, duplex: 'half' }
      const response = await fetch(server.url + path, init)
      expect(await response.json()).toMatchObject({ status, detail: expect.stringContaining(cause) })
      expect((await fetch(`${server.url}/health`)).status).toBe(200)
    }
  })
})

it('answers a seeded fuzz of every route without a fault', async () => {
  let seed = 20_260_101
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647
    return seed / 2_147_483_647
  }
  const pick = <T>(items: T[]) => items[Math.floor(random() * items.length)] as T
  const words = [
    '',
    ' ',
    'echo',
    '__proto__',
    'constructor',
    '\0',
    '\ud800',
    '${',
    '${ x }',
    '-1',
    '1.5',
    '界'.repeat(300),
  ]
  const odd = [...words, null, true, 0, -1, 1.5, 1e308, 2 ** 53, [], {}, [[]], [null], { type: 'map' }, { $ref: '#' }]
  function mutate(value: unknown): unknown {
    if (typeof value !== 'object' || value === null || random() < 0.1) return pick(odd)
    if (Array.isArray(value)) return value.map((item) => (random() < 0.5 ? mutate(item) : item))
    const key = random() < 0.9 ? (pick(Object.keys(value)) ?? 'a') : pick(words)
    return { ...value, [key]: random() < 0.1 ? undefined : mutate(Reflect.get(value, key)) }
  }

  // None of these calls out, whatever it turns into.
  const nodes = {
    a: {
      type: 'map',
      over: [1],
      each: { type: 'transform', value: '${ item }' },
      set: { n: 1 },
      on_failure: 'retry(1)',
    },
    b: { type: 'human', prompt: 'Go?', schema: { type: 'boolean' }, timeout: '1d' },
  }
  const state = { n: { reducer: 'sum', default: 0 } }
  const workflow = chain('fuzz', nodes, {
    state,
    input: { type: 'object' },
    intents: [{ domain: 'f', operation: 'f' }],
  })
  const ids = { conversation_id: 'fuzz', user_id: 'u' }
  const samples: Record<string, object> = {
    startRun: { workflow: 'fuzz', input: {}, ...ids, on_busy: 'interrupt', debounce: { key: 'k', for: '1ms' } },
    sendIntent: { domain: 'f', operation: 'f', parameters: {}, context: { ...ids, transaction_id: 't' } },
    answerRequest: { request_id: 'r', value: 1 },
    createToken: { user_id: 'u', roles: ['r'], groups: ['g'], expires_in: '1h', rate_limit: { calls: 1, per: '1s' } },
    chat: {
      id: 'fuzz',
      trigger: 'regenerate-message',
      messages: [{ id: 'm', role: 'user', parts: [{ type: 'file', url: 'data:;base64,QQ==', filename: 'a' }] }],
    },
    sendSignal: { name: 'go', data: 1 },
    forkRun: { at: 2, state: { n: 1 } },
    putWorkflow: workflow,
    validateWorkflow: workflow,
    putProtocol: { input: { type: 'object' }, tags: ['t'], http: { url: service.url, headers: { a: 'b' }, result: 1 } },
    putTrigger: { workflow: 'fuzz', webhook: { verify: 'github', secret: 'S' }, if: 'true', input: {} },
  }

  const { paths } = (await rondo.get('/openapi.json')).body
  for (const [template, methods] of Object.entries<Untyped>(paths)) {
    for (const [method, { operationId, parameters, requestBody }] of Object.entries<Untyped>(methods)) {
      await rondo.publish('workflows', workflow)
      const { id } = await rondo.run('fuzz')
      const encoded = () => encodeURIComponent(pick(words).toWellFormed())
      for (let round = 0; round < (operationId in samples ? 40 : 8); round++) {
        const usual = template.startsWith('/v1/runs') ? id : 'fuzz'
        const path = template.replace(/\{\w+\}/g, () => (random() < 0.8 ? usual : encoded()))
        const some = (place: string) => parameters.filter((given: Untyped) => given.in === place && random() < 0.15)
        const query = some('query')
          .filter(({ name }: Untyped) => name !== 'wait')
          .map(({ name }: Untyped) => `${name}=${encoded()}`)
        const headers = Object.fromEntries(some('header').map(({ name }: Untyped) => [name, encoded()]))
        const text = requestBody && JSON.stringify(mutate(samples[operationId] ?? {}))
        const body = text && random() < 0.1 ? text.slice(0, random() * text.length) : text
        const answer = await rondo.request(method.toUpperCase(), `${path}?${query.join('&')}`, { body, headers })
        const request = `${method} ${path}?${query} ${body}\n${rondo.logs.at(-1)}`
        expect(answer.status, request).toBeLessThan(500)
        const problem = template.startsWith('/openai') ? answer.body.error : answer.body
        if (answer.status >= 400) expect(problem.code, request).toEqual(expect.any(String))
      }
    }
  }
}, 180_000)
