import { createHmac } from 'node:crypto'
import { afterAll, describe, expect, it } from 'vitest'
import { startCollector, treeOf } from '../support/collector.ts'
import { startScriptedModel } from '../support/scripted-model.ts'
import {
  act,
  answer,
  ask,
  call,
  cancel,
  define,
  edges,
  fail,
  fresh,
  inline,
  listen,
  map,
  parallel,
  pay,
  refuse,
  retry,
  rondo,
  run,
  sawEvent,
  service,
  settled,
  start,
  useWorkbench,
  value,
} from './workbench.ts'

const collector = await startCollector()
const model = await startScriptedModel()
afterAll(() => Promise.all([collector.stop(), model.stop()]))
useWorkbench({
  vars: {
    ...model.vars,
    OTEL_EXPORTER_OTLP_ENDPOINT: `${collector.url}/otel/`,
    OTEL_EXPORTER_OTLP_HEADERS: 'authorization=Basic%20YTpi==, x-team = a%2Cb',
    OTEL_SERVICE_NAME: 'shop',
    SECRETS: { local: { HOOK: 'a-secret-for-the-hook' } },
  },
})

/** The run's tree, without the workflow's name. */
const tree = async (run, times = 1) =>
  treeOf(await collector.spansOf(run, times)).map((line) => line.replace(/ flow\d+/, ''))
const named = (spans, name) => spans.filter((span) => span.name === name)
const headerOf = ({ trace, id }) => `00-${trace}-${id}-01`

