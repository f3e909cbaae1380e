import { createHmac } from 'node:crypto'
import { afterAll, describe, expect, it } from 'vitest'
import { type Untyped, until } from '../support/client.ts'
import { startOnReleasedData } from '../support/released.ts'
import { definitions } from './stored/definitions.ts'
import { SUMMARY } from './stored/outside.ts'

// These tests are one story, on one server, and run in order.
const { rondo, outside, recording, answerHeldCalls, skip, stop } = await startOnReleasedData()
const { runs, answers, keyed } = recording
afterAll(stop)

const read = async (path: string) => (await rondo.get(path)).body
const recorded = (pattern: RegExp) => Object.entries(answers).filter(([path]) => pattern.test(path))
const eventsThen = (name: string): Untyped[] => answers[`/v1/runs/${runs[name]}/events?limit=1000`].items
const keysThen = (path: string) => recording.calls.filter((call) => call.path === path).map(({ key }) => key)
const keysNow = (path: string) => outside.callsTo(path).map(({ headers }) => headers['idempotency-key'])
const eventually = <T>(check: () => T | Promise<T>) => until(check, { timeoutMs: 40_000 })
const ended = (name: string) => eventually(() => read(`/v1/runs/${runs[name]}`).then((run) => run.ended_at && run))
const listed = async (): Promise<Untyped[]> => (await read('/v1/runs?limit=200')).items
const act = async (id: string, action: string, body = {}) =>
  (await rondo.post(`/v1/runs/${id}/${action}?wait=30`, body)).body

async function approve(id: string) {
  const { waiting } = await rondo.settled(id)
  return act(id, 'answers', { request_id: waiting[0].id, value: true })
}

/** A run that is under way may have spent more than it has told the list, so only its count is compared. */
async function expectUsageOfAllRuns() {
  const { items } = await read('/v1/usage?group_by=workflow')
  const all = await Promise.all((await listed()).map(({ id }) => read(`/v1/runs/${id}`)))
  const expected = Array.from(
    Map.groupBy(all, ({ workflow }) => workflow),
    ([key, group]) => ({
      key,
      runs: group.length,
      failed: group.filter(({ status }) => status === 'failed').length,
      ...(group.every(({ status }) => status !== 'running') && {
        input_tokens: group.reduce((sum, { usage }) => sum + usage.input_tokens, 0),
      }),
    }),
  )
  expect(items).toMatchObject(expected.sort((a, b) => (a.key < b.key ? -1 : 1)))
  expect(items.some(({ input_tokens }) => input_tokens > 0)).toBe(true)
}

const LOOPS = ['loop', 'loop_fork', 'loop_inline', 'loop_called', 'loop_dynamic']
const ROUND = ['zulu', 'mike', 'alpha', 'meet']

/** Answers a loop's question. It must end its second round, make one more and then meet its limit of three visits. */
async function finishLoop(id: string) {
  expect((await approve(id)).error).toMatchObject({
    code: 'limit_exceeded',
    node: 'head',
    details: { limit: 'visits' },
  })
  const { data } = (await rondo.events(id)).findLast(({ type, node }) => type === 'node.completed' && node === 'meet')
  expect([...data.output, 'meet']).toEqual([...ROUND, ...ROUND, ...ROUND])
}

