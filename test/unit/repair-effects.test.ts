import { expect, it } from 'vitest'
import { runError } from '../../src/base/failure.ts'
import { loadPlan } from '../../src/graph/compile.ts'
import { chain } from '../support/workflows.ts'
import { PROTOCOLS } from './ledger/workflows.ts'
import { Simulation } from './simulation.ts'

const planOf = (test: object) => loadPlan({ main: 'test', workflows: { test } as never, protocols: PROTOCOLS })
const ask = { type: 'human', prompt: 'Go?' }
const pay = { type: 'compute', protocol: 'pay' }

function started(workflow: object) {
  const simulation = new Simulation(planOf(workflow))
  simulation.tell({ type: 'start' })
  return simulation
}

it('refuses a version that puts a node which has acted after one that runs beside it', () => {
  const withPayAfter = (from: string) => ({
    name: 'test',
    nodes: { ask, pay, after: ask },
    edges: [
      { from: 'start', to: 'ask' },
      { from, to: 'pay' },
      { from: 'pay', to: 'after' },
    ],
  })
  const simulation = started(withPayAfter('start'))
  simulation.tell({ type: 'result', call: simulation.sent[0].call, result: { output: 1 } })
  expect(() => simulation.switchTo(planOf(withPayAfter('ask')), 'next')).toThrow('would act twice')
})

it("starts no item again when a version lowers a map's concurrency", () => {
  const each = { type: 'subgraph', ...chain('', { pay, ask }), name: undefined }
  const withConcurrency = (concurrency: number) =>
    JSON.parse(JSON.stringify(chain('test', { all: { type: 'map', over: [1, 2, 3], concurrency, each } })))
  const simulation = started(withConcurrency(3))
  for (const { call } of simulation.sent) simulation.tell({ type: 'result', call, result: { output: 1 } })
  simulation.tell(simulation.switchTo(planOf(withConcurrency(1)), 'next'))
  for (const { id } of simulation.waiting) simulation.tell({ type: 'answer', request: id, value: true })
  expect([simulation.sent.length, simulation.run.status]).toEqual([3, 'completed'])
})

it('has a child retried only once its node has heard how it failed', () => {
  const simulation = started(chain('test', { work: { type: 'run', workflow: 'child', timeout: '1s' } }))
  const attempt = () => [...simulation.machine.all('remote')][0]
  const retry = () => ['retry', 'start'].map((type) => simulation.tell({ type }))
  const asked = () => [...simulation.machine.all('visit')][0].child.retry.failedAt
  simulation.now = 1_000
  simulation.tell({ type: 'wake' })
  retry()
  expect(asked()).toBeUndefined()
  const news = { run: 'child', failedAt: 7, outcome: { error: runError('outcome_unknown', 'lost') } }
  simulation.tell({ type: 'remote', task: attempt().id, round: attempt().round, news })
  retry()
  expect(asked()).toBe(7)
})
