import { describe, expect, it } from 'vitest'
import { until } from '../support/client.ts'
import {
  act,
  answer,
  ask,
  bodies,
  call,
  define,
  edges,
  ended,
  eventsOf,
  fail,
  hangUp,
  inline,
  keysOf,
  listen,
  map,
  parallel,
  paths,
  pay,
  read,
  refuse,
  rondo,
  run,
  service,
  settled,
  signal,
  start,
  useWorkbench,
  value,
} from './workbench.ts'

useWorkbench()

const publishAgain = ({ workflow }, nodes, keys) => define(nodes, { name: workflow, ...keys })
const migrate = (run, version = 'latest') => act(run, 'migrate', { version })
const retryOn = (run, version = 'latest') => act(run, 'retry', { version })

describe('retry with a version', () => {
  it("goes on with today's manifest, and does not pay again", async () => {
    refuse('/wrong', 404)
    const ship = (path) => rondo.publish('protocols', { name: 'ship', http: { url: service.url + path } })
    await ship('/wrong')
    const failed = await run({ pay: pay('pay'), ship: { type: 'compute', protocol: 'ship' } })
    await ship('/right')
    expect((await act(failed, 'retry')).body.status).toBe('failed')
    expect((await retryOn(failed)).body).toMatchObject({ status: 'completed', version: failed.version })
    expect(paths()).toEqual(['pay', 'wrong', 'wrong', 'right'])
  })

  it('runs the fixed node and those added ahead, but none added behind', async () => {
    refuse('/wrong', 400)
    const failed = await run({ pay: pay('pay'), ship: pay('wrong') })
    await publishAgain(
      failed,
      { early: call('early'), pay: pay('pay'), ship: pay('right'), late: call('late', { set: { log: ['late'] } }) },
      { state: { log: { reducer: 'append' } } },
    )
    const { body } = await retryOn(failed)
    expect(body).toMatchObject({ status: 'completed', state: { log: ['late'] } })
    expect(paths()).toEqual(['pay', 'wrong', 'right', 'late'])
    expect((await eventsOf(failed, 'run.migrated'))[0].data).toEqual({ from: failed.version, version: body.version })
    await until(
      async () => (await rondo.get(`/v1/runs?workflow=${failed.workflow}`)).body.items[0]?.version === body.version,
    )
  })

  it('lets a node that did nothing become another kind, and mends the items of a map that failed', async () => {
    const failed = await run({ a: fail() })
    await publishAgain(failed, { a: call('a') })
    expect((await retryOn(failed)).body.status).toBe('completed')
    const each = (n) => pay('item', { with: { n } })
    const half = await run({ m: map([1, 2, 0, 4], each('${ 4 / item }'), { concurrency: 1 }) })
    await publishAgain(half, { m: map([9], each('${ item }'), { concurrency: 1 }) })
    expect((await retryOn(half)).body.status).toBe('completed')
    expect(bodies('/item').map(({ n }) => n)).toEqual([4, 2, 0, 4])
  })

  it('applies a fixed `set` to the answer that it has, and resends an unknown call only as it was', async () => {
    const state = { n: {} }
    const paid = await run({ a: pay('pay', { set: { n: '${ output.missing }' } }) }, { state })
    await publishAgain(paid, { a: pay('pay', { set: { n: '${ output.to }' } }) }, { state })
    expect([(await retryOn(paid)).body.state, paths()]).toEqual([{ n: 'pay' }, ['pay']])

    hangUp('/lost')
    const unknown = await run({ a: pay('lost', { with: { amount: 1 } }) })
    await publishAgain(unknown, { a: pay('lost', { with: { amount: 2 } }) })
    await retryOn(unknown)
    expect([bodies('/lost').map(({ amount }) => amount), new Set(keysOf('/lost')).size]).toEqual([[1, 1], 1])
    await publishAgain(unknown, { a: pay('lost', { protocol: 'unsafe_backup' }) })
    expect((await retryOn(unknown)).body).toMatchObject({
      code: 'incompatible_version',
      errors: [{ path: 'nodes.a' }],
    })
  })

  it('keeps the key of an idempotent call that may have acted, though `with` has changed', async () => {
    hangUp('/lost')
    const failed = await run({ a: call('lost', { with: { amount: 1 } }) })
    await publishAgain(failed, {
      a: call('lost', { with: { amount: 2 }, on_failure: { retry: { times: 1, delay: '1ms' } } }),
    })
    await retryOn(failed)
    expect([keysOf('/lost').length, new Set(keysOf('/lost')).size]).toEqual([3, 1])
  })

  it('leaves a run that cannot be retried on its version', async () => {
    const compensated = await run({ a: call('a', { compensate: call('undo') }), f: fail() })
    await publishAgain(compensated, { a: call('a'), f: value(1) })
    expect((await retryOn(compensated)).body.code).toBe('run_compensated')
    expect((await read(compensated)).version).toBe(compensated.version)
  })
})

