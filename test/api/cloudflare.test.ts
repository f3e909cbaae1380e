import { DatabaseSync } from 'node:sqlite'
import { afterAll, describe, expect, it, onTestFinished } from 'vitest'
import { buildWorker } from '../support/build.ts'
import { createClient } from '../support/client.ts'
import { whileStopped } from '../support/remains.ts'
import { forever, startScriptedModel } from '../support/scripted-model.ts'
import { startSellers } from '../support/sellers.ts'
import { startRondo } from '../support/server.ts'
import { reply, startService } from '../support/service.ts'
import { databaseFiles } from '../support/storage.ts'
import { chain } from '../support/workflows.ts'

const [model, service] = await Promise.all([startScriptedModel(), startService()])
const API_KEYS = Object.fromEntries(['a', 'b', 'busy'].map((tenant) => [tenant, { tenant, access: 'admin' }]))
const build = await buildWorker('test/support/unsteady-worker.ts')
const rondo = await startRondo({ build, vars: { ...model.vars, MODEL: 'openai:first,openai:second', API_KEYS } })
const [a, b, busy] = Object.keys(API_KEYS).map((key) => createClient(rondo.url, key))
afterAll(() => Promise.all([rondo.stop(), model.stop(), service.stop()]))

describe('a request that leaves the Worker', () => {
  it.each([
    ['our flags', ['nodejs_compat', 'global_fetch_strictly_public']],
    ["the first release's flags", ['nodejs_compat']],
  ])('names its sender and bypasses the cache, under %s', async (_, compatibilityFlags) => {
    const outside = await startService({ '/moved': () => reply(302, '', { location: '/http' }) })
    const vars = {
      MODEL: 'openai:any,anthropic:any',
      EMBEDDING_MODEL: 'openai:any',
      OPENAI_BASE_URL: outside.url,
      ANTHROPIC_BASE_URL: outside.url,
      ANTHROPIC_API_KEY: 'key',
      BECKN_GEOCODER_URL: `${outside.url}/geocoder`,
    }
    const server = await startRondo({ build: { ...build, options: { ...build.options, compatibilityFlags } }, vars })
    onTestFinished(() => Promise.all([server.stop(), outside.stop()]))
    for (const path of ['/chat/completions', '/v1/messages', '/mcp']) outside.on(path, () => reply(400, {}))
    await server.publish('protocols', { name: 'tool', mcp: { url: `${outside.url}/mcp`, tool: 'any' } })
    await server.publish('protocols', { name: 'ask', model: { prompt: 'Hello' } })
    const call = (protocol, input = {}) => ({ type: 'compute', protocol, with: input })
    const nodes = [
      call('http_request', { url: `${outside.url}/moved` }),
      call('http_request', { url: `${outside.url}/own`, headers: { 'User-Agent': 'mine' } }),
      call('speak', { chunks: [{ fetch: `${outside.url}/code` }] }),
      call('geocode', { name: 'Indiranagar' }),
      call('tool'),
      call('ask'),
      { type: 'transform', memory: { write: { text: 'Hello' } } },
    ]
    for (const node of nodes) {
      await server.publish('workflows', chain('send', { node }))
      await server.run('send', {}, { callback_url: `${outside.url}/callback` })
    }
    await server.until(() => outside.callsTo('/callback').length > 0)

    expect(new Set(outside.calls.map(({ path }) => path))).toEqual(
      new Set('/moved /http /own /code /geocoder /mcp /chat/completions /v1/messages /embeddings /callback'.split(' ')),
    )
    // workerd turns `cache: 'no-store'` into these two headers.
    for (const { path, headers } of outside.calls) {
      const sender = path === '/own' ? 'mine' : expect.stringMatching(/rondo|ai-sdk/)
      expect(headers, path).toMatchObject({ 'user-agent': sender, 'cache-control': 'no-cache', pragma: 'no-cache' })
    }
  })

  it('does so on a Beckn network too', async () => {
    const network = await startSellers()
    onTestFinished(network.stop)
    const parameters = { origin: '12.97,77.59', destination: '13.2,77.7' }
    await network.rondo.post('/v1/intents', { domain: 'mobility', operation: 'search', parameters })
    for (const path of ['/gateway/search', '/registry/lookup'])
      expect(network.service.callsTo(path)[0].headers).toMatchObject({ 'user-agent': 'rondo', pragma: 'no-cache' })
  })
})

