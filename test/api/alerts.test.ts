import { setTimeout as sleep } from 'node:timers/promises'
import { afterEach, describe, expect, it } from 'vitest'
import { until } from '../support/client.ts'
import {
  act,
  ask,
  bodies,
  call,
  define,
  fail,
  fresh,
  map,
  parallel,
  read,
  refuse,
  rondo,
  run,
  service,
  useWorkbench,
  value,
} from './workbench.ts'

const SECRET = 'sk-live-0123456789abcdef'
useWorkbench({ vars: { PUBLIC_URL: 'https://rondo.example', SECRETS: { local: { KEY: SECRET } } } })

const triggers = []
async function on(event, keys) {
  triggers.push(fresh('trigger'))
  await rondo.publish('triggers', { name: triggers.at(-1), on: event, ...keys })
}
afterEach(async () => {
  for (const name of triggers.splice(0)) await rondo.delete(`/v1/triggers/${name}`)
})

const notify = (keys) => define({ post: call('chat', { with: { said: '${ input }' }, ...keys }) })
const said = async (count) =>
  (await until(() => bodies('/chat').length >= count && bodies('/chat'))).map((body) => body.said)
// Longer than an event takes to start its runs.
const quiet = () => sleep(700)
const logged = (message) => rondo.logs.filter((line) => line.includes(message))
const failureLines = ({ id }) =>
  until(() => {
    const lines = logged(`"run_id":"${id}"`).map((line) => JSON.parse(line))
    return lines.length > 0 && lines
  })

describe('a trigger on events', () => {
  it('starts one run for each failure, even one that is retried at once, through a kill', async () => {
    refuse('/flaky', 400, 2)
    const input = {
      code: '${ event.data.error.code }',
      status: '${ run.status }',
      order: '${ run.labels.order }',
      seq: '${ event.seq }',
    }
    await on('run.failed', { workflow: await notify(), input, labels: { about: '${ run.id }' } })
    const failed = await rondo.run(await define({ a: call('flaky') }), {}, { labels: { order: 'o1' } })
    await act(failed, 'retry')
    await act(failed, 'retry')
    await rondo.restart()
    const alert = { code: 'http_error', status: 'failed', order: 'o1', seq: expect.any(Number) }
    expect(await said(2)).toEqual([alert, alert])
    await quiet()
    expect(new Set(service.callsTo('/chat').map(({ headers }) => headers['idempotency-key'])).size).toBe(2)
  })

  it('follows its `if`, and sees the output of a completed run', async () => {
    const source = await define({ a: value('${ input.n }') })
    await on('run.completed', {
      workflow: await notify(),
      if: `run.workflow == "${source}" && run.input.n > 1`,
      input: { n: '${ run.output.a }' },
    })
    for (const n of [1, 2]) await rondo.run(source, { n })
    await said(1)
    await quiet()
    expect(await said(1)).toEqual([{ n: 2 }])
  })

  it('gives each request its own run, with a link that answers it', async () => {
    await on('request.opened', { workflow: await notify(), input: { url: '${ event.data.answer_url }' } })
    const waiting = await run({
      m: map(
        Array.from({ length: 25 }, (_, n) => n),
        ask('${ item }?'),
      ),
    })
    expect((await said(25)).map(({ url }) => url).sort()).toEqual(
      waiting.waiting.map(({ answer_url }) => answer_url).sort(),
    )
  })

  it('does not fire for a run that it caused, so a failing alert ends', async () => {
    refuse('/chat', 500)
    const workflow = await notify()
    await on('run.failed', { workflow })
    await on('run.failed', { workflow })
    await run({ f: fail() })
    // Each fires for the first failure, and for the other's alert.
    await said(4)
    await quiet()
    expect(bodies('/chat')).toHaveLength(4)
  })

  it('bounds a chain of different triggers, and logs where it was cut', async () => {
    const workflow = await notify()
    for (const step of [0, 1, 2, 3, 4, 5, 6])
      await on('run.completed', { workflow, if: `run.input.step == ${step}`, input: { step: step + 1 } })
    await rondo.run(workflow, { step: 0 })
    await until(() => logged('more than 5 triggers').length > 0)
    await quiet()
    expect([(await said(6)).length, logged('more than 5 triggers').length]).toEqual([6, 1])
  })

  it('logs a trigger that cannot start its run, and fires the next', async () => {
    const workflow = await notify()
    await on('run.failed', { workflow, input: { a: '${ run.nothing }' } })
    await on('run.failed', { workflow })
    await run({ f: fail() })
    await said(1)
    await until(() => logged('a triggered run did not start').some((line) => line.includes('run.nothing')))
  })

  it("fires though a token has taken its conversation's id", async () => {
    const workflow = await notify()
    const key = (await rondo.post('/v1/tokens', { user_id: 'eve', workflows: [workflow] })).body.token
    await rondo.post('/v1/runs?wait=30', { workflow, conversation_id: 'alerts', input: 'mine' }, { key })
    await on('run.failed', { workflow, conversation_id: 'alerts', input: 'alert' })
    await run({ f: fail() })
    expect(await said(2)).toEqual(['mine', 'alert'])
  })

  it('keeps a member of a group from approving what their own run caused', async () => {
    const source = await define({ a: value(1) })
    const review = await define({ q: ask('Refund?', { by: ['staff'] }) })
    await on('run.completed', { workflow: review, if: `run.workflow == "${source}"` })
    await rondo.run(source, {}, { user_id: 'asha' })
    const [request] = await until(async () => {
      const { items } = (await rondo.get(`/v1/requests?workflow=${review}`)).body
      return items.length > 0 && items
    })
    const results = []
    for (const user_id of ['asha', 'ben']) {
      const key = (await rondo.post('/v1/tokens', { user_id, groups: ['staff'] })).body.token
      const { total } = (await rondo.get('/v1/requests', { key })).body
      const { status } = await rondo.post(
        `/v1/runs/${request.run_id}/answers`,
        { request_id: request.id, value: true },
        { key },
      )
      results.push([total, status])
    }
    expect(results).toEqual([
      [0, 404],
      [1, 200],
    ])
  })
})

