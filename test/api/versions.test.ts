import { afterAll, describe, expect, it, onTestFinished } from 'vitest'
import { createClient, until } from '../support/client.ts'
import { startOnReleasedData } from '../support/released.ts'
import { startRondo } from '../support/server.ts'
import { chain } from '../support/workflows.ts'

const API_KEYS = {
  admin: { tenant: 'shop', access: 'admin' },
  operator: { tenant: 'shop', access: 'run' },
  stranger: { tenant: 'other', access: 'admin' },
}
const server = await startRondo({ entry: 'test/support/unsteady-worker.ts', vars: { API_KEYS } })
const [rondo, operator, stranger] = Object.keys(API_KEYS).map((key) => createClient(server.url, key))
afterAll(server.stop)

const giving = (name: string, output: unknown, rest = {}) =>
  chain(name, { a: { type: 'transform' } }, { output, ...rest })
const publish = async (name: string, output: unknown, rest = {}): Promise<string> =>
  (await rondo.publish('workflows', giving(name, output, rest))).version
const put = (name: string, output: unknown, headers: Record<string, string>) =>
  rondo.put(`/v1/workflows/${name}`, giving(name, output), { headers })
const rollBack = (name: string, version: unknown, headers = {}) =>
  rondo.post(`/v1/workflows/${name}/rollback`, { version }, { headers })
const pageOf = async (name: string, query = '') => (await rondo.get(`/v1/workflows/${name}/versions${query}`)).body
const versionsOf = async (name: string) => (await pageOf(name)).items.map(({ version }) => version)
const outputOf = async (name: string) => (await rondo.run(name)).output

describe('the list of versions', () => {
  it('has each version once, in the order of its last publication, and outlasts a restart', async () => {
    const before = new Date().toISOString()
    const [one, two, three] = [await publish('order', 1), await publish('order', 2), await publish('order', 3)]
    await publish('order', 2)
    await server.restart()
    const { items, next_cursor } = await pageOf('order')
    const published_at = expect.toSatisfy((time: string) => time >= before)
    expect(items).toEqual([two, three, one].map((version) => ({ version, published_at, current: version === two })))
    expect(next_cursor).toBeNull()
  })

  it('is paged, and a publication between pages repeats nothing', async () => {
    const versions = []
    for (const output of [1, 2, 3, 4]) versions.unshift(await publish('paged', output))
    const first = await pageOf('paged', '?limit=2')
    await publish('paged', 5)
    const second = await pageOf('paged', `?limit=2&cursor=${first.next_cursor}`)
    expect([...first.items, ...second.items]).toMatchObject(
      versions.map((version, index) => ({ version, current: index === 0 })),
    )
    expect(second.next_cursor).toBeNull()
  })

  it.each(['limt=1', 'cursor=x', 'limit=0'])('refuses ?%s', async (query) => {
    const detail = expect.stringContaining(query.split('=')[0])
    expect(await pageOf('analyze_only', `?${query}`)).toMatchObject({ status: 422, detail })
  })

  it("is a tenant's own, and goes with its name", async () => {
    await publish('gone', 1)
    expect((await stranger.get('/v1/workflows/gone/versions')).status).toBe(404)
    await rondo.delete('/v1/workflows/gone')
    expect((await pageOf('gone')).code).toBe('workflow_not_found')
    const again = await publish('gone', 2)
    expect(await versionsOf('gone')).toEqual([again])
  })

  it('ends with the bundled version, to which an override can be rolled back', async () => {
    const { version } = (await rondo.get('/v1/workflows/site_check')).body
    const bundled = { version, published_at: null, bundled: true }
    expect((await pageOf('site_check')).items).toEqual([{ ...bundled, current: true }])
    expect((await put('site_check', 1, { 'if-none-match': '*' })).status).toBe(412)

    const own = (await put('site_check', 1, { 'if-match': `"${version}"` })).body.version
    const first = await pageOf('site_check', '?limit=1')
    expect(first.items).toMatchObject([{ version: own, current: true }])
    expect(await pageOf('site_check', `?limit=1&cursor=${first.next_cursor}`)).toEqual({
      items: [{ ...bundled, current: false }],
      next_cursor: null,
    })

    expect((await rollBack('site_check', version)).body.version).toBe(version)
    expect(await versionsOf('site_check')).toEqual([version, own])
    await rondo.delete('/v1/workflows/site_check')
    expect((await pageOf('site_check')).items).toEqual([{ ...bundled, current: true }])
  })

  it('has what the release stored, the current version first', async () => {
    const { rondo, stop } = await startOnReleasedData()
    onTestFinished(stop)
    const path = '/v1/protocols/notify'
    const list = async () => (await rondo.get(`${path}/versions`)).body.items
    const [current, older, ...rest] = await list()
    expect(current).toEqual({ version: (await rondo.get(path)).body.version, published_at: null, current: true })
    expect([older, rest]).toMatchObject([{ published_at: null, current: false }, []])

    const headers = { 'if-match': `"${current.version}"` }
    expect((await rondo.post(`${path}/rollback`, { version: older.version }, { headers })).status).toBe(200)
    expect((await rondo.get(path)).body.definition.http.url).toMatch(/\/pinned\/old$/)
    expect(await list()).toEqual([
      { version: older.version, published_at: expect.any(String), current: true },
      { ...current, current: false },
    ])
  })
})

