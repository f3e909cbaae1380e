import { expect, it } from 'vitest'
import { loadPlan } from '../../src/graph/compile.ts'
import { Simulation } from './simulation.ts'

/** How many commits a chain of three writes takes. Requests are let in between commits. */
function commitsFor(channel, update) {
  const write = { type: 'transform', value: 1, set: { x: update } }
  const edges = [
    { from: 'start', to: 'a' },
    { from: 'a', to: 'b' },
    { from: 'b', to: 'c' },
  ]
  const definition = { name: 'test', state: { x: channel }, nodes: { a: write, b: write, c: write }, edges }
  const simulation = new Simulation(
    loadPlan({ main: 'test', workflows: { test: definition }, protocols: {}, roles: {} }),
  )
  simulation.tell({ type: 'start' })
  while (simulation.hasWork) simulation.tell({ type: 'wake' })
  expect(simulation.run.status).toBe('completed')
  return simulation.journal.length
}

it('ends a commit after a costly reducer expression', () => {
  expect(commitsFor({ reducer: 'update + size(range(1))' }, 1)).toBe(1)
  expect(commitsFor({ reducer: 'update + size(range(100000))' }, 1)).toBeGreaterThanOrEqual(3)
})

it("ends a commit after a costly check of a channel's schema", () => {
  expect(commitsFor({ schema: { pattern: '^a' } }, 'a'.repeat(500))).toBe(1)
  expect(commitsFor({ schema: { not: { pattern: '(?=.*b)' } } }, 'a'.repeat(500))).toBeGreaterThanOrEqual(3)
})
