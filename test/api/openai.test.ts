import { execFile } from 'node:child_process'
import { readFile } from 'node:fs/promises'
import { promisify } from 'node:util'
import OpenAI from 'openai'
import { afterAll, beforeEach, describe, expect, it } from 'vitest'
import { createClient, type Untyped, until } from '../support/client.ts'
import { storedNames } from '../support/remains.ts'
import { forever, isWellPaired, startScriptedModel } from '../support/scripted-model.ts'
import { startRondo } from '../support/server.ts'
import { startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

const KEY = 'a-key-for-the-openai-tests'
const [model, service] = await Promise.all([startScriptedModel(), startService()])
const vars = { ...model.vars, API_KEYS: { [KEY]: { tenant: 'shop', access: 'admin' } } }
const server = await startRondo({ entry: 'test/support/unsteady-worker.ts', vars })
const rondo = createClient(server.url, KEY)
const connect = (options = {}) => new OpenAI({ baseURL: `${server.url}/openai/v1`, apiKey: KEY, ...options })
const openai = connect()
afterAll(() => Promise.all([server.stop(), model.stop(), service.stop()]))
beforeEach(() => {
  model.reset()
  service.calls.length = 0
})

for (const name of ['pay', 'slow', 'refund'])
  await rondo.publish('protocols', { name, http: { url: `${service.url}/${name}` }, approval: name === 'refund' })
await rondo.publish('workflows', chain('inner', { think: { type: 'agent', role: 'assistant', goal: 'Think.' } }))
await rondo.publish('workflows', chain('listens', { hear: { type: 'wait', signal: 'go' } }))
await rondo.publish('workflows', chain('naps', { nap: { type: 'wait', for: '200ms' } }))
await rondo.publish('roles', { name: 'plain', instructions: 'Be plain.', model_options: { temperature: 1, seed: 7 } })
await rondo.publish('roles', {
  name: 'clerk',
  instructions: 'Be a clerk.',
  tools: ['pay', 'slow', 'refund'],
  workflows: ['inner', 'listens', 'naps'],
})

const user = (content): Untyped => ({ role: 'user', content })
const ask = (role, rest = {}) => ({ model: role, messages: [user('Hello')], ...rest })
const keyed = () => ({ headers: { 'Idempotency-Key': crypto.randomUUID() } })
const call = (tool) => ({ tool, input: {} })
const create = (body, options?) => openai.chat.completions.create(body, options)
const contentOf = ({ choices }) => choices[0].message.content
const failureOf = (promise): Promise<Untyped> =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  )

/** Opens a stream and reads it in the background. */
async function open(body, options?) {
  const stream = await openai.chat.completions.create({ ...ask('plain'), ...body, stream: true as const }, options)
  const chunks: Untyped[] = []
  const text = () => chunks.map(({ choices }) => choices[0]?.delta.content ?? '').join('')
  const done = (async () => {
    for await (const chunk of stream as Untyped) chunks.push(chunk)
    return text()
  })()
  done.catch(() => {})
  return { chunks, done, text, abort: () => (stream as Untyped).controller.abort() }
}