describe('a rollback', () => {
  it.each([
    ['workflows', giving('back', 1)],
    ['protocols', { http: { url: 'http://127.0.0.1/never-called' } }],
    ['roles', { instructions: 'Be brief.' }],
    ['triggers', { cron: '0 0 29 2 *', workflow: 'analyze_only', input: { text: 'Hi' } }],
  ])('brings back the text and the listing of %s', async (kind, definition) => {
    const path = `/v1/${kind}/back`
    const source = `# A note\n${JSON.stringify({ ...definition, description: 'Good.' })}`
    const { version } = (await rondo.put(path, source)).body
    await rondo.put(path, { ...definition, description: 'Bad.' })
    const { body, headers } = await rondo.post(`${path}/rollback`, { version })
    expect([body, headers.get('etag')]).toEqual([{ name: 'back', version, warnings: [] }, `"${version}"`])
    expect((await rondo.get(path)).body).toMatchObject({ version, source, description: 'Good.' })
    expect((await rondo.get(`${path}/versions`)).body.items).toMatchObject([
      { version, current: true },
      { current: false },
    ])
  })

  it('is used by the next run, and needs an admin key', async () => {
    const version = await publish('used', 1)
    await publish('used', 2)
    expect((await operator.get('/v1/workflows/used/versions')).status).toBe(200)
    expect((await operator.post('/v1/workflows/used/rollback', { version })).status).toBe(403)
    expect(await outputOf('used')).toBe(2)
    await rollBack('used', version)
    expect(await outputOf('used')).toBe(1)
  })

  it('brings back a schedule', async () => {
    const trigger = { name: 'tick', workflow: 'ticked', conversation_id: 'ticks' }
    await publish('ticked', 1)
    const { version } = await rondo.publish('triggers', { ...trigger, cron: '* * * * * *' })
    await rondo.publish('triggers', { ...trigger, cron: '0 0 29 2 *', conversation_id: 'never' })
    const count = async () => (await rondo.get('/v1/conversations/ticks')).body.runs?.length ?? 0
    const before = await count()
    await rondo.post('/v1/triggers/tick/rollback', { version })
    await expect(until(async () => (await count()) > before + 1)).resolves.toBe(true)
    await rondo.delete('/v1/triggers/tick')
  })

  it('is refused if the version takes an intent that has moved, or needs what was deleted', async () => {
    const intents = [{ domain: 'shop', operation: 'buy' }]
    await publish('part', 1)
    const taking = await publish('checked', 1, { intents })
    const needing = (await rondo.publish('workflows', chain('checked', { a: { type: 'subgraph', workflow: 'part' } })))
      .version
    await publish('checked', 3)
    await publish('rival', 1, { intents })
    await rondo.delete('/v1/workflows/part')
    for (const [version, fault] of [
      [taking, 'rival'],
      [needing, 'part'],
    ])
      expect((await rollBack('checked', version)).body).toMatchObject({
        status: 422,
        detail: expect.stringContaining(fault),
      })
    expect(await outputOf('checked')).toBe(3)
  })

  it("names a version that is missing, or another definition's", async () => {
    await publish('missing', 1)
    for (const version of ['nope', await publish('neighbour', 1), '', 7, undefined])
      expect((await rollBack('missing', version)).body).toMatchObject({ status: 422, errors: [{ path: 'version' }] })
    expect((await rollBack('missing', 'nope')).body.detail).toContain('no version "nope"')
    expect((await rondo.get('/v1/workflows/missing?version=nope')).status).toBe(404)
    expect((await rollBack('nothing', 'nope')).body.code).toBe('workflow_not_found')
  })

  it('that is repeated with its key does not undo what was published since', async () => {
    const [one, two] = [await publish('keyed', 1), await publish('keyed', 2)]
    const headers = { 'idempotency-key': 'once', 'if-match': `"${two}"` }
    const { body } = await rollBack('keyed', one, headers)
    for (const output of [1, 3]) await publish('keyed', output)
    await server.restart()
    expect(await rollBack('keyed', one, headers)).toMatchObject({ status: 200, body })
    expect((await rollBack('keyed', two, headers)).body.code).toBe('idempotency_key_reused')
    expect(await outputOf('keyed')).toBe(3)
  })
})

