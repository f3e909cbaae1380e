import { afterEach, expect, it, vi } from 'vitest'
import { queueSpans, traceDestination } from '../../src/conversation/traces.ts'
import { Outbox } from '../../src/platform/outbox.ts'

afterEach(() => vi.useRealTimers() && vi.restoreAllMocks())

it('keeps a bounded queue for a dead collector, and empties it after about ten minutes', async () => {
  vi.useFakeTimers({ toFake: ['Date'] })
  vi.spyOn(console, 'warn').mockImplementation(() => {})
  const logged = vi.spyOn(console, 'error').mockImplementation(() => {})
  const rows = new Map()
  const storage = { list: () => [], put: (key, row) => rows.set(key, row), delete: (key) => rows.delete(key) }
  const send = () => Promise.reject(new Error('down'))
  const outbox = new Outbox(storage, { traces: { ...traceDestination({ meta: { id: 'c' } }), send } })
  for (let run = 1; run <= 1_500; run++) queueSpans(outbox, run)
  expect([...rows.values()].map(({ messages }) => messages.length)).toEqual([1_000])

  const startedAt = Date.now()
  while (!outbox.isEmpty) {
    vi.setSystemTime(Math.ceil(outbox.dueAt))
    await Promise.all(outbox.send())
  }
  expect((Date.now() - startedAt) / 60_000).toBeCloseTo(10, -0.5)
  expect(rows.size).toBe(0)
  expect(logged).toHaveBeenCalledOnce()
})
