import { afterAll, beforeEach, describe, expect, it } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { forever, startScriptedModel } from '../support/scripted-model.ts'
import { startRondo } from '../support/server.ts'
import { reply } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

const ACME_API_KEY = 'acme-key-0123456789'
const model = await startScriptedModel()
const { service } = model
const VARS = {
  ...model.vars,
  ACME_API_KEY,
  PROVIDERS: { local: { base_url: `${service.url}/v1` }, picky: { base_url: `${service.url}/picky` } },
  MODELS: {
    // Each answer has 10 tokens in and 5 out, and so costs 0.1.
    'local:priced': { price: { input: 5_000, output: 10_000 } },
    'local:small': { context_tokens: 1_000, max_output_tokens: 50 },
    'local:plain': { unsupported: ['temperature', 'max_tokens', 'json_schema'] },
  },
}
const rondo = await startRondo({ vars: VARS, entry: 'test/support/providers-worker.ts' })
afterAll(() => Promise.all([rondo.stop(), model.stop()]))
beforeEach(model.reset)

let count = 0
async function run(nodes, keys = {}) {
  const name = `flow${++count}`
  await rondo.publish('workflows', chain(name, nodes, { output: '${ outputs }', ...keys }))
  return rondo.run(name)
}
const agent = (keys = {}) => ({ type: 'agent', role: 'writer', goal: 'Write.', ...keys })
const say = (chat, body) => rondo.post(`/v1/conversations/${chat}/messages?wait=30`, body)
const failuresOf = async ({ id }) =>
  (await rondo.events(id)).filter(({ type }) => type === 'model.failed').map(({ data }) => data.error)

describe('model_options', () => {
  const model_options = {
    temperature: 0.1,
    top_p: 0.5,
    seed: 7,
    provider: { openai: { extra: { a: 1, b: 1 } }, local: { no: 1 } },
  }

  it("of a member win over the team's, and those over the role's", async () => {
    await rondo.publish('roles', { name: 'tuned', instructions: 'Write.', model_options })
    const members = [
      { role: 'tuned', model_options: { stop: 'END', reasoning: 'low', provider: { openai: { extra: { b: 2 } } } } },
    ]
    await run({
      work: {
        type: 'team',
        members,
        goal: 'Go.',
        turns: 'round_robin',
        max_turns: 1,
        model_options: { temperature: 0, stop: ['x'] },
      },
    })
    await run({ work: agent({ role: 'tuned', model_options: { max_tokens: 9 } }) })
    const [member, alone] = model.requests()
    expect(member).toMatchObject({
      temperature: 0,
      top_p: 0.5,
      seed: 7,
      stop: ['END'],
      reasoning_effort: 'low',
      extra: { a: 1, b: 2 },
    })
    expect([member.no, alone.temperature, alone.max_tokens]).toEqual([undefined, 0.1, 9])
  })

  it.each([
    ['beside', { model: { prompt: 'Hi', temperature: 1, max_tokens: 5 }, model_options }],
    ['inside', { model: { prompt: 'Hi', temperature: 1, max_tokens: 5, model_options } }],
  ])("may stand %s a protocol's `model`", async (_, manifest) => {
    await rondo.publish('protocols', { name: 'ask', ...manifest })
    await run({ work: { type: 'compute', protocol: 'ask' } })
    expect(model.requests()).toMatchObject([{ temperature: 0.1, max_tokens: 5, seed: 7 }])
  })

  it.each([
    [{ temperture: 1 }, 'temperature'],
    [{ provider: { top_k: 5 } }, "under the provider's name"],
  ])('are refused as %j', async (wrong, hint) => {
    const { status, body } = await rondo.put('/v1/roles/wrong', { instructions: 'Write.', model_options: wrong })
    expect([status, body.detail]).toEqual([422, expect.stringContaining(hint)])
  })

  it('that a model refuses are named with the setting that leaves them out', async () => {
    service.on('/picky/chat/completions', () =>
      reply(400, { error: { message: "Unsupported parameter: 'temperature'" } }),
    )
    const keys = { model_options: { temperature: 0, max_tokens: 5 }, output_schema: { type: 'object' } }
    const { error } = await run({ work: agent({ model: 'picky:x', ...keys }) })
    expect(error.message).toContain('MODELS to hold {"picky:x":{"unsupported":["temperature"]}}')
    model.next(['{}'])
    await run({ work: agent({ model: 'local:plain', ...keys }) })
    expect(Object.keys(model.requests()[0]).sort()).toEqual(['messages', 'model', 'stream', 'stream_options'])
  })
})

