import { describe, expect, it } from 'vitest'
import { calls, codesIn, resultsIn, startRig, textOf } from '../support/agent-rig.ts'

const { rondo, service, requests, script, tool, role, run, eventsOf } = await startRig()

const input = {
  type: 'object',
  required: ['amount'],
  properties: { amount: { type: ['number', 'string'] }, currency: { type: 'string', default: 'EUR' } },
}
await tool('refund', { input, approval: { if: 'input.amount > 100', by: ['staff'], editable: true } })
await tool('confirm', { approval: { by: 'user' } })
await tool('plain', { approval: true })
await tool('urgent', { approval: { by: ['staff'], timeout: '1s' } })
await role('support', { tools: ['refund', 'confirm', 'plain', 'urgent'] })

const support = { type: 'agent', role: 'support', goal: 'Help.' }
const refund = (amount) => calls(['refund', { amount }])
const paid = () => service.calls.map(({ body }) => body)
const answer = ({ id, waiting }, value, more = {}) =>
  rondo.post(`/v1/runs/${id}/answers?wait=30`, { request_id: waiting[0].id, value, ...more })

let chats = 0
function chat(user_id) {
  const path = `/v1/conversations/chat${++chats}/messages`
  return {
    say: async (text, more = {}) =>
      (await rondo.post(`${path}?wait=30`, { text, role: 'support', user_id, ...more })).body,
    texts: async () => (await rondo.get(path)).body.items.map(({ text }) => text).filter(Boolean),
  }
}

describe('an approval for a group', () => {
  it('is never answered in the chat, which goes on meanwhile and then gets the outcome', async () => {
    const { say, texts } = chat('asha')
    script(refund(900), 'It is with our staff.')
    const waiting = await say('Refund 900')
    expect(waiting.waiting).toMatchObject([
      { by: ['staff'], editable: true, input_schema: input, tool: { name: 'refund' } },
    ])
    for (const text of ['ok thanks', 'yes', 'approve', 'true', '{"approved":true}'])
      expect((await say(text)).id).not.toBe(waiting.id)
    expect(textOf(requests.at(-1))).toContain('waits for a decision by staff on the call to refund')
    expect(paid()).toEqual([])

    script('Your refund is on its way.')
    expect((await answer(waiting, true, { answered_by: 'sam' })).body.status).toBe('completed')
    expect([paid(), (await texts()).at(-1)]).toEqual([[{ amount: 900, currency: 'EUR' }], 'Your refund is on its way.'])
    expect((await eventsOf(waiting.id, 'request.closed'))[0].data).toEqual({
      id: 'req_1',
      reason: 'answered',
      answered_by: 'sam',
      approved: true,
    })
    expect((await say('Great')).status).toBe('completed')
    expect(textOf(requests.at(-1))).not.toContain('waits for')
  })

  it("leaves the user's own request to be answered in the chat", async () => {
    const { say } = chat('asha')
    script(calls(['refund', { amount: 900 }], ['confirm']), 'Done.')
    const { id } = await say('Both')
    expect(await say('yes')).toMatchObject({ id, waiting: [{ tool: { name: 'refund' } }] })
    expect(service.calls.map(({ path }) => path)).toEqual(['/confirm'])
    expect((await eventsOf(id, 'request.closed'))[0].data.answered_by).toBe('asha')
  })

  it.each([
    ['a human node', { type: 'human', prompt: 'Is this customer a fraud?', by: ['staff'] }],
    ['an escalation', { type: 'fail', code: 'no', message: 'A fraud?', on_failure: [{ escalate: { by: ['staff'] } }] }],
  ])("as %s takes no message, and its prompt is kept from the chat's model", async (_, node) => {
    await rondo.publish('workflows', { name: 'vet', nodes: { check: node }, edges: [{ from: 'start', to: 'check' }] })
    const { say } = chat()
    const waiting = await rondo.run('vet', {}, { conversation_id: `chat${chats}` })
    script('Soon.')
    await say('fail')
    expect([(await rondo.settled(waiting.id)).status, waiting.waiting[0].by]).toEqual(['waiting', ['staff']])
    expect(textOf(requests[0])).toContain('A run of vet waits for a decision by staff on its step check')
    expect(textOf(requests[0])).not.toContain('fraud')
  })
})