describe('migrate', () => {
  it('moves a waiting run, through a kill, and its past reads and forks under the old version', async () => {
    const state = { log: { reducer: 'append' } }
    const waiting = await run({ a: value(1, { set: { log: ['a'] } }), q: ask('Go?'), z: value('old') }, { state })
    await publishAgain(
      waiting,
      { a: value(1), q: ask('Changed?'), y: value('${ input.tone }') },
      {
        state: { ...state, count: { default: 5 } },
        input: { type: 'object', properties: { tone: { default: 'new' } } },
      },
    )
    const { body } = await migrate(waiting)
    expect(body).toMatchObject({ status: 'waiting', waiting: waiting.waiting, state: { log: ['a'], count: 5 } })
    await rondo.restart()
    expect((await answer(body, 'yes')).output).toEqual({ a: 1, q: 'yes', y: 'new' })

    const [{ seq }] = await eventsOf(waiting, 'node.completed', 'a')
    expect((await rondo.get(`/v1/runs/${waiting.id}/state?at=${seq}`)).body.state).toEqual({ log: ['a'] })
    const fork = (await act(waiting, 'fork', { at: seq })).body
    expect(await answer(fork, 'no')).toMatchObject({ version: waiting.version, output: { z: 'old' } })
    const [migrated] = await eventsOf(waiting, 'run.migrated')
    const later = (await act(waiting, 'fork', { at: migrated.seq })).body
    expect(await answer(later, 'no')).toMatchObject({ version: body.version, output: { y: 'new' } })
  })

  it('goes back to a named version, and lets a wait take a signal that it now accepts', async () => {
    const first = await run({ w: listen('paid') })
    await publishAgain(first, { w: listen('payed') })
    const waiting = await rondo.run(first.workflow)
    await signal(waiting, 'paid', 7)
    expect((await migrate(waiting, first.version)).body).toMatchObject({
      status: 'completed',
      output: { w: { data: 7 } },
    })
  })

  it('moves a queued run, and gives a waiting one the new limits.duration', async () => {
    const queued = await rondo.start(
      await define({ a: value('old') }),
      {},
      { conversation_id: 'q', debounce: { key: 'k', for: '2s' } },
    )
    await publishAgain(queued, { b: value('new') })
    expect((await migrate(queued)).body.output).toEqual({ b: 'new' })
    expect((await rondo.events(queued.id))[0].type).toBe('run.started')
    const waiting = await run({ q: ask('?') }, { limits: { duration: '1h' } })
    await publishAgain(waiting, { q: ask('?') }, { limits: { duration: '1ms' } })
    expect((await migrate(waiting)).body.error.code).toBe('timeout')
  })

  const state = { n: {} }
  const undo = (input) => ({ compensate: call('undo', { with: input }) })
  const paid = pay('pay', { set: { n: 'text' }, ...undo({ to: '${ output.to }' }) })
  const both = parallel({ x: ask('?'), y: inline({ i: ask('?') }) })

  it.each([
    ['lacks the node', { pay: paid, r: both }, state, 'nodes.p'],
    ['has another kind of node', { pay: paid, p: ask('?') }, state, 'nodes.p'],
    ['has other branches', { pay: paid, p: parallel({ y: both.branches.y, x: ask('?') }) }, state, 'nodes.p'],
    [
      'lacks an inner node',
      { pay: paid, p: parallel({ x: ask('?'), y: inline({ j: ask('?') }) }) },
      state,
      'nodes.p.branches.y.nodes.i',
    ],
    ['would pay again', { p: both, pay: paid }, state, 'nodes.pay'],
    ['would pay again and can go back', { p: both, pay: { ...paid, on_failure: { goto: 'p' } } }, state, 'nodes.pay'],
    ['lacks an owed compensation', { pay: pay('pay'), p: both }, state, 'nodes.pay'],
    [
      'compensates with what was not kept',
      { pay: pay('pay', undo({ id: '${ output.id }' })), p: both },
      state,
      'nodes.pay',
    ],
    [
      'needs a node that was added behind',
      { pay: paid, k: value(1), p: both, z: value('${ outputs.k }') },
      state,
      'nodes.k',
    ],
    ['lacks a channel', { pay: { ...paid, set: {} }, p: both }, {}, 'state.n'],
    [
      'has a schema that the value breaks',
      { pay: paid, p: both },
      { n: { default: 0, schema: { type: 'number' } } },
      'state.n',
    ],
    ['has a reducer that refuses the value', { pay: paid, p: both }, { n: { reducer: 'sum' } }, 'state.n'],
    ['needs more input', { pay: paid, p: both }, state, 'input', { type: 'object', required: ['id'] }],
  ])('refuses a version that %s, and leaves the run untouched', async (_, nodes, channels, path, input) => {
    const waiting = await run({ pay: paid, p: both }, { state })
    const events = await rondo.events(waiting.id)
    await publishAgain(waiting, nodes, { state: channels, input })
    const { status, body } = await migrate(waiting)
    expect([status, body.code, body.errors?.[0].path]).toEqual([409, 'incompatible_version', path])
    expect(body.detail).toContain(path.split('.').at(-1))
    expect([await read(waiting), await rondo.events(waiting.id)]).toEqual([waiting, events])
  })

  it('accepts a new loop, an optional read of a node added behind, and the loss of an unused channel', async () => {
    const waiting = await run({ pay: pay('pay'), q: ask('Again?') }, { state })
    await publishAgain(
      waiting,
      { k: value(1), pay: pay('pay'), q: ask('Again?'), z: value('${ outputs.?k.orValue(0) }') },
      {
        edges: edges('start > k > pay > q', { from: 'q', if: 'output', to: 'pay', else: 'z' }),
      },
    )
    expect(await answer((await migrate(waiting)).body, false)).toMatchObject({ output: { z: 0 }, state: {} })
  })

  it('names a bad version, and takes no run that is running or has ended', async () => {
    const waiting = await run({ q: ask('?') })
    for (const body of [{ version: 'v2' }, { version: 2 }, {}])
      expect(await act(waiting, 'migrate', body)).toMatchObject({
        status: 422,
        body: { errors: [{ path: 'version' }] },
      })
    const held = service.hold('/slow')
    const running = await start({ a: call('slow') })
    await held.arrived()
    expect(await migrate(running)).toMatchObject({ status: 409, body: { code: 'run_not_waiting' } })
    held.release()
    expect((await migrate(await ended(running))).body.code).toBe('run_not_waiting')
    expect((await migrate(await run({ f: fail() }))).body.detail).toContain('Retry it with a `version`')
  })

  it('moves a parent that waits for its child', async () => {
    const asks = await define({ q: ask('?') })
    const parent = await start({ c: { type: 'run', workflow: asks } })
    const [{ data }] = await until(
      async () => (await eventsOf(parent, 'child.started')).length > 0 && eventsOf(parent, 'child.started'),
    )
    await publishAgain(parent, { c: { type: 'run', workflow: asks }, z: value('new') })
    expect((await rondo.post(`/v1/runs/${parent.id}/migrate`, { version: 'latest' })).status).toBe(200)
    await answer(await settled(data), 1)
    expect((await ended(parent)).output).toEqual({ c: { q: 1 }, z: 'new' })
  })
})
