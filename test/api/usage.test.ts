import { afterAll, describe, expect, it } from 'vitest'
import { allPages, FEEDING_WORKER, fedTenant, keysFor, madeUpRun } from '../support/fed-runs.ts'
import { startScriptedModel } from '../support/scripted-model.ts'
import { startRondo } from '../support/server.ts'
import { reply, startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

const [model, service] = await Promise.all([startScriptedModel(), startService()])
const vars = {
  ...model.vars,
  // An answer then costs 0.1 + 0.1.
  MODELS: { 'openai:scripted': { price: { input: 10_000, output: 20_000 } } },
  API_KEYS: keysFor('real', 'groups', 'sums', 'erasing', 'brief'),
}
const rondo = await startRondo({ entry: FEEDING_WORKER, vars })
afterAll(() => Promise.all([rondo.stop(), model.stop(), service.stop()]))

const item = (key, runs, failed, input_tokens, output_tokens, cost) => ({
  key,
  runs,
  failed,
  input_tokens,
  output_tokens,
  cost,
})
const usage = (client, query: string) => allPages(client, `/v1/usage?${query}`)
const comesTo = (client, query: string, items) =>
  expect.poll(() => usage(client, query), { timeout: 15_000 }).toEqual(items)
const revised = (update, facts, spend) => ({
  ...update,
  revision: update.revision + 1,
  listing: { ...update.listing, ...facts },
  spend,
})

async function tenantThatAsks(name: string) {
  const client = fedTenant(rondo.url, name)
  await client.publish('protocols', { name: 'priced', model: { prompt: 'Well?' } })
  await client.publish('protocols', { name: 'free', model: { prompt: 'Well?', model: 'openai:free' } })
  await client.publish('protocols', { name: 'ship', idempotent: true, http: { url: `${service.url}/ship` } })
  const [priced, ship, free] = ['priced', 'ship', 'free'].map((protocol) => ({ type: 'compute', protocol }))
  await client.publish('workflows', chain('ask', { priced, ship, free }))
  return client
}

it("equals the runs' own through a crash, a retry and the deletion of a conversation", async () => {
  const real = await tenantThatAsks('real')
  service.on('/ship', () => reply(400))
  const failed = await real.run('ask', {}, { user_id: 'ann', labels: { customer: 'acme' } })
  await comesTo(real, 'group_by=user_id', [item('ann', 1, 1, 10, 5, 0.2)])

  service.on('/ship', () => ({}))
  const others = await Promise.all([real.run('ask'), real.run('ask', {}, { labels: { customer: 'acme' } })])
  const { body: retried } = await real.post(`/v1/runs/${failed.id}/retry?wait=30`, {})
  await rondo.restart()
  for (const run of [retried, ...others])
    expect(run.usage).toMatchObject({ input_tokens: 20, output_tokens: 10, cost: 0.2 })
  await comesTo(real, '', [item('ask', 3, 0, 60, 30, 0.6)])

  const brief = await real.run('ask')
  for (const { conversation_id } of [failed, brief]) await real.delete(`/v1/conversations/${conversation_id}`)
  expect(await usage(real, 'group_by=workflow')).toEqual([item('ask', 4, 0, 80, 40, 0.8)])
  expect(await usage(real, 'group_by=user_id')).toEqual([item('ann', 1, 0, 20, 10, 0.2), item(null, 3, 0, 60, 30, 0.6)])
  expect(await usage(real, 'group_by=label:customer')).toEqual([
    item('acme', 2, 0, 40, 20, 0.4),
    item(null, 2, 0, 40, 20, 0.4),
  ])
  expect(await usage(real, 'group_by=model')).toEqual([
    item('openai:free', 4, 0, 40, 20, null),
    item('openai:scripted', 4, 0, 40, 20, 0.8),
  ])
  const { token } = (await real.post('/v1/tokens', { user_id: 'ann' })).body
  expect((await real.get('/v1/usage', { key: token })).status).toBe(403)
})

describe('a report', () => {
  const groups = fedTenant(rondo.url, 'groups')

  it('goes by the creation of a run, and has null for what a run lacks', async () => {
    await groups.feed([
      madeUpRun(0, { created_at: '2025-03-01T23:59:59.999Z', status: 'failed' }, { a: [1, 2, 0.5], b: [10, 20] }),
      madeUpRun(1, { created_at: '2025-03-02T00:00:00.000Z', status: 'cancelled' }, { '': [100, 200, 0.25] }),
      madeUpRun(2, { created_at: '2025-03-02T09:30:10.000Z', status: 'failed' }),
    ])
    expect(await usage(groups, 'group_by=day&limit=1')).toEqual([
      item('2025-03-01', 1, 1, 11, 22, 0.5),
      item('2025-03-02', 2, 1, 100, 200, 0.25),
    ])
    expect(await usage(groups, 'group_by=model&limit=2')).toEqual([
      item('a', 1, 1, 1, 2, 0.5),
      item('b', 1, 1, 10, 20, null),
      item(null, 2, 1, 100, 200, 0.25),
    ])
    expect(await usage(groups, 'group_by=label:none')).toEqual([item(null, 3, 2, 111, 222, 0.75)])
    expect(await usage(groups, 'from=2025-03-01&to=2025-03-02')).toEqual([item('plain', 1, 1, 11, 22, 0.5)])
    expect(await usage(groups, 'from=2025-03-02T10:30%2B01:00')).toEqual([item('plain', 1, 1, 0, 0, null)])
    expect(await usage(groups, 'group_by=user_id&to=2025-03-01')).toEqual([])
  })

  it('is exact when updates come twice and out of order, and pages through many keys', async () => {
    const sums = fedTenant(rondo.url, 'sums')
    const failed = Array.from({ length: 600 }, (_, index) =>
      madeUpRun(index, { status: 'failed', labels: { order: `é${1000 + index}` } }, { m: [1, 1, 0.000_000_000_007] }),
    )
    const completed = failed.map((update) => revised(update, { status: 'completed' }, { m: [2, 3, 100_000.1] }))
    await sums.feed(failed)
    expect(await usage(sums, '')).toEqual([item('plain', 600, 600, 600, 600, 0.000_000_004_2)])
    await sums.feed(completed.flatMap((update, index) => [update, failed[index], update]))
    await sums.feed(completed, 'forget')
    const [{ cost, ...counts }] = await usage(sums, '')
    expect(counts).toEqual({ key: 'plain', runs: 600, failed: 0, input_tokens: 1200, output_tokens: 1800 })
    expect(cost).toBeCloseTo(60_000_060, 7)
    expect(await usage(sums, 'group_by=label:order&limit=200')).toEqual(
      completed.map(({ listing }) => item(listing.labels.order, 1, 0, 2, 3, 100_000.1)),
    )
  })

  it.each([
    ['group_by=user', 'group_by: use one of: workflow, user_id, model, day, label:<name>'],
    ['group_by=label:', 'group_by: use one of'],
    ['from=March', 'from: write a date'],
    ['from=2025-03-01&to=2025-03-01', 'to: must be later than `from`'],
    ['form=2025-03-01', 'Did you mean "from"?'],
    ['_=1', 'unknown key "_"'],
    ['cursor=!', 'cursor: is not'],
  ])('is refused for %s', async (query, detail) => {
    const { status, body } = await groups.get(`/v1/usage?${query}`)
    expect([status, body.detail]).toEqual([422, expect.stringContaining(detail)])
  })
})

it("moves an erased user's usage to null, with what comes in late", async () => {
  const erasing = await tenantThatAsks('erasing')
  const known = madeUpRun(0, { user_id: 'ann', status: 'running' }, { m: [1, 1] })
  await erasing.feed([known, madeUpRun(1, { user_id: 'bob' }, { m: [5, 5] })])
  const held = service.hold('/ship')
  await erasing.start('ask', {}, { user_id: 'ann' })
  await held.arrived()

  expect((await erasing.delete('/v1/users/ann')).status).toBe(204)
  held.release()
  await erasing.feed([revised(known, { status: 'failed' }, { m: [2, 2] }), madeUpRun(2, { user_id: 'ann' })])
  const after = [item('bob', 1, 0, 5, 5, null), item(null, 3, 1, 12, 7, 0.2)]
  expect(await usage(erasing, 'group_by=user_id')).toEqual(after)

  await erasing.run('ask', {}, { user_id: 'ann' })
  await comesTo(erasing, 'group_by=user_id', [item('ann', 1, 0, 20, 10, 0.2), ...after])
})

it('outlasts RETENTION', async () => {
  await rondo.restart({ vars: { RETENTION: '1s' } })
  const brief = await tenantThatAsks('brief')
  const { id } = await brief.run('ask')
  await brief.until(async () => (await brief.get(`/v1/runs/${id}`)).status === 404)
  await brief.until(async () => (await brief.get('/v1/runs')).body.items.length === 0)
  expect(await usage(brief, '')).toEqual([item('ask', 1, 0, 20, 10, 0.2)])
})