/** What no later work may change. */
function itReadsThePast() {
  it('every event', async () => {
    for (const [path, { items }] of recorded(/\/events/))
      expect((await read(path)).items.slice(0, items.length), path).toMatchObject(items)
  })

  it('the state at every event', async () => {
    for (const [path, { seq, state }] of recorded(/\/state/)) {
      const now = await read(path)
      expect([now.seq, now.state], path).toEqual([seq, state])
    }
  })

  it.each(LOOPS)('a fork of %s from where it stopped', async (name) => {
    const fork = await act(runs[name], 'fork', { at: eventsThen(name).length })
    await finishLoop(fork.id)
  })

  it.each(['loop', 'loop_inline', 'loop_called', 'loop_dynamic'])('a fork of %s from its first round', async (name) => {
    const at = eventsThen(name).find(({ type, node }) => type === 'node.completed' && node === 'zulu').seq
    await finishLoop((await act(runs[name], 'fork', { at })).id)
  })

  it.each(['start', 'tally-a', 'tally-b', 'message-1', 'message-8', 'delivery'])(
    'the run that the key of "%s" started',
    async (name) => {
      const { id, conversation_id, output } = keyed[name].answer
      expect(await repeat(name)).toMatchObject({ id, conversation_id, ...(output && { output }) })
    },
  )

  it.each(['fork', 'signal', 'answer', 'message-pay'])('the run that the key of "%s" acted on', async (name) => {
    const { id } = keyed[name].answer
    const before = await rondo.events(id)
    expect((await repeat(name)).id).toBe(id)
    expect(await rondo.events(id)).toEqual(before)
  })

  it.each(['intent', 'sentence-search', 'sentence-select', 'sentence-init'])(
    'the answer to the key of "%s"',
    async (name) => expect(await repeat(name)).toMatchObject(keyed[name].answer),
  )

  it.each([
    ['tally-a', { input: { item: 'other' } }],
    ['signal', { data: 'other' }],
    ['message-1', { text: 'Other' }],
    ['sentence-select', { query: 'Confirm' }],
  ])('that the key of "%s" is taken', async (name, change) => {
    expect((await repeat(name, change)).code).toBe('idempotency_key_reused')
  })
}

async function repeat(name: string, change = {}) {
  const { path, body, headers } = keyed[name]
  return (await rondo.post(path, { ...(body as object), ...change }, { headers })).body
}

