import { describe, expect, it } from 'vitest'
import { calls, codesIn, offeredIn, outage, resultsIn, startRig, textOf } from '../support/agent-rig.ts'
import { until } from '../support/client.ts'
import { postTo } from '../support/outline.ts'
import { reply } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

const { rondo, service, modelUrl, requests, script, tool, role, run, define, eventsOf } = await startRig()

const amount = {
  type: 'object',
  required: ['n'],
  properties: { n: { type: 'integer' }, unit: { type: 'string', default: 'eur' } },
}
await tool('look', { read_only: true, description: 'Look something up.' })
await tool('pay', { input: amount })
await tool('wire', { approval: true })
await tool('mail', { approval: true })
await role('clerk', { tools: ['look', 'pay', 'wire', 'mail'] })

const clerk = (rest = {}) => ({ type: 'agent', role: 'clerk', goal: 'Do the job.', ...rest })
const bodiesOf = (path: string) => service.callsTo(path).map(({ body }) => body)
const answer = (id: string, request_id: string, value: unknown) =>
  rondo.post(`/v1/runs/${id}/answers?wait=30`, { request_id, value })
const retry = async (id: string) => (await rondo.post(`/v1/runs/${id}/retry?wait=30`)).body
const PAY = calls(['pay', { n: 1 }])

describe('an agent node', () => {
  it("sends its role, goal and tools, and gives each tool's result back", async () => {
    script(calls(['look', { q: 'tea' }]), 'Tea is 3.')
    const { id, output } = await run(clerk({ goal: 'Price ${ input.item }' }), { item: 'tea ${ 1 }' })
    expect(output).toEqual({ text: 'Tea is 3.', data: null, stop_reason: 'done' })
    expect(requests[0].messages).toEqual([
      { role: 'system', content: 'Act as clerk.' },
      { role: 'user', content: 'Price tea ${ 1 }' },
    ])
    expect(offeredIn(requests[0])).toEqual(['look', 'pay', 'wire', 'mail'])
    expect(resultsIn(requests[1])).toEqual(['{"q":"tea"}'])
    expect(await eventsOf(id, 'tool.called')).toMatchObject([{ node: 'work', data: { name: 'look' } }])
    expect(await eventsOf(id, 'tool.returned')).toMatchObject([{ data: { ok: true, result: { q: 'tea' } } }])
  })

  it('has a history of its own', async () => {
    script(calls(['look']), 'first answer', 'second answer')
    await rondo.publish('workflows', chain('two', { a: clerk(), b: clerk({ goal: 'Another job.' }) }))
    await rondo.run('two', {}, { conversation_id: 'two' })
    expect(textOf(requests[2])).toBe('Act as clerk.\nAnother job.')
    expect((await rondo.get('/v1/conversations/two/messages')).body.items).toEqual([])
  })

  it("takes the node's model, else the role's, else MODEL", async () => {
    script('ok')
    await role('picky', { model: 'openai:of-role' })
    await run(clerk())
    await run(clerk({ role: 'picky' }))
    await run(clerk({ role: 'picky', model: '${ input.model }' }), { model: 'openai:of-node' })
    expect(requests.map(({ model }) => model)).toEqual(['main', 'of-role', 'of-node'])
    expect((await run(clerk({ model: '${ 5 }' }))).error.code).toBe('invalid_model')
  })

  it('is asked again until its answer fits output_schema, three times at most', async () => {
    script('no idea', '{"n":"one"}', 'Here:\n```json\n{"n":1}\n```', '{}')
    expect((await run(clerk({ output_schema: amount }))).output.data).toEqual({ n: 1 })
    expect(textOf(requests[2])).toContain('does not fit the schema')
    expect((await run(clerk({ output_schema: amount }))).error).toMatchObject({ code: 'invalid_output', node: 'work' })
    expect(requests).toHaveLength(6)
  })

  it('says when its answer was cut short', async () => {
    script({ content: 'Half', finishReason: 'length' })
    expect((await run(clerk())).output).toMatchObject({ text: 'Half', stop_reason: 'max_tokens' })
  })

  it('applies its timeout to each call, and tells the model of a tool that ran out of time', async () => {
    await tool('hang')
    await role('patient', { tools: ['hang'] })
    service.hold('/hang')
    script(calls(['hang']), calls(['hang']), 'gave up')
    const { output } = await run(clerk({ role: 'patient', timeout: '4s' }))
    expect(output.text).toBe('gave up')
    expect(codesIn(requests[2])).toEqual(['outcome_unknown', 'repeated_call'])
  })

  it('keeps the role that its run started with', async () => {
    await role('shifting', { tools: ['wire'] })
    script(calls(['wire']), 'done')
    const { id, waiting } = await run(clerk({ role: 'shifting' }))
    await role('shifting', { instructions: 'Something else.' })
    await answer(id, waiting[0].id, true)
    expect([requests[1].messages[0].content, offeredIn(requests[1])]).toEqual(['Act as shifting.', ['wire']])
    expect((await rondo.get('/v1/roles/shifting')).body.source).toContain('Something else.')
  })

  it('cannot be part of a definition that is compiled during the run', async () => {
    const { error } = await run(
      { type: 'subgraph', definition: '${ input }', protocols: [] },
      chain('x', { a: clerk() }),
    )
    expect([error.code, requests]).toEqual(['invalid_definition', []])
  })

  it('is refused when it names an unknown role, or a tool that its role lacks', async () => {
    await expect(define(clerk({ role: 'clark' }))).rejects.toThrow(/422.*clerk/s)
    await expect(define(clerk({ allowed_tools: ['http_request'] }))).rejects.toThrow(/422.*allowed_tools/s)
    await expect(role('bad', { tools: ['lok'] })).rejects.toThrow(/422.*look/s)
  })
})

