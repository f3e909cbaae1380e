import { afterAll, describe, expect, it } from 'vitest'
import { createClient } from '../support/client.ts'
import { allPages, FEEDING_WORKER, fedTenant, keysFor, madeUpRun } from '../support/fed-runs.ts'
import { startRondo } from '../support/server.ts'
import { chain } from '../support/workflows.ts'

const rondo = await startRondo({ entry: FEEDING_WORKER, vars: { API_KEYS: keysFor('real', 'fed') } })
afterAll(rondo.stop)
const [real, fed] = ['real', 'fed'].map((tenant) => fedTenant(rondo.url, tenant))

const found = async (query: string, client = real) => (await allPages(client, `/v1/runs?${query}`)).map(({ id }) => id)
const finds = (query: string, runs, client = real) =>
  expect.poll(() => found(query, client), { timeout: 10_000 }).toEqual(runs.map(({ id }) => id))

await real.publish('workflows', chain('order', { a: { type: 'transform' } }, { labels: { order: '${ input.order }' } }))
await real.publish('workflows', chain('refuse', { a: { type: 'fail', code: 'declined', message: 'no' } }))

describe('a run', () => {
  it('is found by its labels, user, error and ids', async () => {
    const labels = { site: "https://a.example/?q=1&b='2'", shop: 'Zürich 🏪' }
    const first = await real.run('order', { order: 1042 }, { labels, user_id: 'ann' })
    const second = await real.run('refuse', {}, { labels: { shop: labels.shop, invoice: '1042' }, user_id: 'bob' })
    const shop = `label=${encodeURIComponent(`shop:${labels.shop}`)}`

    await finds(shop, [second, first])
    await finds(`${shop}&label=order:1042`, [first])
    await finds(`label=${encodeURIComponent(`site:${labels.site}`)}`, [first])
    await finds('label=order:104', [])
    await finds('user_id=ann', [first])
    await finds('error_code=declined', [second])
    await finds('q=1042', [second, first])
    for (const text of [first.id, first.conversation_id, 'ann']) await finds(`q=${text}`, [first])
    for (const text of [`${first.id}A`, '104', '%25']) await finds(`q=${text}`, [])
    expect((await real.get('/v1/runs?user_id=bob')).body.items).toEqual([
      {
        ...{ id: second.id, conversation_id: second.conversation_id, workflow: 'refuse', version: second.version },
        ...{ status: 'failed', user_id: 'bob', parent_id: null, labels: second.labels, error_code: 'declined' },
        ...{ created_at: second.created_at, ended_at: second.ended_at },
      },
    ])

    await real.delete(`/v1/conversations/${first.conversation_id}`)
    await finds('q=1042', [second])
  })

  it("is found by a token only if it is the user's own, and never by a label", async () => {
    const own = await real.run('order', { order: 'secret' }, { user_id: 'cy' })
    const others = await real.run('order', { order: 'secret' }, { user_id: 'di', conversation_id: 'shared' })
    const shared = await real.run('order', { order: 'secret' }, { user_id: 'cy', conversation_id: 'shared' })
    await finds('q=secret', [shared, others, own])
    const cy = { ...real, ...createClient(rondo.url, (await real.post('/v1/tokens', { user_id: 'cy' })).body.token) }

    for (const query of ['', 'q=cy', 'user_id=cy', `q=${own.id}`, 'status=completed']) await finds(query, [own], cy)
    for (const query of ['q=secret', 'q=di', `q=${shared.id}`, 'conversation_id=shared']) await finds(query, [], cy)
    await finds('owner=di', [own], cy)
    expect((await cy.get('/v1/runs')).body.items[0]).not.toHaveProperty('labels')
    for (const query of ['label=order:secret', 'label=order:other', 'user_id=di'])
      expect((await cy.get(`/v1/runs?${query}`)).status, query).toBe(403)
  })
})

