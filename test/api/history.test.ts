import { describe, expect, it } from 'vitest'
import {
  act,
  answer,
  ask,
  call,
  cancel,
  define,
  edges,
  eventsOf,
  fail,
  fresh,
  inline,
  keysOf,
  listen,
  map,
  parallel,
  paths,
  pay,
  read,
  rondo,
  run,
  service,
  settled,
  start,
  useWorkbench,
  value,
} from './workbench.ts'

useWorkbench()

const state = { trail: { reducer: 'append' } }
const mark = (label, node = value(label)) => ({ ...node, set: { trail: label } })
const seqOf = async (run, type, node) => (await eventsOf(run, type, node))[0].seq
const stateAt = async ({ id }, at) => (await rondo.get(`/v1/runs/${id}/state?at=${at}`)).body.state
const fork = async (run, at, state) => (await act(run, 'fork', { at, state })).body

describe('state at an event', () => {
  it.each([
    ['a sequence', { a: mark('a'), b: mark('b', call('b')), c: mark('c') }],
    ['a map', { m: map(['a', 'b'], mark('${ item }', call('a')), { concurrency: 1 }), c: mark('c') }],
    ['a race', { p: parallel({ slow: ask('?'), fast: mark('a', call('a')) }, { join: 'any' }), c: mark('c') }],
  ])('holds exactly the updates up to each event of %s', async (_, nodes) => {
    const done = await run(nodes, { state })
    const trail = []
    for (const { seq, type, data } of await rondo.events(done.id)) {
      if (type === 'node.completed' && data.update.trail) trail.push(data.update.trail)
      expect(await stateAt(done, seq), `${type} at ${seq}`).toEqual({ trail })
    }
  })

  it('reaches into a long loop, and refuses an event that has not happened', async () => {
    const keys = { state: { n: { reducer: 'sum' } }, limits: { visits: 2000 } }
    const loop = edges('start > a', { from: 'a', if: 'state.n < 2000', to: 'a' })
    const done = await run({ a: value(1, { set: { n: 1 } }) }, { ...keys, edges: loop })
    for (const n of [0, 1, 499, 500, 1234, 2000]) expect(await stateAt(done, 1 + 2 * n)).toEqual({ n })
    expect((await rondo.get(`/v1/runs/${done.id}/state?at=9999`)).status).toBe(422)
  })
})

describe('/fork', () => {
  it('goes on from an event with edited state and new keys, and leaves its source alone', async () => {
    const source = await run({ a: mark('a', pay('a')), b: mark('b', pay('b')) }, { state })
    const copy = await fork(source, await seqOf(source, 'node.completed', 'a'), { trail: ['edited'] })
    expect(copy).toMatchObject({ status: 'completed', version: source.version, state: { trail: ['edited', 'b'] } })
    expect(copy.forked_from).toEqual({ run_id: source.id, at: await seqOf(source, 'node.completed', 'a') })
    expect(source).not.toHaveProperty('forked_from')
    expect([paths(), new Set(keysOf('/b')).size]).toEqual([['a', 'b', 'b'], 2])
    expect(await read(source)).toEqual(source)
    expect(await stateAt(copy, 1)).toEqual({ trail: ['edited'] })
  })

  it('gives the same result from every event', async () => {
    const p = parallel({ slow: { type: 'wait', for: '1h' }, fast: mark('b', call('b')) }, { join: 'any' })
    const source = await run({ a: mark('a'), p, m: map([1, 2], inline({ c: mark('c', call('c')) })) }, { state })
    for (const { seq } of await rondo.events(source.id))
      expect(await fork(source, seq), `at ${seq}`).toMatchObject({ output: source.output, state: source.state })
  })

  it('does not repeat the call that has just won a race', async () => {
    const source = await run({ p: parallel({ slow: ask('?'), fast: pay('a') }, { join: 'any' }) })
    await fork(source, await seqOf(source, 'node.completed', 'fast'))
    expect(paths()).toEqual(['a'])
  })

  it('inherits no compensations', async () => {
    const booked = (to) => pay(to, { compensate: call(`undo_${to}`) })
    const source = await run({ a: booked('a'), b: booked('b'), stop: fail() })
    await fork(source, await seqOf(source, 'node.completed', 'a'))
    expect(paths()).toEqual(['a', 'b', 'undo_b', 'undo_a', 'b', 'undo_b'])
  })

  it('inherits none from a call whose output was still being checked', async () => {
    const held = service.hold('/check')
    const governance = { checks: [{ name: 'c', protocol: 'safe', with: { to: 'check', score: 1 } }], threshold: 1 }
    const nodes = { a: pay('a', { governance, compensate: call('undo') }), q: ask('?'), side: listen('poke') }
    const source = await start(nodes, { edges: edges('start > a,side', 'a > q') })
    await held.arrived()
    await rondo.post(`/v1/runs/${source.id}/signals`, { name: 'poke' })
    held.release()
    await settled(source)
    await cancel(await fork(source, await seqOf(source, 'node.completed', 'side')))
    expect(paths()).toEqual(['a', 'check', 'check'])
  })

  it('adds only its own updates to conversation channels', async () => {
    const nodes = { a: value(1, { set: { n: 1 } }), b: value(1, { set: { n: 10 } }) }
    const source = await run(nodes, { state: { n: { reducer: 'sum', scope: 'conversation' } } })
    expect((await fork(source, await seqOf(source, 'node.completed', 'a'))).state.n).toBe(11)
    const { body } = await rondo.get(`/v1/conversations/${source.conversation_id}`)
    expect(body.state[source.workflow].n).toBe(21)
  })

  it('asks an open question again, apart from its source', async () => {
    const source = await run({ q: ask('?', { timeout: '1h' }) })
    const copy = await fork(source, await seqOf(source, 'run.waiting'))
    expect(copy.waiting).toMatchObject([{ node: 'q', deadline: expect.any(String) }])
    expect((await answer(copy, 'copy')).output.q).toBe('copy')
    expect((await answer(source, 'source')).output.q).toBe('source')
  })

  it('keeps the timeout of a node under way, whatever becomes of the state it was read from', async () => {
    const source = await run({ q: ask('?', { timeout: '${ state.time }' }) }, { state: { time: { default: '1h' } } })
    const copy = await fork(source, await seqOf(source, 'run.waiting'), { time: 'never' })
    expect(copy.waiting).toMatchObject([{ deadline: expect.any(String) }])
  })

  it('mends a failed run', async () => {
    const source = await run({ a: pay('a'), b: value('${ state.x + 1 }') }, { state: { x: {} } })
    const copy = await fork(source, await seqOf(source, 'run.failed'), { x: 1 })
    expect([copy.output.b, paths()]).toEqual([2, ['a']])
  })

  it('refuses edits that do not fit', async () => {
    const source = await run({ a: value(1) }, { state: { ...state, n: { default: 0, schema: { type: 'number' } } } })
    for (const edits of [{ missing: 1 }, { n: 'text' }, { trail: 7 }])
      expect(await fork(source, 1, edits)).toMatchObject({ status: 422, code: 'invalid_state' })
  })

  it('refuses edits to a run that never started', async () => {
    const later = { conversation_id: fresh('c'), debounce: { key: 'k', for: '1h' } }
    const source = await cancel(await rondo.start(await define({ a: mark('a') }, { state }), {}, later))
    expect((await fork(source, 1, { trail: ['edited'] })).code).toBe('invalid_state')
    expect((await fork(source, 1)).state.trail).toEqual(['a'])
  })
})
