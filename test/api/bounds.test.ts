import { describe, expect, it } from 'vitest'
import { reply } from '../support/service.ts'
import {
  bodies,
  call,
  define,
  edges,
  ended,
  fail,
  inline,
  listen,
  map,
  parallel,
  pay,
  retry,
  rondo,
  run,
  service,
  start,
  useWorkbench,
  value,
} from './workbench.ts'

useWorkbench()

const MIB = 1024 * 1024
const range = (count) => [...Array(count).keys()]
const over = (count) => `\${ range(${count}) }`
const length = (value) => JSON.stringify(value).length

describe("a map's keep", () => {
  it('is named by the error of a map that is too large, which then completes', async () => {
    service.on('/page', ({ body }) => ({ id: body.n, padding: 'x'.repeat(100_000) }))
    const each = call('page', { with: { n: '${ item }' } })
    const { error } = await run({ pages: map(over(60), each) })
    expect(error).toMatchObject({ code: 'limit_exceeded', details: { limit: 'size', max: 4 * MIB } })
    expect(error.message).toContain('`keep`')
    const { output } = await run({ pages: map(over(60), each, { keep: '${ output.id }' }) })
    expect(output.pages).toEqual(range(60))
  })

  it('sees the output, item and index, under each join', async () => {
    const keep = ['${ output }', '${ item }', '${ index }']
    const each = value('${ 10 / item }')
    const { output } = await run({
      settled: map([5, 0], each, { keep, join: 'settled' }),
      race: map([0, 2, 1], each, { keep, join: 'any' }),
      nothing: map([1], each, { keep: null }),
      nested: map([7], map([1, 2], each, { keep: '${ output + item }' }), { keep }),
    })
    expect(output).toMatchObject({
      settled: [
        { ok: true, output: [2, 5, 0] },
        { ok: false, error: { code: 'expression_error' } },
      ],
      race: [null, [5, 2, 1], null],
      nothing: [null],
      nested: [[[11, 7], 7, 0]],
    })
  })

  it("leaves the whole output to the item's set and compensate", async () => {
    const each = pay('book', {
      with: { id: '${ item }', price: 3 },
      set: { total: '${ output.price }' },
      compensate: call('undo', { with: { id: '${ output.id }' } }),
    })
    const nodes = { all: map(['a', 'b'], each, { keep: true, concurrency: 1 }), stop: fail() }
    const { state } = await run(nodes, { state: { total: { reducer: 'sum' } } })
    expect([state.total, bodies('/undo').map(({ id }) => id)]).toEqual([6, ['b', 'a']])
  })

  it('fails the item if it cannot be worked out, and a retry does not pay again', async () => {
    const failed = await run({ all: map([1], pay('charge'), { keep: '${ output.missing }' }) })
    expect(failed.error).toMatchObject({ code: 'expression_error', node: 'all[0]' })
    expect((await retry(failed)).status).toBe('failed')
    expect(bodies('/charge')).toHaveLength(1)
  })
})

describe('errors', () => {
  it('are cut in a settled map only if its output would be too large', async () => {
    service.on('/page', () => reply(404, 'é'.repeat(16_000)))
    const pages = async (count) =>
      (await run({ pages: map(over(count), call('page'), { join: 'settled' }) })).output.pages
    expect((await pages(3))[0].error.details.body).toHaveLength(16_000)
    const many = await pages(150)
    expect(many).toHaveLength(150)
    for (const { error } of many) expect(error.details).toEqual({ status: 404, body: expect.stringMatching(/^é+…$/) })
  })

  it('fit in a settled map of the greatest width', async () => {
    const each = { ...fail(), message: 'long '.repeat(400) }
    const nodes = { all: map(over(10_000), each, { join: 'settled' }) }
    const done = await ended(
      await start(nodes, { output: "${ size(outputs.all.filter(r, r.error.code == 'broken')) }" }),
    )
    expect([done.error, done.output]).toEqual([null, 10_000])
  })

  it("are cut when they become the run's", async () => {
    const name = await define({ stop: fail('${ input.text }') })
    expect(length((await rondo.run(name, { text: 'x'.repeat(MIB) })).error)).toBeLessThan(2_000)
  })
})

