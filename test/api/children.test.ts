import { describe, expect, it } from 'vitest'
import { until } from '../support/client.ts'
import {
  answer,
  ask,
  bodies,
  call,
  cancel,
  define,
  edges,
  ended,
  eventsOf,
  fail,
  fresh,
  hangUp,
  listen,
  map,
  parallel,
  paths,
  pay,
  read,
  refuse,
  retry,
  rondo,
  run,
  service,
  settled,
  signal,
  start,
  useWorkbench,
  value,
  when,
} from './workbench.ts'

useWorkbench()

const child = (workflow, keys) => ({ type: 'run', workflow, ...keys })
const send = (keys) => ({ type: 'signal', name: 'go', ...keys })
const childrenOf = async (parent, count = 1) => {
  const started = await until(async () => {
    const events = await eventsOf(parent, 'child.started')
    return events.length >= count && events
  })
  return started.map(({ data }) => ({ id: data.id }))
}

describe('a run node', () => {
  it("gives its child's output, and the child has its parent's user and its own labels and conversation", async () => {
    const double = await define({ a: value('${ input.n * 2 }') }, { output: '${ outputs.a }' })
    const name = await define({ c: child(double, { with: { n: '${ input.n }' }, labels: { order: '${ input.n }' } }) })
    const parent = await rondo.run(name, { n: 21 }, { user_id: 'asha' })
    expect(parent).toMatchObject({ status: 'completed', output: { c: 42 }, parent_id: null })
    const made = await read((await childrenOf(parent))[0])
    expect(made).toMatchObject({ parent_id: parent.id, user_id: 'asha', labels: { order: '21' }, output: 42 })
    expect(made.conversation_id).not.toBe(parent.conversation_id)
  })

  it('gives the id of a detached child, which outlives a cancel', async () => {
    const waits = await define({ a: listen('go') })
    const parent = await run({ c: child(waits, { detach: true }), q: ask('?') })
    const { id } = (await eventsOf(parent, 'node.completed', 'c'))[0].data.output
    await cancel(parent)
    expect(await signal({ id }, 'go')).toMatchObject({ status: 'completed', parent_id: parent.id })
  })

  it.each([
    ['its parent is cancelled', (c) => ({ c }), cancel],
    [
      "its parent's conversation is deleted",
      (c) => ({ c }),
      (p) => rondo.delete(`/v1/conversations/${p.conversation_id}`),
    ],
    ['it loses a race', (c) => ({ p: parallel({ c, w: listen('win') }, { join: 'any' }) }), (p) => signal(p, 'win')],
    ['its node times out', (c) => ({ c: { ...c, timeout: '1s' } }), ended],
    [
      'its parent fails and is compensated',
      (c) => ({
        a: call('a', { compensate: call('undo_a') }),
        p: parallel({ c, w: listen('x', { set: { n: 'text' } }) }),
      }),
      (p) => signal(p, 'x'),
    ],
  ])('cancels its child, which is compensated, when %s', async (_, nodesAround, stop) => {
    const waits = await define({ a: pay('book', { compensate: pay('unbook') }), w: listen('never') })
    const parent = await start(nodesAround(child(waits)), { state: { n: { reducer: 'sum' } } })
    const [made] = await childrenOf(parent)
    await when(made, ({ status }) => status === 'waiting')
    await stop(parent)
    expect(await ended(made)).toMatchObject({ status: 'cancelled' })
    expect(bodies('/unbook')).toHaveLength(1)
  })

  it("fails with its child's code, which on_failure can name", async () => {
    const broken = await define({ f: fail('out_of_stock') })
    const parent = await run({ c: child(broken) })
    const [{ id }] = await childrenOf(parent)
    expect(parent.error).toMatchObject({ code: 'out_of_stock', node: 'c', details: { run_id: id } })
    const handled = await run({
      c: child(broken, { on_failure: { use: 'none', codes: ['out_of_stock'] }, compensate: call('undo') }),
      f: fail(),
    })
    expect([handled.error.node, paths()]).toEqual(['f', []])
  })

  it.each([
    ['cancelled', cancel],
    ['deleted', async (made) => rondo.delete(`/v1/conversations/${(await read(made)).conversation_id}`)],
  ])('fails when its child is %s', async (_, stop) => {
    const parent = await start({ c: child(await define({ w: listen('never') })) })
    await stop((await childrenOf(parent))[0])
    expect((await ended(parent)).error.code).toBe('child_cancelled')
  })

  it('fails, and starts nothing, if the child cannot be started', async () => {
    const strict = await define({ a: value(1) }, { input: { type: 'object', required: ['n'] } })
    const errors = []
    for (const keys of [
      {},
      { with: { n: 1 }, labels: { a: '${ [1] }' } },
      { with: { n: 1 }, conversation_id: '${ "" }' },
    ])
      errors.push((await run({ c: child(strict, keys) })).error)
    expect(errors.map(({ code, node }) => [code, node])).toEqual([
      ['invalid_input', 'c'],
      ['invalid_request', 'c'],
      ['invalid_request', 'c'],
    ])
    const fallen = await run({ c: child(strict, { on_failure: { fallback: value('other') } }) }, { effects: 'once' })
    expect(fallen.output).toEqual({ c: 'other' })
  })

  it('retries the same child from its failure, and does not pay again', async () => {
    refuse('/ship', 503, 2)
    const order = await define({ pay: pay('pay'), ship: call('ship') })
    const parent = await run({ c: child(order, { on_failure: { retry: { times: 1, delay: '1ms' } } }) })
    expect(parent.status).toBe('failed')
    expect(await retry(parent)).toMatchObject({ status: 'completed' })
    expect(paths()).toEqual(['pay', 'ship', 'ship', 'ship'])
    expect(await childrenOf(parent)).toHaveLength(1)
  })

  it('does not retry a child by itself when a call of its has an unknown outcome', async () => {
    hangUp('/pay')
    const order = await define({ pay: pay('pay') })
    const parent = await run({ c: child(order, { on_failure: 'retry(2)' }) })
    expect(parent.error).toMatchObject({ code: 'outcome_unknown', details: { unknown: [{ node: 'c', path: 'c' }] } })
    expect(paths()).toEqual(['pay'])
  })

  it("does not resend a child's unknown call that its parent has not heard of", async () => {
    refuse('/pay', 400, 1)
    const parent = await run({ c: child(await define({ pay: pay('pay') })) })
    hangUp('/pay')
    await retry((await childrenOf(parent))[0])
    expect([(await retry(parent)).error.code, paths()]).toEqual(['outcome_unknown', ['pay', 'pay']])
  })

  it('passes a version and resend_unknown on to every child that has failed', async () => {
    const ship = (path) => rondo.publish('protocols', { name: 'ship', http: { url: service.url + path } })
    hangUp('/wrong')
    await ship('/wrong')
    const order = await define({ pay: pay('pay'), ship: { type: 'compute', protocol: 'ship' } })
    const parent = await run({ m: map([1, 2, 3], child(order)) })
    await until(async () => (await rondo.get(`/v1/runs?workflow=${order}&status=failed`)).body.items.length === 3)
    await ship('/right')
    const { body } = await rondo.post(`/v1/runs/${parent.id}/retry?wait=30`, {
      version: 'latest',
      resend_unknown: true,
    })
    expect([body.status, bodies('/pay').length, bodies('/right').length]).toEqual(['completed', 3, 3])
  })

  it('says so when the child to retry is gone, and cancels those of a failed parent that is deleted', async () => {
    const [broken, waits] = [await define({ w: listen('go'), f: fail() }), await define({ w: listen('never') })]
    const parent = await start({ p: parallel({ a: child(broken), b: child(waits) }) })
    const made = await Promise.all((await childrenOf(parent, 2)).map(read))
    const [first, second] = [broken, waits].map((name) => made.find(({ workflow }) => workflow === name))
    await signal(first, 'go')
    await ended(parent)
    await rondo.delete(`/v1/conversations/${first.conversation_id}`)
    expect((await retry(parent)).error).toMatchObject({ code: 'child_cancelled', details: { run_id: first.id } })
    await rondo.delete(`/v1/conversations/${parent.conversation_id}`)
    expect((await read(second)).status).toBe('cancelled')
  })

  it('lets the other children go on when one fails, and one retry finishes the job', async () => {
    refuse('/b', 400, 1)
    refuse('/c', 400, 1)
    const slow = service.hold('/first')
    const item = await define(
      { one: pay('${ input.to == "b" ? "quick" : "first" }'), two: pay('${ input.to }') },
      { output: '${ input.to }' },
    )
    const parent = await start({ m: map(['a', 'b', 'c'], child(item, { with: { to: '${ item }' } })) })
    await slow.arrived(2)
    expect((await ended(parent)).status).toBe('failed')
    slow.release()
    await until(
      async () =>
        (await rondo.get(`/v1/runs?workflow=${item}`)).body.items.filter((each) => each.ended_at).length === 3,
    )
    expect(await retry(parent)).toMatchObject({ status: 'completed', output: { m: ['a', 'b', 'c'] } })
    expect(paths().sort()).toEqual(['a', 'b', 'b', 'c', 'c', 'first', 'first', 'quick'])
  })

  it.each([false, true])(
    'shares a conversation with more children than its queue holds, detached: %s',
    async (detach) => {
      const item = await define({ a: value('${ input.n }'), b: call('b') }, { output: '${ input.n }' })
      const items = Array.from({ length: 120 }, (_, n) => n)
      const each = child(item, { with: { n: '${ item }' }, conversation_id: '${ run.conversation_id }', detach })
      const parent = await ended(await start({ m: map(items, each) }))
      expect(parent.status).toBe('completed')
      if (!detach) expect(parent.output.m).toEqual(items)
      await until(() => bodies('/b').length === 120, { timeoutMs: 30_000 })
    },
  )

  it('stops runs that start each other without end', async () => {
    const name = fresh('again')
    await rondo.publish('workflows', { name, nodes: { a: call('a'), c: child(name) }, edges: edges('start > a > c') })
    expect((await rondo.run(name)).error).toMatchObject({
      code: 'limit_exceeded',
      details: { limit: 'run_depth', max: 16 },
    })
    expect(paths()).toHaveLength(17)
  })

  it('starts each child once and hears of each, through kills', async () => {
    const item = await define({ a: call('a', { with: { n: '${ input.n }' } }) }, { output: '${ input.n }' })
    const items = Array.from({ length: 60 }, (_, n) => n)
    const parent = await start({ m: map(items, child(item, { with: { n: '${ item }' } })) })
    for (const count of [1, 25]) {
      await until(() => service.calls.length >= count, { timeoutMs: 20_000 })
      await rondo.restart()
    }
    expect(await ended(parent)).toMatchObject({ status: 'completed', output: { m: items } })
    expect(new Set(service.calls.map(({ headers }) => headers['idempotency-key'])).size).toBe(60)
  })

  it('leaves no child of an erased user, though the erasure came while they were being started', async () => {
    const item = await define({ w: listen('never') })
    const loop = { c: child(item, { detach: true }), w: { type: 'wait', for: '20ms' } }
    const name = await define(loop, { edges: edges('start > c > w > c'), limits: { visits: 1_000 } })
    await childrenOf(await rondo.start(name, {}, { user_id: 'gone' }))
    await rondo.delete('/v1/users/gone')
    await until(async () => (await rondo.get('/v1/users/gone/export')).body.conversations.length === 0)
    await until(async () => (await rondo.get(`/v1/runs?workflow=${item}`)).body.items.length === 0)
  })

  it('starts a child of its own in a fork', async () => {
    const asks = await define({ q: ask('?') }, { output: '${ outputs.q }' })
    const parent = await start({ c: child(asks) })
    const [first] = await childrenOf(parent)
    const [{ seq }] = await eventsOf(parent, 'child.started')
    const fork = (await rondo.post(`/v1/runs/${parent.id}/fork`, { at: seq })).body
    const [second] = await childrenOf(fork)
    await answer(await settled(second), 'two')
    await answer(await settled(first), 'one')
    expect([(await ended(parent)).output, (await ended(fork)).output]).toEqual([{ c: 'one' }, { c: 'two' }])
  })
})

