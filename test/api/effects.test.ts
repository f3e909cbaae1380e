import { describe, expect, it } from 'vitest'
import { until } from '../support/client.ts'
import { reply } from '../support/service.ts'
import {
  act,
  answer,
  ask,
  bodies,
  call,
  cancel,
  define,
  ended,
  eventsOf,
  fail,
  fresh,
  hangUp,
  inline,
  keysOf,
  map,
  parallel,
  paths,
  pay,
  refuse,
  retry,
  rondo,
  run,
  sawEvent,
  service,
  start,
  useWorkbench,
  value,
} from './workbench.ts'

useWorkbench()

const ONCE = { effects: 'once' }
const SOON = { retry: { times: 1, delay: '1ms' } }
const RECEIPT = { state: { receipt: {} } }
const BAD_SET = { set: { receipt: '${ output.missing }' } }
const refund = { compensate: call('refund') }
const count = (path) => service.callsTo(path).length

/** A payment whose answer must have a `receipt`, which the service's echo lacks. */
async function strictPay(keys) {
  const http = { url: `${service.url}/charge` }
  await rondo.publish('protocols', { name: 'strict', output: { type: 'object', required: ['receipt'] }, http })
  return { type: 'compute', protocol: 'strict', ...keys }
}

async function warningsOf(nodes, keys = {}) {
  const edges = [{ from: 'start', to: Object.keys(nodes) }]
  const { warnings } = await rondo.publish('workflows', { name: fresh('warned'), nodes, edges, ...keys })
  return warnings.map(({ message }) => message).filter((message) => message.includes('effects: once'))
}

describe("a gateway's status", () => {
  it.each([502, 504, 520, 522, 524])('%i is unknown: no retry, no fallback, and compensated', async (status) => {
    refuse('/charge', status)
    const on_failure = [{ ...SOON, codes: ['http_error'] }, 'unsafe_backup']
    const { error } = await run({ charge: pay('charge', { on_failure, ...refund }) })
    expect(error).toMatchObject({
      code: 'outcome_unknown',
      details: { status, body: { why: 'refused' }, unknown: [{ node: 'charge', path: 'charge' }] },
    })
    expect(paths()).toEqual(['charge', 'refund'])
  })

  it.each([521, 523, 525, 526, 530])('%i was not sent: retried, and not compensated', async (status) => {
    refuse('/charge', status)
    const { error } = await run({ charge: pay('charge', { on_failure: [SOON], ...refund }) })
    expect([error.code, error.details.unknown]).toEqual(['http_error', undefined])
    expect(paths()).toEqual(['charge', 'charge'])
  })

  it('is still taken by a use that names http_error', async () => {
    refuse('/charge', 504)
    const on_failure = [{ use: '${ error.details.status }', codes: ['http_error'] }]
    expect((await run({ charge: pay('charge', { on_failure }) })).output.charge).toBe(504)
  })

  it('lets an idempotent call go again under its key, with its first input', async () => {
    refuse('/charge', 504, 1)
    const charge = call('charge', { with: { again: '${ error != null }' }, on_failure: [SOON] })
    expect((await run({ charge }, ONCE)).status).toBe('completed')
    expect([count('/charge'), new Set(keysOf('/charge')).size]).toEqual([2, 1])
  })

  it('keeps even an idempotent call from its fallback under effects: once', async () => {
    refuse('/charge', 504)
    const { error } = await run({ charge: call('charge', { on_failure: 'backup' }) }, ONCE)
    expect([paths(), error.details.unknown]).toEqual([['charge'], [{ node: 'charge', path: 'charge' }]])
  })
})