describe('reads what the release stored', () => {
  it('every run', async () => {
    // A call that is not idempotent fails as soon as its run wakes.
    for (const [path, run] of recorded(/^\/v1\/runs\/[^/]+$/).filter(([, { id }]) => id !== runs.unsafe)) {
      const now = await read(path)
      // A call in flight has by now been sent again, and is counted again.
      const isInFlight = ['running', 'compensating'].includes(run.status)
      expect(now, run.workflow).toMatchObject(isInFlight ? { ...run, usage: { steps: run.usage.steps } } : run)
      expect([now.input, now.state, now.output]).toEqual([run.input, run.state, run.output])
    }
  })

  it("the tenant's list, which now hears of the run that it had missed", async () => {
    const { items } = answers['/v1/runs?limit=100']
    const [missed, ...others] = await eventually(() => listed().then((now) => now.length > items.length && now))
    expect(missed).toMatchObject({ id: runs.unlisted, status: 'completed' })
    expect(others).toMatchObject(items.map((run) => (run.id === runs.unsafe ? { id: run.id } : run)))
  })

  it("each run's user and error, by which it is now found", async () => {
    const stored = recorded(/^\/v1\/runs\/[^/]+$/).map(([, run]) => run)
    const found = async (filter: string) => (await read(`/v1/runs?${filter}`)).items.map(({ id }) => id)
    const users = Map.groupBy(stored, ({ user_id }) => user_id)
    users.delete(null)
    expect(users.size).toBeGreaterThan(1)
    for (const [user, own] of users)
      for (const filter of ['user_id', 'q'])
        expect(await found(`${filter}=${user}`), user).toEqual(expect.arrayContaining(own.map(({ id }) => id)))
    const { code } = answers[`/v1/runs/${runs.failed}`].error
    expect(await found(`error_code=${code}`)).toContain(runs.failed)
    for (const listing of await listed()) {
      const { user_id, error, ended_at } = await read(`/v1/runs/${listing.id}`)
      expect(listing).toMatchObject({
        user_id,
        parent_id: null,
        labels: {},
        error_code: (ended_at && error?.code) ?? null,
      })
    }
  })

  it('what the runs used, in the sums that the release did not keep', () => expectUsageOfAllRuns())

  it('conversations, messages, definitions and the callback secret', async () => {
    const pattern = /^\/v1\/(conversations\/|(workflows|protocols|roles|triggers)\/|callback-secret)/
    for (const [path, body] of recorded(pattern)) expect(await read(path), path).toMatchObject(body)
  })

  it('every open request, in the list that the release did not keep', async () => {
    const open = recorded(/^\/v1\/runs\/[^/]+$/).flatMap(([, { id, waiting }]) =>
      waiting.filter(({ kind }) => kind === 'human').map((request) => `${id} ${request.id}`),
    )
    const { items } = await eventually(() => read('/v1/requests').then((page) => page.total >= open.length && page))
    expect(items.map(({ run_id, id }) => `${run_id} ${id}`).sort()).toEqual(open.sort())
    expect(open.length).toBeGreaterThan(5)
  })

  it("each conversation's user, whose token then finds it", async () => {
    const { token } = (await rondo.post('/v1/tokens', { user_id: 'chatter' })).body
    const asUser = (path: string) => rondo.get(path, { key: token })
    const [own] = await eventually(async () => {
      const { items } = (await asUser('/v1/conversations')).body
      return items.length > 0 && items
    })
    expect(own).toMatchObject({ user_id: 'chatter', title: expect.stringMatching(/^Message 1\./) })
    expect((await asUser(`/v1/conversations/${own.id}/messages`)).body.items[0].text).toMatch(/^Message 1\./)
    expect((await asUser('/v1/conversations/notes')).status).toBe(404)
    expect((await read('/v1/users/buyer/export')).conversations).toMatchObject([{ id: 'notes' }])
  })

  it("none of the models' health, which held every tenant's together", async () => {
    expect(answers['/v1/models'].items).toMatchObject([{ model: 'openai:scripted' }, { model: 'openai:broken' }])
    expect((await read('/v1/models')).items).toMatchObject([{ model: 'openai:scripted', failures: 0 }])
  })

  it.each(['workflows', 'protocols', 'roles', 'triggers'])('the list of %s', async (kind) => {
    const own = (list) => list.items.filter(({ name }) => `/v1/${kind}/${name}` in answers)
    expect(own(answers[`/v1/${kind}`])).toHaveLength(definitions[kind]?.length ?? 2)
    expect(own(await read(`/v1/${kind}`))).toMatchObject(own(answers[`/v1/${kind}`]))
  })

  itReadsThePast()
})

