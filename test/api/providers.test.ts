import { request } from 'node:http'
import { pipeline } from 'node:stream'
import { LLMock } from '@copilotkit/aimock'
import { afterAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest'
import type { Untyped } from '../support/client.ts'
import { forever, isWellPaired, startScriptedModel } from '../support/scripted-model.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { type Handler, reply, startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

// What every provider must do is in `provider-contract.test.ts`.

const mock = new LLMock({ port: 0, host: '127.0.0.1' })
await mock.start()

// The mock's own journal translates requests, so they are recorded on their way to it.
const relay: Handler = ({ path, raw, headers }, res) => {
  request(mock.url + path, { method: 'POST', headers, agent: false }, (answer) => {
    pipeline(answer, res.writeHead(answer.statusCode ?? 500, answer.headers), () => {})
  })
    .on('error', () => res.destroy())
    .end(raw)
}
const wire = await startService({ '/v1/chat/completions': relay, '/v1/messages': relay })
const tools = await startService({ '/weather': () => ({ sky: 'clear' }) })
const KEYS = { OPENAI_API_KEY: 'openai-test-key', ANTHROPIC_API_KEY: 'anthropic-test-key' }
const rondo = await startRondo({ vars: { ...KEYS, OPENAI_BASE_URL: `${wire.url}/v1`, ANTHROPIC_BASE_URL: wire.url } })

const city = { type: 'object', required: ['city'], properties: { city: { type: 'string' } } }
await rondo.publish('protocols', { name: 'weather', input: city, http: { url: `${tools.url}/weather` } })
await rondo.publish('roles', { name: 'guide', instructions: 'Guide.', tools: ['weather'], tool_budget: 1 })

afterAll(() => Promise.all([rondo.stop(), wire.stop(), tools.stop(), mock.stop()]))
beforeEach(() => {
  mock.clearFixtures()
  wire.calls.length = tools.calls.length = 0
})

/** The mock's answers, in order; the last is repeated. */
function script(...fixtures: Untyped[]) {
  for (const [index, fixture] of fixtures.entries()) {
    const predicate = () => Math.min(wire.calls.length, fixtures.length) === index + 1
    mock.addFixture({ match: { predicate }, ...('response' in fixture ? fixture : { response: fixture }) })
  }
}

const unique = () => `n${crypto.randomUUID().slice(0, 8)}`
const say = async (message: object, id = unique(), server: Rondo = rondo) =>
  (await server.post(`/v1/conversations/${id}/messages?wait=30`, { text: 'Hello', ...message })).body
const eventsOf = async (run: Untyped, type: string, server: Rondo = rondo) =>
  (await server.events(run.id)).filter((event) => event.type === type)
const sent = () => wire.calls.map(({ body }) => body)
const callWeather = (text = '{"city":"Pune"}', rest = {}) => ({
  toolCalls: [{ name: 'weather', arguments: text, ...rest }],
})
const failing = (status: number, message = 'no', rest = {}) => ({ error: { message }, status, ...rest })
const costing = (input: number, output: number) => ({
  usage: { prompt_tokens: input, completion_tokens: output, input_tokens: input, output_tokens: output },
})

/** Publishes a model protocol and a workflow that calls it once. */
async function asking(model: string, manifest = {}, node = {}, server: Rondo = rondo) {
  const name = unique()
  await server.publish('protocols', { name, model: { prompt: 'Say ${ input.word }', model }, ...manifest })
  const ask = { type: 'compute', protocol: name, with: { word: 'hi' }, ...node }
  await server.publish('workflows', chain(name, { ask }, { output: '${ outputs.ask }' }))
  return name
}

async function ownServer(options: Parameters<typeof startRondo>[0]) {
  const server = await startRondo(options)
  onTestFinished(server.stop)
  return server
}

describe.each(['openai', 'anthropic'])('the %s format', (provider) => {
  // Health is kept by name, so each test has names of its own.
  const named = () => `${provider}:${unique()}`

  it('offers only tool schemas that the provider takes', async () => {
    const input = {
      type: 'object',
      anyOf: [{ required: ['a'] }, { required: ['b'] }],
      properties: { a: { type: 'array' } },
    }
    await rondo.publish('protocols', { name: 'either', input, http: { url: tools.url } })
    await rondo.publish('roles', {
      name: 'picky',
      instructions: 'Pick.',
      tools: ['either'],
      workflows: ['code_review'],
    })
    script({ content: 'Hi' })
    await say({ model: named(), role: 'picky' })
    const offers = sent()[0].tools.map((tool: Untyped) => tool.function ?? tool)
    const schemas = offers.map((offer: Untyped) => offer.parameters ?? offer.input_schema)
    expect(schemas[0]).toEqual({ type: 'object', properties: { a: { type: 'array', items: {} } } })
    expect(schemas[1]).not.toHaveProperty('anyOf')
    expect(offers[1].description).toContain('"required":["diff_url"]')
  })

  it('hands malformed tool arguments back to the model', async () => {
    // The mock would mend them.
    const broken = '{"city": "Pu'
    const events =
      provider === 'openai'
        ? [
            {
              choices: [
                {
                  delta: { tool_calls: [{ index: 0, id: 'a', function: { name: 'weather', arguments: broken } }] },
                  finish_reason: 'tool_calls',
                },
              ],
            },
          ]
        : [
            { type: 'message_start', message: { id: 'm', usage: { input_tokens: 1 } } },
            {
              type: 'content_block_start',
              index: 0,
              content_block: { type: 'tool_use', id: 'a', name: 'weather', input: {} },
            },
            { type: 'content_block_delta', index: 0, delta: { type: 'input_json_delta', partial_json: broken } },
            { type: 'content_block_stop', index: 0 },
            { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 1 } },
            { type: 'message_stop' },
          ]
    const path = provider === 'openai' ? '/v1/chat/completions' : '/v1/messages'
    wire.on(path, () => {
      wire.on(path, relay)
      return reply(200, events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''), {
        'content-type': 'text/event-stream',
      })
    })
    script({ content: 'unused' }, callWeather('{"town":1}'), callWeather(), { content: 'Clear.' })
    const run = await say({ model: named(), role: 'guide' })
    expect(run.output.text).toBe('Clear.')
    const codes = (await eventsOf(run, 'tool.returned')).map(({ data }) => data.result.error?.code)
    expect(codes).toEqual(['invalid_arguments', 'invalid_arguments', undefined])
    expect(tools.calls).toHaveLength(1)
  })

  it('gives structured output, and refuses output that breaks its schema', async () => {
    script({ content: '{"town":"Pune"}' }, { content: 'not JSON' }, { content: '```json\n{"city":"Pune"}\n```' })
    const strict = await rondo.run(await asking(named(), { output: city }))
    expect(strict.error).toMatchObject({
      code: 'invalid_output',
      retryable: true,
      details: { text: '{"town":"Pune"}' },
    })
    const retried = await rondo.run(
      await asking(named(), { output: city }, { on_failure: [{ retry: { times: 1, delay: '1ms' } }] }),
    )
    expect(retried.output).toEqual({ city: 'Pune' })
    expect(sent()[0].response_format?.json_schema.schema).toEqual(provider === 'openai' ? city : undefined)
  })
})

