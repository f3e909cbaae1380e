import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { orchestratorContract } from '../../src/testing/index.ts'
import { createClient, type Untyped, until } from '../support/client.ts'
import { type Sandbox, startWithSandbox } from '../support/sandbox.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

const EXAMPLES = 'examples/orchestrators/worker.ts'

let rondo: Rondo
let sandbox: Sandbox

function using(start: () => Promise<Rondo>) {
  beforeAll(async () => {
    rondo = await start()
  }, 180_000)
  afterAll(() => rondo.stop())
}

function usingExample(name: string) {
  using(async () => {
    const started = await startWithSandbox({ ORCHESTRATOR_TYPE: name, BECKN_SEARCH_WINDOW: '3s' }, { entry: EXAMPLES })
    sandbox = started.sandbox
    return started.rondo
  })
  afterAll(() => sandbox.stop())
}

const server = { url: () => rondo.url, restart: () => rondo.restart() }

async function send(operation: string, parameters = {}, context = {}, key?: string, domain = 'test') {
  const headers = key === undefined ? {} : { 'idempotency-key': key }
  return (await rondo.post('/v1/intents', { domain, operation, parameters, context }, { headers })).body
}

describe('a custom orchestrator', () => {
  using(() => startRondo({ vars: { ORCHESTRATOR_TYPE: 'scripted' } }))

  const callsIn = (conversation: string) =>
    rondo.logs
      .filter((line) => line.includes('"orchestrator call"'))
      .map((line) => JSON.parse(line))
      .filter(({ conversation_id }) => conversation_id === conversation)

  it.each([{}, { conversation_id: 'c1' }, { transaction_id: 't2' }, { conversation_id: 'c3', transaction_id: 't3' }])(
    'gets both ids from %o, and either finds the other',
    async (context) => {
      const first = await send('ids', {}, { ...context, user_id: 'ann' })
      const ids = { conversation_id: first.conversation_id, transaction_id: first.transaction_id }
      expect(first).toMatchObject({ ...context, status: 'completed', run_id: null })
      expect(first.results).toEqual({ ...ids, user_id: 'ann', tenant: 'local' })
      for (const [name, id] of Object.entries(ids))
        expect((await send('ids', {}, { [name]: id })).results).toMatchObject(ids)
    },
  )

  it('begins a transaction by returning a new id', async () => {
    const conversation = { conversation_id: 'twice' }
    const { transaction_id } = await send('ids', {}, conversation)
    await send('ids', { transaction_id: 'second' }, conversation)
    expect(await send('ids', {}, { transaction_id: 'second' })).toMatchObject(conversation)
    expect(await send('ids', {}, { transaction_id })).toMatchObject(conversation)
    expect((await send('ids', {}, conversation)).transaction_id).toBe('second')
  })

  it('keeps a transaction in its conversation until that is deleted', async () => {
    const { transaction_id } = await send('put', { value: 1 }, { conversation_id: 'home' })
    const away = { transaction_id, conversation_id: 'away' }
    expect(await send('ids', {}, away)).toMatchObject({ status: 409, code: 'unexpected_intent' })
    await send('ids', { transaction_id }, { conversation_id: 'away' })
    expect((await send('get', {}, { transaction_id })).results).toBe(1)
    await rondo.delete('/v1/conversations/home')
    expect(await send('ids', {}, away)).toMatchObject(away)
    expect((await send('get', {}, { conversation_id: 'home' })).results).toBeNull()
  })

  it('has storage for each conversation, which survives a restart', async () => {
    const context = { conversation_id: 'stored' }
    await send('put', { value: { a: [1] } }, context)
    await rondo.restart()
    expect((await send('get', {}, context)).results).toEqual({ a: [1] })
    expect((await send('get')).results).toBeNull()
    await send('delete', {}, context)
    expect((await send('get', {}, context)).results).toBeNull()
  })

  it('loses no concurrent update', async () => {
    const answers = await Promise.all(Array.from({ length: 12 }, () => send('count', {}, { conversation_id: 'busy' })))
    expect(answers.map(({ results }) => results).sort((a, b) => a - b)).toEqual(answers.map((_, index) => index + 1))
    expect(new Set(answers.map(({ transaction_id }) => transaction_id)).size).toBe(1)
  })

  it.each([
    [{ value: 'x', times: 600_000 }, 'limit_exceeded'],
    [{}, 'not_json'],
    [{ key: '', value: 1 }, 'invalid_storage_key'],
  ])('cannot store %o', async (parameters, code) => {
    expect((await send('put', parameters)).error.code).toBe(code)
  })

  it('never sees an intent that is not valid', async () => {
    expect(await send('count', [], { conversation_id: 'unseen' })).toMatchObject({
      status: 422,
      code: 'invalid_request',
    })
    expect((await send('count', {}, { conversation_id: 'unseen' })).results).toBe(1)
  })

  it.each([
    ['nothing', 'undefined'],
    ['status', 'status'],
    ['no_state', 'state'],
    ['run_id', 'run_id'],
    ['nan', '"price" is NaN'],
    ['bigint', 'Infinity'],
    ['map', '"offers" is a Map'],
    ['cycle', 'circular'],
    ['huge', '4 MiB'],
    ['deep', 'depth'],
    ['details', 'circular'],
  ])('has its result refused: %s', async (fault, cause) => {
    expect(await send('faulty', { fault })).toMatchObject({
      status: 'failed',
      state: 'faulty_failed',
      error: { code: 'invalid_result', message: expect.stringContaining(cause) },
    })
  })

  it.each([
    ['refuse', {}, { code: 'sold_out', message: 'None left', details: { left: 0 } }],
    ['throw', { value: 'oops' }, { code: 'orchestrator_error', message: expect.stringContaining('oops') }],
    ['throw', {}, { code: 'orchestrator_error' }],
  ])('fails with a typed error: %s %o', async (operation, parameters, error) => {
    const context = { transaction_id: crypto.randomUUID() }
    expect(await send(operation, parameters, context)).toMatchObject({ status: 'failed', error, ...context })
  })

  it('logs one line for each call, without its parameters', async () => {
    await send('put', { value: 'private-word' }, { conversation_id: 'logged' })
    await send('throw', { value: 'private-word\n at private-word' }, { conversation_id: 'logged' })
    await until(() => callsIn('logged').length >= 2)
    const common = { orchestrator: 'scripted', domain: 'test', duration_ms: expect.any(Number) }
    expect(callsIn('logged')).toMatchObject([
      { ...common, operation: 'put', status: 'completed' },
      { ...common, operation: 'throw', status: 'failed', code: 'orchestrator_error', stack: expect.any(Array) },
    ])
    expect(rondo.logs.join()).not.toContain('private-word')
  })

  it.for([{}, { conversation_id: 'keyed' }, { transaction_id: 'keyed-alone' }])(
    'runs once for an Idempotency-Key, with %o',
    async (context, { onTestFinished }) => {
      const service = await startService()
      onTestFinished(service.stop)
      const held = service.hold('/')
      const repeat = () => send('fetch', { url: service.url }, context, 'key')
      const together = Promise.all([repeat(), repeat(), repeat()])
      await held.arrived()
      expect((await send('ids', {}, context, 'key')).code).toBe('idempotency_key_reused')
      held.release({ order: 1 })
      const [first, ...twins] = await together
      await rondo.restart()
      expect(first.results).toEqual({ order: 1 })
      expect([...twins, await repeat()]).toEqual([first, first, first])
      expect(service.calls).toHaveLength(1)
    },
  )

  it('finishes a call whose caller hung up, and has its answer for the repeat', async ({ onTestFinished }) => {
    const service = await startService()
    onTestFinished(service.stop)
    const held = service.hold('/')
    const parameters = { url: service.url }
    const caller = new AbortController()
    const body = JSON.stringify({ domain: 'test', operation: 'fetch', parameters, context: {} })
    const request = { method: 'POST', headers: { 'idempotency-key': 'gone' }, body, signal: caller.signal }
    const left = fetch(`${rondo.url}/v1/intents`, request).catch(() => undefined)
    await held.arrived()
    caller.abort()
    await left
    held.release({ order: 2 })
    expect((await send('fetch', parameters, {}, 'gone')).results).toEqual({ order: 2 })
    expect(service.calls).toHaveLength(1)
  })

  it('repeats an answer that is larger than a stored value', async () => {
    const repeat = () => send('repeat', { value: '😀"ಕ', times: 200_000 }, {}, 'large')
    const [first, second] = [await repeat(), await repeat()]
    expect(first.status).toBe('completed')
    expect(second.results === first.results).toBe(true)
  })

  it('is not run again after a crash cut it off', async ({ onTestFinished }) => {
    const service = await startService()
    onTestFinished(service.stop)
    const held = service.hold('/')
    await rondo.restart({ vars: { ORCHESTRATOR_TIMEOUT: '8s' } })
    const repeat = () => send('fetch', { url: service.url }, {}, 'crash')
    const cut = repeat().catch(() => undefined)
    await held.arrived()
    await rondo.restart()
    await cut
    expect(await repeat()).toMatchObject({ status: 'failed', error: { code: 'outcome_unknown' } })
    expect(service.calls).toHaveLength(1)
  })

  it('is aborted at its timeout, and can then store nothing', async () => {
    await rondo.restart({ vars: { ORCHESTRATOR_TIMEOUT: '100ms' } })
    const context = { conversation_id: 'slow' }
    expect(await send('hang', {}, context)).toMatchObject({ status: 'failed', error: { code: 'orchestrator_timeout' } })
    await until(() => rondo.logs.includes('late write: orchestrator_timeout'))
    await rondo.restart({ vars: { ORCHESTRATOR_TIMEOUT: undefined } })
    expect(await send('get', {}, context)).toMatchObject({ status: 'completed', results: null })
  })

  it('reports a timeout that is no duration', async () => {
    await rondo.restart({ vars: { ORCHESTRATOR_TIMEOUT: 'soon' } })
    expect(await send('ids')).toMatchObject({ status: 503, detail: expect.stringContaining('ORCHESTRATOR_TIMEOUT') })
  })

  it('shares no storage between tenants', async () => {
    const API_KEYS = { a: { tenant: 'a', access: 'run' }, b: { tenant: 'b', access: 'run' } }
    await rondo.restart({ vars: { ORCHESTRATOR_TIMEOUT: undefined, API_KEYS } })
    const intent = { domain: 'test', operation: 'count', context: { transaction_id: 'shared' } }
    for (const key of ['a', 'b'])
      expect((await createClient(rondo.url, key).post('/v1/intents', intent)).body.results).toBe(1)
  })
})

