import { describe, expect, it } from 'vitest'
import { Failure, runWorkflow } from '../../src/testing/index.ts'
import { chain } from '../support/workflows.ts'

const single = (name: string, node: object, rest: object = {}) =>
  chain(name, { work: node }, { output: '${ outputs.work }', ...rest })
const call = (protocol: string) => ({ type: 'compute', protocol, with: '${ input }' })
const child = (rest: object = {}) => ({ type: 'run', workflow: 'child', ...rest })
const nap = single('child', { type: 'wait', for: '1h' })

describe('a run node in runWorkflow', () => {
  it("gives children the test's scripts, answers and user, and labels of their own", async () => {
    const nodes = { ask: { type: 'human', prompt: 'Go?' }, say: { type: 'agent', role: 'writer', goal: 'x' } }
    const output = ['${ outputs.ask }', '${ outputs.say.text }']
    const workflows = [chain('child', nodes, { labels: { n: '${ input.n }' }, output })]
    const each = child({ with: { n: '${ item }' }, labels: { from: 'map' } })
    const parent = single('parent', { type: 'map', over: [1, 2], each }, { labels: { shop: '${ input.shop }' } })
    const options = { workflows, input: { shop: 'a' }, userId: 'ann', answers: { ask: 'yes' }, model: ['one', 'two'] }
    const run = await runWorkflow(parent, options)
    expect(run.output).toEqual(['one', 'two'].map((text) => ['yes', text]))
    expect(run.labels).toEqual({ shop: 'a' })
    expect(run.children.map(({ labels }) => labels)).toEqual(['1', '2'].map((n) => ({ n, from: 'map' })))
    expect(run.children[1]).toMatchObject({ workflow: 'child', user_id: 'ann', input: { n: 2 }, status: 'completed' })
    expect(await runWorkflow(parent, options)).toEqual(run)
  })

  it('refuses a child whose input does not fit, or that is too deep', async () => {
    const workflows = [{ ...nap, input: { required: ['a'] } }]
    const refused = await runWorkflow(single('parent', child()), { workflows })
    expect([refused.error.code, refused.children]).toEqual(['invalid_input', undefined])
    const endless = await runWorkflow(single('child', child()))
    const depthOf = ({ children }) => (children ? 1 + depthOf(children[0]) : 0)
    expect([endless.error.details, depthOf(endless as never)]).toMatchObject([{ limit: 'run_depth' }, 16])
  })

  it('retries the one child from its failure', async () => {
    const seen = []
    const second = () => {
      if (seen.push('second') < 3) throw new Failure('busy', 'later', { retryable: true })
    }
    const run = await runWorkflow(single('parent', child({ on_failure: 'retry(2)' })), {
      workflows: [chain('child', { a: call('first'), b: call('second') })],
      protocols: { first: () => seen.push('first'), second },
    })
    expect(run).toMatchObject({ status: 'completed', children: [{ status: 'completed' }] })
    expect(seen).toEqual(['first', 'second', 'second'])
  })

  it('cancels a child that times out, and lets a detached one finish', async () => {
    expect(await runWorkflow(single('parent', child({ timeout: '1m' })), { workflows: [nap] })).toMatchObject({
      error: { code: 'timeout' },
      children: [{ status: 'cancelled', elapsedMs: 60_000 }],
    })
    const run = await runWorkflow(single('parent', child({ detach: true })), { workflows: [nap] })
    expect(run).toMatchObject({ elapsedMs: 0, children: [{ status: 'completed', elapsedMs: 3_600_000 }] })
    expect(run.output).toEqual({ id: run.children[0].id })
  })

  it("runs a conversation's children one at a time, with its channels", async () => {
    const state = { count: { reducer: 'sum', scope: 'conversation' } }
    const workflows = [chain('child', { work: { ...call('slow'), set: { count: 1 } } }, { state })]
    const each = child({ conversation_id: '${ run.conversation_id }' })
    const protocols = { slow: (_, { sleep }) => sleep('1s') }
    const run = await runWorkflow(single('parent', { type: 'map', over: [1, 2], each }), { workflows, protocols })
    expect(run).toMatchObject({ output: [{ count: 1 }, { count: 2 }], elapsedMs: 2_000 })
  })
})

describe('signals in runWorkflow', () => {
  const workflows = [single('child', { type: 'wait', signal: 'go' })]
  const signal = (to: object) => ({ type: 'signal', name: 'go', data: 7, ...to })

  it.each([{ run_id: '${ outputs.begin.id }' }, { conversation_id: 'desk' }])('reach a child by %o', async (to) => {
    const nodes = { begin: child({ detach: true, conversation_id: 'desk' }), tell: signal(to) }
    const run = await runWorkflow(chain('parent', nodes), { workflows })
    expect(run).toMatchObject({ status: 'completed', children: [{ output: { data: 7 } }] })
    expect(run.signals).toBeUndefined()
    const late = chain('parent', { ...nodes, pause: { type: 'wait', for: '1s' }, again: signal(to) })
    expect((await runWorkflow(late, { workflows })).error.code).toBe('run_id' in to ? 'run_ended' : 'run_not_found')
  })

  it('are listed if they leave the test', async () => {
    const run = await runWorkflow(chain('test', { a: signal({ run_id: 'r' }), b: signal({ conversation_id: 'c' }) }))
    expect(run.signals).toEqual([
      { run_id: 'r', name: 'go', data: 7 },
      { conversation_id: 'c', name: 'go', data: 7 },
    ])
  })

  it('go from the test to a child', async () => {
    const play = (workflow: string) =>
      runWorkflow(single('parent', child()), { workflows, signals: [{ name: 'go', data: 1, workflow }] })
    expect((await play('child')).output).toMatchObject({ data: 1 })
    await expect(play('chlid')).rejects.toThrow('no run of "chlid"')
  })
})

it('holds a rate_limit for each key across parent and children, with no timeout while a call waits', async () => {
  const manifests = [{ name: 'ping', code: 'ping', rate_limit: { calls: 2, per: '1h', key: '${ input.key }' } }]
  const nodes = {
    own: { ...call('ping'), with: { key: 'a' } },
    rest: { type: 'map', over: ['a', 'a', 'b', 'a', 'a'], each: child({ with: { key: '${ item }' } }) },
  }
  const options = { manifests, workflows: [single('child', call('ping'))], protocols: { ping: () => 1 } }
  const run = await runWorkflow(chain('parent', nodes), options)
  expect(run.status).toBe('completed')
  expect(run.children.map(({ elapsedMs }) => elapsedMs / 3_600_000)).toEqual([0, 1, 0, 1, 2])
})
