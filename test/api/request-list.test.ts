import { expect, it } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { until } from '../support/client.ts'
import { answer, ask, cancel, define, fresh, listen, map, parallel, rondo, useWorkbench } from './workbench.ts'

useWorkbench()

const list = (filter) => createClient({ url: rondo.url }).requests.list(filter)
const listed = (filter, total) =>
  until(() => list(filter).then((page) => page.total === total && page), { timeoutMs: 30_000 })

it('lists the requests to people, oldest first, by group, workflow and user', async () => {
  const [group, user_id] = [fresh("it's "), fresh('user')]
  const workflow = await define({
    all: parallel({ a: ask('A?', { by: [group, 'other'] }), b: ask('B?', { by: 'user' }), c: listen('go') }),
  })
  const first = await rondo.run(workflow, {}, { user_id })
  const second = await rondo.run(workflow)
  const { items } = await listed({ workflow }, 4)
  expect(items.map(({ run_id, prompt }) => [run_id, prompt])).toEqual(
    [first, second].flatMap(({ id }) => [
      [id, 'A?'],
      [id, 'B?'],
    ]),
  )
  expect(items[0]).toEqual({
    ...first.waiting[0],
    run_id: first.id,
    conversation_id: first.conversation_id,
    workflow,
    user_id,
    labels: {},
    opened_at: expect.any(String),
  })
  const totals = await Promise.all([{ group }, { user_id }, { group, user_id }, { group: 'user' }].map(list))
  expect(totals.map(({ total }) => total)).toEqual([2, 2, 1, 0])
  expect((await rondo.get('/v1/requests?user=x')).body).toMatchObject({
    status: 422,
    detail: expect.stringContaining('user_id'),
  })
})

it('finds requests by their prompt, run or label, and counts them by group', async () => {
  const workflow = await define({
    all: parallel({ a: ask('Refund 100%?', { by: ['staff', 'leads'] }), b: ask('Ship it?', { by: ['staff'] }) }),
  })
  const order = fresh('order')
  const { id } = await rondo.run(workflow, {}, { labels: { order } })
  await rondo.run(workflow)
  await listed({ workflow }, 4)
  const found = await Promise.all(['refund', '%', '_', id, order, 'order'].map((q) => list({ workflow, q })))
  expect(found.map(({ total }) => total)).toEqual([2, 2, 0, 2, 2, 0])
  expect((await list({ workflow, q: id, group: 'leads' })).groups).toEqual([
    { name: 'leads', total: 1 },
    { name: 'staff', total: 2 },
  ])

  const { token } = (await rondo.post('/v1/tokens', { user_id: 'sam', groups: ['leads'] })).body
  const [byId, byLabel] = await Promise.all([id, order].map((q) => rondo.get(`/v1/requests?q=${q}`, { key: token })))
  expect([byId.body.items.map(({ labels }) => labels), byLabel.body.total]).toEqual([[undefined], 0])
})

it('forgets a request that is answered, cancelled or deleted, also if a kill follows at once', async () => {
  const workflow = await define({ sure: ask('Sure?') })
  const runs = await Promise.all([1, 2, 3, 4].map(() => rondo.run(workflow)))
  await listed({ workflow }, 4)
  await rondo.delete(`/v1/conversations/${runs[0].conversation_id}`)
  await Promise.all([answer(runs[1], true), cancel(runs[2])])
  await rondo.restart()
  expect((await listed({ workflow }, 1)).items[0].run_id).toBe(runs[3].id)
})

it('pages through the requests of a wide map, and cuts a long one', async () => {
  const workflow = await define({ all: map('${ range(450) }', ask('${ item == 0 ? input.long : string(item) }')) })
  await rondo.run(workflow, { long: 'x'.repeat(2_500_000) })
  await listed({ workflow }, 450)
  const items = []
  for (let cursor: string | undefined; cursor !== null; ) {
    const page = await list({ workflow, limit: 200, cursor })
    items.push(...page.items)
    cursor = page.next_cursor
  }
  expect(new Set(items.map(({ id }) => id)).size).toBe(450)
  expect(items.filter(({ truncated }) => truncated).map(({ prompt }) => prompt.length)).toEqual([2_000])
})