describe('a call of unknown outcome', () => {
  it('stays listed when a retry that names the error has sent it again', async () => {
    refuse('/charge', 504, 1)
    const charge = pay('charge', { on_failure: [{ ...SOON, codes: ['outcome_unknown'] }] })
    const { error } = await run({ charge, stop: fail() }, ONCE)
    expect([count('/charge'), error.details.unknown]).toEqual([2, [{ node: 'charge', path: 'charge' }]])
  })

  it("is what a person's retry sends again, if it was the fallback's", async () => {
    refuse('/charge', 400, 1)
    refuse('/other', 504, 1)
    const waiting = await run(
      { charge: pay('charge', { on_failure: [{ fallback: call('other') }, 'escalate'] }) },
      ONCE,
    )
    expect((await answer(waiting, { action: 'retry' })).status).toBe('completed')
    expect(paths()).toEqual(['charge', 'other', 'other'])
  })

  it("is not offered to a person to retry when it was a fallback's own fallback", async () => {
    for (const path of ['/charge', '/other']) refuse(path, 400)
    refuse('/third', 504)
    const fallback = pay('other', { on_failure: [{ fallback: pay('third') }] })
    const { waiting } = await run({ charge: pay('charge', { on_failure: [{ fallback }, 'escalate'] }) }, ONCE)
    expect(waiting[0].schema.properties.action.enum).toEqual(['use', 'fail'])
  })

  it("is not sent again by a retry when it was a check's", async () => {
    refuse('/fee', 504, 1)
    const checks = [{ name: 'fee', protocol: 'unsafe', with: { to: 'fee', score: 1 } }]
    const checked = value(1, { governance: { checks, threshold: 1, enforce: true }, on_failure: [SOON] })
    expect([(await run({ checked }, ONCE)).error.code, paths()]).toEqual(['governance_rejected', ['fee']])
  })

  it('is listed within a bound on size, and the rest are counted', async () => {
    refuse('/charge', 504)
    let node = map('${ range(700) }', pay('charge'), { join: 'settled' })
    for (let depth = 0; depth < 12; depth++) node = inline({ [`${'n'.repeat(60)}${depth}`]: node })
    const { error } = await ended(await start({ node, stop: fail() }, { limits: { concurrency: 32 } }))
    expect(JSON.stringify(error).length).toBeLessThan(530_000)
    expect(error.details.unknown.length + error.details.unknown_omitted).toBe(700)
  })
})

it('does not compensate a refused call for which `use` gave a value', async () => {
  refuse('/charge', 402)
  await run({ charge: pay('charge', { on_failure: [{ use: 0 }], ...refund }), stop: fail() })
  expect(paths()).toEqual(['charge'])
})

describe('a call that is done', () => {
  it('gets no fallback under effects: once, and is compensated', async () => {
    const { error } = await run({ charge: await strictPay({ on_failure: 'unsafe_backup', ...refund }) }, ONCE)
    expect([error.code, paths()]).toEqual(['invalid_output', ['charge', 'refund']])
  })

  it('gets one that names the error', async () => {
    const on_failure = [{ fallback: pay('other'), codes: ['invalid_output'] }]
    await run({ charge: await strictPay({ on_failure }) }, ONCE)
    expect(paths()).toEqual(['charge', 'other'])
  })

  it('gets one without the key, of which publishing warns', async () => {
    const nodes = { charge: await strictPay({ on_failure: [{ fallback: pay('other') }] }) }
    await run(nodes)
    expect(paths()).toEqual(['charge', 'other'])
    expect(await warningsOf(nodes)).toEqual([expect.stringContaining('"strict"')])
    expect(await warningsOf(nodes, ONCE)).toEqual([])
  })

  it('is retried after a rejected output only if it is read-only', async () => {
    const governance = { checks: [{ name: 'never', score: 'false' }], threshold: 1, enforce: true }
    const rejected = { governance, on_failure: [SOON] }
    await run({ charge: pay('charge', rejected) }, ONCE)
    const look = { type: 'compute', protocol: 'http_request', with: { url: `${service.url}/look` }, ...rejected }
    await run({ look }, ONCE)
    expect(paths()).toEqual(['charge', 'look', 'look'])
    expect([(await warningsOf({ charge: pay('charge', rejected) })).length, await warningsOf({ look })]).toEqual([
      1,
      [],
    ])
  })

  it("is compensated when it was a fallback's, and the fallback's own set failed", async () => {
    refuse('/charge', 400)
    await run({ charge: pay('charge', { on_failure: [{ fallback: pay('other', BAD_SET) }], ...refund }) }, RECEIPT)
    expect(paths()).toEqual(['charge', 'other', 'refund'])
  })

  it.each([
    ['its set failed', () => pay('charge', BAD_SET), 'expression_error'],
    ['its answer broke the schema', strictPay, 'invalid_output'],
    ['the set of the group around it failed', () => map([1], pay('charge'), BAD_SET), 'expression_error'],
  ])('is not resent by /retry when %s', async (_, node, code) => {
    const failed = await run({ charge: await node() }, RECEIPT)
    expect([(await retry(failed)).error.code, paths()]).toEqual([code, ['charge']])
  })
})

