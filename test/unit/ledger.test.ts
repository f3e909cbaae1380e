import { expect, it } from 'vitest'
import { simulate } from './ledger/play.ts'

// `npm run simulate` plays as many as it is asked to.

it('repeats no effect, leaves none unaccounted for, and ends every run', () => {
  const { completed, failed, cancelled, retries, crashes } = simulate(0, 2_000)
  expect(Math.min(completed, failed, cancelled, retries, crashes)).toBeGreaterThan(50)
}, 120_000)

it('does the same when each restart reads the journal', () => {
  expect(simulate(2_000, 300, { usesJournal: true }).crashes).toBeGreaterThan(20)
}, 120_000)

it('does the same with children, signals, rate limits and edited versions', () => {
  const totals = simulate(0, 800, { hasFamily: true })
  for (const name of ['childRetries', 'childCancels', 'signals', 'resent', 'turns', 'migrations', 'misfits', 'crashes'])
    expect(totals[name], name).toBeGreaterThan(10)
}, 120_000)

it('reads those from the journal too', () => {
  expect(simulate(1_200, 150, { hasFamily: true, usesJournal: true }).crashes).toBeGreaterThan(20)
}, 120_000)

// Schedules that have met a fault which the first 2,300 miss.
it.each([3245, 3592, 6705, 134486])('holds in schedule %i', (number) => {
  expect(simulate(number, 1).schedules).toBe(1)
})

it.each([195, 10029, 37275])('holds in schedule %i with a family', (number) => {
  expect(simulate(number, 1, { hasFamily: true }).schedules).toBe(1)
})