describe('the contract', () => {
  using(() => startRondo({ vars: { ORCHESTRATOR_TYPE: 'parrot' } }))

  it('fails an orchestrator that takes anything and has one transaction id', async () => {
    const failed: string[] = []
    const tests = new Map<string, () => Promise<void>>()
    orchestratorContract((title, body) => tests.set(title, body), { ...server, first: { domain: 'a', operation: 'b' } })
    for (const [title, body] of tests) await body().catch(() => failed.push(title))
    expect(failed).toEqual([
      'gives unrelated callers their own conversation and transaction',
      'keeps the ids that the caller chose',
      'refuses an operation that it does not know',
    ])
  })
})

describe('graph', () => {
  using(() => startRondo())
  beforeAll(async () => {
    const nodes = { offer: { type: 'reply', value: '${ input.item }' }, chosen: { type: 'wait', signal: 'select' } }
    await rondo.publish('workflows', chain('shop', nodes, { intents: [{ domain: 'shop', operation: 'search' }] }))
  })

  orchestratorContract(it, {
    ...server,
    first: { domain: 'shop', operation: 'search', parameters: { item: 'tea' } },
    next: () => ({ domain: 'shop', operation: 'select' }),
  })
})

describe('the langgraph example', () => {
  using(() => startRondo({ entry: EXAMPLES, vars: { ORCHESTRATOR_TYPE: 'langgraph' } }))

  const plan = (parameters: object) => ({ domain: 'trip', operation: 'plan', parameters })
  orchestratorContract(it, { ...server, first: plan({ from: 'MG Road' }), next: () => plan({ to: 'the airport' }) })

  it('takes either branch of its graph, and remembers across a restart', async () => {
    const first = await send('plan', { from: 'MG Road' })
    expect(first).toMatchObject({ status: 'pending', results: { reply: 'Where to? When?' } })
    await rondo.restart()
    expect(await send('plan', { to: 'Hebbal', when: 'noon' }, { transaction_id: first.transaction_id })).toMatchObject({
      status: 'completed',
      results: { reply: 'From MG Road to Hebbal, noon.' },
    })
  })
})

