import { afterAll, afterEach, describe, expect, it, onTestFinished } from 'vitest'
import type { Untyped } from '../support/client.ts'
import { anthropic } from '../support/providers/anthropic.ts'
import { type Provider, startProviders } from '../support/providers/index.ts'
import type { Line } from '../support/providers/mock.ts'
import { startRondo } from '../support/server.ts'
import { startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

const providers = await startProviders()
const [azure, openai, deep, local, claude, gateway, google, workers] = providers

const price = { input: 2, cached_input: 0.5, cache_write: 4, output: 10 }
const named = ({ mock }: Provider, api?: string, path = '/v1') => ({
  base_url: mock.url + path,
  api_key: mock.key,
  api,
})
const tools = await startService({ '/weather': ({ body }) => ({ sky: `clear over ${body.city}` }) })
const rondo = await startRondo({
  entry: 'test/support/workers-ai-worker.ts',
  vars: {
    OPENAI_BASE_URL: `${openai.mock.url}/v1`,
    OPENAI_API_KEY: openai.mock.key,
    ANTHROPIC_BASE_URL: claude.mock.url,
    ANTHROPIC_API_KEY: claude.mock.key,
    GOOGLE_BASE_URL: `${google.mock.url}/v1beta`,
    GOOGLE_API_KEY: google.mock.key,
    SCRIPTED_AI_URL: workers.mock.url,
    PROVIDERS: {
      azure: named(azure, 'responses'),
      deep: named(deep),
      'my-server': named(local),
      gateway: named(gateway, 'anthropic'),
    },
    MODELS: {
      ...Object.fromEntries(providers.map(({ model }) => [model, { price }])),
      [deep.model]: { price, unsupported: ['json_schema'] },
      'openai:o3': { unsupported: ['temperature', 'max_tokens'] },
      'deep:renamed': { send_reasoning: true },
    },
  },
})

afterAll(() => Promise.all([rondo.stop(), tools.stop(), ...providers.map(({ mock }) => mock.stop())]))
afterEach(() => {
  const refusals = providers.flatMap(({ label, mock }) => mock.refusals.map((refusal) => `${label}: ${refusal}`))
  for (const { mock } of providers) mock.reset()
  tools.calls.length = 0
  expect(refusals).toEqual([])
})

const city = { type: 'object', required: ['city'], properties: { city: { type: 'string' } } }
/** Keywords that one provider or another refuses. */
const awkward = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  type: 'object',
  required: ['city'],
  additionalProperties: false,
  properties: {
    city: { type: 'string', minLength: 1 },
    days: { type: 'integer', exclusiveMinimum: 0, maximum: 9 },
    unit: { const: 'C' },
    hours: { type: 'array' },
    level: { enum: [1, 2] },
    note: { type: ['string', 'null'] },
    place: { type: 'object' },
  },
}
await rondo.publish('protocols', {
  name: 'weather',
  input: city,
  read_only: true,
  http: { url: `${tools.url}/weather` },
})
await rondo.publish('protocols', {
  name: 'forecast',
  input: { ...awkward, anyOf: [{ required: ['days'] }, { required: ['hours'] }] },
  http: { url: tools.url },
})
await rondo.publish('protocols', { name: 'clock', http: { url: tools.url } })

const unique = () => `n${crypto.randomUUID().slice(0, 8)}`
/** Another model of the same family, with no `MODELS` entry and no record of health. */
const sibling = (model: string) => `${model}-${unique()}`
const weather = (city: string) => ({ name: 'weather', input: { city } })
const textOf = (value: unknown) => JSON.stringify(value)

async function role(rest: object = {}) {
  const name = unique()
  await rondo.publish('roles', {
    name,
    instructions: 'Guide travellers.',
    tools: ['weather', 'forecast', 'clock'],
    ...rest,
  })
  return name
}
const guide = await role()
const thinker = await role({ model_options: { reasoning: 'low' } })
const thinkerOr = ({ reasoning }: Provider) => (reasoning ? thinker : guide)