describe('switching models', () => {
  it('keeps a history with tool calls valid for each provider in turn', async () => {
    const id = unique()
    const odd = { name: 'functions.no such', arguments: '{}', id: 'call:0' }
    script({ toolCalls: [...callWeather(undefined, { id: 'call:0' }).toolCalls, odd] }, { content: 'Clear.' })
    await say({ model: 'openai:a', role: 'guide', text: 'Half a character: \ud83d' }, id)
    await rondo.publish('roles', { name: 'poet', instructions: 'Rhyme.', model: 'anthropic:b' })
    await say({ role: 'poet' }, id)
    await say({ role: 'poet', model: 'openai:c' }, id)

    const [, , anthropic, openai] = sent()
    expect(anthropic.messages.map(({ role }: Untyped) => role)).toEqual([
      'user',
      'assistant',
      'user',
      'assistant',
      'user',
    ])
    const [uses, results] = [anthropic.messages[1].content, anthropic.messages[2].content]
    expect(results.map((result: Untyped) => result.tool_use_id)).toEqual(uses.map((use: Untyped) => use.id))
    expect(new Set(uses.map((use: Untyped) => use.id)).size).toBe(2)
    for (const use of uses) expect(use.id + use.name).toMatch(/^[\w-]+$/)
    expect(anthropic.messages[0].content[0].text.isWellFormed()).toBe(true)
    expect(anthropic).toMatchObject({
      tools: uses.map(({ name }: Untyped) => ({ name })),
      tool_choice: { type: 'none' },
    })
    expect(isWellPaired(openai.messages)).toBe(true)
    const { items } = (await rondo.get(`/v1/conversations/${id}/messages`)).body
    expect(items.flatMap(({ model }: Untyped) => model ?? [])).toEqual([
      'openai:a',
      'openai:a',
      'anthropic:b',
      'openai:c',
    ])
  })

  it("prefers a node's model to its role's", async () => {
    script({ content: 'Yes.' })
    await rondo.publish('roles', { name: 'fixed', instructions: 'Agree.', model: 'openai:of-role' })
    const node = { type: 'agent', role: 'fixed', goal: 'Well?' }
    await rondo.publish('workflows', chain('two', { a: node, b: { ...node, model: 'anthropic:of-node' } }))
    await rondo.run('two')
    expect(sent().map(({ model }) => model)).toEqual(['of-role', 'of-node'])
  })
})