describe('the tree', () => {
  it('has the run, its nodes and their calls, and each call names its span', async () => {
    const done = await run({ first: value(1), second: call('a') })
    expect(await tree(done)).toEqual(['invoke_workflow', '  node first', '  node second', '    call safe'])
    const [sent] = named(collector.soFar(done), 'call safe')
    expect(service.calls[0].headers.traceparent).toBe(headerOf(sent))
    expect(sent).toMatchObject({
      kind: 3,
      resource: { 'service.name': 'shop' },
      attributes: { 'rondo.tenant': 'local' },
    })
    expect(collector.requests[0]).toMatchObject({
      path: '/otel/v1/traces',
      headers: { authorization: 'Basic YTpi==', 'x-team': 'a,b', 'content-type': 'application/x-protobuf' },
    })
  })

  it('has each pass of a loop and each item of a map', async () => {
    const done = await run(
      { again: value(1, { set: { n: '${ state.n + 1 }' } }), each: map([1, 2], inline({ get: call('a') })) },
      {
        state: { n: { default: 0 } },
        edges: edges('start > again', { from: 'again', if: '${ state.n < 3 }', to: 'again', else: 'each' }),
      },
    )
    const item = [expect.stringMatching(/^ {4}node each/), '      node get', '        call safe']
    expect(await tree(done)).toEqual([
      'invoke_workflow',
      ...Array(3).fill('  node again'),
      '  node each',
      ...item,
      ...item,
    ])
  })

  it('has a call for each attempt, and a fallback inside its node', async () => {
    refuse('/a', 503)
    const on_failure = [{ retry: { times: 1, delay: '1ms' } }, { fallback: call('b') }]
    const done = await run({ get: call('a', { on_failure }) })
    expect(await tree(done)).toEqual([
      'invoke_workflow',
      '  node get',
      '    call safe: http_error',
      '    call safe: http_error',
      '    node get.fallback',
      '      call safe',
    ])
    const calls = named(collector.soFar(done), 'call safe')
    expect(service.calls.map(({ headers }) => headers.traceparent)).toEqual(calls.map(headerOf))
    expect(calls[0]).toMatchObject({ status: { code: 2 }, attributes: { 'http.response.status_code': 503 } })
  })

  it('shows what failed, what that cancelled and what was undone', async () => {
    const held = service.hold('/slow')
    service.on('/bad', () => held.arrived().then(() => Promise.reject(new Error('no'))))
    const done = await run({
      charge: pay('charge', { compensate: pay('refund') }),
      both: parallel({ slow: call('slow'), bad: call('bad') }),
    })
    expect((await tree(done)).toSorted()).toEqual(
      [
        'invoke_workflow: http_error',
        '  node charge',
        '    call unsafe',
        '  node both: http_error',
        '    node slow: cancelled',
        '      call safe: cancelled',
        '    node bad: http_error',
        '      call safe: http_error',
        '  node charge.compensate',
        '    call unsafe',
      ].toSorted(),
    )
  })

  it('shows a timeout, and a run that was cancelled while it waited', async () => {
    service.hold('/slow')
    const waiting = await run({
      slow: call('slow', { timeout: '100ms', on_failure: [{ use: 1 }] }),
      wait: listen('go'),
    })
    await cancel(waiting)
    expect(await tree(waiting)).toEqual([
      'invoke_workflow: cancelled',
      '  node slow',
      '    call safe: timeout',
      '  node wait: cancelled',
    ])
  })

  it('goes on in the same trace after /retry, and in another after a fork', async () => {
    refuse('/a', 400, 2)
    const failed = await run({ first: value(1), outer: inline({ get: call('a') }) })
    await retry(failed)
    expect((await retry(failed)).status).toBe('completed')
    const round = (error) =>
      ['invoke_workflow', '  node outer', '    node get', '      call safe'].map((line) => line + error)
    const [top, ...rest] = round(': http_error')
    const retries = [...round(': http_error'), ...round('')].map((line) => `  ${line}`)
    expect(await tree(failed, 3)).toEqual([top, '  node first', ...rest, ...retries])

    const at = (await rondo.events(failed.id)).find(({ node }) => node === 'get').seq
    const { body: fork } = await act(failed, 'fork', { at })
    expect(await tree(fork)).toEqual(round(''))
    expect(collector.soFar(fork)[0].trace).not.toBe(collector.soFar(failed)[0].trace)
  })

  it("has a child run below its parent's node", async () => {
    const parent = await start({ sub: { type: 'run', workflow: await define({ get: call('a') }) } })
    const { data: child } = await sawEvent(parent, 'child.started')
    const spans = (await Promise.all([parent, child].map((each) => collector.spansOf(each)))).flat()
    expect(treeOf(spans).map((line) => line.replace(/ flow\d+/, ''))).toEqual([
      'invoke_workflow',
      '  node sub',
      '    invoke_workflow',
      '      node get',
      '        call safe',
    ])
  })

  it('stays one tree when the run moves to another version', async () => {
    const name = await define({ sure: ask('Sure?') })
    const waiting = await rondo.run(name)
    await define({ sure: ask('Sure?'), added: value(1) }, { name })
    const { body: moved } = await act(waiting, 'migrate', { version: 'latest' })
    await answer(waiting, true)
    expect(await tree(waiting)).toEqual(['invoke_workflow', '  node sure', '  node added'])
    expect(collector.soFar(waiting).at(-1).attributes['rondo.workflow.version']).toBe(moved.version)
  })

  it('has agents, their model calls and their tools under the GenAI conventions, with no content', async () => {
    await rondo.publish('roles', { name: 'clerk', instructions: 'Be PRIVATE.', tools: ['safe'] })
    await rondo.publish('roles', { name: 'boss', instructions: 'Decide.' })
    refuse('/PRIVATE', 400)
    model.next([{ tool: 'safe', input: { to: 'PRIVATE' }, id: 'call_7' }], ['PRIVATE'], ['Agreed'])
    const team = { type: 'team', members: ['clerk', 'boss'], goal: 'PRIVATE', turns: 'round_robin', max_turns: 2 }
    const workflow = await define({ talk: team, stop: fail('${ "about " + input.note }', { message: 'PRIVATE' }) })
    const done = await rondo.run(workflow, { note: 'PRIVATE' })
    expect(await tree(done)).toEqual([
      'invoke_workflow: _OTHER',
      '  node talk',
      '    invoke_agent clerk',
      '      chat scripted',
      '      execute_tool safe: http_error',
      '        call safe: http_error',
      '      chat scripted',
      '    invoke_agent boss',
      '      chat scripted',
      '  node stop: _OTHER',
    ])
    const spans = collector.soFar(done)
    const chats = named(spans, 'chat scripted')
    expect(model.service.calls.map(({ headers }) => headers.traceparent)).toEqual(chats.map(headerOf))
    expect(chats[0].attributes).toMatchObject({
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': 'openai',
      'gen_ai.request.model': 'scripted',
      'gen_ai.conversation.id': done.conversation_id,
      'gen_ai.usage.input_tokens': 10,
      'gen_ai.usage.output_tokens': 5,
      'gen_ai.response.finish_reasons': ['tool_call'],
    })
    expect(named(spans, 'execute_tool safe')[0].attributes['gen_ai.tool.call.id']).toBe('call_7')
    expect(collector.requests.filter(({ body }) => body.includes('PRIVATE'))).toEqual([])
  })

  it('sends what has ended while the run waits, and the rest after a restart', async () => {
    const waiting = await settled(await start({ first: value(1), outer: inline({ sure: ask('Sure?') }) }))
    await rondo.until(() => collector.soFar(waiting).length > 0)
    const restartedAt = BigInt(Date.now()) * 1_000_000n
    await rondo.restart()
    await answer(waiting, true)
    await collector.spansOf(waiting)
    // The kill may have come before the first span was known to have arrived.
    const spans = [...new Map(collector.soFar(waiting).map((span) => [span.id, span])).values()]
    expect(treeOf(spans).slice(1)).toEqual(['  node first', '  node outer', '    node sure'])
    expect(named(spans, 'node sure')[0].start).toBeLessThanOrEqual(restartedAt)
  })
})