/** A new conversation. Each turn has these members unless it gives others. */
function chat(model: string, usual: object = {}) {
  const path = `/v1/conversations/${unique()}/messages`
  const message = (text: string, rest?: object) => ({ text, model, role: guide, ...usual, ...rest })
  return {
    say: async (text: string, rest?: object) => (await rondo.post(`${path}?wait=30`, message(text, rest))).body,
    start: async (text: string) => (await rondo.post(path, message(text))).body,
    async stream(text: string) {
      const { events } = await rondo.stream(path, { body: message(text) })
      const all = await Array.fromAsync(events)
      return (type: string) => all.flatMap(({ event, data }) => (event === type ? data.data.text : [])).join('')
    },
    history: async () => (await rondo.get(path)).body.items,
  }
}

async function runNode(node: object) {
  const name = unique()
  await rondo.publish('workflows', chain(name, { work: node }, { output: '${ outputs.work }' }))
  return rondo.run(name)
}

async function runProtocol(model: object, manifest: object = {}) {
  const name = unique()
  await rondo.publish('protocols', { name, model: { prompt: 'Name a city.', ...model }, ...manifest })
  return runNode({ type: 'compute', protocol: name })
}

const eventsOf = async (run: Untyped, type: string) =>
  (await rondo.events(run.id)).filter((event) => event.type === type)
const answered = (text: string) => ({ error: null, output: { text } })

/** That the latest request has all that the provider needs back of its reasoning so far. */
function expectReasoningBack({ mock, reasoning }: Provider, thoughts: string[], signatures: string[]) {
  const request = textOf(mock.requests().at(-1))
  if (reasoning === 'signature') expect(signatures).toHaveLength(thoughts.length)
  for (const needed of reasoning === 'text' ? thoughts : signatures) expect(request).toContain(needed)
}