describe('the tool pipeline', () => {
  it('sends refusals back to the model, and they spend no budget', async () => {
    const malformed = { toolCalls: [{ name: 'pay', arguments: '[1]' }] }
    script(calls(['pay', { n: 'one' }], ['look'], ['nothing']), malformed, PAY, 'paid')
    const { output } = await run(clerk({ allowed_tools: ['pay'], tool_budget: 2 }))
    expect(offeredIn(requests[0])).toEqual(['pay'])
    expect(codesIn(requests[3]).join()).toBe('invalid_arguments,tool_not_allowed,tool_not_allowed,invalid_arguments,ok')
    expect(service.calls.map(({ body }) => body)).toEqual([{ n: 1, unit: 'eur' }])
    expect(output.stop_reason).toBe('done')
  })

  it("runs one reply's calls at once, and returns them in order", async () => {
    await tool('slow')
    await role('eager', { tools: ['slow', 'look'] })
    const held = service.hold('/slow')
    script(calls(['slow', { n: 1 }], ['slow', { n: 2 }], ['look', { n: 3 }]), 'done')
    const { id } = await rondo.start(await define(clerk({ role: 'eager' })))
    await held.arrived(2)
    await until(async () => (await eventsOf(id, 'tool.returned')).length)
    held.release()
    await rondo.settled(id)
    expect(resultsIn(requests[1])).toEqual(['{"n":1}', '{"n":2}', '{"n":3}'])
    expect(new Set(service.calls.map(({ headers }) => headers['idempotency-key'])).size).toBe(3)
  })

  it('closes the tools once the budget is spent, and says so in stop_reason', async () => {
    script(calls(['look', { n: 1 }], ['look', { n: 2 }]), 'all I have')
    expect((await run(clerk({ tool_budget: 2 }))).output.stop_reason).toBe('tool_budget')
    expect(requests[1].tool_choice).toBe('none')
  })

  it.each([
    ['asks for ever more', () => calls(['look', { n: requests.length }]), 'tool_budget', 4],
    ['repeats a lookup', calls(['look']), 'tool_budget', 4],
    ['repeats a payment', PAY, 'stuck', 1],
    ['invents tools', calls(['nothing']), 'stuck', 0],
  ])('ends an agent that %s', async (_, line, stop_reason, made) => {
    script(line)
    expect((await run(clerk({ tool_budget: 4 }))).output.stop_reason).toBe(stop_reason)
    expect([service.calls.length, requests.length]).toEqual([made, made + 3])
  })

  it('ends an agent that repeats an idempotent call which is not read-only', async () => {
    await tool('save', { idempotent: true })
    await role('saver', { tools: ['save'] })
    script(calls(['save']))
    expect((await run(clerk({ role: 'saver', tool_budget: 4 }))).output.stop_reason).toBe('stuck')
    expect(service.calls).toHaveLength(2)
  })

  it('knows a repeat that spells out a default, and lets a lookup be repeated after each change', async () => {
    const look = calls(['look'])
    script(look, look, calls(['pay', { n: 1 }], ['pay', { unit: 'eur', n: 1 }]), look, 'done')
    await run(clerk())
    expect(codesIn(requests[4])).toEqual(['ok', 'ok', 'ok', 'repeated_call', 'ok'])
  })

  it('lets a call that was turned away be made again', async () => {
    await tool('busy')
    await role('dogged', { tools: ['busy'] })
    service.on('/busy', () => (service.calls.length === 1 ? reply(503) : {}))
    script(calls(['busy']), calls(['busy']), 'done')
    await run(clerk({ role: 'dogged' }))
    expect(codesIn(requests[2])).toEqual(['http_error', 'ok'])
  })

  it('offers every schema as a plain map, and checks the original', async () => {
    await tool('either', { input: { anyOf: [{ required: ['a'], properties: { a: {} } }, { required: ['b'] }] } })
    await tool('list', { input: { type: 'array', items: { $ref: '#/$defs/n' }, $defs: { n: { type: 'integer' } } } })
    await role('odd', { tools: ['either', 'list'] })
    script(calls(['either'], ['either', { b: 1 }], ['list', { input: [1] }]), 'done')
    await run(clerk({ role: 'odd' }))
    const [either, list] = requests[0].tools.map((offer) => offer.function)
    expect(either.parameters).toEqual({ type: 'object', properties: { a: {} } })
    expect(either.description).toContain('anyOf')
    expect(list.parameters).toMatchObject({ type: 'object', $defs: { n: {} } })
    expect([codesIn(requests[1]), bodiesOf('/list')]).toEqual([['invalid_arguments', 'ok', 'ok'], [[1]]])
  })

  it('three tool calls need approval, two to the same tool', async () => {
    script(calls(['wire', { n: 1 }], ['wire', { n: 2 }], ['mail', { n: 3 }]), 'done')
    const { id, waiting } = await run(clerk())
    expect(waiting.map(({ kind, tool }) => `${kind} ${tool.name} ${tool.input.n}`).join()).toBe(
      'human wire 1,human wire 2,human mail 3',
    )
    expect(service.calls).toEqual([])
    await answer(id, waiting[2].id, true)
    await rondo.restart()
    await answer(id, waiting[1].id, false)
    expect((await answer(id, waiting[0].id, true)).body.status).toBe('completed')
    expect(service.calls.map(({ body }) => body.n)).toEqual([3, 1])
    expect(codesIn(requests[1])).toEqual(['ok', 'not_approved', 'ok'])
  })

  it('does not ask a person twice about a call that they declined', async () => {
    script(calls(['wire']), calls(['wire']), calls(['look']), 'done')
    const { id, waiting } = await run(clerk({ tool_budget: 1 }))
    expect((await answer(id, waiting[0].id, false)).body.status).toBe('completed')
    expect(codesIn(requests[3])).toEqual(['not_approved', 'not_approved', 'ok'])
  })
})