describe("an error of an object's stub", async () => {
  await a.publish(
    'workflows',
    chain('pay', {
      pay: { type: 'compute', protocol: 'http_request', with: { url: '${ input.url }', method: 'POST' } },
    }),
  )
  const fault = (method, times, marks: object = { retryable: true }) => ({
    'x-fault': JSON.stringify({ method, times, marks }),
  })
  const outcome = ({ status, headers }) => ({ status, calls: Number(headers.get('x-calls')) })
  const pay = (path, headers) =>
    a.post('/v1/runs?wait=30', { workflow: 'pay', input: { url: service.url + path } }, { headers })

  it('is retried for a request with a key, which acts once', async () => {
    expect(outcome(await pay('/keyed', { ...fault('start', 2), 'idempotency-key': 'k' }))).toEqual({
      status: 200,
      calls: 3,
    })
    expect(service.callsTo('/keyed')).toHaveLength(1)
  })

  it('is not retried for a change without a key', async () => {
    expect(outcome(await pay('/bare', fault('start', 1)))).toEqual({ status: 503, calls: 1 })
    expect(service.callsTo('/bare')).toHaveLength(1)
  })

  it('is retried for reads', async () => {
    const { id, conversation_id } = (await pay('/read', {})).body
    const paths = {
      read: `/v1/runs/${id}`,
      events: `/v1/runs/${id}/events`,
      state: `/v1/runs/${id}/state`,
      describe: `/v1/conversations/${conversation_id}`,
      'runs.list': '/v1/runs',
      'registry.names': '/v1/workflows',
      'registry.content': '/v1/workflows/pay',
      'keyring.callbackSecret': '/v1/callback-secret',
    }
    for (const [method, path] of Object.entries(paths))
      expect(outcome(await a.get(path, { headers: fault(method, 1) })), path).toEqual({ status: 200, calls: 2 })
  })

  it.each([
    ['three times at most', { retryable: true }, { status: 503, calls: 4 }],
    ['never if the object is overloaded', { retryable: true, overloaded: true }, { status: 503, calls: 1 }],
    ['never if it is not marked', {}, { status: 500, calls: 1 }],
  ])('is retried %s', async (_, marks, expected) => {
    expect(outcome(await a.get('/v1/runs', { headers: fault('runs.list', 99, marks) }))).toEqual(expected)
  })
})

describe('the health of models', () => {
  it("is each tenant's own", async () => {
    model.otherwise(({ model: name, messages }) =>
      name !== 'second' && JSON.stringify(messages).includes('slow') ? [forever] : ['OK'],
    )
    const health = async (client) =>
      (await client.get('/v1/models')).body.items.map(({ model, status }) => `${model} ${status}`)
    async function ask(client, prompt, rest = {}) {
      await client.publish('protocols', { name: 'ask', model: { prompt, ...rest } })
      const timeout = prompt === 'slow' ? '300ms' : '20s'
      await client.publish('workflows', chain('ask', { ask: { type: 'compute', protocol: 'ask', timeout } }))
      return client.run('ask')
    }
    await ask(a, 'quick', { model: 'openai:tuned-for-a' })
    await a.until(async () => (await ask(a, 'slow')) && (await health(a)).includes('openai:first down'))
    expect(await health(a)).toContain('openai:tuned-for-a up')
    expect(await health(b)).toEqual(['openai:first unknown', 'openai:second unknown'])

    model.reset()
    await ask(b, 'quick')
    await ask(a, 'quick')
    expect(model.requests().map((request) => request.model)).toEqual(['first', 'second'])
  })
})

describe('the list of runs', () => {
  const STATUSES = ['completed', 'completed', 'failed', 'waiting']
  const runs = Array.from({ length: 5_000 }, (_, index) => ({
    id: String(index).padStart(31, '0'),
    conversation_id: `c${index % 500}`,
    workflow: index % 997 === 0 ? 'rare' : `common${index % 3}`,
    status: index % 1_201 === 0 ? 'cancelled' : STATUSES[index % 4],
  }))
  const billed = (method) =>
    rondo.logs.flatMap((line) => (line.startsWith(`billed {"method":"${method}"`) ? JSON.parse(line.slice(7)) : []))

  /** Fills the one list that is empty, and gives it the index that the first release made. */
  function fillAsReleased(stateDir: string) {
    for (const file of databaseFiles(stateDir, 'Tenant')) {
      using database = new DatabaseSync(file)
      if (!database.prepare("SELECT 1 FROM names WHERE name = 'marker'").get()) continue
      database.exec('BEGIN; DROP INDEX runs_by_group; CREATE INDEX runs_by_status ON runs (status)')
      const insert = database.prepare('INSERT INTO runs VALUES (?, ?, ?, ?, 1, ?)')
      for (const run of runs) insert.run(run.id, run.conversation_id, run.workflow, run.status, JSON.stringify(run))
      database.exec('COMMIT')
    }
  }

  async function list(query) {
    const count = billed('runs.list').length
    const { body } = await busy.get(`/v1/runs?${new URLSearchParams(query)}`)
    return { ...body, ...(await rondo.until(() => billed('runs.list')[count])) }
  }

  it('reads few rows under any filters, also where the first release stored it', async () => {
    await busy.publish('workflows', chain('marker', { a: { type: 'transform' } }))
    await whileStopped(rondo, fillAsReleased)
    // This one builds the index.
    await list({ workflow: 'none' })

    const choices = (key, values) => [{}, ...values.map((value) => ({ [key]: value }))]
    for (const workflow of choices('workflow', ['rare', 'common1']))
      for (const status of choices('status', ['completed', 'cancelled', 'queued']))
        for (const conversation of choices('conversation_id', ['c0'])) {
          const filter = { ...workflow, ...status, ...conversation }
          const wanted = runs.filter((run) => Object.keys(filter).every((key) => run[key] === filter[key])).reverse()
          const first = await list({ ...filter, limit: 4 })
          const second = first.next_cursor
            ? await list({ ...filter, limit: 4, cursor: first.next_cursor })
            : { items: [] }
          expect([...first.items, ...second.items], JSON.stringify(filter)).toEqual(wanted.slice(0, 8))
          expect(Math.max(first.read, second.read ?? 0), JSON.stringify(filter)).toBeLessThan(100)
        }
  })

  it('writes a row, two entries of indexes and a sum of usage for a new run', async () => {
    const { id } = await busy.run('marker')
    const { written } = await rondo.until(() => billed('runs.record').find(({ args }) => args[0][0].listing.id === id))
    expect(written).toBe(4)
  })
})