describe.each(providers)('$label', (provider) => {
  const { model, mock, format } = provider
  const script = (...lines: Line[]) => mock.script.push(...lines)
  const prompts = () => mock.requests().map((body) => format.prompt(body).map(textOf))

  it('streams text, each token once', async () => {
    // Longer than the 256 tokens at which Workers AI stops by default.
    const text = 'Namaste, 旅人 🌏. '.repeat(80).trim()
    script({ text })
    const talk = chat(model, { role: 'assistant' })
    expect((await talk.stream('Hello'))('node.delta')).toBe(text)
    const [, answer] = await talk.history()
    expect(answer).toMatchObject({ role: 'assistant', model, text, parts: [{ type: 'text', text }] })
    expect(answer.incomplete).toBeUndefined()
  })

  it('calls tools in parallel, and closes them once the budget is spent', async () => {
    script(
      { text: '\n\n', calls: [weather('Pune'), weather('Goa')] },
      { calls: [{ name: 'clock', input: {} }] },
      { text: 'Clear.' },
    )
    const talk = chat(model, { role: await role({ tool_budget: 3 }) })
    expect(await talk.say('Weather?')).toMatchObject(answered('Clear.'))
    expect(tools.calls).toHaveLength(3)
    expect(prompts()[1].join()).toMatch(/clear over Pune.*clear over Goa/)
    expect(mock.requests().map((body) => /"none"/i.test(textOf(body)))).toEqual([false, false, true])
    expect(prompts()[2][0]).toContain('weather')
    const parts = (await talk.history()).flatMap(({ parts }) => parts.map(({ type }) => type))
    expect(parts.filter((type) => type !== 'text').join(' ')).toBe(
      'tool_call tool_call tool_result tool_result tool_call tool_result',
    )
    // The history has calls of tools that this role lacks.
    expect(await talk.say('Thanks', { role: await role({ tools: [] }) })).toMatchObject(answered('OK'))
  })

  if (provider.reasoning) {
    it('streams reasoning apart from text, and sends it back in the tool loop and in the next turn', async () => {
      const thoughts = ['Pune first. ', 'Goa next. ', 'That is all.']
      script(
        { reasoning: thoughts[0], calls: [weather('Pune'), weather('Agra')] },
        { reasoning: thoughts[1], text: 'One more. ', calls: [weather('Goa')] },
        { reasoning: thoughts[2], text: 'Clear.' },
      )
      const talk = chat(model, { role: thinker })
      const streamed = await talk.stream('Weather?')
      expect(streamed('node.reasoning')).toBe(thoughts.join(''))
      expect(streamed('node.delta')).toBe('One more. Clear.')
      const signatures = mock.signatures().slice(0, 2)
      expectReasoningBack(provider, thoughts.slice(0, 2), signatures)
      expect((await talk.history()).at(-1)).toMatchObject({
        text: 'Clear.',
        parts: [
          { type: 'reasoning', text: thoughts[2] },
          { type: 'text', text: 'Clear.' },
        ],
      })

      expect(await talk.say('Thanks')).toMatchObject(answered('OK'))
      expectReasoningBack(provider, thoughts.slice(0, 2), signatures)
    })

    it('goes on with a model that reasons unasked', async () => {
      script({ reasoning: 'Look it up.', calls: [weather('Pune')] }, { text: 'Clear.' })
      expect(await chat(model).say('Weather?')).toMatchObject(answered('Clear.'))
      if (provider !== gateway) expectReasoningBack(provider, ['Look it up.'], mock.signatures().slice(0, 1))
    })
  }

  it('gives structured output, from an agent with tools and from a model protocol', async () => {
    const json = { reasoning: 'Perhaps {"city":"Goa"}.', text: '{"city":"Pune"}' }
    script({ calls: [weather('Pune')] }, { reasoning: 'Hm.', text: '{"town":"Pune"}' }, json, json, json)
    const agent = await runNode({
      type: 'agent',
      role: thinkerOr(provider),
      model,
      goal: 'Where?',
      output_schema: awkward,
    })
    expect(agent).toMatchObject({ error: null, output: { data: { city: 'Pune' } } })
    for (const output of [city, awkward]) {
      const run = await runProtocol({ model }, { output })
      expect([run.error, run.output]).toEqual([null, { city: 'Pune' }])
    }
  })

  it('compacts a chat that overflows a window smaller than Rondo knew', async () => {
    mock.window = 8000
    const talk = chat(sibling(model), { role: thinkerOr(provider) })
    const runs = []
    for (let turn = 0; turn < 8; turn++) {
      mock.script = [{ reasoning: 'Noted.', text: 'OK' }]
      runs.push(await talk.say(`Part ${turn}. ${`word${turn} `.repeat(1200)}`))
      expect(runs.at(-1)).toMatchObject(answered('OK'))
    }
    const events = (await Promise.all(runs.map(({ id }) => rondo.events(id)))).flat()
    const failures = events.filter(({ type }) => type === 'model.failed')
    expect(failures.length).toBeGreaterThan(0)
    for (const { data } of failures) expect(data.error.details.overflow).toBe(true)
    expect(events.map(({ type }) => type)).toContain('history.compacted')
    expect(await talk.history()).toHaveLength(16)
  })

  it.each(['end', 'connection', 'error'] as const)('takes nothing from a stream that breaks: %s', async (breaks) => {
    script({ reasoning: 'Void thought.', text: 'Void text.', calls: [weather('Void')], breaks }, { text: 'Whole.' })
    const talk = chat(`${sibling(model)},${model}`, { role: thinkerOr(provider) })
    const run = await talk.say('Hello')
    expect(run).toMatchObject(answered('Whole.'))
    expect(await eventsOf(run, 'model.failed')).toMatchObject([
      { data: { error: { code: 'model_error', retryable: true } } },
    ])
    expect(tools.calls).toEqual([])
    expect(textOf([await talk.history(), mock.requests()])).not.toContain('Void')
  })

  it('marks an answer that was cut off, and fails over from one that has no text', async () => {
    script({ reasoning: 'On and on', cutOff: true }, { reasoning: 'Briefly.', text: 'It began', cutOff: true })
    const talk = chat(`${sibling(model)},${model}`, { role: thinkerOr(provider) })
    const run = await talk.say('Tell a story')
    expect(run).toMatchObject({ error: null, output: { text: 'It began', stop_reason: 'max_tokens' } })
    expect(await eventsOf(run, 'model.failed')).toMatchObject([
      { data: { error: { code: 'model_error' }, tokens: { output_tokens: 5 } } },
    ])
    expect(await talk.history()).toMatchObject([{ role: 'user' }, { text: 'It began', incomplete: true }])
    expect(await talk.say('Go on', { model })).toMatchObject(answered('OK'))
  })

  it('goes on after an answer that is empty', async () => {
    script({ calls: [weather('Pune')] }, { reasoning: 'Nothing to add.' })
    const talk = chat(model, { role: thinkerOr(provider) })
    await talk.say('Weather?')
    expect(await talk.say('Well?')).toMatchObject(answered('OK'))
  })

  it('counts cached and reasoning tokens, and their cost', async () => {
    const cacheWrite = format === anthropic ? 100 : 0
    const usage = { input: 1000, cached: 600, cacheWrite, output: 200, reasoning: 150 }
    script({ calls: [weather('Pune')], usage }, { text: 'Clear.', usage })
    const run = await chat(model).say('Weather?')
    const cost =
      ((400 - cacheWrite) * price.input +
        600 * price.cached_input +
        cacheWrite * price.cache_write +
        200 * price.output) /
      1e6
    const tokens = (calls: number) => ({
      input_tokens: 1000 * calls,
      cached_input_tokens: 600 * calls,
      output_tokens: 200 * calls,
      reasoning_tokens: provider === workers ? 0 : 150 * calls,
      total_tokens: 1200 * calls,
      cost: expect.closeTo(cost * calls, 9),
    })
    expect(run.usage).toMatchObject(tokens(2))
    expect((await eventsOf(run, 'node.completed'))[0].data.tokens).toEqual(tokens(2))
    expect((await eventsOf(run, 'model.returned'))[0].data.tokens).toMatchObject(tokens(1))
    expect((await chat(sibling(model)).say('Hello')).usage).toMatchObject({ total_tokens: 15, cost: null })
  })

  it('sends model_options, the nearest winning', async () => {
    const values = { temperature: 0.25, top_p: 0.5, max_tokens: 777, stop: ['END'], seed: 7 }
    const options = Object.fromEntries(provider.takes.map((name) => [name, values[name]]))
    const [own, sent] = provider.own
    const model_options = { ...options, max_tokens: 999, provider: { [provider.name]: own, other: { unheard_of: 1 } } }
    const node = { type: 'agent', role: await role({ model_options }), model, goal: 'Hello' }
    expect(await runNode({ ...node, model_options: { max_tokens: 777 } })).toMatchObject(answered('OK'))
    expect(format.options(mock.requests()[0])).toMatchObject(options)
    expect(mock.requests()[0]).toMatchObject(sent)

    if (!provider.reasoning) return
    expect(await runProtocol({ model, model_options: { reasoning: 'high', max_tokens: 777 } })).toMatchObject(
      answered('OK'),
    )
    expect(format.options(mock.requests()[1]).reasoning).toEqual(provider === gateway ? expect.any(Number) : 'high')
  })

  it('answers after turns that failed, at their start or in a tool loop', async () => {
    script({ fails: 'badKey' }, { reasoning: 'Look it up.', calls: [weather('Pune')] }, { fails: 'badKey' })
    const talk = chat(model, { role: thinkerOr(provider) })
    for (const text of ['First', 'Second']) expect((await talk.say(text)).status).toBe('failed')
    expect(await talk.say('Third')).toMatchObject(answered('OK'))
    expect(prompts().at(-1).join()).toMatch(/First.*Second.*clear over Pune.*Third/)
  })

  it('only adds to its request, from step to step and from turn to turn', async () => {
    const step = (city: string) => ({ reasoning: `Now ${city}.`, calls: [weather(city)] })
    script(step('Pune'), step('Goa'), { reasoning: 'Done.', text: 'Clear.' }, step('Agra'), { text: 'Clear too.' })
    const talk = chat(model, { role: thinkerOr(provider) })
    for (const text of ['Weather?', 'And in Agra?', 'Thanks']) expect((await talk.say(text)).error).toBeNull()
    const all = prompts()
    expect(all).toHaveLength(6)
    for (const [index, before] of all.slice(0, -1).entries())
      expect(all[index + 1].slice(0, before.length)).toEqual(before)
    if (format !== anthropic) return
    for (const { system, messages, cache_control } of mock.requests()) {
      expect(system.at(-1)).toHaveProperty('cache_control')
      expect(cache_control ?? messages.at(-1).content.findLast((block) => block.cache_control)).toBeDefined()
    }
  })

  it("puts memories after the turn's own message, for that turn only", async () => {
    const usual = { user_id: unique(), role: thinkerOr(provider) }
    await chat(model, usual).say('My parrot is called Mithu')
    const talk = chat(model, usual)
    await talk.say('Hello')
    script({ reasoning: 'Look it up.', calls: [weather('Pune')] }, { reasoning: 'Done.', text: 'Yes.' })
    expect(await talk.say('Can the parrot fly today?')).toMatchObject(answered('Yes.'))
    expect(await talk.say('Thanks')).toMatchObject(answered('OK'))

    const [, first, recalled, nextStep, nextTurn] = prompts()
    expect(recalled.at(-1)).toMatch(/Can the parrot fly today\?.*Mithu/)
    expect(recalled.slice(0, first.length)).toEqual(first)
    expect(nextStep.slice(0, recalled.length)).toEqual(recalled)
    expect(nextTurn.slice(0, recalled.length - 1)).toEqual(recalled.slice(0, -1))
    expect(nextTurn.join()).not.toContain('Mithu')
  })

  it('does not retry a bad key, and keeps the key out of events, errors and logs', async () => {
    script({ fails: 'badKey' })
    const name = sibling(model)
    const run = await chat(name).say('Hello')
    expect(run.error).toMatchObject({ code: 'model_error', retryable: false, details: { model: name } })
    expect(mock.requests()).toHaveLength(1)
    const health = await rondo.until(async () =>
      (await rondo.get('/v1/models')).body.items.find((item) => item.model === name),
    )
    expect(health).toMatchObject({ status: 'failing', reason: `status ${run.error.details.status}` })
    expect(textOf([run, await rondo.events(run.id), health, rondo.logs])).not.toContain(mock.key)
  })

  it.each(providers.filter((other) => other !== provider))(
    'fails over to $label in a tool loop, and back',
    async (other) => {
      script(
        { reasoning: 'First mind.', text: 'Looking.', calls: [weather('Pune'), weather('Goa')] },
        { fails: 'outage' },
      )
      other.mock.script.push({ reasoning: 'Second mind.', calls: [weather('Agra')] }, { fails: 'outage' })
      script({ fails: 'outage' }, { text: 'Clear.' })
      const models = [sibling(model), sibling(other.model), sibling(model)].join()
      const run = await chat(models, { role: provider.reasoning && other.reasoning ? thinker : guide }).say('Weather?')
      expect(run).toMatchObject(answered('Clear.'))

      const [here, there] = [textOf(mock.requests()), textOf(other.mock.requests())]
      expect(there).toMatch(/Looking.*clear over Pune.*clear over Goa/)
      for (const secret of ['First mind', ...mock.signatures()]) expect(there).not.toContain(secret)
      expect(here).toContain('clear over Agra')
      for (const secret of ['Second mind', ...other.mock.signatures()]) expect(here).not.toContain(secret)
    },
  )
})