describe('failover', () => {
  it('goes along the list, past an error, a provider that is not set up, and an unusable answer', async () => {
    script(failing(500), { content: '[]' }, { content: '{"city":"Pune"}' })
    const run = await rondo.run(await asking('openai:f1, workers-ai:f2, anthropic:f3, openai:f4', { output: city }))
    expect(run.output).toEqual({ city: 'Pune' })
    const codes = (await eventsOf(run, 'model.failed')).map(({ data }) => data.error.code)
    expect(codes).toEqual(['model_error', 'model_not_configured', 'invalid_output'])
  })

  it('leaves a model that stalls in mid-answer, and counts what it wrote', async () => {
    const model = await startScriptedModel()
    onTestFinished(model.stop)
    const server = await ownServer({ vars: model.vars })
    await server.run(await asking('openai:warm', {}, {}, server))
    model.otherwise((request) => (request.model === 'slow' ? ['Hello, w', forever] : ['Hello world']))
    const run = await server.run(await asking('openai:slow,openai:quick', {}, { timeout: '3s' }, server))
    expect(run).toMatchObject({ output: { text: 'Hello world' }, usage: { output_tokens: 2 + 5 } })
    expect(await eventsOf(run, 'model.failed', server)).toMatchObject([
      { data: { error: { code: 'timeout' }, estimated: true } },
    ])
    await server.until(() => model.service.calls[1].aborted)
  })

  it('tries a model that is down last, and remembers its health across a restart', async () => {
    const model = await startScriptedModel()
    onTestFinished(model.stop)
    const server = await ownServer({ vars: { ...model.vars, MODEL: 'openai:sick,openai:well' } })
    const health = async () => (await server.get('/v1/models')).body.items
    expect(await health()).toMatchObject([{ model: 'openai:sick', default: true, status: 'unknown' }, {}])
    model.otherwise((request) => (request.model === 'sick' ? 503 : ['Fine']))
    for (const failures of [1, 2, 3]) {
      await say({}, unique(), server)
      await server.until(async () => (await health())[0].failures === failures)
    }
    model.service.calls.length = 0
    await say({}, unique(), server)
    expect(model.requests().map((request) => request.model)).toEqual(['well'])
    expect(await health()).toMatchObject([{ status: 'down' }, { status: 'up' }])
    await server.restart()
    expect(await health()).toMatchObject([{ failures: 3, reason: 'status 503' }, { status: 'up' }])
  })
})