describe('a precondition', () => {
  it('takes the ETag of a read or of a publication', async () => {
    const published = await put('tagged', 1, {})
    const etag = `"${published.body.version}"`
    const tagOf = async (query = '') => (await rondo.get(`/v1/workflows/tagged${query}`)).headers.get('etag')
    expect([published.headers.get('etag'), await tagOf()]).toEqual([etag, etag])
    const next = await put('tagged', 2, { 'if-match': etag })
    expect([await tagOf(), await tagOf(`?version=${published.body.version}`)]).toEqual([`"${next.body.version}"`, etag])
  })

  it.each([
    ['if-match', 'W/"VERSION"', 200],
    ['if-match', '"other" , W/"VERSION"', 200],
    ['if-match', 'VERSION', 200],
    ['if-match', '*', 200],
    ['if-match', '"*"', 412],
    ['if-match', '"VERSION0"', 412],
    ['if-match', '""', 412],
    ['if-none-match', '*', 412],
    ['if-none-match', '"VERSION"', 412],
    ['if-none-match', '"other"', 200],
  ])('%s: %s gets %i', async (header, value, status) => {
    const version = await publish('forms', 1)
    expect((await put('forms', 2, { [header]: value.replace('VERSION', version) })).status).toBe(status)
    expect(await outputOf('forms')).toBe(status === 200 ? 2 : 1)
  })

  it('that is stale stops a publication, a rollback and a deletion, and names the current version', async () => {
    const [old, current] = [await publish('stale', 1), await publish('stale', 2)]
    const headers = { 'if-match': `"${old}"` }
    const remove = (headers) => rondo.delete('/v1/workflows/stale', { headers })
    for (const answer of [await put('stale', 3, headers), await rollBack('stale', old, headers), await remove(headers)])
      expect(answer).toMatchObject({
        status: 412,
        body: { code: 'precondition_failed', current_version: current, detail: expect.stringContaining(current) },
      })
    expect(await versionsOf('stale')).toEqual([current, old])
    expect((await remove({ 'if-match': `"${current}"` })).status).toBe(204)
    expect((await put('stale', 1, { 'if-match': '*' })).body).toMatchObject({ status: 412, current_version: null })
  })

  it('lets exactly one of several publishers win', async () => {
    async function race(outputs: number[], headers: Record<string, string>) {
      const answers = await Promise.all(outputs.map((output) => put('race', output, headers)))
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 412, 412, 412])
      return answers.find(({ status }) => status === 200).body.version
    }
    const first = await race([1, 1, 2, 3], { 'if-none-match': '*' })
    const second = await race([4, 4, 5, 6], { 'if-match': `"${first}"` })
    expect(await versionsOf('race')).toEqual([second, first])
  })

  it("holds when the tenant's answer is lost and the call is repeated", async () => {
    const lost = { 'x-fault': JSON.stringify({ method: 'registry.put', times: 2, marks: { retryable: true } }) }
    const first = await put('repeated', 1, { ...lost, 'if-none-match': '*' })
    const second = await put('repeated', 2, { ...lost, 'if-match': first.headers.get('etag') })
    for (const { status, headers } of [first, second]) expect([status, headers.get('x-calls')]).toEqual([200, '3'])
    expect(await outputOf('repeated')).toBe(2)
  })
})