describe('a signal node', () => {
  it('signals a run by its id, once through kills', async () => {
    const target = await start({ w: listen('go', { collect: { for: '1h', max: 41 } }) })
    const items = Array.from({ length: 40 }, (_, n) => n)
    const sender = await start({ m: map(items, send({ run_id: target.id, data: '${ item }' }), { concurrency: 2 }) })
    await until(async () => (await eventsOf(target, 'signal.received')).length > 0)
    await rondo.restart()
    expect((await ended(sender)).output.m[0]).toEqual({ id: target.id })
    const { output } = await signal(target, 'go', 40)
    expect(output.w.map(({ data }) => data).sort((a, b) => a - b)).toEqual([...items, 40])
  })

  it("signals the run of a conversation that waits for it, its own conversation's too", async () => {
    const conversation_id = fresh('shop')
    const waits = await define({ w: listen('go', { if: 'signal.data == input.order' }) })
    const [first, second] = [
      await rondo.run(waits, { order: 1 }, { conversation_id }),
      await rondo.run(waits, { order: 2 }, { conversation_id }),
    ]
    const sender = await rondo.run(await define({ s: send({ conversation_id, data: 2 }) }), {}, { conversation_id })
    expect(sender.output).toEqual({ s: { id: second.id } })
    expect([(await read(first)).status, (await ended(second)).status]).toEqual(['waiting', 'completed'])
  })

  it('fails if there is no run to take it', async () => {
    const done = await run({ a: value(1) })
    const codes = []
    for (const keys of [{ run_id: done.id }, { run_id: 'nonsense' }, { conversation_id: 'nobody' }])
      codes.push((await run({ s: send(keys) })).error.code)
    expect(codes).toEqual(['run_ended', 'run_not_found', 'run_not_found'])
    expect((await rondo.get('/v1/conversations/nobody')).status).toBe(404)
  })

  it('is not sent again by a retry of the map around it', async () => {
    refuse('/after', 503, 1)
    const target = await start({ w: listen('go', { collect: { for: '1h' } }) })
    const each = {
      type: 'subgraph',
      nodes: { s: send({ run_id: target.id }), a: call('after') },
      edges: edges('start > s > a'),
    }
    const sender = await run(
      { m: map([1], each, { on_failure: { retry: { times: 1, delay: '1ms' } } }) },
      { effects: 'once' },
    )
    expect([sender.status, (await eventsOf(target, 'signal.received')).length]).toEqual(['completed', 1])
  })
})

it('refuses both nodes in a definition that a run made', async () => {
  const other = await define({ a: value(1) })
  for (const node of [child(other), send({ conversation_id: 'any' })]) {
    const made = await run({
      d: { type: 'subgraph', protocols: [], definition: { nodes: { n: node }, edges: edges('start > n') } },
    })
    expect(made.error.code).toBe('invalid_definition')
  }
})

it('refuses a signal with no target or two, and a child that is no workflow', async () => {
  const nodes = { a: send({}), b: send({ run_id: 'x', conversation_id: 'y' }), c: child('nothing') }
  const { body } = await rondo.put('/v1/workflows/bad', { nodes, edges: edges('start > a > b > c') })
  expect(body.errors.map(({ path }) => path)).toEqual(['nodes.a', 'nodes.b', 'nodes.c.workflow'])
})