describe('every provider at once', () => {
  it('waits as long as a 429 says, and takes it for no overflow', async () => {
    await Promise.all(
      providers.map(async (provider) => {
        provider.mock.script.push({ fails: 'rateLimit' }, { text: 'Now.' })
        const run = await chat(provider.model).say('Hello')
        expect(run, provider.label).toMatchObject(answered('Now.'))
        const [failed] = await eventsOf(run, 'model.failed')
        expect(failed.data.error, provider.label).toMatchObject({ retryable: true, details: { status: 429 } })
        expect(failed.data.error.details.overflow, provider.label).toBeUndefined()
        const [, again] = await eventsOf(run, 'model.called')
        // The binding names no wait, so Rondo's own first one holds.
        expect(Date.parse(again.at) - Date.parse(failed.at), provider.label).toBeGreaterThanOrEqual(
          provider === workers ? 500 : 1000,
        )
      }),
    )
  })

  it('sends reasoning back after a kill in a tool loop', async () => {
    const held = tools.hold('/weather')
    const started = await Promise.all(
      providers.map((provider) => {
        provider.mock.script.push({ reasoning: 'Look it up.', calls: [weather('Pune')] }, { text: 'Clear.' })
        return chat(provider.model, { role: thinkerOr(provider) }).start('Weather?')
      }),
    )
    await held.arrived(providers.length)
    const signatures = providers.map(({ mock }) => mock.signatures())
    await rondo.restart()
    held.release()
    for (const [index, provider] of providers.entries()) {
      expect(await rondo.settled(started[index].id), provider.label).toMatchObject(answered('Clear.'))
      expect(provider.mock.requests(), provider.label).toHaveLength(2)
      expectReasoningBack(provider, ['Look it up.'], signatures[index])
    }
  })
})

