import { describe, expect, it } from 'vitest'
import { until } from '../support/client.ts'
import { reply } from '../support/service.ts'
import {
  call,
  cancel,
  define,
  ended,
  fresh,
  map,
  parallel,
  paths,
  read,
  rondo,
  run,
  service,
  start,
  useWorkbench,
} from './workbench.ts'

useWorkbench()

const upTo = (count) => Array.from({ length: count }, (_, n) => n)

/** Publishes a limited protocol. Gives a node that calls it, and the calls with the times at which they arrived. */
async function limited(rate_limit, { answer = () => ({}), ...keys } = {}) {
  const name = fresh('limited')
  const arrivals = []
  service.on('/limited', ({ body }) => {
    arrivals.push({ at: Date.now(), ...body })
    return answer(arrivals.length)
  })
  await rondo.publish('protocols', { name, rate_limit, http: { url: `${service.url}/limited` }, ...keys })
  return { arrivals, node: (input = {}, more = {}) => ({ type: 'compute', protocol: name, with: input, ...more }) }
}

/** The most calls that the service got in any span of that length. */
const mostWithin = (arrivals, ms) =>
  Math.max(...arrivals.map((first) => arrivals.filter(({ at }) => at >= first.at && at < first.at + ms).length))

describe('rate_limit', () => {
  it('holds across runs and a kill', async () => {
    const { arrivals, node } = await limited({ calls: 10, per: '1s' }, { idempotent: true })
    const name = await define({ m: map(upTo(5), node({ run: '${ run.id }', item: '${ item }' })) })
    const runs = await Promise.all(upTo(10).map(() => rondo.start(name)))
    await until(() => arrivals.length >= 15)
    await rondo.restart()
    for (const each of runs) expect((await ended(each)).status).toBe('completed')
    expect(new Set(arrivals.map(({ run, item }) => run + item)).size).toBe(50)
    expect(mostWithin(arrivals, 1_000)).toBeLessThanOrEqual(10)
  })

  it('serves calls in the order in which they came, and starts no timeout before', async () => {
    const { arrivals, node } = await limited({ calls: 1, per: '400ms' })
    const name = await define({ a: node({ n: '${ input.n }' }, { timeout: '1s' }) })
    const runs = []
    for (const n of upTo(7)) runs.push(await rondo.start(name, { n }))
    for (const each of runs) expect((await ended(each)).status).toBe('completed')
    expect(arrivals.map(({ n }) => n)).toEqual(upTo(7))
  })

  it('has not sent a call that waits: a kill or a cancel leaves nothing unknown, and no turn is spent on it', async () => {
    const { arrivals, node } = await limited({ calls: 1, per: '3s' })
    await run({ a: node({ n: 'first' }) })
    const cancelled = await start({ m: map(upTo(40), node({ n: 'cancelled' }, { compensate: call('undo') })) })
    const last = await start({ a: node({ n: 'last' }) })
    expect((await cancel(cancelled)).error.details).toBeNull()
    await rondo.restart()
    expect((await ended(last)).status).toBe('completed')
    expect([arrivals.map(({ n }) => n), paths().includes('undo')]).toEqual([['first', 'last'], false])
  })

  it('counts each key apart, and holds back no other protocol', async () => {
    const { arrivals, node } = await limited({ calls: 1, per: '1h', key: '${ input.shop }' })
    await run({ a: node({ shop: 'a' }), b: node({ shop: 'b' }) })
    const waiting = await start({
      p: parallel({ m: map(upTo(40), node({ shop: 'a' })), free: map(upTo(40), call('free')) }),
    })
    await until(() => service.callsTo('/free').length === 40)
    expect(arrivals.map(({ shop }) => shop)).toEqual(['a', 'b'])
    expect((await read(waiting)).status).toBe('running')
    expect((await run({ a: node({}) })).error.code).toBe('expression_error')
  })

  it('takes a corrected limit from the first new run, for the older runs too', async () => {
    const { arrivals, node } = await limited({ calls: 1, per: '1h' })
    const older = await start({ m: map(upTo(3), node()) })
    await until(() => arrivals.length === 1)
    const rate_limit = { calls: 1, per: '100ms' }
    await rondo.publish('protocols', { name: node().protocol, rate_limit, http: { url: `${service.url}/limited` } })
    expect([(await run({ a: node() })).status, (await ended(older)).status]).toEqual(['completed', 'completed'])
  })

  it('counts every retry, and keeps to limits.concurrency', async () => {
    const answer = (count) => (count <= 3 ? reply(500) : {})
    const { arrivals, node } = await limited({ calls: 2, per: '300ms' }, { idempotent: true, answer })
    const each = node({}, { on_failure: { retry: { times: 3, delay: '1ms' } } })
    const done = await run(
      { p: parallel({ m: map(upTo(4), each), free: map(upTo(30), call('free')) }) },
      { limits: { concurrency: 2 } },
    )
    expect([done.status, arrivals.length]).toEqual(['completed', 7])
    expect(mostWithin(arrivals, 300)).toBeLessThanOrEqual(2)
    expect(service.peak()).toBeLessThanOrEqual(2)
  })

  it.each([
    { calls: 0, per: '1s' },
    { calls: 1, per: '0s' },
    { calls: 1, per: 'often' },
    { calls: 1, per: '1s', key: '${ secrets.A }' },
  ])('refuses %j', async (rate_limit) => {
    const { status, body } = await rondo.put('/v1/protocols/bad', { rate_limit, http: { url: service.url } })
    expect([status, body.errors[0].path]).toEqual([422, expect.stringMatching(/^rate_limit\./)])
  })
})
