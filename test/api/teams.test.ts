import { expect, it } from 'vitest'
import { calls, codesIn, offeredIn, outage, resultsIn, startRig, textOf } from '../support/agent-rig.ts'

const { rondo, service, requests, script, tool, role, run, define, eventsOf } = await startRig()
await tool('look', { idempotent: true })
await tool('pay')
await role('zoe', { description: 'Looks things up.', tools: ['look', 'pay'] })
await role('abe')

const team = (turns: string, rest = {}) => ({
  type: 'team',
  members: ['zoe', 'abe'],
  goal: 'Settle it.',
  turns,
  max_turns: 4,
  ...rest,
})
const speakers = ({ transcript }) => transcript.map(({ member }) => member)

it('goes round until max_turns, and each member has its own history', async () => {
  script(calls(['look', { q: 1 }]), 'z1', 'a1', 'z2', 'a2')
  const { output } = await run(team('round_robin'))
  expect(output).toMatchObject({ text: 'a2', stop_reason: 'max_turns' })
  expect(speakers(output)).toEqual(['zoe', 'abe', 'zoe', 'abe'])
  expect(output.transcript[0]).toEqual({ member: 'zoe', text: 'z1', tools: ['look'], handoff: null })
  expect(requests[3].messages.map(({ role }) => role).join()).toBe('system,user,assistant,tool,assistant,user')
  expect(requests[4].messages.slice(1)).toEqual([
    {
      role: 'user',
      content: expect.stringMatching(/.\n\nzoe called look with {"q":1}\nlook returned: {"q":1}\nzoe: z1$/),
    },
    { role: 'assistant', content: 'a1' },
    { role: 'user', content: 'zoe: z2' },
  ])
  expect(offeredIn(requests[4])).toEqual([])
})

it('keeps the order of a map of members, with their own instructions and models', async () => {
  script('ok')
  const [pro, con] = [{ role: 'abe', instructions: 'Argue for.', model: 'openai:own' }, 'abe']
  const { output } = await run(team('round_robin', { members: { pro, con }, max_turns: 2, model: 'openai:shared' }))
  expect(speakers(output)).toEqual(['pro', 'con'])
  expect(requests.map(({ model }) => model)).toEqual(['own', 'shared'])
  expect(textOf(requests[0])).toContain('Argue for.')
})

it('the stop condition holds at message 3', async () => {
  script('one', 'two', 'AGREED', 'four')
  const { output } = await run(team('round_robin', { until: "message.text.contains('AGREED')", max_turns: 9 }))
  expect(output).toMatchObject({ text: 'AGREED', stop_reason: 'until' })
  expect(requests).toHaveLength(3)
})

it('asks the selector before each turn, but not after the last', async () => {
  script('Abe.', 'a1', 'abe', 'a2')
  const { output } = await run(team('selector', { until: 'size(transcript) == 2' }))
  expect([speakers(output), requests.length]).toEqual([['abe', 'abe'], 4])
  expect(textOf(requests[2])).toMatch(/zoe: Looks things up\..*abe: a1/s)
  expect(requests[3].messages.at(-1).role).toBe('user')
})

it('a selector names someone outside the team', async () => {
  script('max', 'zoe or abe', 'max', 'spoken')
  const { id, output } = await run(team('selector', { default: 'abe', max_turns: 1 }))
  expect([speakers(output), requests.length]).toEqual([['abe'], 4])
  expect(requests[1].messages.at(-1).content).toContain('one of: zoe, abe')
  expect(await eventsOf(id, 'team.speaker')).toMatchObject([
    { data: { member: 'abe', by: 'default', rejected: ['max', 'zoe or abe', 'max'] } },
  ])
})

it('one reply holds a lookup and a handoff', async () => {
  script(
    calls(['handoff', { to: 'abe', note: 'Yours.' }], ['look', { order: 77 }]),
    calls(['handoff', { to: 'zoe' }]),
    'end',
  )
  const { output } = await run(team('handoff'))
  expect(output).toMatchObject({ text: 'end', stop_reason: 'done' })
  expect(speakers(output)).toEqual(['zoe', 'abe', 'zoe'])
  expect(textOf(requests[1])).toMatch(/Yours\..*look returned: {"order":77}/s)
  expect(resultsIn(requests[2])).toEqual(['{"handed_off_to":"abe"}', '{"order":77}'])
})

it('refuses a handoff to a stranger, and ends endless handoffs', async () => {
  const pass = (request) => calls(['handoff', { to: textOf(request).includes('You are zoe') ? 'abe' : 'zoe' }])
  script(calls(['handoff', { to: 'max' }]), pass)
  expect((await run(team('handoff'))).output.stop_reason).toBe('max_turns')
  expect([codesIn(requests[1]), requests.length]).toEqual([['invalid_arguments'], 5])
})

it('offers one handoff tool, even if a role has a protocol of that name', async () => {
  await tool('handoff')
  await role('ida', { tools: ['handoff'] })
  script('ok')
  await run(team('handoff', { members: ['ida', 'abe'] }))
  expect(offeredIn(requests[0])).toEqual(['handoff'])
})

it('goes on from the turn that failed on /retry', async () => {
  script(calls(['pay']), 'z1', outage(400), 'a1')
  const { id } = await run(team('round_robin', { max_turns: 2 }))
  const { body } = await rondo.post(`/v1/runs/${id}/retry?wait=30`)
  expect([speakers(body.output), requests.length, service.calls.length]).toEqual([['zoe', 'abe'], 4, 1])
})

it('does not pay again when on_failure starts it over after its selector failed', async () => {
  script('zoe', calls(['pay']), 'z1', outage(400), 'zoe', calls(['pay']), 'z1', 'abe', 'a1')
  const { output } = await run(team('selector', { max_turns: 2, on_failure: [{ retry: 1, codes: ['model_error'] }] }))
  expect([output.text, service.calls.length]).toEqual(['a1', 1])
})

it.each([
  [{ members: [] }, 'at least one member'],
  [{ members: ['zoe', 'zoe'] }, 'already has a member'],
  [{ default: 'max' }, 'no member'],
])('refuses a team with %j', async (keys, message) => {
  await expect(define(team('selector', keys))).rejects.toThrow(message)
})