describe('model protocols', () => {
  it('streams its text', async () => {
    script({ response: { content: 'One two three.' }, chunkSize: 4, latency: 5 })
    const { events } = await rondo.stream('/v1/runs', { body: { workflow: await asking('anthropic:s') } })
    const all = await Array.fromAsync(events)
    const deltas = all.filter(({ event }) => event === 'node.delta')
    expect(deltas.map(({ data }) => data.data.text).join('')).toBe('One two three.')
    expect(all.at(-1)?.data.data).toEqual({ output: { text: 'One two three.' } })
    expect(sent()[0].messages).toMatchObject([{ content: [{ text: 'Say hi' }] }])
  })

  it('judges an output, at the cost of the node that it judges', async () => {
    script({ content: '{"score":0.25}', ...costing(8, 2) })
    const output = { type: 'object', required: ['score'], properties: { score: { type: 'number' } } }
    await rondo.publish('protocols', { name: 'judge', output, model: { model: 'openai:j', prompt: 'Rate ${ input }' } })
    const governance = { checks: [{ name: 'kind', protocol: 'judge' }], threshold: 0.5, enforce: true }
    await rondo.publish('workflows', chain('judged', { draft: { type: 'transform', value: 'Go away', governance } }))
    const run = await rondo.run('judged')
    expect(run).toMatchObject({ error: { code: 'governance_rejected' }, usage: { total_tokens: 10 } })
    expect(JSON.stringify(sent()[0].messages)).toContain('Go away')
  })

  it.each([
    [20, 2],
    [15, 2],
    [5, 1],
  ])('stops at limits.tokens of %i, after %i calls of 10', async (tokens, calls) => {
    script({ content: 'Hi', ...costing(8, 2) })
    const ask = { type: 'compute', protocol: await asking('openai:t'), with: { word: 'hi' } }
    const name = unique()
    await rondo.publish('workflows', chain(name, { a: ask, b: ask, c: ask }, { limits: { tokens } }))
    expect((await rondo.run(name)).error).toMatchObject({
      code: 'limit_exceeded',
      details: { limit: 'tokens', max: tokens },
    })
    expect(wire.calls).toHaveLength(calls)
  })
})

it('says how to set a model if none is set', async () => {
  const refused = await rondo.post('/v1/conversations/none/messages', { text: 'Hello' })
  expect(refused).toMatchObject({
    status: 422,
    body: { code: 'model_not_configured', detail: expect.stringContaining('MODEL') },
  })
  expect((await rondo.get('/v1/conversations/none')).status).toBe(404)
  const run = await rondo.run(await asking(undefined))
  expect(run.error).toMatchObject({ code: 'model_not_configured', message: expect.stringContaining('Ollama') })
})

it('chats, calls tools, embeds and fails over through the Workers AI binding', async () => {
  const stream = (...chunks: object[]) =>
    `${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('')}data: [DONE]\n\n`
  const ai = await startService({
    '/': ({ body: { model, inputs } }) => {
      if (model === '@cf/embed') return { data: inputs.text.map(() => [1, 0]) }
      if (model === '@cf/busy') return reply(500, '3040: Capacity temporarily exceeded')
      if (model === '@cf/cut') return reply(200, 'data: {"response":"Hel"}\n\n')
      if (inputs.messages.at(-1).role !== 'tool')
        return reply(
          200,
          stream({
            tool_calls: [
              { id: 'a', index: 0, type: 'function', function: { name: 'weather', arguments: '{"city":"Pune"}' } },
            ],
          }),
        )
      return reply(
        200,
        stream(
          { response: 'Cle' },
          { response: 'ar.' },
          { response: '', usage: { prompt_tokens: 9, completion_tokens: 3 } },
        ),
      )
    },
  })
  onTestFinished(ai.stop)
  const MODEL = 'workers-ai:@cf/busy,workers-ai:@cf/cut,workers-ai:@cf/good'
  const server = await ownServer({
    entry: 'test/support/workers-ai-worker.ts',
    vars: { SCRIPTED_AI_URL: ai.url, MODEL, EMBEDDING_MODEL: 'workers-ai:@cf/embed' },
  })
  await server.publish('protocols', { name: 'weather', input: city, http: { url: `${tools.url}/weather` } })
  await server.publish('roles', { name: 'guide', instructions: 'Guide.', tools: ['weather'] })
  const run = await say({ role: 'guide' }, 'c', server)
  expect(run).toMatchObject({ error: null, output: { text: 'Clear.' } })
  expect(tools.calls.map(({ body }) => body)).toEqual([{ city: 'Pune' }])
  expect((await eventsOf(run, 'model.returned', server)).at(-1).data).toMatchObject({
    model: 'workers-ai:@cf/good',
    tokens: { total_tokens: 12 },
  })
  expect((await eventsOf(run, 'memory.stored', server))[0].data.warning).toBeUndefined()
  expect(ai.calls.at(-1)?.body.model).toBe('@cf/embed')
})