describe('an incoming traceparent', () => {
  const [TRACE, SPAN] = ['4bf92f3577b34da6a3ce929d0e0e4736', '00f067aa0ba902b7']
  const startWith = async (traceparent, workflow, key?) =>
    (await rondo.post('/v1/runs?wait=30', { workflow }, { headers: { traceparent }, key })).body
  const topOf = async (run) => (await collector.spansOf(run)).at(-1)

  it.each([`00-${TRACE}-${SPAN}-01`, `01-${TRACE}-${SPAN}-03-more`])('%s is the parent of the run', async (header) => {
    const done = await startWith(header, await define({ get: call('a') }))
    expect(await topOf(done)).toMatchObject({ trace: TRACE, parent: SPAN })
    expect(service.calls[0].headers.traceparent).toContain(TRACE)
  })

  it('is ignored if it is not valid', async () => {
    const workflow = await define({ only: value(1) })
    const headers = [
      'nonsense',
      `ff-${TRACE}-${SPAN}-01`,
      `00-${TRACE}-${SPAN}-01-more`,
      `00-${TRACE.toUpperCase()}-${SPAN}-01`,
      `00-${'0'.repeat(32)}-${SPAN}-01`,
      `00-${TRACE}-${'0'.repeat(16)}-01`,
    ]
    const tops = await Promise.all(headers.map(async (header) => topOf(await startWith(header, workflow))))
    expect(tops.map(({ parent }) => parent)).toEqual(headers.map(() => undefined))
    expect(new Set(tops.map(({ trace }) => trace)).size).toBe(headers.length)
  })

  it('turns the spans off if it is not sampled, and is passed on so', async () => {
    const workflow = await define({ get: call('a') })
    const unsampled = await startWith(`00-${TRACE}-${SPAN}-00`, workflow)
    await collector.spansOf(await rondo.run(workflow, {}, { conversation_id: unsampled.conversation_id }))
    expect(collector.soFar(unsampled)).toEqual([])
    expect(service.calls[0].headers.traceparent).toMatch(new RegExp(`^00-${TRACE}-[0-9a-f]{16}-00$`))
  })

  it('is only a link if it comes with a token', async () => {
    const workflow = await define({ get: call('a') })
    const { token } = (await rondo.post('/v1/tokens', { user_id: 'eve', workflows: [workflow] })).body
    const top = await topOf(await startWith(`00-${TRACE}-${SPAN}-00`, workflow, token))
    expect(top).toMatchObject({ parent: undefined, links: [`${TRACE}-${SPAN}`] })
    expect(service.calls[0].headers.traceparent).not.toContain(TRACE)
  })

  it('is taken from a chat message, a fork and a webhook, which cannot turn the spans off', async () => {
    const headers = { traceparent: `00-${TRACE}-${SPAN}-01` }
    await rondo.publish('roles', { name: 'host', instructions: 'Greet.' })
    const said = await rondo.post('/v1/conversations/hi/messages?wait=30', { text: 'Hi', role: 'host' }, { headers })
    const workflow = await define({ only: value(1) })
    const fork = await rondo.post(`/v1/runs/${(await rondo.run(workflow)).id}/fork`, { at: 1 }, { headers })
    const name = fresh('hook')
    await rondo.publish('triggers', { name, workflow, webhook: { verify: 'github', secret: 'HOOK' } })
    const signature = `sha256=${createHmac('sha256', 'a-secret-for-the-hook').update('{}').digest('hex')}`
    const hooked = await rondo.post(
      `/hooks/local/${name}`,
      {},
      { headers: { traceparent: `00-${TRACE}-${SPAN}-00`, 'x-hub-signature-256': signature } },
    )
    for (const id of [said.body.id, fork.body.id, hooked.body.id])
      expect(await topOf({ id })).toMatchObject({ trace: TRACE, parent: SPAN })
  })
})

it("leaves a manifest's own traceparent as it is", async () => {
  await rondo.publish('protocols', {
    name: 'own',
    http: { url: `${service.url}/own`, headers: { traceparent: 'mine' } },
  })
  await run({ get: { type: 'compute', protocol: 'own' } })
  expect(service.calls[0].headers.traceparent).toBe('mine')
})