describe('a model that refuses an option', () => {
  const pointsToSettings = {
    code: 'model_error',
    message: expect.stringMatching(/MODELS.*unsupported|unsupported.*MODELS/s),
  }

  it('fails with the setting to change, and works once MODELS lists the option', async () => {
    const model_options = { temperature: 0.25, max_tokens: 777 }
    expect((await runProtocol({ model: 'openai:o4-mini', model_options })).error).toMatchObject(pointsToSettings)
    expect(openai.mock.refusals.splice(0)).toEqual([expect.stringContaining('Unsupported parameter')])
    expect(await runProtocol({ model: 'openai:o3', model_options })).toMatchObject(answered('OK'))
  })

  it.each([azure, claude, gateway])(
    'is not sent one that it is known to refuse, with a warning: $label',
    async ({ model }) => {
      const run = await runProtocol({
        model,
        model_options: { temperature: 0.25, top_p: 0.5, seed: 7, reasoning: 'low' },
      })
      expect(run).toMatchObject(answered('OK'))
      expect((await eventsOf(run, 'model.returned'))[0].data.warning).toContain('temperature')
    },
  )

  it('names that setting for a JSON schema too', async () => {
    expect((await runProtocol({ model: sibling(deep.model) }, { output: city })).error).toMatchObject(pointsToSettings)
    expect(deep.mock.refusals.splice(0)).toEqual(['This response_format type is unavailable now'])
  })
})

