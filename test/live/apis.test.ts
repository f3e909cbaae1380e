import { describe, expect, it } from 'vitest'
import { until } from '../support/client.ts'
import { startService } from '../support/service.ts'
import { CHAT_MODEL } from './support/models.ts'
import { PATHS } from './support/relay.ts'
import { MODEL_OPTIONS, useRig } from './support/rig.ts'

const STORY = 'Tell me a long story about a lighthouse.'
const pairs = [
  ['ollama', 'chat'],
  ['ollama', 'responses'],
  ['ollama', 'anthropic'],
  ['llama', 'chat'],
  ['llama', 'anthropic'],
]

describe.each(pairs)('%s, through the %s API', (server, api) => {
  const rig = useRig(server, api)

  /** Starts a turn, and gives its id once some of the answer has come and the rest is held back. */
  async function startAnswer() {
    rig.relay.stallNextAfter(10)
    const { events } = await rig.stream(STORY)
    for await (const { event, data } of events) if (event === 'node.delta') return data.run_id
    throw new Error('The turn ended without streaming any text')
  }

  it("chats for two turns, and counts the server's own tokens", async () => {
    const first = await rig.say('What is the capital of France?')
    expect(first).toMatchObject({ status: 'completed', output: { text: expect.stringMatching(/\w/) } })
    const second = await rig.say('And of Spain?')
    expect(second).toMatchObject({ status: 'completed', output: { text: expect.stringMatching(/\w/) } })

    expect(rig.relay.exchanges.map(({ call, status }) => [call.path, status])).toEqual(Array(2).fill([PATHS[api], 200]))
    expect(rig.relay.exchanges[1].call.body).toMatchObject({ model: CHAT_MODEL, temperature: 0 })
    expect(rig.relay.exchanges[1].call.raw).toContain(JSON.stringify(first.output.text))
    expect((await rig.history()).map(({ role }) => role)).toEqual(['user', 'assistant', 'user', 'assistant'])

    const [returned] = await rig.eventsOf(second.id, 'model.returned')
    expect(returned.estimated).toBeFalsy()
    expect(returned.warning).toBeUndefined()
    expect(second.usage.input_tokens).toBeGreaterThan(first.usage.input_tokens)
    expect(second.usage.output_tokens).toBeGreaterThan(0)
  })

  it('streams the answer in pieces that add up to it', async () => {
    const all = await Array.fromAsync((await rig.stream(STORY)).events)
    const pieces = all.filter(({ event }) => event === 'node.delta').map(({ data }) => data.data.text)
    expect(pieces.length).toBeGreaterThan(1)
    expect(all.at(-1)).toMatchObject({ event: 'run.completed', data: { data: { output: { text: pieces.join('') } } } })
  })

  // Ollama's Responses API calls such an answer completed.
  it.skipIf(api === 'responses')('marks an answer that was cut off', async () => {
    const model_options = { ...MODEL_OPTIONS, max_tokens: 5 }
    await rig.rondo.publish('roles', { name: 'curt', instructions: 'Be helpful.', model_options })
    const run = await rig.say(STORY, 'curt')
    expect(run).toMatchObject({ status: 'completed', output: { stop_reason: 'max_tokens' } })
    expect((await rig.history()).at(-1)).toMatchObject({ text: run.output.text, incomplete: true })
  })

  it('hangs up on a cancel, keeps the text so far, and answers the next message', async () => {
    const id = await startAnswer()
    await rig.rondo.post(`/v1/runs/${id}/cancel`)
    expect((await rig.ended(id)).status).toBe('cancelled')
    await until(() => rig.relay.exchanges[0].call.aborted)
    expect((await rig.history()).at(-1)).toMatchObject({ text: expect.stringMatching(/\w/), incomplete: true })
    expect((await rig.say('What is the capital of France?')).status).toBe('completed')
  })

  it('asks again after a kill in mid-answer, and stores one answer', async () => {
    const id = await startAnswer()
    await rig.rondo.restart()
    const run = await rig.ended(id)
    expect(run).toMatchObject({ status: 'completed', output: { text: expect.stringMatching(/\w/) } })
    const [lost, repeated] = rig.relay.exchanges
    expect(lost.call.aborted).toBe(true)
    expect(repeated.call.raw).toBe(lost.call.raw)
    expect((await rig.history()).map(({ text }) => text)).toEqual([STORY, run.output.text])
  })

  it('gives structured output, or invalid_output where only the prompt has the schema', async () => {
    const properties = { colour: { type: 'string', enum: ['red', 'green', 'blue'] } }
    await rig.rondo.publish('protocols', {
      name: 'colour',
      output: { type: 'object', required: ['colour'], properties, additionalProperties: false },
      model: { prompt: 'What colour is grass?', ...MODEL_OPTIONS },
    })
    await rig.rondo.publish('workflows', {
      name: 'ask',
      nodes: { ask: { type: 'compute', protocol: 'colour' } },
      edges: [{ from: 'start', to: 'ask' }],
      output: '${ outputs.ask }',
    })
    const run = await rig.ended((await rig.rondo.start('ask')).id)
    expect(rig.relay.exchanges.map(({ status }) => status)).toEqual([200])
    if (api === 'anthropic' && run.status === 'failed') expect(run.error.code).toBe('invalid_output')
    else expect(run.output).toEqual({ colour: expect.toBeOneOf(properties.colour.enum) })
  })

  it('runs the tool that the model calls, and sends back its result', async ({ onTestFinished }) => {
    const service = await startService({ '/weather': () => ({ sky: 'foggy' }) })
    onTestFinished(service.stop)
    await rig.rondo.publish('protocols', {
      name: 'weather',
      description: 'Get the weather in a city.',
      input: { type: 'object', required: ['city'], properties: { city: { type: 'string' } } },
      http: { url: `${service.url}/weather` },
    })
    const role = { name: 'forecaster', instructions: 'Be helpful.', tools: ['weather'], model_options: MODEL_OPTIONS }
    await rig.rondo.publish('roles', role)

    const run = await rig.say('What is the weather in Paris?', 'forecaster')
    expect(run).toMatchObject({ status: 'completed', output: { text: expect.stringMatching(/\w/) } })
    const [called] = await rig.eventsOf(run.id, 'tool.called')
    expect(called).toMatchObject({ name: 'weather', input: { city: expect.any(String) } })
    expect(service.calls.map(({ body }) => body)).toEqual([called.input])

    const [first, second] = rig.relay.exchanges
    expect(first.answer).toContain(called.id)
    expect(second.status).toBe(200)
    expect(second.call.raw).toContain('foggy')
    // The server's id is on the call and on its result.
    expect(second.call.raw.split(`"${called.id}"`)).toHaveLength(3)
  })
})

describe('llama, through the responses API', () => {
  const rig = useRig('llama', 'responses')

  it("fails with model_error, since its events lack members that OpenAI's have", async () => {
    const run = await rig.say('What is the capital of France?')
    expect(rig.relay.exchanges[0].status).toBe(200)
    expect(rig.relay.exchanges[0].answer).not.toContain('output_index')
    expect(run).toMatchObject({ status: 'failed', error: { code: 'model_error' } })
  })
})