describe('workflows as tools', () => {
  const post = (path: string, rest = {}) => postTo(service.url + path, {}, rest)

  it('run inside the agent, and may ask a person', async () => {
    const nodes = { ask: { type: 'human', prompt: 'Take ${ input.n }?' } }
    await rondo.publish('workflows', chain('offer', nodes, { input: amount, output: '${ outputs }' }))
    await role('broker', { workflows: ['offer'] })
    script(calls(['offer', { n: 4 }]), 'done')
    const { id, waiting } = await run(clerk({ role: 'broker' }))
    expect(waiting).toMatchObject([{ prompt: 'Take 4?', path: 'work/offer[0]/ask' }])
    await answer(id, waiting[0].id, 'yes')
    expect(resultsIn(requests[1])).toEqual(['{"ask":"yes"}'])
  })

  it('are compensated before the model hears that they failed, and are not run twice', async () => {
    service.on('/flight', () => reply(503))
    const nodes = { hotel: post('/hotel', { compensate: post('/unbook') }), flight: post('/flight') }
    await rondo.publish('workflows', chain('trip', nodes))
    await role('traveller', { workflows: ['trip'] })
    script(calls(['trip']), calls(['trip']), 'no trip')
    const { id, output } = await run(clerk({ role: 'traveller' }))
    expect([output.text, ...codesIn(requests[2])]).toEqual(['no trip', 'http_error', 'repeated_call'])
    expect(service.calls.map(({ path }) => path)).toEqual(['/hotel', '/flight', '/unbook'])
    const order = (await rondo.events(id)).map(({ type, node }) => `${type} ${node}`)
    expect(order.slice(0, order.indexOf('tool.returned work'))).toContain('node.completed hotel.compensate')
  })
})