it('takes read_only to mean idempotent, and refuses the two at odds', async () => {
  const manifest = { name: 'search', read_only: true, http: { url: `${service.url}/search` } }
  await rondo.publish('protocols', manifest)
  hangUp('/search')
  const { error } = await run({ search: { type: 'compute', protocol: 'search', on_failure: [SOON] } })
  expect([error.code, error.details, count('/search')]).toEqual(['network_error', null, 2])
  expect((await rondo.put('/v1/protocols/search', { ...manifest, idempotent: false })).status).toBe(422)
})

it('takes a throw in a code protocol for an unknown outcome under effects: once', async () => {
  const script = {
    type: 'compute',
    protocol: 'throws',
    with: { message: 'oops' },
    on_failure: [{ fallback: pay('other') }],
  }
  expect((await run({ script }, ONCE)).error).toMatchObject({
    code: 'protocol_error',
    details: { unknown: [{ node: 'script' }] },
  })
  expect(paths()).toEqual([])
})

describe('a retry of a group', () => {
  const three = (keys) => map(['a', 'b', 'c'], pay('${ item }'), { on_failure: [SOON], ...keys })

  it.each([1, 3])('charges each item once under effects: once, %i at a time', async (concurrency) => {
    // Not a 503, which would have the map wait for `a` before it sends more.
    refuse('/c', 521, 1)
    // With three at a time, `a` is still in flight when `c` fails.
    if (concurrency > 1) service.on('/a', ({ body }) => until(() => count('/c') === 2 && body))
    const { output } = await run({ all: three({ concurrency }) }, ONCE)
    expect(output.all).toEqual(['a', 'b', 'c'].map((to) => ({ to })))
    expect(paths().sort()).toEqual(['a', 'b', 'c', 'c'])
  })

  it('gives each item that fails the retries of the group, and no more', async () => {
    refuse('/a', 503, 1)
    refuse('/c', 503)
    service.on('/b', ({ body }) => body)
    const { error } = await run({ all: three() }, ONCE)
    expect([error.node, count('/b'), count('/c')]).toEqual(['all[2]', 1, 2])
  })

  it('holds for a called workflow that lacks the key, and keeps the answers that people gave', async () => {
    const nodes = { sure: ask('Pay?'), charge: pay('charge'), tell: call('tell') }
    const { name } = await rondo.publish('workflows', { name: fresh('inner'), nodes, edges: inline(nodes).edges })
    refuse('/tell', 503, 1)
    const waiting = await run({ sub: { type: 'subgraph', workflow: name, on_failure: [SOON] } }, ONCE)
    expect([(await answer(waiting, true)).status, paths()]).toEqual(['completed', ['charge', 'tell', 'tell']])
  })

  it('starts it all again without the key, of which publishing warns', async () => {
    refuse('/c', 503, 1)
    await run({ all: three({ concurrency: 1 }) })
    expect(paths()).toEqual(['a', 'b', 'c', 'a', 'b', 'c'])
    expect(await warningsOf({ all: three() })).toHaveLength(1)
  })

  it.each(['retry(2)', [{ ...SOON, codes: ['http_error'] }], [{ fallback: pay('other') }]].map((chain) => [chain]))(
    'or a fallback is skipped without the key while a payment is in flight: %j',
    async (on_failure) => {
      const held = service.hold('/charge')
      service.on('/check', () => held.arrived().then(() => reply(503)))
      const { error } = await run({ both: parallel({ charge: pay('charge'), check: call('check') }, { on_failure }) })
      expect(error).toMatchObject({ code: 'http_error', details: { unknown: [{ path: 'both/charge' }] } })
      expect(paths().sort()).toEqual(['charge', 'check'])
    },
  )

  it('leaves a fallback that changes nothing to run without the key, though a payment is in flight', async () => {
    const held = service.hold('/charge')
    service.on('/check', () => held.arrived().then(() => reply(400)))
    const both = parallel({ charge: pay('charge'), check: call('check') }, { on_failure: [{ fallback: value(0) }] })
    expect((await run({ both })).output).toEqual({ both: 0 })
  })

  it('is not offered to a person when it would repeat a payment', async () => {
    const { waiting } = await run(
      { sub: inline({ charge: pay('charge'), stop: fail() }, { on_failure: 'escalate' }) },
      ONCE,
    )
    expect(waiting[0].schema.properties.action.enum).toEqual(['use', 'fail'])
  })
})