it('gives what a plain filter gives, for any combination and page size', async () => {
  let seed = 7
  const random = (count: number) => {
    seed = (seed * 48_271) % 2_147_483_647
    return seed % count
  }
  const pick = <T>(...choices: T[]) => choices[random(choices.length)]
  const outcome = () => pick({}, {}, { status: 'waiting' }, { status: 'failed', error_code: pick('a', 'a', 'a', 'b') })
  const first = Array.from({ length: 400 }, (_, index) =>
    madeUpRun(index, {
      workflow: pick('one', 'one', 'two'),
      conversation_id: `c${random(3)}`,
      user_id: pick(null, 'u', 'x'),
      parent_id: pick(null, 'p'),
      labels: { ...pick({}, { tier: 'x' }, { tier: 'y' }), ...pick({}, { zone: 'x' }) },
      ...outcome(),
    }),
  )
  const latest = first.map((update) =>
    random(3) > 0
      ? update
      : { ...update, revision: 2, listing: { ...update.listing, status: 'completed', error_code: null, ...outcome() } },
  )
  await fed.feed([...first, ...latest, ...first])
  await fed.feed(latest.splice(100, 20), 'forget')
  const runs = latest.map(({ listing }) => listing).reverse()

  const has = (name, value) => [name, value, (run) => run[name] === value]
  const choices = [
    () => has('status', pick('completed', 'failed', 'waiting', 'queued')),
    () => has('workflow', pick('one', 'two')),
    () => has('conversation_id', `c${random(3)}`),
    () => has('user_id', pick('u', 'x')),
    () => has('error_code', pick('a', 'b')),
    () => has('parent_id', 'p'),
    (value = pick('x', 'y')) => ['label', `tier:${value}`, (run) => run.labels.tier === value],
    () => ['label', 'zone:x', (run) => run.labels.zone === 'x'],
    ({ created_at } = pick(...runs)) => ['created_after', created_at, (run) => run.created_at >= created_at],
    ({ created_at } = pick(...runs)) => ['created_before', created_at, (run) => run.created_at < created_at],
    (text = pick('x', 'c1', pick(...runs).id)) => [
      'q',
      text,
      (run) => [run.id, run.conversation_id, run.user_id, ...Object.values(run.labels)].includes(text),
    ],
  ]
  for (let round = 0; round < 80; round++) {
    const filters = choices.filter(() => random(4) === 0).map((choose) => choose())
    const { created_after, created_before } = Object.fromEntries(filters)
    if (created_after >= created_before) continue
    const wanted = runs.filter((run) => filters.every(([, , holds]) => holds(run)))
    const limit = 1 + Math.floor(wanted.length / pick(1, 2, 3))
    const query = new URLSearchParams([...filters.map(([name, value]) => [name, value]), ['limit', limit]])
    expect(await allPages(fed, `/v1/runs?${query}`), String(query)).toEqual(wanted)
  }
  for (const query of ['created_after=2025-03-01', 'created_after=1900-01-01&created_before=9999-12-31'])
    expect(await found(`${query}&limit=1000`, fed)).toHaveLength(runs.length)
  expect(await found('created_before=2025-03-01T01:00:10%2B01:00', fed)).toEqual([runs.at(-1).id])
})

describe('a filter', () => {
  it.each([
    ['label=order', 'label[0]: write name:value'],
    ['label=a:1&label=order:', 'label[1]: write name:value'],
    ['label=1st:x', 'a label is named with a letter'],
    [Array(17).fill('label=a:b').join('&'), 'label: must be at most 16'],
    ['created_after=yesterday', 'created_after: write a date'],
    ['created_before=2025-02-30', 'created_before: write a date'],
    ['created_after=2025-02-01T10:00:00', 'created_after: write a date'],
    ['created_after=2025-02-02&created_before=2025-02-01', 'created_before: must be later than `created_after`'],
    ['user_id=', 'user_id: cannot be empty'],
    ['user=ann', 'Did you mean "user_id"?'],
    ['userId=ann', 'Did you mean "user_id"?'],
    ['labels=a:b', 'Did you mean "label"?'],
    ['label.order=1', 'Did you mean "label"?'],
    ['stauts=failed', 'Did you mean "status"?'],
    ['error=declined', 'Did you mean "error_code"?'],
  ])('is refused in %s', async (query, detail) => {
    const { status, body } = await real.get(`/v1/runs?${query}`)
    expect([status, body.detail]).toEqual([422, expect.stringContaining(detail)])
  })

  it('that is like no other is ignored', async () => {
    expect(await found('_=1&t=2&page=3&statuses_of=4&__proto__=5')).toEqual(await found(''))
  })
})