it("gives a model with send_reasoning an empty reasoning_content on others' calls", async () => {
  claude.mock.script.push({ calls: [weather('Pune')] }, { fails: 'outage' })
  expect(await chat(`${sibling(claude.model)},deep:renamed`).say('Weather?')).toMatchObject(answered('OK'))
  expect(deep.mock.requests()[0].messages.at(-2).reasoning_content).toBe('')
})

it.each(['kimi-k2', 'deepseek-r1-distill'])(
  'sends no reasoning_content to a server that hosts %s without it',
  async (id) => {
    local.mock.script.push({ reasoning: 'Look it up.', calls: [weather('Pune')] }, { calls: [weather('Goa')] })
    expect(await chat(`${local.name}:${id}`).say('Weather?')).toMatchObject(answered('OK'))
  },
)

it("keeps Claude's thinking off when it takes over a tool loop", async () => {
  local.mock.script.push({ calls: [weather('Pune')] }, { fails: 'outage' })
  const models = `${sibling(local.model)},anthropic:claude-sonnet-5`
  const run = await chat(models, { role: await role({ model_options: { reasoning: 'none' } }) }).say('Weather?')
  expect(run).toMatchObject(answered('OK'))
  expect(claude.mock.requests()).toMatchObject([{ thinking: { type: 'disabled' } }])
})

it('speaks the Responses API to OpenAI itself', async () => {
  const { mock } = azure
  const server = await startRondo({ outbound: mock.url, vars: { OPENAI_API_KEY: mock.key, MODEL: 'openai:gpt-5' } })
  onTestFinished(server.stop)
  mock.script.push({ reasoning: 'Greet back.', text: 'Hello.' })
  for (const text of ['Hello.', 'OK'])
    expect((await server.post('/v1/conversations/c/messages?wait=30', { text: 'Hi' })).body).toMatchObject(
      answered(text),
    )
  expectReasoningBack(azure, ['Greet back.'], mock.signatures())
})