describe('goes on with', () => {
  it('an idempotent call in flight, under the same key, and then the run queued behind it', async () => {
    answerHeldCalls()
    expect((await ended('safe')).status).toBe('completed')
    expect(keysNow('/safe/held')).toEqual(keysThen('/safe/held'))
    expect((await ended('queued')).status).toBe('completed')
  })

  it('a call in flight that is not idempotent', async () => {
    expect((await ended('unsafe')).error).toMatchObject({ code: 'outcome_unknown', node: 'held' })
  })

  it('a half-done map', async () => {
    expect((await ended('mapping')).output).toEqual(['/map/0', '/map/1', '/map/2', '/map/3', '/map/4'])
    for (const path of ['/map/2', '/map/3']) expect(keysNow(path)).toEqual(keysThen(path))
  })

  it('a running fallback', async () => {
    expect((await ended('falling_back')).output.body).toEqual({ path: '/fallback/spare' })
    expect(keysNow('/fallback/spare')).toEqual(keysThen('/fallback/spare'))
  })

  it('compensations, under way or only owed', async () => {
    expect(await ended('saga')).toMatchObject({ status: 'failed', error: { code: 'declined' } })
    expect(keysNow('/undo/b')).toEqual(keysThen('/undo/b'))
    await act(runs.undoable, 'cancel')
    expect((await ended('undoable')).status).toBe('cancelled')
    const undone = outside.calls.map(({ path }) => path).filter((path) => path.startsWith('/undo/'))
    expect(undone).toEqual(['/undo/b', '/undo/a', '/undo/kept'])
  })

  it('a waiting run, on the definitions that it began with', async () => {
    expect((await approve(runs.waiting)).status).toBe('completed')
    expect([keysNow('/pinned/old').length, keysNow('/pinned/new').length]).toEqual([1, 0])
  })

  it.each(LOOPS)('%s, to its visit limit and in its merge order', (name) => finishLoop(runs[name]))

  it('signals, taken or still queued', async () => {
    await approve(runs.queued_signal)
    for (const name of ['signalled', 'queued_signal'])
      expect((await act(runs[name], 'signals', { name: 'go', data: 'late' })).output).toEqual(['early', 'late'])
  })

  it('a failed run that is retried', async () => {
    expect((await act(runs.failed, 'retry')).status).toBe('completed')
    expect(keysNow('/failed/flaky')).toEqual(keysThen('/failed/flaky'))
  })

  it('an agent that waits for approval, and refuses to write twice', async () => {
    expect((await approve(runs.approval)).output.text).toBe('ok ok repeated_call')
  })

  it('an agent that starts over, and knows what it has written', async () => {
    expect((await ended('rewriting')).output.text).toBe('repeated_call')
    expect(keysNow('/tool/held')).toEqual(keysThen('/tool/held'))
  })

  it('a team', async () => {
    const { transcript } = (await approve(runs.team)).output
    expect(transcript).toMatchObject([
      { member: 'writer', text: 'tool_not_allowed' },
      { member: 'clerk', text: 'ok' },
    ])
  })

  it('a chat turn that waits for a yes', async () => {
    const { body } = await rondo.post('/v1/conversations/chat-approval/messages?wait=30', { text: 'yes' })
    expect(body).toMatchObject({ id: runs.chat_approval, output: { text: 'ok' } })
  })

  it('a compacted chat', async () => {
    const path = '/v1/conversations/chat/messages'
    await rondo.post(`${path}?wait=30`, { text: 'And now?', role: 'writer' })
    const [system, ...shown] = outside.callsTo('/v1/chat/completions').at(-1).body.messages
    const { messages: summarised } = Object.keys(runs)
      .filter((name) => /^chat_\d/.test(name))
      .flatMap(eventsThen)
      .find(({ type }) => type === 'history.compacted').data
    const { items } = await read(path)
    expect(items.slice(0, -2)).toMatchObject(answers[path].items)
    expect(system.content).toContain(SUMMARY)
    const texts = items.map(({ text }) => text)
    expect(shown.map(({ content }) => content).filter((text) => texts.includes(text))).toEqual(
      texts.slice(summarised, -1),
    )
  })

  it('a conversation channel', async () => {
    expect((await rondo.run('tally', { item: 'c' }, { conversation_id: 'tally' })).output).toEqual(['a', 'b', 'c'])
  })

  it.each([
    ['keyword', 'green or black'],
    ['meaning', 'beverage'],
  ])('memories, found by %s', async (_, query) => {
    const { output } = await rondo.run('recall', { query }, { conversation_id: 'notes', user_id: 'buyer' })
    expect(output).toEqual(['The office has green tea', 'The buyer likes black tea'])
  })

  it('a quoted booking, by sentences', async () => {
    const say = async (query) =>
      (await rondo.post('/v1/intents', { query, context: { conversation_id: 'booking' } })).body
    const { transaction_id } = keyed['sentence-init'].answer
    const order = { id: 'order-1', status: 'ACTIVE', price: { value: '100' } }
    expect(await say('Confirm')).toMatchObject({ transaction_id, results: { order } })
    expect((await say('Cancel my order')).results.order.status).toBe('CANCELLED')
  })

  it('a booking that is known only by its transaction id', async () => {
    const { transaction_id, results } = keyed.intent.answer
    const select = { domain: 'mobility', operation: 'select', parameters: { offer_id: results.offers[0].id } }
    const { body } = await rondo.post('/v1/intents', { ...select, context: { transaction_id } })
    expect(body).toMatchObject({ run_id: runs.offered, state: 'selection_completed' })
  })

  it("a custom orchestrator's keys and values", async () => {
    await rondo.restart({ vars: { ORCHESTRATOR_TYPE: 'scripted' } })
    expect(keyed['custom-large'].answer.results.length).toBeGreaterThan(150_000)
    for (const name of ['custom', 'custom-large']) expect(await repeat(name)).toMatchObject(keyed[name].answer)
    expect((await repeat('custom', { operation: 'get' })).code).toBe('idempotency_key_reused')
    const { body } = await rondo.post('/v1/intents', keyed.custom.body)
    expect(body).toMatchObject({ results: 2, transaction_id: keyed.custom.answer.transaction_id })
    await rondo.restart({ vars: { ORCHESTRATOR_TYPE: undefined } })
  })
})