it.each(['confirm', 'plain'])('takes neither thanks nor a nameless yes as the approval of %s', async (name) => {
  const { say } = chat('asha')
  script(calls([name]), 'Noted.')
  const { id } = await say('Do it for me')
  expect((await say('ok thanks')).id).not.toBe(id)
  expect((await say('yes', { user_id: undefined })).id).not.toBe(id)
  expect(paid()).toEqual([])
  expect(await say('OK')).toMatchObject({ id, status: 'completed' })
})

it('tells the model of a run that waits for a signal', async () => {
  const nodes = { hold: { type: 'wait', signal: 'shipped' } }
  await rondo.publish('workflows', { name: 'parcel', nodes, edges: [{ from: 'start', to: 'hold' }] })
  const { say } = chat()
  await rondo.run('parcel', {}, { conversation_id: `chat${chats}` })
  script('Soon.')
  await say('How is it going?')
  expect(textOf(requests[0])).toContain('A run of parcel waits for the signal shipped')
})

describe('`if`', () => {
  it.each([
    [100, 'completed'],
    [100.5, 'waiting'],
    ['5', 'waiting'],
  ])('leaves a run that refunds %j %s', async (amount, status) => {
    script(refund(amount), 'Done.')
    expect((await run(support)).status).toBe(status)
  })

  it('lets no call that nobody was asked about be repeated', async () => {
    script(refund(5), refund(5), 'Done.')
    await run(support)
    expect([paid().length, codesIn(requests[2])]).toEqual([1, ['ok', 'repeated_call']])
  })
})

describe('the long answer', () => {
  it('changes the input, which the model is told and may not send again', async () => {
    script(refund(900), refund(50), 'Done.')
    const waiting = await run(support)
    await rondo.restart()
    await answer(waiting, { approved: true, reason: 'Only the shipping', input: { amount: 50 } })
    expect(paid()).toEqual([{ amount: 50, currency: 'EUR' }])
    expect(JSON.parse(resultsIn(requests[1])[0])).toMatchObject({ reason: 'Only the shipping', input: { amount: 50 } })
    expect(codesIn(requests[2]).at(-1)).toBe('repeated_call')
  })

  it('gives the model the reason for a no', async () => {
    script(refund(900), 'Sorry.')
    await answer(await run(support), { approved: false, reason: 'Too late' })
    expect([paid(), JSON.parse(resultsIn(requests[1])[0]).error]).toMatchObject([
      [],
      { code: 'not_approved', reason: 'Too late' },
    ])
  })

  it.each([
    ['refund', { approved: true, input: { amount: [] } }, 'value.input.amount'],
    ['refund', { approved: true, input: null }, 'value.input'],
    ['refund', { approved: 'yes' }, 'value.approved'],
    ['refund', { approved: true, amount: 1 }, 'amount'],
    ['confirm', { approved: true, input: {} }, 'editable'],
  ])('to %s is refused as %j, and the request stays open', async (name, value, hint) => {
    script(calls([name, { amount: 900 }]), 'Done.')
    const waiting = await run(support)
    const { body } = await answer(waiting, value)
    expect([body.code, JSON.stringify(body)]).toEqual(['invalid_answer', expect.stringContaining(hint)])
    expect((await answer(waiting, false)).body.status).toBe('completed')
  })
})

it('declines a call whose approval lapses, across a restart', async () => {
  script(calls(['urgent']), 'Sorry.')
  const waiting = await run(support)
  expect(waiting.waiting[0].deadline).toBeDefined()
  await rondo.restart()
  await rondo.until(() => requests.length === 2)
  expect([paid(), resultsIn(requests[1])]).toEqual([[], [expect.stringContaining('in time')]])
  expect((await eventsOf(waiting.id, 'request.closed'))[0].data.reason).toBe('elapsed')
  expect((await answer(waiting, true)).status).toBe(409)
})

it.each([
  [true, 200, 'no `by`'],
  [{ timeout: '1d' }, 200, 'no `by`'],
  [{ by: 'staff' }, 422, 'a list of groups'],
  [{ by: [] }, 422, 'approval.by'],
  [{ by: 'user', if: 'secrets.KEY == 1' }, 422, 'secrets'],
])('publishing an approval of %j answers %i', async (approval, status, hint) => {
  const published = await rondo.put('/v1/protocols/checked', { approval, http: { url: service.url } })
  expect([published.status, JSON.stringify(published.body)]).toEqual([status, expect.stringContaining(hint)])
})
