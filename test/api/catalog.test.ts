import { afterAll, beforeAll, expect, it } from 'vitest'
import { type Rondo, startRondo } from '../support/server.ts'
import { chain } from '../support/workflows.ts'

let rondo: Rondo
beforeAll(async () => {
  rondo = await startRondo()
})
afterAll(() => rondo.stop())

const step = { type: 'transform' }
const giving = (name: string, output: unknown, rest = {}) => chain(name, { a: step }, { output, ...rest })
const http = { url: 'http://127.0.0.1/never-called' }

it.each([
  ['workflows', giving('crud', 1)],
  ['protocols', { name: 'crud', http }],
  ['triggers', { name: 'crud', cron: '0 0 29 2 *', workflow: 'analyze_only', input: { text: 'Hi' } }],
])('publishes, reads, lists and deletes %s', async (kind, definition) => {
  const path = `/v1/${kind}/crud`
  const { body: published } = await rondo.put(path, definition)
  expect(published).toEqual({ name: 'crud', version: expect.any(String), warnings: [] })
  expect((await rondo.get(path)).body).toMatchObject({ version: published.version, definition })
  expect((await rondo.get(`/v1/${kind}`)).body.items).toContainEqual(expect.objectContaining({ name: 'crud' }))
  expect((await rondo.delete(path)).status).toBe(204)
  expect([(await rondo.get(path)).status, (await rondo.delete(path)).status]).toEqual([404, 404])
})

it('gives reformatted text the same version, and reordered nodes another', async () => {
  const edges = [{ from: 'start', to: ['a', 'b'] }]
  const first = await rondo.publish('workflows', { name: 'same', nodes: { a: step, b: step }, edges })
  const source =
    '# A note\nedges:\n  - to: [a, b]\n    from: start\nnodes:\n  a: {type: transform}\n  b: {type: "transform"}\n'
  expect((await rondo.put('/v1/workflows/same', source)).body.version).toBe(first.version)
  expect((await rondo.get('/v1/workflows/same')).body.source).toBe(source)
  const swapped = await rondo.publish('workflows', { name: 'same', nodes: { b: step, a: step }, edges })
  expect(swapped.version).not.toBe(first.version)
})

it("counts the order of a team's members in the version", async () => {
  const publish = (members) =>
    rondo.publish('workflows', {
      name: 'debate',
      nodes: { talk: { type: 'team', members, goal: 'Go', turns: 'round_robin', max_turns: 2 } },
      edges: [{ from: 'start', to: 'talk' }],
    })
  const first = await publish({ pro: 'writer', con: 'reviewer' })
  expect((await publish({ con: 'reviewer', pro: 'writer' })).version).not.toBe(first.version)
})

it('warns of a retry that would repeat a finished payment, and of a channel that a subgraph cannot carry', async () => {
  await rondo.publish('protocols', { name: 'pay', http: { url: 'http://127.0.0.1/pay' } })
  const edges = [{ from: 'start', to: 'a' }]
  await rondo.publish('workflows', {
    name: 'tally',
    state: { n: { scope: 'conversation' } },
    nodes: { a: step },
    edges,
  })
  const branches = { pay: { type: 'compute', protocol: 'pay' }, count: { type: 'subgraph', workflow: 'tally' } }
  const { warnings } = await rondo.publish('workflows', {
    name: 'risky',
    nodes: { a: { type: 'parallel', branches, on_failure: 'retry(2)' } },
    edges,
  })
  expect(warnings).toMatchObject([
    { path: 'nodes.a.on_failure', message: expect.stringContaining('made twice') },
    { path: 'nodes.a.branches.count.workflow', message: expect.stringContaining('not carried over') },
  ])
})

it('runs the latest version and any older one at once, and after a restart', async () => {
  const { version } = await rondo.publish('workflows', giving('aging', 'old'))
  expect((await rondo.run('aging')).output).toBe('old')
  await rondo.publish('workflows', giving('aging', 'new'))
  expect((await rondo.run('aging')).output).toBe('new')
  await rondo.restart()
  expect(await rondo.run('aging', {}, { version })).toMatchObject({ version, output: 'old' })
  expect((await rondo.get(`/v1/workflows/aging?version=${version}`)).body.definition.output).toBe('old')
  expect((await rondo.post('/v1/runs', { workflow: 'aging', version: 'x' })).body.code).toBe('version_not_found')
})