describe('a request', () => {
  it("runs the manual's example", async () => {
    const [, example = ''] = /```js\n(.*?)```/s.exec(await readFile('docs/openai.md', 'utf8')) ?? []
    model.next(['I run ', 'workflows.'])
    const script = example.replace('http://localhost:8787', server.url)
    const run = promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], {
      env: { RONDO_API_KEY: KEY },
    })
    expect((await run).stdout).toBe('I run workflows.')
  })

  it('finds the roles as models', async () => {
    expect((await openai.models.list()).data.map(({ id }) => id)).toEqual(
      expect.arrayContaining(['assistant', 'clerk']),
    )
    expect(await openai.models.retrieve('clerk')).toMatchObject({ id: 'clerk', object: 'model' })
  })

  it('gives the model its history, instructions and options', async () => {
    const called = (id) => ({ id, type: 'function', function: { name: 'pay', arguments: `{"to":"${id}"}` } })
    const messages = [
      { role: 'system', content: 'Speak ${ French }.' },
      user([
        { type: 'text', text: 'Pay' },
        { type: 'text', text: 'both.' },
      ]),
      { role: 'assistant', content: null, tool_calls: [called('a'), called('b')] },
      { role: 'tool', tool_call_id: 'b', content: 'paid b' },
      { role: 'tool', tool_call_id: 'a', content: [{ type: 'text', text: 'paid a' }] },
      { role: 'assistant', content: 'Paid.' },
      user('Thanks'),
      { role: 'developer', content: 'Be brief.' },
    ]
    const options = { temperature: 0, top_p: null, max_completion_tokens: 50, stop: 'END', user: 'ann' }
    const harmless = { n: 1, tools: [], frequency_penalty: 1, chat_id: 'x', response_format: { type: 'text' } }
    const answer = await create({ model: 'plain', messages, ...options, ...harmless })
    expect(answer).toMatchObject({
      object: 'chat.completion',
      model: 'plain',
      choices: [{ index: 0, message: { role: 'assistant', content: 'OK' }, finish_reason: 'stop' }],
      usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 },
    })
    const [sent] = model.requests()
    expect(sent).toMatchObject({ temperature: 0, seed: 7, max_tokens: 50, stop: ['END'] })
    expect(sent.messages.map(({ content }) => content || '')).toEqual([
      'Be plain.\n\nSpeak ${ French }.\n\nBe brief.',
      'Pay\nboth.',
      '',
      'paid a',
      'paid b',
      'Paid.',
      'Thanks',
    ])
    expect(isWellPaired(sent.messages)).toBe(true)
    expect(await rondo.settled(answer.id)).toMatchObject({ workflow: 'completion', user_id: 'ann' })
  })

  it('has a long history compacted, and its question asked once', async () => {
    model.otherwise(({ messages }) => [messages[0].content.startsWith('Summarise') ? 'The gist.' : 'Answer.'])
    const history = Array.from({ length: 40 }, (_, at) => ({
      role: at % 2 ? 'assistant' : 'user',
      content: 'word '.repeat(800),
    }))
    expect(contentOf(await create({ model: 'plain', messages: [...history, user('So?')] }))).toBe('Answer.')
    const { messages } = model.requests().at(-1)
    expect(messages[0].content).toContain('The gist.')
    expect(messages.length).toBeLessThan(20)
    expect(JSON.stringify(messages).match(/So\?/g)).toHaveLength(1)
  })

  it('keeps the role from its tools with tool_choice none', async () => {
    model.next([call('pay')])
    await create(ask('clerk', { tool_choice: 'none' }))
    expect(model.requests()[0].tool_choice).toBe('none')
    expect(service.calls).toEqual([])
  })

  const unanswered = { role: 'assistant', tool_calls: [{ id: 'a', function: { name: 'pay', arguments: '{}' } }] }
  it.each([
    ['tools', { tools: [{ type: 'function', function: { name: 'mine' } }] }, 'own tools'],
    ['tool_choice', { tool_choice: 'required' }, '"auto" or "none"'],
    ['n', { n: 2 }, 'only be 1'],
    ['temperature', { temperature: 3 }, 'at most 2'],
    ['response_format.type', { response_format: { type: 'json_object' } }, 'only be "text"'],
    ['messages', { messages: [] }, 'cannot be empty'],
    [
      'messages[0].content[0].type',
      { messages: [user([{ type: 'image_url', image_url: { url: 'x' } }])] },
      'no images',
    ],
    ['messages[0].role', { messages: [{ role: 'robot', content: 'x' }] }, 'developer'],
    ['messages[0]', { messages: [user(' ')] }, 'cannot be empty'],
    ['messages[1]', { messages: [user('x'), { role: 'assistant', content: 'y' }] }, 'must end with'],
    ['messages[0]', { messages: [unanswered, user('x')] }, 'its result'],
    ['messages[0]', { messages: [{ role: 'tool', tool_call_id: 'a', content: '' }, user('x')] }, 'must follow'],
  ])('is refused for its %s', async (param, rest, words) => {
    const error = await failureOf(create(ask('plain', rest)))
    expect(error).toMatchObject({
      status: 422,
      type: 'invalid_request_error',
      param,
      message: expect.stringContaining(words),
    })
    expect(model.requests()).toEqual([])
  })

  it("gets every error in OpenAI's format", async () => {
    expect(await failureOf(connect({ apiKey: 'wrong' }).models.list())).toMatchObject({
      status: 401,
      code: 'invalid_api_key',
    })
    expect(await failureOf(create(ask('clerc')))).toMatchObject({ status: 404, code: 'model_not_found' })
    expect(await failureOf(openai.get('/embeddings'))).toMatchObject({ status: 404, code: 'not_found' })
    const tooLong = await failureOf(create({ model: 'plain', messages: [user('x'.repeat(100_000))] }))
    expect(tooLong.code).toBe('context_length_exceeded')
    const wrongMethod = await failureOf(openai.get('/chat/completions'))
    expect([wrongMethod.status, wrongMethod.code, wrongMethod.headers.get('allow')]).toEqual([
      405,
      'method_not_allowed',
      'POST',
    ])
    const { status, headers, body } = await rondo.post('/openai/v1/chat/completions', '{ "model":')
    expect([status, headers.get('content-type'), body.error.code]).toEqual([
      400,
      'application/json',
      'malformed_request',
    ])
  })
})