describe("a tool's effect is not repeated", () => {
  it.each([
    ['idempotent', true, 'ok', [1, 2, 3, 3]],
    ['other', false, 'outcome_unknown', [1, 2, 3]],
  ])("after SIGKILL in the middle of an agent's third tool call (%s)", async (name, idempotent, code, sent) => {
    await tool(name, { idempotent })
    await role(name, { tools: ['pay', name] })
    const held = service.hold(`/${name}`)
    script(PAY, calls(['pay', { n: 2 }]), calls([name, { n: 3 }]), 'done')
    const { id } = await rondo.start(await define(clerk({ role: name })))
    await held.arrived()
    await rondo.restart()
    held.release()
    await until(() => requests.length >= 4, { timeoutMs: 30_000 })
    expect((await rondo.settled(id)).output.text).toBe('done')
    expect(requests.map(codesIn)).toEqual([[], ['ok'], ['ok', 'ok'], ['ok', 'ok', code]])
    expect(service.calls.map(({ body }) => body.n)).toEqual(sent)
  })

  it('through more restarts than a stuck step is allowed, while its calls go on finishing', async () => {
    // A tool of its own, since the route outlives this test.
    await tool('jolt', { idempotent: true })
    await role('looker', { tools: ['jolt'], tool_budget: 20 })
    const seen = new Set()
    service.on('/jolt', async ({ body }) => {
      if (!seen.has(body.n) && seen.add(body.n)) await rondo.restart()
      return body
    })
    script(...Array.from({ length: 11 }, (_, n) => calls(['jolt', { n }])), 'done')
    const { id } = await rondo.start(await define(clerk({ role: 'looker' })))
    await until(() => requests.length === 12, { timeoutMs: 100_000 })
    expect((await rondo.settled(id)).output.text).toBe('done')
  }, 120_000)

  it('by /retry, which goes on from the model call that failed', async () => {
    script(PAY, outage(400), 'done')
    const { id, error } = await run(clerk())
    expect(error).toMatchObject({ code: 'model_error', node: 'work' })
    expect((await retry(id)).output.text).toBe('done')
    expect(requests[2].messages).toEqual(requests[1].messages)
    expect(service.calls).toHaveLength(1)
  })

  const rejectsBad = { checks: [{ name: 'good', score: "output.text != 'bad'" }], threshold: 1, enforce: true }
  it.each([
    ['retry', outage(400), { on_failure: [{ retry: 1, codes: ['model_error'] }] }],
    ['a fallback', outage(400), { on_failure: [{ fallback: clerk() }] }],
    ['a retry after governance', 'bad', { governance: rejectsBad, on_failure: 'retry(1)' }],
    ['/retry after governance', 'bad', { governance: rejectsBad }],
  ])('by %s', async (_, mishap, keys) => {
    script(PAY, mishap, PAY, 'done')
    const first = await run(clerk(keys))
    expect(('on_failure' in keys ? first : await retry(first.id)).output.text).toBe('done')
    expect(requests[2].messages[0].content).toContain('- pay with {"n":1}: {"n":1,"unit":"eur"}')
    expect([codesIn(requests[3]), service.calls.length]).toEqual([['repeated_call'], 1])
  })

  it('by a retry on the node around it', async () => {
    script(PAY, 'not JSON')
    const node = { type: 'parallel', branches: { a: clerk({ output_schema: amount }) }, on_failure: 'retry(1)' }
    expect((await run(node)).error).toMatchObject({ code: 'invalid_output', retryable: false })
    expect(service.calls).toHaveLength(1)
  })

  it('by a fork from after the call', async () => {
    script(PAY, 'one', 'two')
    const { id } = await run(clerk())
    const [{ seq }] = await eventsOf(id, 'tool.returned')
    expect((await rondo.post(`/v1/runs/${id}/fork?wait=30`, { at: seq })).body.output.text).toBe('two')
    expect([codesIn(requests[2]), service.calls.length]).toEqual([['ok'], 1])
  })
})

