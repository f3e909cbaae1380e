import { describe, expect, it } from 'vitest'
import { calls, startRig } from '../support/agent-rig.ts'

const PUBLIC_URL = 'https://rondo.example'
const { rondo, service, requests, script, tool, role, run, define } = await startRig({ PUBLIC_URL: `${PUBLIC_URL}/` })

async function open(url, form = undefined) {
  const response = await fetch(
    url.replace(PUBLIC_URL, rondo.url),
    form && { method: 'POST', body: new URLSearchParams(form) },
  )
  return { status: response.status, headers: Object.fromEntries(response.headers), text: await response.text() }
}
const ask = (schema = undefined, keys = {}) => ({ type: 'human', prompt: 'Secret plan?', schema, ...keys })
const linkOf = ({ waiting }) => waiting[0].answer_url

it('is the same in the run, its events, the list and its callback, and after a restart', async () => {
  const waiting = await rondo.run(await define(ask()), {}, { callback_url: `${service.url}/hook` })
  const link = linkOf(waiting)
  expect(link).toMatch(/^https:\/\/rondo\.example\/answer\/local\//)
  const { body } = await rondo.until(() => service.callsTo('/hook')[0])
  await rondo.restart()
  const events = await rondo.events(waiting.id)
  const item = await rondo.until(async () =>
    (await rondo.get('/v1/requests')).body.items.find(({ run_id }) => run_id === waiting.id),
  )
  expect([body.data.answer_url, events.at(-2).data.answer_url, linkOf(events.at(-1).data), item.answer_url]).toEqual(
    Array(4).fill(link),
  )
})

it('answers only by POST, once, and then shows nothing of the request', async () => {
  const waiting = await run(ask({ type: 'boolean' }))
  const page = await open(`${linkOf(waiting)}?button=0`)
  expect([page.status, page.text]).toEqual([200, expect.stringContaining('Secret plan?')])
  expect(page.headers).toMatchObject({
    'referrer-policy': 'no-referrer',
    'cache-control': 'no-store',
    'content-security-policy': expect.stringMatching(/default-src 'none'.*frame-ancestors 'none'/),
  })
  const both = await Promise.all([1, 1].map((button) => open(linkOf(waiting), { button })))
  expect(both.map(({ status }) => status).sort()).toEqual([200, 410])
  expect((await rondo.settled(waiting.id)).output).toBe(false)
  expect(await open(linkOf(waiting))).toMatchObject({ status: 410, text: expect.not.stringContaining('Secret') })
})

it('opens nothing but its own request, and nothing once its conversation is deleted', async () => {
  const [waiting, other] = [await run({ type: 'map', over: [1, 2], each: ask() }), await run(ask())]
  const link = linkOf(waiting)
  const altered = [
    link.replace('req_1', 'req_2'),
    link.replace(waiting.id, other.id),
    link.replace('/local/', '/acme/'),
    link.replace('/local/', '/a%2Fb/'),
    link.slice(0, -1),
    link.replace(waiting.id, 'run'),
  ]
  for (const url of altered)
    for (const form of [undefined, { field0: 'yes' }]) expect((await open(url, form)).status, url).toBe(404)
  expect((await rondo.settled(waiting.id)).waiting).toHaveLength(2)
  await rondo.delete(`/v1/conversations/${waiting.conversation_id}`)
  expect((await open(link)).status).toBe(404)
})

describe('the form', () => {
  const properties = {
    count: { type: 'integer', minimum: 1 },
    urgent: { type: 'boolean' },
    note: { type: 'string' },
    tags: { type: 'array' },
  }
  const order = { type: 'object', required: ['count'], properties }

  it.each([
    [undefined, { field0: 'two\r\nlines' }, 'two\nlines'],
    [{ enum: ['red', 7] }, { button: 1 }, 7],
    [{ type: 'number' }, { field0: '.5' }, 0.5],
    [order, { field0: '02', field1: 1, field2: ' ', field3: '["a"]' }, { count: 2, urgent: false, tags: ['a'] }],
  ])('for %j reads %j', async (schema, form, value) => {
    const waiting = await run(ask(schema))
    await open(linkOf(waiting), form)
    expect((await rondo.settled(waiting.id)).output).toEqual(value)
  })

  it.each([
    [{ field0: '0' }, 'count'],
    [{ field0: '' }, 'count is missing'],
    [{ field0: 'many' }, 'not a number'],
    [{ field0: '1', field1: '7' }, 'not one of the choices'],
    [{ field0: '1', field3: '[' }, 'not valid JSON'],
  ])('comes back as it was filled in after %j', async (form, problem) => {
    const waiting = await run(ask(order))
    const { status, text } = await open(linkOf(waiting), { ...form, field2: 'my </textarea> note' })
    expect([status, text.match(/<p role="alert">.*/)[0]]).toEqual([422, expect.stringContaining(problem)])
    expect(text).toContain('my &lt;/textarea&gt; note')
    expect((await rondo.settled(waiting.id)).status).toBe('waiting')
  })

  it('of an escalation cannot put a value into the run', async () => {
    const waiting = await run({ type: 'fail', code: 'no', message: 'No', on_failure: 'escalate' })
    expect((await open(linkOf(waiting))).text.match(/(?<=value="\d">)\w+/g)).toEqual(['retry', 'fail'])
    await open(linkOf(waiting), { button: 1, field0: '5' })
    expect((await rondo.settled(waiting.id)).status).toBe('failed')
  })
})

it("reaches no model: neither the chat's nor an MCP client's", async () => {
  await tool('refund', { approval: { by: ['staff'] } })
  await role('support', { tools: ['refund'] })
  script(calls(['refund']), 'Soon.')
  const say = async (text) => (await rondo.post('/v1/conversations/c/messages?wait=30', { text, role: 'support' })).body
  const waiting = await say('Refund')
  await say('Any news?')
  const params = { name: 'get_run', arguments: { run_id: waiting.id } }
  const headers = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' }
  const viaMcp = await (
    await fetch(`${rondo.url}/mcp`, {
      method: 'POST',
      headers,
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
    })
  ).text()
  expect(viaMcp).toContain('req_1')
  const history = (await rondo.get('/v1/conversations/c/messages')).body
  expect(JSON.stringify([requests, viaMcp, history, rondo.logs])).not.toContain(linkOf(waiting).split('/').at(-1))
})

it('is not given, and does not work, without PUBLIC_URL', async () => {
  const waiting = await run(ask())
  await rondo.restart({ vars: { PUBLIC_URL: undefined } })
  expect([linkOf(await rondo.settled(waiting.id)), (await open(linkOf(waiting))).status]).toEqual([undefined, 404])
})