const ride = { origin: { gps: '12.9756,77.6066' }, destination: { gps: '13.1986,77.7066' } }
const rideSearch = { domain: 'mobility', operation: 'search', parameters: ride }

describe('the price-check example', () => {
  usingExample('price-check')
  orchestratorContract(it, { ...server, first: rideSearch })

  it('answers with the offers of the network, cheapest first', async () => {
    const { results } = (await rondo.post('/v1/intents', rideSearch)).body
    const prices = results.offers.map(({ price }) => Number(price.value))
    expect(prices.length).toBeGreaterThan(0)
    expect(prices).toEqual(prices.toSorted((a, b) => a - b))
    expect(results.sandbox).toBe(true)
  })
})

describe('the booking example', () => {
  usingExample('booking')
  orchestratorContract(it, {
    ...server,
    first: rideSearch,
    next: (results: Untyped) => ({
      domain: 'mobility',
      operation: 'select',
      parameters: { offer_id: results.offers[0].id },
    }),
  })

  it('places one order, with a crash between every two steps and during the confirm', async () => {
    const { results, transaction_id } = (await rondo.post('/v1/intents', rideSearch)).body
    const step = (operation: string, parameters = {}) =>
      send(operation, parameters, { transaction_id }, undefined, 'mobility')
    expect((await step('confirm')).error.code).toBe('out_of_order')
    await rondo.restart()
    expect((await step('select', { offer_id: results.offers[0].id })).state).toBe('selection_completed')
    await rondo.restart()
    expect((await step('init', { name: 'Asha', phone: '9876543210' })).state).toBe('initialization_completed')
    await rondo.restart()

    await sandbox.hold('confirm')
    const cut = step('confirm').catch(() => undefined)
    await until(async () => (await sandbox.orders()).length > 0)
    await rondo.restart()
    await cut
    expect((await step('select', { offer_id: results.offers[0].id })).error.code).toBe('out_of_order')
    await sandbox.release()
    expect(await step('confirm')).toMatchObject({
      state: 'confirmation_completed',
      results: { order: { id: expect.any(String) } },
    })
    expect((await step('confirm')).error.code).toBe('out_of_order')
    expect(await sandbox.requests({ action: 'confirm' })).toHaveLength(1)

    const another = await step('search', ride)
    expect(another.state).toBe('search_completed')
    expect(another.transaction_id).not.toBe(transaction_id)
  })
})
