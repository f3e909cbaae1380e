import { expect, it } from 'vitest'
import { storm } from '../../bench/chaos/storm.ts'

it('loses and repeats nothing when mixed runs meet one kill after another', { timeout: 300_000 }, async () => {
  const { situations, faults } = await storm({ runs: 24, kills: 4, seed: 7 })
  expect(Object.entries(faults).filter(([, count]) => count > 0)).toEqual([])
  for (const name of ['calls cut by a kill', 'children started', 'signals between runs', 'runs started by an event'])
    expect(situations[name], name).toBeGreaterThan(0)
})
