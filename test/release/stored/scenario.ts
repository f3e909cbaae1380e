import assert from 'node:assert/strict'
import { createHmac } from 'node:crypto'
import { type Untyped, until } from '../../support/client.ts'
import type { Rondo } from '../../support/server.ts'
import { reply, type Service } from '../../support/service.ts'
import type { Recording } from './archive.ts'
import { definitions, loopWorkflow, triggers } from './definitions.ts'
import { HELD, HOOK_SECRET, OUTSIDE } from './outside.ts'

const CONVERSATIONS = ['tally', 'notes', 'chat', 'chat-approval', 'booking', 'line', 'custom']

/** Drives a server, through its public API, into every state that the fixture holds, and kills it there. */
export async function play(rondo: Rondo, outside: Service): Promise<Recording> {
  const runs: Recording['runs'] = {}
  const keyed: Recording['keyed'] = {}

  async function post(name: string, path: string, body: unknown, headers: object = { 'idempotency-key': name }) {
    const { status, body: answer } = await rondo.post(path, body, { headers: { ...headers } })
    assert(status < 300 && !answer.error, `${name}: ${JSON.stringify(answer)}`)
    keyed[name] = { path, body, headers: { ...headers }, answer }
    return answer
  }
  async function start(workflow: string, input = {}, extra = {}, name = workflow) {
    runs[name] = (await rondo.start(workflow, input, extra)).id
  }
  async function run(workflow: string, input = {}, extra = {}, name = workflow) {
    await start(workflow, input, extra, name)
    return rondo.settled(runs[name])
  }

  await rondo.restart({ vars: { ORCHESTRATOR_TYPE: 'scripted' } })
  const custom = (operation: string, parameters = {}) => ({
    domain: 'custom',
    operation,
    parameters,
    context: { conversation_id: 'custom' },
  })
  await post('custom', '/v1/intents', custom('count'))
  await post('custom-large', '/v1/intents', custom('repeat', { value: 'né ', times: 60_000 }))
  await rondo.restart({ vars: { ORCHESTRATOR_TYPE: undefined } })

  for (const [kind, list] of Object.entries({ ...definitions, triggers: triggers(Date.now()) }))
    for (const definition of list) await rondo.publish(kind as Untyped, definition)

  runs.ended = (await post('start', '/v1/runs?wait=30', { workflow: 'ended', input: { text: 'naïve ☕' } })).id
  for (const item of ['a', 'b']) {
    const body = { workflow: 'tally', input: { item }, conversation_id: 'tally' }
    runs[`tally_${item}`] = (await post(`tally-${item}`, '/v1/runs?wait=30', body)).id
  }
  const signature = `sha256=${createHmac('sha256', HOOK_SECRET).update('{}').digest('hex')}`
  const delivery = { 'x-hub-signature-256': signature, 'x-github-delivery': 'one' }
  runs.hook = (await post('delivery', '/hooks/local/hook', {}, delivery)).id

  for (const name of ['loop', 'loop_inline', 'loop_called', 'waiting', 'undoable', 'approval', 'team', 'failover'])
    await run(name)
  await run('loop_dynamic', { definition: loopWorkflow })
  await run('remember', {}, { conversation_id: 'notes', user_id: 'buyer' })
  await rondo.publish('protocols', { name: 'notify', http: { url: `${OUTSIDE}/pinned/new` } })

  const atSecondRound = (await rondo.events(runs.loop)).findLast(({ type }) => type === 'request.opened').seq
  runs.loop_fork = (await post('fork', `/v1/runs/${runs.loop}/fork?wait=30`, { at: atSecondRound })).id

  const { waiting } = await run('signalled')
  await post('signal', `/v1/runs/${runs.signalled}/signals`, { name: 'go', data: 'early' })
  await post('answer', `/v1/runs/${runs.signalled}/answers?wait=30`, { request_id: waiting[0].id, value: true })
  await run('signalled', {}, {}, 'queued_signal')
  await rondo.post(`/v1/runs/${runs.queued_signal}/signals`, { name: 'go', data: 'early' })

  outside.on('/failed/flaky', () => reply(400))
  await run('failed')
  outside.on('/callback', () => reply(503, '', { 'retry-after': '1200' }))
  await run('tick', { by: 'callback' }, { callback_url: `${OUTSIDE}/callback` }, 'callback')

  for (let turn = 1; turn <= 8; turn++) {
    const body = { text: `Message ${turn}. ${'Some words about tea. '.repeat(40)}`, role: 'writer', user_id: 'chatter' }
    runs[`chat_${turn}`] = (await post(`message-${turn}`, '/v1/conversations/chat/messages?wait=30', body)).id
  }
  const paying = { text: 'Call pay', role: 'clerk' }
  runs.chat_approval = (await post('message-pay', '/v1/conversations/chat-approval/messages?wait=30', paying)).id

  const context = { conversation_id: 'booking' }
  const sentences = {
    search: 'Book me a cab from 12.97,77.59 to 13.2,77.7',
    select: "I'll take the cheapest",
    init: 'My name is Test Buyer and my phone is +91 99999 00000',
  }
  for (const [name, query] of Object.entries(sentences))
    runs.booking = (await post(`sentence-${name}`, '/v1/intents', { query, context })).run_id
  const parameters = { origin: '12.97,77.59', destination: '13.2,77.7' }
  runs.offered = (await post('intent', '/v1/intents', { domain: 'mobility', operation: 'search', parameters })).run_id

  const holds = HELD.map((path) => outside.hold(path))
  for (const name of ['asleep', 'retrying', 'unsafe', 'mapping', 'saga', 'falling_back', 'rewriting']) await start(name)
  await start('safe', {}, { conversation_id: 'line' })
  await start('tick', { by: 'queue' }, { conversation_id: 'line' }, 'queued')
  await start(
    'tick',
    { by: 'debounce' },
    { conversation_id: 'burst', debounce: { key: 'burst', for: '20m' } },
    'debounced',
  )
  await Promise.all(holds.map((held) => held.arrived()))
  await until(async () => (await rondo.events(runs.retrying)).filter(({ type }) => type === 'node.retrying')[1])
  // The tenant's list lags by a moment.
  await new Promise((resolve) => setTimeout(resolve, 2_000))

  const answers = await readAll(rondo, Object.values(runs))
  await start('tally', { item: 'z' }, { conversation_id: 'unlisted' }, 'unlisted')
  await rondo.kill()

  const calls = outside.calls.map(({ path, headers, body }) => ({
    path,
    key: (headers['idempotency-key'] ?? headers['webhook-id']) as string | undefined,
    body,
  }))
  return { killedAt: Date.now(), runs, answers, keyed, calls }
}

async function readAll(rondo: Rondo, runs: string[]) {
  const answers: Recording['answers'] = {}
  async function read(path: string) {
    const { status, body } = await rondo.get(path)
    assert.equal(status, 200, `${path}: ${JSON.stringify(body)}`)
    answers[path] = body
    return body
  }
  for (const id of runs) {
    await read(`/v1/runs/${id}`)
    const { items, next_cursor } = await read(`/v1/runs/${id}/events?limit=1000`)
    assert.equal(items.length, (await rondo.events(id)).length, `more events follow ${next_cursor}`)
    for (const { seq } of items) await read(`/v1/runs/${id}/state?at=${seq}`)
  }
  for (const id of CONVERSATIONS) await read(`/v1/conversations/${id}`)
  for (const id of ['chat', 'chat-approval']) await read(`/v1/conversations/${id}/messages`)
  for (const [kind, list] of Object.entries({ ...definitions, triggers: triggers(0) })) {
    await read(`/v1/${kind}`)
    for (const { name } of list) await read(`/v1/${kind}/${name}`)
  }
  for (const path of ['/v1/runs?limit=100', '/v1/models', '/v1/callback-secret']) await read(path)
  return answers
}