describe('keeps its timers', () => {
  const TIMED = ['/asleep/after', '/always-down', '/tick/debounce', '/tick/cron']

  it('which fire when their time comes, with no request to wake them', async () => {
    expect(TIMED.flatMap(keysNow)).toEqual([])
    await skip(21 * 60_000)
    await eventually(() => [...TIMED, '/callback'].every((path) => outside.callsTo(path).length > 0))
    for (const name of ['asleep', 'debounced']) expect((await ended(name)).status).toBe('completed')
  })

  it('for the last retry that a node had left', async () => {
    expect((await ended('retrying')).output).toBe('gave up')
    expect(keysNow('/always-down')).toEqual(keysThen('/always-down').slice(1))
  })

  it("for an owed callback, with its first id and the tenant's secret", () => {
    const [{ headers, raw, body }] = outside.callsTo('/callback')
    const first = recording.calls.find(({ path }) => path === '/callback')
    expect(headers['webhook-id']).toBe(first.key)
    expect(body).toMatchObject(first.body)
    const secret = Buffer.from(answers['/v1/callback-secret'].secret.replace('whsec_', ''), 'base64')
    const signature = createHmac('sha256', secret).update(`${first.key}.${headers['webhook-timestamp']}.${raw}`)
    expect(headers['webhook-signature']).toBe(`v1,${signature.digest('base64')}`)
  })
})

describe('after all that, still reads', itReadsThePast)

describe('in the end', () => {
  it('every run has ended, and the list says so', async () => {
    await skip(2 * 3_600_000)
    expect((await ended('offered')).status).toBe('completed')
    await act(runs.booking, 'cancel')
    await eventually(async () => (await listed()).every(({ ended_at }) => ended_at))
    expect((await listed()).map(({ id }) => id)).toEqual(expect.arrayContaining(Object.values(runs)))
  })

  it('the usage is that of all the runs', () => expectUsageOfAllRuns())

  it('no finished call was made again', () => {
    const calls = outside.calls.map(({ path }) => path).filter((path) => !/^\/(v1|registry)\//.test(path))
    const inFlight = ['/safe/held', '/map/2', '/map/3', '/undo/b', '/fallback/spare', '/tool/held']
    const retried = ['/failed/flaky', '/always-down', '/callback']
    const later = ['/safe/after', '/map/4', '/undo/a', '/undo/kept', '/pinned/old', '/asleep/after']
    const started = ['/tick/queue', '/tick/debounce', '/tick/cron']
    const approved = ['/tool/pay', '/tool/pay', '/tool/pay', '/seller/confirm', '/seller/cancel', '/seller/select']
    expect(calls.sort()).toEqual([...inFlight, ...retried, ...later, ...started, ...approved].sort())
  })
})
