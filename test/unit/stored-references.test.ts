import { expect, it } from 'vitest'
import { loadWorkflow } from '../../src/graph/compile.ts'

// Stored records name a node by its step's key. They count places only within lists that the author wrote, in the
// definition that the run keeps: branches, `on_failure` and checks. A compiler that changes either needs a migration.

const call = (protocol, more = {}) => ({ type: 'compute', protocol, ...more })
const checks = ['tone', 'length'].map((name) => ({ name, score: 'true' }))
const { steps } = loadWorkflow({
  name: 'sample',
  defaults: { on_failure: ['retry(1)', { goto: 'last', codes: ['gone'] }, 'spare'] },
  nodes: {
    pay: call('pay', {
      on_failure: ['retry(2) -> other', { fallback: call('third'), codes: ['x'] }, 'escalate', { use: 0 }],
      compensate: call('refund', { on_failure: [] }),
      governance: { checks, threshold: 1 },
    }),
    both: { type: 'parallel', branches: { zulu: call('a'), alpha: { type: 'transform' } } },
    many: { type: 'map', over: [1], each: { type: 'transform' } },
    last: { type: 'subgraph', nodes: { inner: { type: 'transform' } }, edges: [{ from: 'start', to: 'inner' }] },
  },
  edges: [{ from: 'start', to: ['pay', 'both', 'many', 'last'] }],
})

it('gives each node the key that stored runs know it by', () => {
  expect([...steps.keys()].sort()).toEqual([
    'both',
    'both.alpha',
    'both.zulu',
    'both.zulu.fallback[2]',
    'last',
    'last.inner',
    'many',
    'many.each',
    'pay',
    'pay.compensate[0]',
    'pay.fallback[1]',
    'pay.fallback[2]',
  ])
})

it('keeps branches, steps of on_failure and checks in the places that stored runs count', () => {
  const chainOf = (key) => steps.get(key).recovery.map(({ type }) => type)
  expect(steps.get('both').body.branches.map(([name]) => name)).toEqual(['zulu', 'alpha'])
  expect(chainOf('pay')).toEqual(['retry', 'fallback', 'fallback', 'escalate', 'use'])
  expect(chainOf('both.zulu')).toEqual(['retry', 'fallback'])
  expect(steps.get('pay').governance.checks.map(({ name }) => name)).toEqual(['tone', 'length'])
})