describe('cost', () => {
  const priced = agent({ model: 'local:priced' })

  it('is null without a price, and otherwise covers the calls that have one', async () => {
    expect((await run({ a: agent() })).usage).toMatchObject({ cached_input_tokens: 0, reasoning_tokens: 0, cost: null })
    expect((await run({ a: priced, b: agent(), c: priced, d: priced })).usage.cost).toBe(0.3)
  })

  it.each([
    [0.2, 2],
    [0.25, 3],
  ])('stops a run with limits.cost %d after %i calls', async (cost, calls) => {
    const { error } = await run({ a: priced, b: priced, c: priced, d: priced }, { limits: { cost } })
    expect(error).toMatchObject({ code: 'limit_exceeded', details: { limit: 'cost', max: cost } })
    expect(model.requests()).toHaveLength(calls)
  })

  it('counts reasoning that a server leaves out of its output, and reasoning that is cancelled', async () => {
    const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 5_110 }
    const chunk = { choices: [{ delta: { content: 'Hi' }, finish_reason: 'stop' }], usage }
    service.on('/picky/chat/completions', () =>
      reply(200, `data: ${JSON.stringify(chunk)}\n\n`, { 'content-type': 'text/event-stream' }),
    )
    expect((await run({ a: agent({ model: 'picky:x' }) })).usage.output_tokens).toBe(5_010)
    model.next([`<think>${'hmm '.repeat(100)}`, forever])
    expect((await run({ a: { ...priced, timeout: '2s' } })).usage.output_tokens).toBe(100)
  })

  it('is not left uncounted under a limit by a model that has no price', async () => {
    const limits = { cost: 1 }
    const { error } = await run({ a: agent() }, { limits })
    expect([error.code, error.message]).toEqual(['model_not_configured', expect.stringContaining('price in MODELS')])
    await run({ a: agent({ model: 'openai:scripted, local:priced' }) }, { limits })
    expect(model.requests().map((request) => request.model)).toEqual(['priced'])
  })
})

describe('a context window', () => {
  it("is each model's own, and so is the most that it may write", async () => {
    const text = 'word '.repeat(300)
    for (const name of ['local:small', 'local:large'])
      for (let turn = 0; turn < 3; turn++) await say(name, { text, model: name })
    const summaries = model.requests().filter(({ messages }) => messages[0].content.startsWith('Summarise'))
    expect([...new Set(summaries.map((request) => `${request.model} ${request.max_tokens}`))]).toEqual(['small 50'])
    const { status, body } = await say('long', { text: text.repeat(2), model: 'local:small' })
    expect([status, body.detail]).toEqual([422, expect.stringContaining('context_tokens in MODELS')])
  })

  it('that one message overflows fails that turn alone, and the message is not cut', async () => {
    const lengths = []
    service.on('/picky/chat/completions', async ({ raw }) => {
      lengths.push(raw.length)
      if (raw.length > 12_000) return reply(400, { error: { message: 'maximum context length is 3000 tokens' } })
      const answer = await fetch(`${service.url}/v1/chat/completions`, { method: 'POST', body: raw })
      return reply(200, await answer.text(), { 'content-type': 'text/event-stream' })
    })
    const { body } = await say('huge', { text: 'word '.repeat(10_000), model: 'picky:x' })
    expect([body.error.details.overflow, body.error.message, lengths.length]).toEqual([
      true,
      expect.stringContaining('context_tokens'),
      1,
    ])
    expect((await say('huge', { text: 'Sorry. Hello?', model: 'picky:x' })).body.output.text).toBe('OK')
    expect(model.requests().at(-1).messages.at(-1).content).toContain('Sorry. Hello?')
  })

  it('that is not the cause of a refusal leaves the chat with all that it knew', async () => {
    for (let turn = 0; turn < 6; turn++) await say('kept', { text: `Fact ${turn}. ${'word '.repeat(400)}` })
    const message = 'maximum context length is 32000 tokens: 100 in the messages, 40000 in the completion'
    service.on('/picky/chat/completions', () => reply(400, { error: { message } }))
    expect((await say('kept', { text: 'Hi', model: 'picky:x' })).body.error.message).toContain('lower max_tokens')
    await say('kept', { text: 'Again' })
    expect(JSON.stringify(model.requests().at(-1).messages.slice(1, -1)).match(/Fact \d/g)).toHaveLength(6)
  })

  it('is suspected when a server counts far fewer tokens than it was sent', async () => {
    const chunk = {
      choices: [{ delta: { content: 'Hi' }, finish_reason: 'stop' }],
      usage: { prompt_tokens: 236, completion_tokens: 1 },
    }
    service.on('/picky/chat/completions', () =>
      reply(200, `data: ${JSON.stringify(chunk)}\n\n`, { 'content-type': 'text/event-stream' }),
    )
    const { body } = await say('cut', { text: 'word '.repeat(5_000), model: 'picky:x' })
    const returned = (await rondo.events(body.id)).find(({ type }) => type === 'model.returned')
    expect(returned.data.warning).toContain('context_tokens in MODELS')
  })
})

