import { describe, expect, it } from 'vitest'
import * as z from 'zod'
import { requireValid } from '../../src/catalog/definition-set.ts'
import { defineProtocol, Failure, runWorkflow } from '../../src/testing/index.ts'
import { chain } from '../support/workflows.ts'

const DAY_MS = 86_400_000
const single = (node: object, rest: object = {}) =>
  chain('test', { work: node }, { output: '${ outputs.work }', ...rest })
const call = (protocol: string, rest: object = {}) => ({ type: 'compute', protocol, with: '${ input }', ...rest })
const ask = { type: 'human', prompt: 'Go?', schema: { type: 'boolean' } }

describe('runWorkflow', () => {
  it('gives the same events each time, retries and all', async () => {
    const play = () => {
      let attempts = 0
      const flaky = () => {
        if (++attempts < 3) throw new Failure('busy', 'later', { retryable: true })
        return attempts
      }
      return runWorkflow(single(call('flaky', { on_failure: 'retry(3)' })), { protocols: { flaky } })
    }
    const run = await play()
    expect(run).toMatchObject({ status: 'completed', output: 3, error: null, waiting: [] })
    expect(run.events[0]).toMatchObject({ seq: 1, type: 'run.started', at: '2030-01-01T00:00:00.000Z' })
    expect(await play()).toEqual(run)
  })

  it('lets a long timeout pass, or stops before it', async () => {
    const workflow = single({ ...ask, timeout: '2d' })
    expect(await runWorkflow(workflow)).toMatchObject({ error: { code: 'timeout' }, elapsedMs: 2 * DAY_MS })
    expect(await runWorkflow(workflow, { stopAfter: '1d' })).toMatchObject({
      status: 'waiting',
      waiting: [{ prompt: 'Go?' }],
      elapsedMs: DAY_MS,
    })
  })

  it('answers by path or name, and leaves the rest open', async () => {
    const workflow = single({ type: 'map', over: [1, 2], each: { ...ask, prompt: 'Go ${ item }?' } })
    expect((await runWorkflow(workflow, { answers: { work: true, 'work[0]': false } })).output).toEqual([false, true])
    const some = await runWorkflow(workflow, { answers: { work: ({ prompt }) => prompt === 'Go 1?' || undefined } })
    expect(some.waiting).toMatchObject([{ prompt: 'Go 2?' }])
    await expect(runWorkflow(single(ask), { answers: { work: 'yes' } })).rejects.toThrow('does not fit')
  })

  it('sends signals at their times', async () => {
    const signals = ['2h', '10m', '5m'].map((after) => ({ name: 'bid', data: after, after }))
    const { output } = await runWorkflow(single({ type: 'wait', signal: 'bid', collect: { for: '1h' } }), { signals })
    expect(output).toMatchObject([{ data: '5m' }, { data: '10m' }])
  })

  it('decides races and timeouts by the virtual clock', async () => {
    let loser: AbortSignal
    const protocols = {
      async slow(_, { sleep, signal }) {
        loser = signal
        await sleep('90s')
      },
      async quick(_, { sleep }) {
        await Promise.all([sleep('1s'), sleep('2s')])
        await sleep('3s')
        return 'won'
      },
    }
    const race = single({ type: 'parallel', join: 'any', branches: { a: call('slow'), b: call('quick') } })
    expect(await runWorkflow(race, { protocols })).toMatchObject({ output: { a: null, b: 'won' }, elapsedMs: 5_000 })
    expect(loser.aborted).toBe(true)
    expect(await runWorkflow(single(call('slow')), { protocols })).toMatchObject({ error: { code: 'outcome_unknown' } })
  })

  it("runs an agent on a scripted model, with a defined tool's approval and memory", async () => {
    const input = z.object({ n: z.number() })
    const double = defineProtocol({ name: 'double', approval: true, input, run: ({ n }) => 2 * n })
    const memory = { read: { query: 'sums' }, write: { text: '${ output.text }' } }
    const workflow = single({ type: 'agent', role: 'clerk', goal: 'Double 21', memory })
    const options = { protocols: [double], roles: ['{ name: clerk, instructions: Count., tools: [double] }'] }
    const wanted = { tool_calls: [{ name: 'double', input: { n: 21 } }] }
    const { waiting } = await runWorkflow(workflow, { ...options, model: [wanted] })
    expect(waiting).toMatchObject([{ tool: { name: 'double' } }])

    const model = ({ messages }) => (messages.length === 1 ? wanted : `It is ${messages.at(-1).result}`)
    const run = await runWorkflow(workflow, {
      ...options,
      model,
      memories: ['old'],
      answers: { work: true },
    })
    expect(run).toMatchObject({ error: null, output: { text: 'It is 42' } })
    expect(run.events.map(({ type }) => type)).toEqual(expect.arrayContaining(['memory.recalled', 'memory.stored']))
  })

  it('finds subgraphs and bundled definitions, and holds scripts to their manifests', async () => {
    const workflows = [chain('inner', { feel: call('emotion') }, { output: '${ outputs.feel }' })]
    const outer = single({ type: 'subgraph', workflow: 'inner', with: { text: 'What a lovely day' } })
    expect(await runWorkflow(outer, { workflows })).toMatchObject({ status: 'completed' })
    const bad = await runWorkflow('inner', { workflows, input: { text: 'x' }, protocols: { emotion: () => 1 } })
    expect(bad.error.code).toBe('invalid_output')
  })

  it('rejects what the test itself has wrong, even if the workflow handles failures', async () => {
    await expect(runWorkflow(single(call('emotoin')))).rejects.toThrow(/"test".*does not compile[\s\S]*mean "emotion"/)
    await expect(runWorkflow('nonesuch')).rejects.toThrow('no workflow "nonesuch"')
    await expect(runWorkflow(single(ask, { input: { required: ['a'] } }))).rejects.toThrow('input of workflow')
    const unscripted = single(call('http_request', { on_failure: { use: 1 } }))
    await expect(runWorkflow(unscripted, { input: { url: 'http://127.0.0.1/' } })).rejects.toThrow('Add a script')
    await expect(runWorkflow(single({ type: 'agent', role: 'writer', goal: 'x' }))).rejects.toThrow('reply number 1')
  })
})

describe('defineProtocol', () => {
  const input = z.object({
    to: z.email(),
    at: z.iso.datetime().optional(),
    count: z.int().default(2),
    word: z
      .string()
      .refine((word) => word !== 'no', 'not that')
      .transform((word) => word.length),
  })
  const output = z.object({ total: z.number().max(10) })
  const tally = defineProtocol({ name: 'tally', input, output, run: ({ count, word }) => ({ total: count * word }) })
  const play = (word: unknown) =>
    runWorkflow(single(call('tally')), { protocols: [tally], input: { to: 'a@b.co', word } })

  it('applies defaults, refinements and transforms', async () => {
    expect(tally.input).toMatchObject({ required: ['to', 'word'], properties: { to: { format: 'email' } } })
    expect((await play('four')).output).toEqual({ total: 8 })
    expect((await play(4)).error.code).toBe('invalid_input')
    expect((await play('no')).error.details).toEqual({ errors: [{ path: 'input.word', message: 'not that' }] })
    expect((await play('too long')).error.code).toBe('invalid_output')
  })
})

it('names a broken definition by its name, or else by its position', () => {
  const check = () => requireValid({ workflows: ['name: torn\nnodes: [', 'nodes: {}'] }, 'createRondo')
  expect(check).toThrow(/workflow "torn", given to createRondo.*\n {2}line 2[\s\S]*workflow number 2/)
})
