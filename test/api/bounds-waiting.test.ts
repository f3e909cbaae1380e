import { randomBytes } from 'node:crypto'
import { describe, expect, it } from 'vitest'
import { readStorage } from '../support/storage.ts'
import {
  answer,
  ask,
  bodies,
  call,
  define,
  eventsOf,
  listen,
  map,
  parallel,
  pay,
  read,
  rondo,
  run,
  service,
  signal,
  useWorkbench,
  value,
} from './workbench.ts'

useWorkbench()

const range = (count) => [...Array(count).keys()]
const send = ({ id }, name, data) => rondo.post(`/v1/runs/${id}/signals?omit=state,waiting`, { name, data })

// This comes first, since it reads every database of the server.
it('stores a history once although each turn passes it to a call, and reads every event back whole', async () => {
  service.on('/model', () => ({}))
  const input = { messages: "${ ['system'] + state.history }", prompt: 'So far: ${ state.history }' }
  const nodes = {
    add: value(1, { set: { history: { text: '${ input.text }' } } }),
    ask: call('model', { with: input }),
  }
  const name = await define(nodes, { state: { history: { reducer: 'append', scope: 'conversation' } } })
  const stored = () =>
    readStorage(rondo.stateDir, (query) => query('SELECT sum(length(body)) AS n FROM log')[0].n).results[0]
  const runs = []
  async function turns(count) {
    for (const _ of range(count))
      runs.push(await rondo.run(name, { text: randomBytes(1_500).toString('base64') }, { conversation_id: 'long' }))
    return stored()
  }
  const first = await turns(20)
  expect(await turns(20)).toBeLessThan(2.2 * first)

  await rondo.restart()
  for (const turn of [0, 1, 17, 39]) {
    const [started] = await eventsOf(runs[turn], 'node.started', 'ask')
    expect(started.data.input).toEqual(bodies('/model')[turn])
    expect(await read(runs[turn])).toEqual(runs[turn])
    await rondo.post(`/v1/runs/${runs[turn].id}/fork?wait=30`, { at: started.seq })
    expect(bodies('/model').at(-1)).toEqual(bodies('/model')[turn])
  }
})

describe('a full queue of signals', () => {
  it('lets in those that a wait takes, and loses none of the others', async () => {
    const waiting = await run({
      one: listen('go', { if: 'signal.data > 0' }),
      two: listen('bid', { collect: { for: '1h', max: 2 } }),
      rest: listen('noise', { collect: { for: '1ms' } }),
    })
    for (const round of range(20)) await Promise.all(range(50).map((n) => send(waiting, 'noise', round * 50 + n)))
    const refused = await send(waiting, 'go', 0)
    expect([refused.status, refused.body.detail]).toEqual([429, expect.stringContaining('once the run waits for it')])
    expect((await send(waiting, 'go', 1)).status).toBe(200)
    await send(waiting, 'bid', 1)
    const { output } = await signal(waiting, 'bid', 2)
    expect([output.one.data, output.two.length]).toEqual([1, 2])
    expect(output.rest.map(({ data }) => data).sort((a, b) => a - b)).toEqual(range(1_000))
  })

  it('does the same when it is full by size', async () => {
    const waiting = await run({ one: listen('go') }, { output: '${ size(outputs.one.data) }' })
    const large = 'x'.repeat(3_500_000)
    const statuses = []
    for (const _ of range(5)) statuses.push((await send(waiting, 'noise', large)).status)
    expect(statuses).toEqual([200, 200, 200, 200, 413])
    expect((await signal(waiting, 'go', large)).output).toBe(large.length)
  })
})

describe('a map of signal waits', () => {
  it.each(['signal.data.id == item', 'item == signal.data.id && signal.data.ok', 'signal.data.id in [item]'])(
    'gives each item its signal, and reports an unreadable one once: %s',
    async (test) => {
      const waits = map(`\${ range(30) }`, listen('done', { if: test }), { keep: '${ output.data.id }' })
      const asking = await run({ first: ask('?'), waits })
      await send(asking, 'done', 'early')
      for (const id of [3, 20]) await send(asking, 'done', { id, ok: true })
      expect((await answer(asking, 1)).waiting).toHaveLength(28)
      for (const data of ['late', { id: '5', ok: true }, { id: [5], ok: true }]) await send(asking, 'done', data)
      for (const id of range(30).reverse()) await send(asking, 'done', { id, ok: true })
      expect((await read(asking)).output.waits).toEqual(range(30))
      expect(await eventsOf(asking, 'signal.skipped')).toHaveLength(2)
    },
  )

  it('serves the oldest wait that accepts a signal, also after a restart', async () => {
    const keyed = (id) => listen('done', { if: `signal.data.id == input.${id}` })
    const branches = { a: keyed('other'), b: keyed('id'), c: listen('done'), d: keyed('id'), e: keyed('list') }
    const waiting = await rondo.run(await define({ all: parallel(branches) }), { id: 1, other: 2, list: [1] })
    await send(waiting, 'done', { id: 1, n: 0 })
    await rondo.restart()
    for (const [n, id] of [1, 1, [1], 2].entries()) await send(waiting, 'done', { id, n: n + 1 })
    expect(Object.values((await read(waiting)).output.all).map(({ data }) => data.n)).toEqual([4, 0, 1, 2, 3])
  })

  it('is left out of the answer with ?omit=waiting', async () => {
    const { waiting, ...rest } = await run({ all: map([1, 2], listen('go')) })
    expect(waiting).toHaveLength(2)
    expect((await rondo.get(`/v1/runs/${rest.id}?omit=waiting`)).body).toEqual(rest)
  })
})

describe('a map of subgraphs with large inputs', () => {
  async function waitingMap(text) {
    const inner = await define({ wait: listen('go') }, { output: '${ size(input.text) }' })
    const name = await define({ all: map('${ range(25) }', { type: 'subgraph', workflow: inner, with: { text } }) })
    return rondo.run(name, { text: 'x'.repeat(2 ** 20) })
  }

  it('starts later items as earlier ones end', async () => {
    const waiting = await waitingMap('${ item + 10 }${ input.text }')
    expect(waiting.waiting).toHaveLength(20)
    await send(waiting, 'go')
    expect((await read(waiting)).waiting.at(-1).path).toBe('all[20]/wait')
    for (const _ of range(24)) await send(waiting, 'go')
    expect((await rondo.settled(waiting.id)).output.all).toEqual(Array(25).fill(2 ** 20 + 2))
  })

  it('starts them all if they share the value', async () => {
    expect((await waitingMap('${ input.text }')).waiting).toHaveLength(25)
  })
})

it("keeps to a called workflow's tags over a map of subgraphs inside it", async () => {
  const leaf = await define({ a: pay('charge', { with: { n: '${ input.n }' } }) })
  const each = { type: 'subgraph', workflow: leaf, with: { n: '${ item }' } }
  const middle = await define({ all: map('${ range(40) }', each) }, { limits: { tags: { payments: 1 } } })
  expect((await run({ inner: { type: 'subgraph', workflow: middle } })).status).toBe('completed')
  expect([service.peak(), bodies('/charge').map(({ n }) => n)]).toEqual([1, range(40)])
})