describe('an agent that stops half way', () => {
  const compensate = postTo(`${service.url}/undo`, { output: '${ output }' })

  it('aborts its tool when cancelled, closes its requests, and is compensated', async () => {
    await tool('stall')
    await role('stalled', { tools: ['stall', 'wire'] })
    const held = service.hold('/stall')
    script(calls(['stall'], ['wire']))
    const { id } = await rondo.start(await define(clerk({ role: 'stalled', compensate })))
    const [call] = await held.arrived()
    await rondo.post(`/v1/runs/${id}/cancel`)
    expect(await rondo.settled(id)).toMatchObject({ status: 'cancelled', waiting: [] })
    await until(() => call.aborted)
    expect([bodiesOf('/undo'), requests.length]).toEqual([[{ output: null }], 1])
  })

  it('is compensated only if a tool may have changed something', async () => {
    script(calls(['look']), outage(400), PAY, outage(400))
    await run(clerk({ compensate }))
    expect(bodiesOf('/undo')).toEqual([])
    await run(clerk({ compensate }))
    expect(bodiesOf('/undo')).toEqual([{ output: null }])
  })
})

describe('a role with many tools', () => {
  const fillers = Array.from({ length: 14 }, (_, index) => `filler${index}`)
  const many = (goal: string) => run(clerk({ role: 'many', goal }))

  it('is offered twelve, by keywords and then also by embeddings', async () => {
    for (const name of fillers) await tool(name, { description: 'Files paperwork.' })
    await tool('forecast', { description: 'Predicts rain.' })
    await role('many', { tools: [...fillers, 'forecast'] })
    script('ok')
    await many('Is it raining?')
    await many('Umbrella needed?')
    service.on('/v1/embeddings', ({ body }) => ({
      data: body.input.map((text, index) => ({ index, embedding: /rain|Umbrella/.test(text) ? [1, 0] : [0, 1] })),
    }))
    service.on('/v1/chat/completions', async ({ raw }) => {
      const init = { method: 'POST', body: raw, headers: { 'content-type': 'application/json' } }
      const text = await (await fetch(`${modelUrl}/v1/chat/completions`, init)).text()
      return reply(200, text, { 'content-type': 'text/event-stream' })
    })
    await rondo.restart({ vars: { EMBEDDING_MODEL: 'openai:embed', OPENAI_BASE_URL: `${service.url}/v1` } })
    await many('Umbrella needed?')
    service.on('/v1/embeddings', () => reply(400))
    const { id } = await many('Will it rain?')
    expect(await eventsOf(id, 'service.failed')).toHaveLength(1)
    expect(requests.map((request) => offeredIn(request).length)).toEqual([12, 12, 12, 12])
    expect(requests.map((request) => offeredIn(request).includes('forecast'))).toEqual([true, false, true, true])
  })
})