describe('a provider', () => {
  const stream = (chunk) =>
    service.on('/picky/chat/completions', () =>
      reply(200, `data: ${JSON.stringify(chunk)}\n\n`, { 'content-type': 'text/event-stream' }),
    )

  it('that swallows what its model wrote gets a warning', async () => {
    stream({
      choices: [{ delta: { content: '' }, finish_reason: 'stop' }],
      usage: { prompt_tokens: 9, completion_tokens: 23 },
    })
    const events = await rondo.events((await run({ work: agent({ model: 'picky:x' }) })).id)
    expect(events.find(({ type }) => type === 'model.returned').data.warning).toContain('malformed tool call')
  })

  it('that speaks another API is told to change `api`', async () => {
    stream({ type: 'response.created' })
    expect((await run({ work: agent({ model: 'picky:x' }) })).error.message).toContain('PROVIDERS, try another `api`')
  })

  it('that is given to createRondo answers, and its key stays out of errors', async () => {
    model.next([{ error: `bad key ${ACME_API_KEY}` }], ['Hello'])
    const done = await run({ work: agent({ model: 'broken:x, acme:one, acme:two' }) })
    expect([done.output.work.text, service.calls[0].headers.authorization]).toEqual(['Hello', `Bearer ${ACME_API_KEY}`])
    expect((await failuresOf(done)).map(({ message }) => message)).toEqual([
      'the provider "broken", given to createRondo, could not be made: no account for [redacted]',
      'acme:one failed: bad key [redacted]',
    ])
  })

  it.each([
    ['anthropic:x', 'ANTHROPIC_API_KEY'],
    ['google:x', 'GOOGLE_API_KEY'],
    ["${ 'grok:x' }", 'PROVIDERS'],
  ])('that is not set up, as for %s, names %s', async (name, setting) => {
    const { error } = await run({ work: agent({ model: name }) })
    expect([error.code, error.message]).toEqual(['model_not_configured', expect.stringContaining(setting)])
  })

  it('that does not exist is refused wherever it is written', async () => {
    const team = {
      type: 'team',
      members: [{ role: 'writer', model: 'grok:x' }],
      goal: 'Go.',
      turns: 'handoff',
      max_turns: 1,
    }
    for (const { status, body } of [
      await rondo.put('/v1/roles/lost', { instructions: 'Write.', model: 'local:x, grok:x' }),
      await rondo.put('/v1/protocols/lost', { model: { prompt: 'Hi', model: 'grok:x' } }),
      await rondo.put('/v1/workflows/lost', chain('lost', { work: agent({ model: 'grok:x' }) })),
      await rondo.put('/v1/workflows/lost', chain('lost', { team })),
      await say('lost', { text: 'Hi', model: 'grok:x' }),
    ])
      expect([status, body.detail]).toEqual([422, expect.stringMatching(/no provider "grok".*local.*acme.*PROVIDERS/)])
  })
})

it('keeps a thought out of the text, and gives it to a client that asks, also on joining late', async () => {
  model.next(['<thi', 'nk>Hmm', '.</th', 'ink>Yes', forever])
  const client = createClient({ url: rondo.url })
  const {
    body: { id },
  } = await rondo.post('/v1/conversations/thinking/messages', { text: 'Well?' })
  async function live(options) {
    const texts = {}
    for await (const { seq, type, data } of client.runs.events(id, options)) {
      if (seq === undefined) texts[type] = (texts[type] ?? '').slice(0, data.offset) + data.text
      if (texts['node.delta']) return texts
    }
  }
  expect(await live({})).toEqual({ 'node.delta': 'Yes' })
  expect(await live({ reasoning: true })).toEqual({ 'node.reasoning': 'Hmm.', 'node.delta': 'Yes' })
  await rondo.post(`/v1/runs/${id}/cancel?wait=30`)
})

it.each([
  [{ MODEL: 'grok:x' }, /MODEL: no provider "grok".*PROVIDERS/],
  [{ MODELS: { 'grok:x': {} } }, /MODELS: no provider "grok"/],
  [{ MODELS: { gpt: {} } }, /MODELS\.gpt: name one model/],
  [{ MODELS: { 'local:x': { context_token: 4_000 } } }, /MODELS.*context_tokens/],
  [{ MODELS: { 'local:x': { price: { input: 1 } } } }, /MODELS.*price.*output/],
  [{ PROVIDERS: `{ "groq": { "api_key": "${ACME_API_KEY}" ` }, /PROVIDERS: is not valid JSON/],
  [{ PROVIDERS: { [`sk-${ACME_API_KEY.repeat(2)}`]: { base_url: 3 } } }, /PROVIDERS: a provider's name/],
  [{ PROVIDERS: { groq: ACME_API_KEY } }, /PROVIDERS\.groq/],
  [
    { PROVIDERS: { groq: { base_url: ACME_API_KEY, api: ACME_API_KEY } } },
    /PROVIDERS\.groq\.base_url.*PROVIDERS\.groq\.api/,
  ],
])('says what is wrong with %j, and shows no key', async (vars, message) => {
  await rondo.restart({ vars: { ...VARS, ...vars } })
  for (const path of ['/health', '/v1/runs']) {
    const { body } = await rondo.get(path)
    expect([body.code, body.detail]).toEqual(['invalid_settings', expect.stringMatching(message)])
    expect(JSON.stringify([body, rondo.logs])).not.toContain(ACME_API_KEY)
  }
})