describe('an answer', () => {
  it('streams as it is written, and ends with the usage if asked', async () => {
    const gate = Promise.withResolvers()
    model.next(['One', gate.promise, ' two'])
    const { chunks, text, done } = await open({ stream_options: { include_usage: true } })
    await until(() => text() === 'One')
    gate.resolve(null)
    expect(await done).toBe('One two')
    expect(chunks[0]).toMatchObject({
      object: 'chat.completion.chunk',
      choices: [{ delta: { role: 'assistant' } }],
      usage: null,
    })
    expect(chunks.slice(-2)).toMatchObject([
      { choices: [{ finish_reason: 'stop' }] },
      { choices: [], usage: { total_tokens: 15 } },
    ])
    const { body } = await rondo.post('/openai/v1/chat/completions', ask('plain', { stream: true }))
    expect(body).toMatch(/"stop"}]}\n\ndata: \[DONE]\n\n$/)
  })

  it.each([true, false])(
    'has the text before tool calls, and nothing of an inner agent (stream: %s)',
    async (stream) => {
      model.next(['Let me see.', call('inner')], ['Inner thoughts.'], [call('pay')], ['Done.'])
      const body = ask('clerk', { messages: [user('Earlier'), user('Hello')], temperature: 0.25 })
      const answer = await (stream
        ? openai.chat.completions.stream({ ...body, stream_options: { include_usage: true } }).finalChatCompletion()
        : create(body))
      expect([contentOf(answer), answer.usage?.total_tokens]).toEqual(['Let me see.\n\nDone.', 60])
      expect(JSON.stringify(model.requests()[1])).not.toMatch(/Earlier|0\.25/)
    },
  )

  it('says that it was cut off', async () => {
    const cut = await startService({
      '/v1/chat/completions': (_, res) => {
        res.writeHead(200, { 'content-type': 'text/event-stream' })
        res.end(`data: ${JSON.stringify({ choices: [{ delta: { content: 'Onc' }, finish_reason: 'length' }] })}\n\n`)
      },
    })
    await server.restart({ vars: { PROVIDERS: { cut: { base_url: `${cut.url}/v1` } } } })
    await rondo.publish('roles', { name: 'short', instructions: 'Be short.', model: 'cut:m' })
    const answer = await create(ask('short'), keyed()).finally(cut.stop)
    expect(answer.choices).toMatchObject([{ message: { content: 'Onc' }, finish_reason: 'length' }])
  })

  it.each([
    [['It ', 'is ', 'red', ' today.'], 'It is red today.'],
    [['It ', 'was blue.'], 'It is r\n\n[The answer was interrupted, and starts again.]\n\nIt was blue.'],
    [['It is'], 'It is r\n\n[The answer was interrupted, and starts again.]\n\nIt is'],
  ])('goes on after a failed attempt with %j', async (second, expected) => {
    const gate = Promise.withResolvers()
    model.next(['It is r', gate.promise, { error: 'overloaded' }], second)
    const { text, done } = await open({})
    await until(text)
    gate.resolve(null)
    expect(await done).toBe(expected)
  })

  it('has nothing of a failed attempt if it is not streamed', async () => {
    model.next(['It is r', { error: 'overloaded' }], ['It was blue.'])
    expect(contentOf(await create(ask('plain')))).toBe('It was blue.')
  })

  it.each([true, false])('says that it needs approval, and can be fetched afterwards (stream: %s)', async (stream) => {
    model.next(['I will refund.', call('refund')], ['Refunded.'])
    const read = async (options?) =>
      stream ? (await open(ask('clerk'), options)).done : contentOf(await create(ask('clerk'), options))
    const options = keyed()
    const [, id = ''] =
      /^I will refund\.\n\n\[This needs approval to call refund.*\/v1\/runs\/(\S+)]$/.exec(await read(options)) ?? []
    const { waiting } = await rondo.settled(id)
    expect(service.calls).toEqual([])
    await rondo.post(`/v1/runs/${id}/answers`, { request_id: waiting[0].id, value: true })
    expect(await read(options)).toBe('I will refund.\n\nRefunded.')
    expect(service.calls).toHaveLength(1)
  })

  it('waits for a short timer', async () => {
    model.next([call('naps')], ['Awake.'])
    expect(contentOf(await create(ask('clerk')))).toBe('Awake.')
  })

  it('does not wait for a signal, and leaves the run waiting', async () => {
    model.next([call('listens')])
    const { done, chunks } = await open(ask('clerk'))
    expect(await done).toMatch(/^\[This is waiting/)
    expect((await rondo.settled(chunks[0].id)).status).toBe('waiting')
  })
})