describe('/retry', () => {
  /** A run that failed with two payments in flight. */
  async function twoUnknown() {
    const held = ['/a', '/b'].map(service.hold)
    service.on('/check', () => Promise.all(held.map(({ arrived }) => arrived())).then(() => reply(400)))
    const failed = await run({ all: parallel({ a: pay('a'), b: pay('b'), check: pay('check') }) })
    for (const path of ['/a', '/b', '/check']) service.on(path, ({ body }) => body)
    return failed
  }
  const unknownIn = ({ error }) => error?.details.unknown.map(({ node }) => node)

  it('gets further each time, and resends each payment once', async () => {
    let now = await twoUnknown()
    const seen = [unknownIn(now)]
    while (now.status === 'failed' && seen.length < 9) {
      now = await retry(now)
      seen.push(unknownIn(now))
    }
    expect(seen).toEqual([['a', 'b'], ['a', 'b'], ['b'], undefined])
    expect(['/a', '/b', '/check'].map(count)).toEqual([2, 2, 2])
    expect(new Set(keysOf('/a')).size).toBe(1)
  })

  it('resends them all with resend_unknown', async () => {
    const { body } = await act(await twoUnknown(), 'retry', { resend_unknown: true })
    expect([body.status, ...['/a', '/b'].map(count)]).toEqual(['completed', 2, 2])
  })

  it('resends them all again if they are unknown again', async () => {
    const failed = await twoUnknown()
    for (const path of ['/a', '/b']) refuse(path, 504, 1)
    expect(unknownIn((await act(failed, 'retry', { resend_unknown: true })).body)).toEqual(['a', 'b'])
    const { body } = await act(failed, 'retry', { resend_unknown: true })
    expect([body.status, ...['/a', '/b'].map(count)]).toEqual(['completed', 3, 3])
  })

  it('lets what it resends finish, though another call fails meanwhile', async () => {
    const failed = await twoUnknown()
    refuse('/check', 400)
    const held = service.hold('/a')
    await rondo.post(`/v1/runs/${failed.id}/retry`, { resend_unknown: true })
    await held.arrived()
    await until(() => count('/check') === 2)
    held.release()
    expect((await ended(failed)).error.details).toEqual({ status: 400, body: { why: 'refused' } })
    service.on('/check', () => ({}))
    expect([(await retry(failed)).status, count('/a')]).toEqual(['completed', 2])
  })

  it('keeps the finished work inside a group that timed out', async () => {
    const held = service.hold('/slow')
    const failed = await run({ sub: inline({ charge: pay('charge'), slow: call('slow') }, { timeout: '2s' }) })
    held.release()
    expect([failed.error.code, (await retry(failed)).status, count('/charge')]).toEqual(['timeout', 'completed', 1])
  })
})