describe('the log', () => {
  const throws = (message, keys) => ({ type: 'compute', protocol: 'throws', with: { message }, ...keys })

  it('has one line for a failed run, with the stack of code that threw, and no secret or link', async () => {
    const { waiting } = await run({ q: ask('?') })
    const name = await define({
      a: call('a', { compensate: throws('later') }),
      p: parallel({ b: throws('${ input.text }') }),
    })
    const failed = await rondo.run(name, { text: `bad ${SECRET} ${waiting[0].answer_url}` }, { user_id: 'asha' })
    const [line, ...more] = await failureLines(failed)
    const { conversation_id, workflow, version } = failed
    expect(line).toMatchObject({
      message: 'a run failed',
      tenant: 'local',
      conversation_id,
      user_id: 'asha',
      workflow,
      version,
      node: 'b',
      code: 'protocol_error',
    })
    expect([line.stack, more]).toEqual([expect.stringMatching(/^Error: bad .*\n\s+at /), []])
    for (const hidden of [SECRET, waiting[0].answer_url.split('/').at(-1)])
      expect(JSON.stringify(line)).not.toContain(hidden)
    expect(JSON.stringify([await read(failed), await rondo.events(failed.id)])).not.toMatch(/\\n\s+at /)
  })

  it('has no stack of an exception that was handled, and no line for a run that did not fail', async () => {
    const completed = await run({ a: throws('handled', { on_failure: { use: 1 } }) })
    const failed = await run({ a: throws('handled', { on_failure: { use: 1 } }), f: fail() })
    expect(await failureLines(failed)).toEqual([expect.not.objectContaining({ stack: expect.anything() })])
    expect(logged(completed.id)).toEqual([])
  })
})