describe('owed compensations', () => {
  const booking = (count, compensate) => {
    service.on('/book', ({ body }) => ({ id: body.n, receipt: { text: String(body.n).padEnd(MIB, '.') } }))
    const book = pay('book', { with: { n: '${ state.n }' }, set: { n: 1 }, compensate })
    const loop = edges('start > book', { from: 'book', if: `state.n < ${count}`, to: 'book', else: 'stop' })
    return run({ book, stop: fail() }, { state: { n: { reducer: 'sum' } }, edges: loop })
  }

  it('hold only the fields that they read', async () => {
    const { error } = await booking(
      20,
      call('undo', { with: { id: '${ output.id }', n: '${ outputs.book.?id.orValue(0) }' } }),
    )
    expect(error.code).toBe('broken')
    expect(bodies('/undo')).toEqual(
      range(20)
        .reverse()
        .map((id) => ({ to: 'undo', id, n: id })),
    )
  })

  it('stop the run when they hold too much, and all of them run', async () => {
    const { error } = await booking(40, call('undo', { with: { size: '${ size(output.receipt.text) }' } }))
    expect(error).toMatchObject({ code: 'limit_exceeded', details: { limit: 'compensation_size', max: 16 * MIB } })
    expect(error.message).toContain('read only the fields')
    expect(bodies('/book')).toHaveLength(16)
    expect(bodies('/undo')).toEqual(Array(16).fill({ to: 'undo', size: MIB }))
  })

  it('count once a value that they share', async () => {
    const compensate = value('${ size(input.text) + size(outputs.text) }', { set: { sizes: '${ output }' } })
    const nodes = { text: value('${ input.text }.'), all: map(over(40), value(1, { compensate })), stop: fail() }
    const name = await define(nodes, { state: { sizes: { reducer: 'sum' } } })
    const { error, state } = await rondo.run(name, { text: 'x'.repeat(MIB) })
    expect([error.code, state.sizes]).toEqual(['broken', 40 * (2 * MIB + 1)])
  })

  it.each([
    ['no longer count once they have run', '${ state.n }${ input.text }', 1, 'broken'],
    ['count once what the winners of races share', '${ input.text }', '${ size(outputs.text) }', 'broken'],
    [
      'still count what a winner shared with a loser',
      '${ state.n }${ input.text }',
      '${ size(outputs.text) }',
      'limit_exceeded',
    ],
  ])('%s', async (_, text, winnerReads, code) => {
    const loser = inline({ a: value(1, { compensate: value('${ size(outputs.text) }') }), b: listen('never') })
    const winner = { type: 'wait', for: '1ms', compensate: value(winnerReads) }
    const nodes = { text: value(text), race: parallel({ loser, winner }, { join: 'any', set: { n: 1 } }), stop: fail() }
    const loop = edges('start > text > race', { from: 'race', if: 'state.n < 20', to: 'text', else: 'stop' })
    const name = await define(nodes, { state: { n: { reducer: 'sum' } }, edges: loop })
    expect((await rondo.run(name, { text: 'x'.repeat(MIB) })).error.code).toBe(code)
  })

  it('suggest the nearest key for one that is missing', async () => {
    const { error } = await run({ a: value({ order: 1 }, { compensate: value('${ output.ordr }') }), stop: fail() })
    expect(error.details.compensation[0].error.message).toContain('Did you mean "order"')
  })

  it('are listed briefly when many fail', async () => {
    service.on('/undo', () => reply(400, 'no '.repeat(5_000)))
    const { error } = await run({ all: map(over(130), value(1, { compensate: call('undo') })), stop: fail() })
    expect(bodies('/undo')).toHaveLength(130)
    expect([error.details.compensation.length, error.details.compensation_omitted]).toEqual([100, 30])
    expect(error.details.compensation[0]).toMatchObject({ node: 'all[129]', error: { details: { status: 400 } } })
    expect(length(error)).toBeLessThan(120_000)
  })

  it('all run even if they write more to the state than it holds', async () => {
    const compensate = call('undo', { set: { notes: '${ input.text }' } })
    const nodes = { all: map(over(18), value(1, { compensate })), stop: fail() }
    const name = await define(nodes, { state: { notes: { reducer: 'append' } } })
    const { body } = await rondo.post('/v1/runs?wait=30&omit=state', {
      workflow: name,
      input: { text: 'x'.repeat(MIB) },
    })
    expect(bodies('/undo')).toHaveLength(18)
    expect(body.error.details.compensation.map(({ error }) => error.details.limit)).toEqual(['size', 'size', 'size'])
  })
})

it('tells a loop that runs out of steps to fork, and the fork goes on', async () => {
  const nodes = { poll: value(1, { set: { rounds: 1 } }), pause: { type: 'wait', for: '0ms' } }
  const loop = edges('start > poll > pause', { from: 'pause', if: 'state.rounds < 50010', to: 'poll' })
  const keys = { state: { rounds: { reducer: 'sum' } }, limits: { visits: 1_000_000 }, edges: loop }
  const failed = await ended(await start(nodes, keys))
  expect(failed.error).toMatchObject({ details: { limit: 'steps' }, message: expect.stringContaining('Fork it') })
  const { items } = (await rondo.get(`/v1/runs/${failed.id}/events?after=199990`)).body
  const { body } = await rondo.post(`/v1/runs/${failed.id}/fork?wait=30`, { at: items.at(-1).seq })
  expect([body.status, body.state.rounds]).toEqual(['completed', 50_010])
})