describe('a call that never left', () => {
  it('is neither compensated nor unknown when a sibling fails first', async () => {
    const { error } = await run({ both: parallel({ charge: pay('charge', refund), stop: fail() }) })
    expect([error.details, paths()]).toEqual([null, []])
  })

  /** Starts a run whose 100 calls to an MCP server are stuck in their handshakes, as far as they may be. */
  async function connecting(manifest, conversation_id) {
    service.hold('/mcp')
    await rondo.publish('protocols', { name: 'remote', mcp: { url: `${service.url}/mcp`, tool: 'pay' }, ...manifest })
    const all = map('${ range(100) }', { type: 'compute', protocol: 'remote', with: {} })
    const started = await rondo.start(await define({ all }, { limits: { concurrency: 100 } }), {}, { conversation_id })
    await until(() => count('/mcp') >= 32)
    return started
  }

  it('is unknown after a kill for at most 64 idempotent calls too', async () => {
    const started = await connecting({ idempotent: true })
    await rondo.restart()
    await until(() => count('/mcp') >= 64)
    expect((await cancel(started)).error.details.unknown.length).toBeLessThanOrEqual(64)
  })

  it('holds up no read-only call, and no refused request makes a waiting run forget its turn', async () => {
    await rondo.publish('protocols', { name: 'look', http: { url: `${service.url}/look`, method: 'GET' } })
    const nodes = { sure: ask('Go?'), look: { type: 'compute', protocol: 'look' }, charge: pay('charge') }
    const waiting = await rondo.run(await define(nodes), {}, { conversation_id: 'shared' })
    const stuck = await connecting({}, 'shared')
    const yes = () => rondo.post(`/v1/runs/${waiting.id}/answers`, { request_id: waiting.waiting[0].id, value: true })
    await yes()
    await sawEvent(waiting, 'node.completed', 'look')
    expect([(await yes()).status, count('/charge')]).toEqual([409, 0])
    await cancel(stuck)
    expect((await ended(waiting)).status).toBe('completed')
  })

  it('is unknown after a kill for at most 64 items of a wide map', async () => {
    service.hold('/charge')
    const each = pay('charge', { with: { item: '${ item }' }, on_failure: [{ use: 'unknown' }] })
    const started = await start(
      { all: map('${ range(1000) }', each), count: value("${ outputs.all.map(o, o == 'unknown') }") },
      { limits: { concurrency: 1000 } },
    )
    await until(() => count('/charge') >= 50)
    await rondo.kill()
    service.on('/charge', () => ({}))
    await rondo.restart()
    const { output } = await ended(started)
    const sent = bodies('/charge').map(({ item }) => item)
    expect(new Set(sent).size).toBe(sent.length)
    expect(output.count.filter((isUnknown, item) => isUnknown && !sent.includes(item)).length).toBeLessThanOrEqual(64)
    expect(output.count.every((isUnknown, item) => isUnknown || sent.includes(item))).toBe(true)
  })
})

it("shows the run's error to every node of a compensation", async () => {
  const tell = (to) => call(to, { with: { why: '${ error.code }' } })
  const failed = await run({
    charge: pay('charge', { compensate: inline({ one: tell('one'), two: tell('two') }) }),
    stop: fail('sold_out'),
  })
  expect([...bodies('/one'), ...bodies('/two')].map(({ why }) => why)).toEqual(['sold_out', 'sold_out'])
  expect(await eventsOf(failed, 'node.failed')).toHaveLength(1)
})
