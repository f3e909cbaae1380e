import { afterAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest'
import type { StreamEvent, Untyped } from '../support/client.ts'
import { type Answer, forever, isWellPaired, startScriptedModel } from '../support/scripted-model.ts'
import { startRondo, type Vars } from '../support/server.ts'
import { startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

const [model, tools] = await Promise.all([startScriptedModel(), startService()])
const shared = await startRondo({ vars: model.vars })
let rondo = shared
let id: string

async function equip() {
  await rondo.publish('protocols', { name: 'look', idempotent: true, http: { url: `${tools.url}/look` } })
  await rondo.publish('protocols', { name: 'act', http: { url: `${tools.url}/act` } })
  await rondo.publish('protocols', { name: 'pay', approval: true, http: { url: `${tools.url}/pay` } })
  await rondo.publish('roles', { name: 'clerk', instructions: 'Serve.', tools: ['look', 'act', 'pay'] })
}
await equip()

async function useOwnServer(vars: Vars) {
  rondo = await startRondo({ vars: { ...model.vars, ...vars } })
  onTestFinished(rondo.stop)
  await equip()
}

afterAll(() => Promise.all([shared.stop(), model.stop(), tools.stop()]))
beforeEach(() => {
  rondo = shared
  id = crypto.randomUUID()
  model.reset()
  tools.calls.length = 0
})

const path = () => `/v1/conversations/${id}/messages`
const send = (text: string, rest = {}, headers = {}) =>
  rondo.post(path(), { text, role: 'clerk', ...rest }, { headers })
const say = async (text: string, rest = {}) =>
  (await rondo.post(`${path()}?wait=30`, { text, role: 'clerk', ...rest })).body
const listen = (text: string, rest = {}) => rondo.stream(path(), { body: { text, role: 'clerk', ...rest } })
const history = async () => (await rondo.get(path())).body.items
const texts = async () => (await history()).map(({ text }: Untyped) => text)
const lastSent = () => model.requests().at(-1).messages
const eventsOf = async (run: string, type: string) => (await rondo.events(run)).filter((event) => event.type === type)

/** What a listener shows, by attempt. */
function shown(events: StreamEvent[]) {
  const buffers: Record<number, string> = {}
  for (const {
    data: { attempt, data },
  } of events.filter(({ event }) => event === 'node.delta'))
    buffers[attempt] = (buffers[attempt] ?? '').slice(0, data.offset) + data.text
  return buffers
}

/** Reads until `text` is shown, and disconnects. */
async function hear({ events }: { events: AsyncIterable<StreamEvent> }, text: string) {
  const heard: StreamEvent[] = []
  for await (const event of events) {
    heard.push(event)
    if (Object.values(shown(heard)).includes(text)) break
  }
  expect(Object.values(shown(heard))).toContain(text)
  return { run: heard[0].data.run_id, last: heard.findLast((event) => event.id)?.id }
}

describe('interruptions', () => {
  it('cancel during a tool call, then send a message', async () => {
    const held = tools.hold('/act')
    onTestFinished(() => held.release())
    model.next([
      { tool: 'look', input: { a: 1 } },
      { tool: 'act', input: {} },
    ])
    const { body: run } = await send('Do it')
    await held.arrived()
    await rondo.until(async () => (await eventsOf(run.id, 'tool.returned')).length > 0)
    await rondo.post(`/v1/runs/${run.id}/cancel?wait=30`)
    expect((await say('Never mind')).status).toBe('completed')
    expect(isWellPaired(lastSent())).toBe(true)
    expect(lastSent().slice(3)).toMatchObject([
      { role: 'tool', content: '{"a":1}' },
      { role: 'tool', content: expect.stringContaining('cancelled') },
      { role: 'assistant' },
      { role: 'user', content: 'Never mind' },
    ])
  })

  it('cancel after five tokens, then read the history', async () => {
    model.next(['One', ' two', ' three', ' four', ' five', forever])
    const { run } = await hear(await listen('Count'), 'One two three four five')
    const { body } = await rondo.post(`/v1/runs/${run}/cancel?wait=30`)
    expect(body).toMatchObject({ status: 'cancelled', usage: { output_tokens: 6 } })
    await rondo.until(() => model.service.calls[0].aborted)
    await rondo.restart()
    expect(await history()).toMatchObject([
      { text: 'Count' },
      { role: 'assistant', text: 'One two three four five', incomplete: true },
    ])
  })

  it('the server is killed in mid-stream', async () => {
    model.next(['Void', forever], ['Hello', ' world'])
    const { run } = await hear(await listen('Hi'), 'Void')
    await rondo.restart()
    await rondo.until(() => model.requests().length === 2, { timeoutMs: 30_000 })
    expect((await rondo.settled(run)).output).toEqual({ text: 'Hello world', stop_reason: 'done' })
    expect(await texts()).toEqual(['Hi', 'Hello world'])
    expect(model.requests()[1]).toEqual(model.requests()[0])
    expect(await eventsOf(run, 'node.retrying')).toMatchObject([
      { attempt: 1, data: { error: { code: 'interrupted' } } },
    ])
  })

  it('the first model sends "Hel", then an error inside its 200 stream', async () => {
    model.next(['Hel', { error: 'overloaded' }], ['Hello', ' world'])
    const events = await Array.fromAsync((await listen('Hi', { model: 'openai:first,openai:second' })).events)
    expect(shown(events)[2]).toBe('Hello world')
    expect(events.filter(({ event }) => event === 'node.retrying')).toMatchObject([{ data: { attempt: 1 } }])
    const run = await rondo.settled(events[0].data.run_id)
    expect(run).toMatchObject({ output: { text: 'Hello world' }, usage: { output_tokens: 1 + 5 } })
    expect(run.usage.input_tokens).toBeGreaterThan(10)
    expect(await history()).toMatchObject([{}, { text: 'Hello world', model: 'openai:second' }])
  })

  it('goes on after a turn that failed, and can retry that turn', async () => {
    model.next(400)
    const failed = await say('First')
    expect(failed.error.code).toBe('model_error')
    expect((await rondo.post(`/v1/runs/${failed.id}/retry?wait=30`)).body.output).toEqual({
      text: 'OK',
      stop_reason: 'done',
    })
    await say('Second')
    expect(await texts()).toEqual(['First', 'OK', 'Second', 'OK'])
  })
})

describe('turns', () => {
  it('resumes a stream with the text so far, and records the time to the first token', async () => {
    const pause = Promise.withResolvers()
    model.next(['Hello', pause.promise, ' world'])
    const { run, last } = await hear(await listen('Hi'), 'Hello')
    const resumed = await rondo.stream(`/v1/runs/${run}/events`, { headers: { 'last-event-id': last } })
    pause.resolve(null)
    const events = await Array.fromAsync(resumed.events)
    expect(shown(events)).toEqual({ 1: 'Hello world' })
    expect(events.find((event) => event.id)?.id).toBe(String(Number(last) + 1))
    for (const type of ['model.returned', 'node.completed'])
      expect((await eventsOf(run, type))[0].data.first_token_ms).toBeGreaterThanOrEqual(0)
  })

  it('queues a message behind a turn, or rejects it', async () => {
    const pause = Promise.withResolvers()
    model.next([pause.promise, 'One'], ['Two'])
    await send('First')
    expect((await send('Lost', { on_busy: 'reject' })).body.code).toBe('conversation_busy')
    const { body: queued } = await send('Second')
    expect(queued.status).toBe('queued')
    pause.resolve(null)
    await rondo.settled(queued.id)
    expect(await texts()).toEqual(['First', 'One', 'Second', 'Two'])
    expect(lastSent()).toHaveLength(4)
  })

  it('interrupts a turn, even one of another role', async () => {
    model.next(['Well', forever])
    const { run } = await hear(await listen('First'), 'Well')
    await say('Second', { on_busy: 'interrupt', role: 'assistant' })
    expect((await rondo.settled(run)).status).toBe('cancelled')
    expect(
      lastSent()
        .slice(1)
        .map(({ content }: Untyped) => content),
    ).toEqual(['First', 'Well', 'Second'])
  })

  it('takes one turn for one Idempotency-Key', async () => {
    const headers = { 'idempotency-key': 'k' }
    const [a, b] = await Promise.all([send('Hi', {}, headers), send('Hi', {}, headers)])
    expect(a.body.id).toBe(b.body.id)
    expect((await send('Other', {}, headers)).body.code).toBe('idempotency_key_reused')
    await rondo.settled(a.body.id)
    expect(await texts()).toEqual(['Hi', 'OK'])
  })

  it.each([
    [{ text: ' ' }, 422, 'invalid_request'],
    [{ model: 'gpt' }, 422, 'invalid_request'],
    [{ role: 'nobody' }, 404, 'role_not_found'],
    [{ text: 'x'.repeat(70_000) }, 422, 'limit_exceeded'],
  ])('refuses a faulty message and keeps nothing (%#)', async (fault, status, code) => {
    expect(await send('Hi', fault)).toMatchObject({ status, body: { code } })
    expect((await rondo.get(path())).status).toBe(404)
  })

  it('derives the stage from what happened', async () => {
    const stages = []
    for (const tool of ['look', 'act', 'look', undefined]) {
      if (tool) model.next([{ tool, input: {} }])
      await say('Next')
      stages.push((await rondo.get(`/v1/conversations/${id}`)).body.stage)
    }
    expect(stages).toEqual(['exploring', 'acting', 'verifying', 'exploring'])
  })
})

describe('compaction', () => {
  const TOKENS = 3_000
  const isSummary = (request: Untyped) => request.messages[0].content.startsWith('Summarise')

  /** What the model reads, which is less than is sent: arguments and results are escaped twice on the wire. */
  function bytesRead({ messages, tools = [] }: Untyped) {
    const parts = messages.flatMap(({ role, content, tool_calls = [] }: Untyped) => [
      role,
      content,
      ...tool_calls.flatMap(({ id, function: called }: Untyped) => [id, called.name, called.arguments]),
    ])
    return Buffer.byteLength(parts.join('\n') + JSON.stringify(tools))
  }

  it.each([1, 2, 3])('never exceeds the window or parts a call from its result (seed %i)', async (seed) => {
    await useOwnServer({ MODEL_CONTEXT_TOKENS: String(TOKENS) })
    let state = seed
    const below = (limit: number) => {
      state = (state * 48_271 + 11) % 2_147_483_647
      return state % limit
    }
    const prose = (maxBytes: number) => {
      const word = ['word ', '語句 ', '"a"\n'][below(3)]
      return `${below(1e6)} ${word.repeat(below(below(3) === 0 ? maxBytes / 8 : 30))}`
    }
    model.otherwise((request): Answer => {
      if (isSummary(request)) return below(4) === 0 ? 400 : [prose(4_000)]
      if (below(5) < 2 || request.tool_choice === 'none') return [prose(12_000)]
      return [
        prose(4_000),
        ...Array.from({ length: 1 + below(3) }, () => ({ tool: 'look', input: { text: prose(12_000) } })),
      ]
    })
    const said = []
    for (let turn = 0; turn < 20; turn++) {
      if (turn === 10) await rondo.restart()
      said.push(prose(6_000))
      const from = model.requests().length
      expect((await say(said[turn])).error).toBeNull()
      for (const request of model.requests().slice(from)) {
        expect(bytesRead(request)).toBeLessThanOrEqual(TOKENS * 3.5)
        expect(isWellPaired(request.messages)).toBe(true)
        if (!isSummary(request))
          expect(request.messages.findLast(({ role }) => role === 'user').content).toContain(said[turn])
      }
    }
    expect(model.requests().filter(isSummary).length).toBeGreaterThan(3)

    const all = []
    for (let cursor = '0'; cursor; ) {
      const { body } = await rondo.get(`${path()}?limit=7&cursor=${cursor}`)
      all.push(...body.items)
      cursor = body.next_cursor
    }
    expect(all.map(({ seq }) => seq)).toEqual(all.map((_, index) => index + 1))
    expect(all.filter(({ role }) => role === 'user').map(({ text }) => text)).toEqual(said)
    expect(JSON.stringify(all)).not.toContain('left out')
  })

  it.each([
    ['model', ['They like tea.'], 'They like tea.'],
    ['excerpt', 500, 'user: Turn 2'],
  ])('carries a summary by %s into later turns, and streams none of it', async (by, answer, kept) => {
    await useOwnServer({ MODEL_CONTEXT_TOKENS: String(TOKENS) })
    model.otherwise((request) => (isSummary(request) ? answer : ['OK']))
    let events: StreamEvent[] = []
    for (let turn = 0; !model.requests().some(isSummary); turn++)
      events = await Array.fromAsync((await listen(`Turn ${turn} ${'x'.repeat(1500)}`)).events)
    expect(shown(events)).toEqual({ 1: 'OK' })
    expect(events.find(({ event }) => event === 'history.compacted')?.data.data.by).toBe(by)
    await say('And now?')
    expect(lastSent()[0].content).toContain(kept)
    expect(model.requests().filter(isSummary)).toHaveLength(1)
  })
})

describe('answering in chat', () => {
  const diff = 'diff --git a/x.js b/x.js\n--- a/x.js\n+++ b/x.js\n@@ -1 +1 @@\n-a\n+b\n'
  const pay = (amount: number) => ({ tool: 'pay', input: { amount } })

  it('runs the code_review workflow on a diff, and takes its approval from the next message', async () => {
    model.next(
      [{ tool: 'code_review', input: { diff } }],
      ['{"findings":[{"severity":"low","line":1,"message":"Why b?"}]}'],
      ['Approved.'],
    )
    const heard = []
    for await (const { data } of (
      await listen(`Run the code_review workflow on this diff\n${diff}`, { role: 'assistant' })
    ).events) {
      heard.push(data)
      if (data.type === 'run.waiting') break
    }
    expect(heard.filter(({ type }) => type === 'node.completed').map(({ node }) => node)).toEqual(
      expect.arrayContaining(['split', 'review', 'findings']),
    )
    expect(heard.find(({ type }) => type === 'request.opened').data.prompt).toContain('Why b?')

    await rondo.restart()
    const rest = await Array.fromAsync((await listen('Yes, please')).events)
    expect(rest[0].data).toMatchObject({ run_id: heard[0].run_id, seq: heard.at(-1).seq + 1, type: 'request.closed' })
    expect(rest.at(-1)?.data).toMatchObject({ type: 'run.completed', data: { output: { text: 'Approved.' } } })
    expect(JSON.parse(lastSent().at(-1).content)).toMatchObject({ approved: true, findings: [{ file: 'x.js' }] })
    await say('Thanks')
    expect(isWellPaired(lastSent())).toBe(true)
  })

  it('takes any other message as a new turn, in which a model cannot answer', async () => {
    model.next([pay(5)])
    const waiting = await say('Pay')
    model.otherwise(() => ['yes'])
    for (const text of ['yes, but make it 4', 'Should I say yes?', "don't reject it"]) {
      expect((await say(text)).id).not.toBe(waiting.id)
      expect(lastSent().findLast(({ role }) => role === 'user').content).toContain('Allow pay')
      expect(isWellPaired(lastSent())).toBe(true)
    }
    expect((await rondo.settled(waiting.id)).status).toBe('waiting')
    expect(await say('No')).toMatchObject({ id: waiting.id, status: 'completed' })
    expect(tools.calls).toEqual([])
  })

  it('does not take a yes to another question, or from another user, as the answer', async () => {
    model.next([pay(1)])
    const { id: run } = await say('Pay', { user_id: 'one' })
    model.next('Shall I tell you a joke?')
    expect((await say('yes', { user_id: 'two' })).id).not.toBe(run)
    model.next('Would you like another?')
    expect((await say('yes', { user_id: 'one' })).id).not.toBe(run)
    expect(tools.calls).toEqual([])
    expect(await say('approve', { user_id: 'one' })).toMatchObject({ id: run, status: 'completed' })
  })

  it('answers neither of two open requests', async () => {
    model.next([pay(1), pay(2)])
    const { id: run, waiting } = await say('Pay both')
    expect((await say('yes')).id).not.toBe(run)
    await rondo.post(`/v1/runs/${run}/answers?wait=30`, { request_id: waiting[0].id, value: false })
    expect(await say('yes')).toMatchObject({ id: run, status: 'completed' })
    expect(tools.calls.map(({ body }) => body)).toEqual([{ amount: 2 }])
  })

  it('does not let a repeated message answer the next request', async () => {
    const ask = { type: 'human', prompt: 'Go?', schema: { type: 'boolean' } }
    await rondo.publish('workflows', chain('twice', { first: ask, second: ask }))
    const run = await rondo.run('twice', {}, { conversation_id: id })
    for (const _ of [1, 2]) {
      await send('yes', {}, { 'idempotency-key': 'k' })
      expect((await rondo.settled(run.id)).waiting).toMatchObject([{ node: 'second' }])
    }
    expect(await texts()).toEqual(['Go?', 'yes'])
  })
})

describe('removal', () => {
  it('keeps the history when RETENTION removes its runs', async () => {
    await useOwnServer({ RETENTION: '1s' })
    const run = await say('First')
    await expect.poll(async () => (await rondo.get(`/v1/runs/${run.id}`)).status, { timeout: 30_000 }).toBe(404)
    await rondo.restart()
    await say('Second')
    expect(await texts()).toEqual(['First', 'OK', 'Second', 'OK'])
  })

  it('erases history and memories with the conversation, even in mid-answer', async () => {
    await say('My parrot is Polly')
    model.next(['Well', forever])
    await hear(await listen('More'), 'Well')
    expect((await rondo.delete(`/v1/conversations/${id}`)).status).toBe(204)
    expect((await rondo.get(path())).status).toBe(404)
    const run = await say('Who is my parrot')
    expect(JSON.stringify(lastSent())).not.toContain('Polly')
    expect(await history()).toMatchObject([{ seq: 1 }, { seq: 2 }])
    expect(await eventsOf(run.id, 'memory.failed')).toEqual([])
  })
})
