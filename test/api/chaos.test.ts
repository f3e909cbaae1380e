import { expect, it } from 'vitest'
import { storm } from '../../bench/chaos/storm.ts'

it('loses and repeats nothing when mixed runs meet one kill after another', { timeout: 300_000 }, async () => {
  const { situations, faults } = await storm({ runs: 24, kills: 4, seed: 7 })
  expect(Object.entries(faults).filter(([, count]) => count > 0)).toEqual([])
  expect(situations['calls cut by a kill']).toBeGreaterThan(0)
})