it('refuses a faulty definition with path, line and remedy, and keeps the good one', async () => {
  await rondo.publish('workflows', giving('kept', 1))
  const faulty = 'name: kept\nnodes:\n  review: { type: transform }\nedges:\n  - { from: start, to: reveiw }\n'
  for (const answer of [
    await rondo.put('/v1/workflows/kept', faulty),
    await rondo.post('/v1/workflows/validate', faulty),
  ]) {
    expect(answer).toMatchObject({ status: 422, body: { code: 'invalid_definition' } })
    expect(answer.body.errors).toContainEqual(
      expect.objectContaining({ path: 'edges[0].to', line: 5, message: expect.stringContaining('"review"') }),
    )
  }
  expect((await rondo.run('kept')).output).toBe(1)
  expect((await rondo.put('/v1/workflows/other', giving('kept', 1))).body.errors[0].path).toBe('name')
})

it('validates without publishing', async () => {
  const { body } = await rondo.post('/v1/workflows/validate', giving('draft', 1))
  expect((await rondo.get('/v1/workflows/draft')).status).toBe(404)
  expect(await rondo.publish('workflows', giving('draft', 1))).toEqual(body)
})

it('refuses an intent that is taken, when validating too', async () => {
  const intents = [{ domain: 'd', operation: 'o' }]
  await rondo.publish('workflows', giving('first', 1, { intents }))
  const rival = giving('second', 1, { intents })
  for (const { body } of [
    await rondo.put('/v1/workflows/second', rival),
    await rondo.post('/v1/workflows/validate', rival),
  ]) {
    expect(body.errors).toMatchObject([{ path: 'intents[0]', message: expect.stringContaining('"first"') }])
  }
})

it('draws a workflow', async () => {
  expect((await rondo.get('/v1/workflows/full_reasoning/graph')).body).toMatch(/^flowchart[\s\S]*summarize/)
})

it('lets a tenant shadow a bundled definition, but not delete it', async () => {
  expect((await rondo.delete('/v1/workflows/site_check')).body.code).toBe('bundled_definition')
  await rondo.publish('workflows', giving('site_check', 'mine'))
  expect((await rondo.run('site_check')).output).toBe('mine')
  expect((await rondo.get('/v1/workflows/site_check')).body.replaces_bundled).toBe(true)
  await rondo.delete('/v1/workflows/site_check')
  const { bundled, replaces_bundled } = (await rondo.get('/v1/workflows/site_check')).body
  expect([bundled, replaces_bundled]).toEqual([true, undefined])
})

it('validates a source that has no name under the name in the query', async () => {
  const { name, ...nameless } = giving('unnamed', 1)
  expect((await rondo.post('/v1/workflows/validate', nameless)).status).toBe(422)
  expect((await rondo.post(`/v1/workflows/validate?name=${name}`, nameless)).body.name).toBe('unnamed')
})

it('names a dependency that was deleted', async () => {
  await rondo.publish('protocols', { name: 'gone', http })
  await rondo.publish('workflows', chain('needy', { a: { type: 'compute', protocol: 'gone' } }))
  await rondo.delete('/v1/protocols/gone')
  const { body } = await rondo.post('/v1/runs', { workflow: 'needy' })
  expect(body).toMatchObject({ status: 422, code: 'missing_dependency', detail: expect.stringContaining('"gone"') })
})

it('keeps a large definition whole, and its listing small', async () => {
  const description = 'é'.repeat(1_500_000)
  await rondo.publish('workflows', giving('large', 1, { description }))
  const { body } = await rondo.get('/v1/workflows/large')
  expect([body.description.length, body.definition.description === description]).toEqual([1000, true])
})

it('pages a list by name', async () => {
  const { items } = (await rondo.get('/v1/protocols')).body
  const paged = []
  for (let cursor = ''; cursor !== null; ) {
    const { body } = await rondo.get(`/v1/protocols?limit=3&cursor=${cursor}`)
    paged.push(...body.items)
    cursor = body.next_cursor
  }
  expect(paged).toEqual(items)
})

it("takes no name from JavaScript's prototypes", async () => {
  expect((await rondo.get('/v1/workflows/constructor')).status).toBe(404)
  await rondo.publish('workflows', giving('constructor', 1))
  expect((await rondo.run('constructor')).output).toBe(1)
})