describe('a failure', () => {
  it.each([
    [502, []],
    [424, [[call('pay')]]],
  ])('of the model is a %i that the client does not retry', async (status, before) => {
    model.next(...before, 400)
    expect(await failureOf(create(ask('clerk')))).toMatchObject({ status, code: 'model_error', type: 'server_error' })
    expect([model.requests().length, service.calls.length]).toEqual([before.length + 1, before.length])
  })

  it('ends a stream with an error', async () => {
    model.next(400)
    expect(await failureOf((await open({})).done)).toMatchObject({ code: 'model_error' })
  })

  /** A client whose first request is cut off, as by a timeout, once the tool has been called. */
  function losingFirstRequest(tool) {
    let count = 0
    return connect({
      fetch(url, init) {
        if (count++ > 0) return fetch(url, init).finally(() => tool.release())
        const connection = new AbortController()
        tool.arrived().then(() => connection.abort())
        return fetch(url, { ...init, signal: connection.signal })
      },
    })
  }

  it("does not let the client's own retry call a tool again", async () => {
    model.otherwise(({ messages }) => (messages.at(-1).role === 'tool' ? ['Done.'] : [call('slow')]))
    const tool = service.hold('/slow')
    const error = await failureOf(losingFirstRequest(tool).chat.completions.create(ask('clerk')))
    expect(error).toMatchObject({ status: 422, code: 'outcome_unknown' })
    await until(() => model.requests().length === 2)
    expect(service.calls).toHaveLength(1)
    const retried = { headers: { 'X-Stainless-Retry-Count': '1' } }
    model.next(['Harmless.'])
    expect(contentOf(await create(ask('plain'), retried))).toBe('Harmless.')
  })

  it('cancels the run of a caller who leaves a stream, unless it has a key', async () => {
    const gate = Promise.withResolvers()
    const options = keyed()
    const ids: string[] = []
    for (const given of [options, undefined]) {
      model.next(['One', gate.promise, ' two', ...(given ? [] : [forever])])
      const { text, chunks, abort } = await open({}, given)
      await until(text)
      abort()
      ids.push(chunks[0].id)
    }
    gate.resolve(null)
    expect((await rondo.settled(ids[1] as string)).status).toBe('cancelled')
    expect(await (await open({}, options)).done).toBe('One two')
    expect(model.requests()).toHaveLength(2)
    expect((await failureOf(create(ask('clerk'), options))).code).toBe('idempotency_key_reused')
  })

  it("of the conversation's object in mid-answer does not break the stream", async () => {
    model.next([call('pay')], ['Half an', forever], ['Half an', ' answer, then the rest.'])
    const { text, chunks, done } = await open(ask('clerk'))
    await until(text)
    const { conversation_id } = (await rondo.get(`/v1/runs/${chunks[0].id}`)).body
    await rondo.get('/health', { headers: { 'x-reset': `shop/${conversation_id}` } })
    expect(await done).toBe('Half an answer, then the rest.')
    expect(service.calls).toHaveLength(1)
  })

  it.each([true, false])('to reach the conversation may be retried only with a key (key: %s)', async (hasKey) => {
    const fault = JSON.stringify({ method: 'start', times: 1, marks: { overloaded: true } })
    const headers = { 'x-fault': fault, ...(hasKey && keyed().headers) }
    const error = await failureOf(create(ask('plain'), { headers, maxRetries: 0 }))
    expect([error.status, error.headers.get('x-should-retry')]).toEqual([503, String(hasKey)])
    await until(() => model.requests().length === 1)
  })

  it('of the server in mid-answer breaks the stream, and the same key gets the answer whole', async () => {
    model.next([call('pay')], ['Half an', forever], ['A whole answer.'])
    const options = keyed()
    const first = await open(ask('clerk'), options)
    await until(first.text)
    await server.restart()
    await failureOf(first.done)
    expect(await (await open(ask('clerk'), options)).done).toBe('A whole answer.')
    expect(service.calls).toHaveLength(1)
  })

  it("of the server in mid-answer is hidden by the client's own retry, given a key", async () => {
    model.next([call('pay')], ['Half an', forever], ['A whole answer.'])
    const answer = create(ask('clerk'), { ...keyed(), maxRetries: 8 })
    await until(() => model.requests().length === 2)
    await server.restart()
    expect(contentOf(await answer)).toBe('A whole answer.')
    expect(service.calls).toHaveLength(1)
  })
})

it('remembers nothing, and leaves nothing after RETENTION', async ({ onTestFinished }) => {
  const brief = await startRondo({ vars: { ...model.vars, RETENTION: '1s' } })
  onTestFinished(brief.stop)
  const { completions } = connect({ baseURL: `${brief.url}/openai/v1` }).chat
  const say = (text) => completions.create({ model: 'assistant', user: 'ann', messages: [user(text)] }, keyed())
  await say('My parrot is called Zebedee')
  await say('What is my parrot called?')
  await expect.poll(() => storedNames(brief.stateDir), { timeout: 30_000, interval: 200 }).toEqual([])
  await brief.post('/v1/conversations/c/messages?wait=30', {
    text: 'My parrot is Polly. What is it called?',
    user_id: 'ann',
  })
  await say('What is my parrot called?')
  expect(JSON.stringify(model.requests().slice(1))).not.toContain('Zebedee')
  expect(JSON.stringify(model.requests()[3])).not.toContain('Polly')
})
